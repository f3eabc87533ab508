"""Five notebook queries in DuckDB: through `to_duckdb`, on the JSON file, and on local Parquet."""

import itertools
from functools import partial
from typing import Any

import duckdb

import flightd
from bench.answers import same_values
from bench.datasets import DataSet
from bench.question import Question, literal, path
from bench.race import clocked
from bench.results import FLIGHTD, Goal, Table
from bench.session import Session
from bench.suites.read import reading_duck

# The sets take these in turn.
QUERIES = {
    "count by group": "SELECT {category}, count(*) FROM {view} GROUP BY 1 ORDER BY 2 DESC, 1",
    "distinct count by group": "SELECT {category}, count(DISTINCT {detail}) FROM {view} GROUP BY 1 ORDER BY 1",
    "filtered top 10": "SELECT {detail}, {key} FROM {view} WHERE {category} = {value} ORDER BY 1 DESC, 2 LIMIT 10",
    "distinct counts": "SELECT count(DISTINCT {key}), count(DISTINCT {category}) FROM {view}",
    "filtered top 10 groups": (
        "SELECT {detail}, count(*) FROM {view} WHERE {category} = {value} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10"
    ),
}
SELECTED = "flightd, paths selected"
VIEWS = {FLIGHTD: "served", SELECTED: "selected", "JSON": "inferred", "JSON, types given": "typed", "Parquet": "stored"}


def notebook(session: Session) -> list[Table]:
    table = Table(
        "Notebook queries",
        "ms",
        [
            Goal("DuckDB on the JSON file", ("JSON",), 10),
            Goal("DuckDB on the JSON file, given its types", ("JSON, types given",)),
            Goal("DuckDB on local Parquet", ("Parquet",)),
            Goal("DuckDB on local Parquet, with flightd's paths selected", ("Parquet",), ours=SELECTED),
        ],
    )
    sets = [data for data in session.json_sets if data.columns]
    with session.loaded.serve() as server:
        for (title, query), data in zip(QUERIES.items(), itertools.cycle(sets), strict=False):
            connection = _with_views(data, flightd.connect(server.uri))
            outcome = session.race(
                [clocked(name, partial(_rows, connection, _sql(query, data, view))) for name, view in VIEWS.items()]
            )
            same_values(outcome.answers)
            table.add(f"{data.name}, {title}", outcome)
    return [table]


def _sql(query: str, data: DataSet, view: str) -> str:
    terms = {name: path((name,) if view == "selected" else keys) for name, keys in vars(data.columns).items()}
    equals = data.questions["Filter"].equals
    assert equals
    return query.format(view=view, value=literal(equals[1]), **terms)


def _with_views(data: DataSet, db: flightd.Connection) -> duckdb.DuckDBPyConnection:
    connection = reading_duck()
    db.dataset(data.name).to_duckdb(connection, "served")
    # DuckDB asks an Arrow source for whole top-level columns, so naming nested paths first saves the rest.
    paths = Question(vars(data.columns)).outputs()
    db.dataset(data.name, select=paths).to_duckdb(connection, "selected")
    connection.execute(f"CREATE VIEW stored AS FROM {literal(data.parquet)}")
    connection.execute(f"CREATE VIEW inferred AS FROM {data.source.read_json()}")
    described = _rows(connection, "DESCRIBE stored")
    types = ", ".join(f"{literal(name)}: {literal(kind)}" for name, kind, *_ in described)
    return connection.execute(f"CREATE VIEW typed AS FROM {data.source.read_json(f'columns = {{{types}}}')}")


def _rows(connection: duckdb.DuckDBPyConnection, sql: str) -> list[Any]:
    return connection.execute(sql).fetchall()
