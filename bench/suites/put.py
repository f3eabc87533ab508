"""Durable puts over Flight: whole tables, small ones from many clients, and the state that 100,000 leave."""

import itertools
import json
import time
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import flight

from bench.answers import same_tables, same_values
from bench.parquet import BATCH_ROWS
from bench.parquet_server import serve_parquet
from bench.product import Library, Store, fetch
from bench.race import Side, seconds_of
from bench.results import FLIGHTD, Goal, Table
from bench.session import Session

PEER = "pyarrow Flight"
BESIDE = "pyarrow Flight writing and syncing Parquet"
SMALL_PUTS = 320
MANY_PUTS = 100_000

Put = Callable[[str, str], float]  # puts to a server's URI under a name, and gives the seconds


def _sides(label: str, put: Put, our_uri: str, their_uri: str, their_folder: Path) -> list[Side]:
    """Each run puts under a new name. The answer is the table under the last."""

    def side(name: str, uri: str, read_back: Callable[[str], pa.Table]) -> Side:
        datasets: list[str] = []

        def put_anew() -> float:
            datasets.append(f"{label}-{len(datasets)}")
            return put(uri, datasets[-1])

        return Side(name, put_anew, lambda: read_back(datasets[-1]))

    def ours(dataset: str) -> pa.Table:
        return fetch(flight.connect(our_uri), flight.Ticket(json.dumps({"dataset": dataset})))

    def theirs(dataset: str) -> pa.Table:
        return pa.concat_tables(pq.ParquetFile(file).read() for file in (their_folder / dataset).iterdir())

    return [side(FLIGHTD, our_uri, ours), side(PEER, their_uri, theirs)]


def put_table(client: flight.FlightClient, descriptor: flight.FlightDescriptor, table: pa.Table) -> None:
    writer, _ = client.do_put(descriptor, table.schema)
    with writer:
        writer.write_table(table)


def put(session: Session) -> list[Table]:
    times = Table("Arrow DoPut", "ms", [Goal(BESIDE, (PEER,), 2)])
    folder = session.folder()
    with session.store().serve() as server, serve_parquet(folder) as peer_uri:
        clients = {uri: flight.connect(uri) for uri in (server.uri, peer_uri)}
        for data in session.json_sets:
            table = pa.Table.from_batches(pq.ParquetFile(data.parquet).iter_batches(BATCH_ROWS))

            def put_whole(uri: str, name: str, table: pa.Table = table) -> float:
                return seconds_of(lambda: put_table(clients[uri], flight.FlightDescriptor.for_path(name), table))

            outcome = session.race(_sides(data.name, put_whole, server.uri, peer_uri, folder))
            same_values({"the table": True} | {name: table.equals(back) for name, back in outcome.answers.items()})
            times.add(data.name, outcome)
    return [times]


def _put_many(library: Library, uri: str, name: str, clients: int, puts: int, rows: int) -> float:
    return float(library.do("put", uri=uri, dataset=name, clients=clients, puts=puts, rows=rows)["seconds"])


def _same_serials(answers: dict[str, pa.Table], rows: int) -> None:
    """Concurrent puts land in any order, but each row must be there once."""
    tables = {name: table.sort_by("serial") for name, table in answers.items()}
    same_tables(tables, [("name",), ("value",)])
    same_tables(tables | {"the puts": pa.table({"serial": range(rows)})})


def small_puts(session: Session) -> list[Table]:
    tables = []
    folder = session.folder()
    with session.store().serve() as server, serve_parquet(folder) as peer_uri, session.library() as library:
        for clients, row, target in ((1, "1 client", None), (32, "32 clients", 2)):
            puts = SMALL_PUTS * (1 if clients == 1 else 3)

            def put_small(uri: str, name: str, clients: int = clients, puts: int = puts) -> float:
                return _put_many(library, uri, name, clients, puts, rows=10)

            outcome = session.race(_sides(f"from-{clients}", put_small, server.uri, peer_uri, folder))
            _same_serials(outcome.answers, puts * 10)
            rates = ", ".join(f"{name} {puts / seconds:,.0f}" for name, seconds in outcome.seconds.items())
            tables.append(Table(f"10-row puts, {row}", "ms", [Goal(BESIDE, (PEER,), target)]))
            tables[-1].add(f"{puts} puts", outcome)
            tables[-1].notes.append(f"Puts a second: {rates}.")
    return tables


def compaction(session: Session) -> list[Table]:
    trickled, bulk = session.store(), session.store()
    with session.library() as library:
        with bulk.serve() as server:
            _put_many(library, server.uri, "rows", clients=1, puts=1, rows=MANY_PUTS)
        with trickled.serve() as server:
            putting = _put_many(library, server.uri, "rows", clients=64, puts=MANY_PUTS, rows=1)
            waited = _await_compaction(trickled)
        stores = {FLIGHTD: trickled, "bulk": bulk}
        outcome = session.race([library.read_side(name, store, {"dataset": "rows"}) for name, store in stores.items()])
    _same_serials(outcome.answers, MANY_PUTS)
    goal = Goal("the same rows from one put", ("bulk",), 1.5, at_most=True)
    table = Table(f"Open and read after {MANY_PUTS:,} one-row puts", "ms", [goal])
    table.add("Go library", outcome)
    info = trickled.info("rows")
    table.notes.append(
        f"The puts took {putting:.1f} s from 64 clients. Background compaction last changed the dataset"
        f" {waited:.0f} s later, and left files: {info['files']}, spreads: {info['spreads']}."
    )
    return [table]


def _await_compaction(store: Store, calm: int = 5) -> int:
    """Waits for one file, or for `calm` seconds with no change. Gives the seconds until the last change."""
    files, changed = store.info("rows")["files"], 0
    for second in itertools.count(1):
        if files == 1 or second - changed > calm:
            break
        time.sleep(1)
        if (now := store.info("rows")["files"]) != files:
            files, changed = now, second
    return changed
