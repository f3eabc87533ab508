"""Loading JSON and CSV files, and the bytes that result."""

import itertools
from functools import partial
from pathlib import Path

import orjson
import pyarrow.parquet as pq

from bench import peers
from bench.answers import losses, same_lines, same_tables, same_values
from bench.datasets import DataSet
from bench.files import size_of
from bench.race import Unable
from bench.results import FLIGHTD, Goal, Table
from bench.session import Session, workers
from bench.worker import Worker

SAMPLE_ROWS = 300


def load(session: Session) -> list[Table]:
    others = tuple(peer.name for peer in peers.OTHER_COLUMNAR)
    times = Table(
        "Load JSON",
        "ms",
        [Goal("DuckDB to Parquet", ("DuckDB",), 6), Goal("the fastest other columnar peer", others, 2)],
    )
    sizes = Table(
        "Stored bytes",
        "MB",
        [
            Goal("DuckDB's Parquet", ("DuckDB",), 0.65, at_most=True),
            Goal("the smallest peer", ("DuckDB", *others), 1, at_most=True, worst=True),
        ],
    )
    sizes.notes.append(
        f"Of {SAMPLE_ROWS} rows loaded alone, the share that came back different (and in more than nulls, empty"
        " containers and 1 against 1.0) follows. flightd returned them all."
    )
    with workers([peers.DUCKDB, *peers.OTHER_COLUMNAR]) as team:
        for data in (data for data in session.sets if not data.is_csv):
            sizes.notes.append(_round_trips(session, data, team))  # which also warms the peers up
            store, folder = session.store(), session.folder()
            sides = [worker.side(data.source, folder) for worker in team]
            outcome = session.race([store.load_side(FLIGHTD, data.name, data.file), *sides])
            same_values({"the file": sum(1 for _ in data.lines()), **outcome.answers})
            times.add(data.name, outcome)
            sizes.rows[data.name] = {FLIGHTD: size_of(Path(store.location))} | {
                worker.peer.name: worker.call(partial(worker.peer.size, worker.output(folder)))
                for worker in team
                if worker.peer.name in outcome.seconds
            }
    return [times, sizes]


def _round_trips(session: Session, data: DataSet, team: list[Worker]) -> str:
    """Sends rows from all over the set through each side, and says what the peers lost."""
    step = max(1, sum(1 for _ in data.lines()) // SAMPLE_ROWS)
    lines = list(itertools.islice(data.lines(), 0, step * SAMPLE_ROWS, step))
    store, folder = session.store(), session.folder()
    sample = peers.Source(folder / "sample.ndjson", data.source.maps)
    sample.file.write_bytes(b"".join(lines))
    store.run("load", "sample", sample.file)
    same_lines(FLIGHTD, store.cat({"dataset": "sample"}).splitlines(), lines)

    rows = [orjson.loads(line) for line in lines]
    findings = []
    for worker in team:
        assert worker.peer.lines
        try:
            worker.side(sample, folder).time()
            returned = worker.call(partial(worker.peer.lines, sample, worker.output(folder)))
            finding = losses(rows, [orjson.loads(line) for line in returned]) or "none"
        except Unable as cause:
            finding = f"failed ({cause})"
        findings.append(f"{worker.peer.name} {finding}")
    return f"{data.name}: {', '.join(findings)}."


def csv(session: Session) -> list[Table]:
    tables = []
    with workers(peers.CSV) as team:
        for data in (data for data in session.sets if data.is_csv):
            store, folder = session.store(), session.folder()
            warm_up = peers.Source(folder / "warm-up.csv")
            warm_up.file.write_text("a,b\n1,x\n")
            for worker in team:
                worker.side(warm_up, folder).time()
            sides = [worker.side(data.source, folder) for worker in team]
            outcome = session.race([store.load_side(FLIGHTD, data.name, data.file), *sides])
            goal = Goal("the fastest of DuckDB, polars and pyarrow", tuple(peer.name for peer in peers.CSV), 2)
            table = Table(f"Load CSV, {data.name}", "ms", [goal])
            table.add(data.name, outcome)
            ours = store.table(data.name)
            for worker in (worker for worker in team if worker.peer.name in outcome.seconds):
                theirs = pq.read_table(worker.output(folder))
                if unlike := ours.num_columns - same_tables({FLIGHTD: ours, worker.peer.name: theirs}):
                    table.notes.append(f"{worker.peer.name}: {unlike} of {ours.num_columns} columns got another type.")
            tables.append(table)
    return tables
