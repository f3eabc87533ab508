"""Reading the JSON sets: whole and in part over Flight, and as JSON lines."""

import os
from collections.abc import Callable
from functools import cache, partial, reduce
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
from pyarrow import flight

from bench import peers
from bench.answers import Keys, same_lines, same_tables, same_values
from bench.datasets import DataSet
from bench.files import kept
from bench.parquet_server import SERVED, serve_parquet, ticket
from bench.product import fetch, get_side
from bench.question import Question, literal, path
from bench.race import Side, Unable, clocked, seconds_of
from bench.results import FLIGHTD, Goal, Table
from bench.session import Session, workers

TARGETS = {"Full read": 2, "Projection": 5, "Filter": 5, "Projection and filter": 5, "One row": 20}
FLOOR = "from memory"
Reader = Callable[[Question], pa.Table]


def read(session: Session) -> list[Table]:
    tables = {
        mode: Table(
            mode,
            "ms",
            [
                Goal("pyarrow Flight over Parquet", tuple(SERVED), target),
                Goal("the same, through its dataset scanner alone", tuple(SERVED)[:1]),
                Goal("pyarrow Flight from memory (the floor)", (FLOOR,)),
                Goal("DuckDB over Parquet, in-process", ("DuckDB",)),
                Goal("the faster of Vortex and Lance, in-process", ("Vortex", "Lance")),
            ],
        )
        for mode, target in TARGETS.items()
    }
    connection = reading_duck()
    with session.loaded.serve() as server, serve_parquet(session.folder()) as peer_uri:
        ours, theirs = flight.connect(server.uri), flight.connect(peer_uri)
        for data in session.json_sets:
            for mode, question in data.questions.items():
                sides = [
                    get_side(FLIGHTD, ours, question.request(data.name)),
                    *served_sides(theirs, data.parquet, question),
                    duckdb_side(connection, data.parquet, question),
                    *(_in_process(peer, data, question) for peer in (peers.VORTEX, peers.LANCE)),
                ]
                if question == Question():
                    sides.append(clocked(FLOOR, partial(fetch, theirs, ticket("memory", data.parquet, question))))
                    sides[-1].time()  # fills the memory
                outcome = session.race(sides)
                same_tables(outcome.answers, required_leaves(data, question))
                tables[mode].add(data.name, outcome)
    return list(tables.values())


def required_leaves(data: DataSet, question: Question) -> list[Keys]:
    if question.select:
        return [(name,) for name in question.select]
    return [data.columns.key, data.columns.category] if data.columns else []


def reading_duck() -> duckdb.DuckDBPyConnection:
    """Keeps footers between queries, as the servers do."""
    return peers.duck().execute("SET parquet_metadata_cache = true")


def served_sides(client: flight.FlightClient, file: Path, question: Question) -> list[Side]:
    return [clocked(name, partial(fetch, client, ticket(way, file, question))) for name, way in SERVED.items()]


def duckdb_side(connection: duckdb.DuckDBPyConnection, file: Path, question: Question) -> Side:
    return clocked("DuckDB", lambda: connection.cursor().sql(question.sql(literal(file))).to_arrow_table())


def _in_process(peer: peers.Peer, data: DataSet, question: Question) -> Side:
    def work() -> pa.Table:
        if isinstance(reader, Unable):
            raise reader
        try:
            return reader(question)
        except Exception as error:
            raise Unable.because(error) from error

    reader = _opened(peer, data)
    return clocked(peer.name, work)


@cache
def _opened(peer: peers.Peer, data: DataSet) -> Reader | Unable:
    def load(out: Path) -> None:
        with workers([peer]) as (worker,):
            worker.load(data.source, out)

    try:
        stored = kept(data.folder / f"stored{peer.suffix}", load)
    except Unable as cause:
        return cause
    return _vortex_reader(stored) if peer is peers.VORTEX else _lance_reader(stored)


def _vortex_reader(file: Path) -> Reader:
    vortex = peers.vortex_module()
    opened, expr = vortex.open(str(file), memory_map=True), vortex.expr

    def at(keys: Keys) -> Any:
        return reduce(lambda parent, key: expr.get_item(key, parent), keys, expr.root())

    def answer(question: Question) -> pa.Table:
        projection = expr.pack({name: at(keys) for name, keys in question.select.items()}) if question.select else None
        condition = at(question.equals[0]) == question.equals[1] if question.equals else None
        return opened.to_arrow(projection, expr=condition).read_all()

    return answer


def _lance_reader(folder: Path) -> Reader:
    dataset = peers.lance_dataset(folder)

    def answer(question: Question) -> pa.Table:
        columns = {name: path(keys, "`") for name, keys in question.select.items()}
        return dataset.to_table(columns or None, question.condition("`"))

    return answer


def json_side(connection: duckdb.DuckDBPyConnection, select: str, answer_file: Path) -> Side:
    """DuckDB printing JSON lines to the null device. The answer is the lines."""

    def copy(target: Path | str) -> None:
        connection.cursor().execute(f"COPY ({select}) TO {literal(target)} (FORMAT json, USE_TMP_FILE false)")

    def answer() -> list[bytes]:
        copy(answer_file)
        return answer_file.read_bytes().splitlines()

    return Side("DuckDB to JSON", lambda: seconds_of(lambda: copy(os.devnull)), answer)


def cat(session: Session) -> list[Table]:
    table = Table("cat to JSON lines", "ms", [Goal("DuckDB, Parquet to JSON", ("DuckDB to JSON",), 2)])
    connection, answer_file = reading_duck(), session.folder() / "answer.ndjson"
    for data in session.json_sets:
        outcome = session.race(
            [
                session.loaded.cat_side(FLIGHTD, {"dataset": data.name}),
                json_side(connection, f"FROM {literal(data.parquet)}", answer_file),
            ]
        )
        same_lines(FLIGHTD, outcome.answers[FLIGHTD], data.lines())
        same_values({name: len(lines) for name, lines in outcome.answers.items()})
        table.add(data.name, outcome)
    return [table]
