"""Five notebook queries in DuckDB: through `to_duckdb`, on the JSON file, and on local Parquet."""

import itertools
from functools import partial
from typing import Any

import duckdb

import flightd
from bench.answers import same_values
from bench.datasets import DataSet
from bench.question import literal, path
from bench.race import clocked
from bench.results import FLIGHTD, Goal, Table
from bench.session import Session
from bench.suites.read import reading_duck

# The sets take these in turn.
QUERIES = {
    "count by group": "SELECT {category}, count(*) FROM {view} GROUP BY 1 ORDER BY 2 DESC, 1",
    "distinct count by group": "SELECT {category}, count(DISTINCT {detail}) FROM {view} GROUP BY 1 ORDER BY 1",
    "filtered top 10": "SELECT {detail}, {key} FROM {view} WHERE {condition} ORDER BY 1 DESC, 2 LIMIT 10",
    "distinct counts": "SELECT count(DISTINCT {key}), count(DISTINCT {category}) FROM {view}",
    "filtered top 10 groups": (
        "SELECT {detail}, count(*) FROM {view} WHERE {condition} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10"
    ),
}
VIEWS = {FLIGHTD: "served", "JSON": "inferred", "JSON, types given": "typed", "Parquet": "stored"}


def notebook(session: Session) -> list[Table]:
    table = Table(
        "Notebook queries through to_duckdb",
        "ms",
        [
            Goal("DuckDB on the JSON file", ("JSON",), 10),
            Goal("DuckDB on the JSON file, given its types", ("JSON, types given",)),
            Goal("DuckDB on local Parquet", ("Parquet",)),
        ],
    )
    sets = [data for data in session.json_sets if data.columns]
    with session.loaded.serve() as server:
        for (title, query), data in zip(QUERIES.items(), itertools.cycle(sets), strict=False):
            assert data.columns
            connection = _with_views(data, server.uri)
            terms = {name: path(keys) for name, keys in vars(data.columns).items()}
            sql = partial(query.format, condition=data.questions["Filter"].condition(), **terms)
            outcome = session.race([clocked(n, partial(_rows, connection, sql(view=v))) for n, v in VIEWS.items()])
            same_values(outcome.answers)
            table.add(f"{data.name}, {title}", outcome)
    return [table]


def _with_views(data: DataSet, uri: str) -> duckdb.DuckDBPyConnection:
    connection = reading_duck()
    flightd.connect(uri).dataset(data.name).to_duckdb(connection, "served")
    connection.execute(f"CREATE VIEW stored AS FROM {literal(data.parquet)}")
    connection.execute(f"CREATE VIEW inferred AS FROM {data.source.read_json()}")
    described = _rows(connection, "DESCRIBE stored")
    types = ", ".join(f"{literal(name)}: {literal(kind)}" for name, kind, *_ in described)
    return connection.execute(f"CREATE VIEW typed AS FROM {data.source.read_json(f'columns = {{{types}}}')}")


def _rows(connection: duckdb.DuckDBPyConnection, sql: str) -> list[Any]:
    return connection.execute(sql).fetchall()
