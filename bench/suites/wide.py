"""Unusual inputs and uses, each through the command line, Flight, Python and the Go library."""

import itertools
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import duckdb
import orjson
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import flight

import flightd
from bench import peers
from bench.answers import same_tables, same_values, substance
from bench.cases import CASES, Case
from bench.datasets import DataSet, data_set
from bench.files import flush, kept
from bench.parquet import scan_file
from bench.parquet_server import SERVED, serve_parquet
from bench.product import Library, Store, get_side
from bench.question import Question, literal
from bench.race import Outcome, Side, clocked, seconds_of
from bench.results import Goal, Table
from bench.session import Session, workers
from bench.suites.put import put_table
from bench.suites.read import duckdb_side, json_side, reading_duck, served_sides
from bench.worker import Worker

COMMAND, FLIGHT, PYTHON, GO = WAYS = ("command", "Flight", "Python", "Go")
PIECE = 1 << 20
COMPARED_LINES = 50  # of JSON output, besides their number; tables are compared whole


@dataclass(frozen=True)
class Rig:
    """All that stays up through the suite."""

    session: Session
    store: Store  # the one that is served
    client: flight.FlightClient
    python: flightd.Connection
    library: Library
    peer_client: flight.FlightClient
    duck: duckdb.DuckDBPyConnection
    team: list[Worker]


def wide(session: Session) -> list[Table]:
    def goal(way: str, beside: str, peer_names: tuple[str, ...]) -> Goal:
        return Goal(f"{beside}: {way}", peer_names, 1, ours=way, worst=True)

    in_process = ("DuckDB", "pyarrow")
    loads = Table("Wide inputs, load", "ms", [goal(way, "DuckDB or pyarrow", in_process) for way in WAYS])
    reads = Table(
        "Wide inputs, read",
        "ms",
        [
            goal(COMMAND, "DuckDB to JSON", ("DuckDB to JSON",)),
            goal(FLIGHT, "pyarrow Flight", tuple(SERVED)),
            goal(PYTHON, "pyarrow Flight", tuple(SERVED)),
            goal(GO, "DuckDB or pyarrow", in_process),
        ],
    )
    store = session.store()
    with (
        store.serve() as server,
        serve_parquet(session.folder()) as peer_uri,
        session.library() as library,
        workers([peers.DUCKDB, peers.PYARROW]) as team,
    ):
        clients = flight.connect(server.uri), flightd.connect(server.uri)
        rig = Rig(session, store, *clients, library, flight.connect(peer_uri), reading_duck(), team)
        for case in CASES:
            data = data_set(kept(session.work / case.file, case.make), session.work)
            if case.load:
                loads.add(case.name, _load(rig, data, case))
            if case.question:
                reads.add(case.name, _read(rig, data, case, case.question))
    return [loads, reads]


def _load(rig: Rig, data: DataSet, case: Case) -> Outcome:
    def side(way: str, load: Callable[[str], float]) -> Side:
        """Each run makes a new dataset. The answer is the number of rows in the last."""
        names: list[str] = []

        def load_anew() -> float:
            names.append(f"{data.name}-{way}-{len(names)}")
            return load(names[-1])

        return Side(way, load_anew, lambda: rig.store.info(names[-1])["rows"])

    def put_raw(name: str) -> None:
        text = data.file.read_bytes()
        pieces = pa.chunked_array([[text[at : at + PIECE]] for at in range(0, len(text), PIECE)], pa.binary())
        descriptor = flight.FlightDescriptor.for_command(json.dumps({"dataset": name, "format": "json"}))
        put_table(rig.client, descriptor, pa.table({"text": pieces}))

    def embed(name: str) -> float:
        return float(rig.library.do("load", store=rig.store.location, dataset=name, file=data.file)["seconds"])

    folder = rig.session.folder()
    outcome = rig.session.race(
        [
            side(COMMAND, lambda name: seconds_of(lambda: rig.store.run("load", name, data.file))),
            side(FLIGHT, lambda name: seconds_of(lambda: put_raw(name))),
            side(PYTHON, lambda name: seconds_of(lambda: rig.python.write(name, data.file))),
            side(GO, embed),
            *(worker.side(data.source, folder) for worker in rig.team if case.tabular or worker.peer is peers.DUCKDB),
        ]
    )
    same_values(outcome.answers)
    return outcome


def _read(rig: Rig, data: DataSet, case: Case, question: Question) -> Outcome:
    rig.store.run("load", "--replace", data.name, data.file)
    request = question.request(data.name)
    options = {key: value for key, value in request.items() if key != "dataset"}
    printers = [
        rig.store.cat_side(COMMAND, request),
        json_side(rig.duck, question.sql(literal(data.parquet)), rig.session.folder() / "answer.ndjson"),
    ]
    readers = [
        get_side(FLIGHT, rig.client, request),
        clocked(PYTHON, lambda: rig.python.dataset(data.name, **options).to_arrow()),
        *served_sides(rig.peer_client, data.parquet, question),
        duckdb_side(rig.duck, data.parquet, question),
        clocked("pyarrow", lambda: pa.Table.from_batches(scan_file(pq.ParquetFile(data.parquet), question))),
    ]
    sides = [replace(side, time=partial(_at_once, side, case.readers)) for side in (*printers, *readers)]
    sides.insert(1, rig.library.read_side(GO, rig.store, request, clients=case.readers))
    if case.cold:
        sides = [replace(side, time=partial(_cold, side, Path(rig.store.location), data.parquet)) for side in sides]
    outcome = rig.session.race(sides)

    answers = dict(outcome.answers)
    same_values({side.name: _gist(answers.pop(side.name)) for side in printers})
    # A row whose keys are data is one map to every side, but each has its own name for it.
    same_tables({name: t.rename_columns(["only"]) if t.num_columns == 1 else t for name, t in answers.items()})
    return outcome


def _gist(lines: list[bytes]) -> tuple[int, list[object]]:
    rows = map(orjson.loads, itertools.islice(lines, COMPARED_LINES))
    return len(lines), [substance(row.get("json", row)) for row in rows]  # "json" is DuckDB's name for that map


def _at_once(side: Side, readers: int) -> float:
    if readers == 1:
        return side.time()
    with ThreadPoolExecutor(readers) as pool:
        return seconds_of(lambda: list(pool.map(lambda _: side.time(), range(readers))))


def _cold(side: Side, *places: Path) -> float:
    for place in places:
        flush(place, evict=True)
    return side.time()
