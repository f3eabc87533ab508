"""Generated queries give the same rows through the adapters as on the downloaded table."""

import datetime
import math
import operator
import random

import drifting
import duckdb
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

UTC = datetime.timezone.utc
VALUES = {
    ("n",): [0, 10, 250, 599],
    ("i",): [*drifting.INTEGERS, 1.5],
    ("f",): [*drifting.FLOATS, 2],
    ("s",): drifting.STRINGS,
    ("b",): [True, False],
    ("at",): [moment.replace(tzinfo=UTC) for moment in drifting.MOMENTS],
    ("local",): drifting.MOMENTS,
    ("day",): [moment.date() for moment in drifting.MOMENTS],
    ("mixed",): ["1", '"1"', '"a"', "true"],
    ("odd.key",): drifting.INTEGERS,
    ('q"uote',): drifting.STRINGS,
    ("null",): drifting.INTEGERS,
    ("user", "name"): drifting.STRINGS,
    ("user", "age"): drifting.INTEGERS,
    ("user", "extra"): ["1", '"x"'],
    ("user", "geo", "lat"): drifting.FLOATS,
}
OPAQUE = [("user",), ("user", "geo"), ("tags",)]
OPERATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

# The requests that the queries stand on, and how many each gets.
REQUESTS = {
    "plain": ({"types": drifting.TYPES}, 300),
    "where": ({"types": drifting.TYPES, "where": "n < 100 OR i > 0"}, 40),
    "limit": ({"types": drifting.TYPES, "limit": 150}, 40),
    "mixed_text": ({"types": drifting.TYPES, "mixed": "text"}, 60),
    "mixed_text_where": ({"select": ["*"], "types": drifting.TYPES, "mixed": "text", "where": "mixed != 1"}, 30),
    "dictionaries": ({"types": drifting.TYPES, "dictionaries": True}, 40),
    "select": ({"types": drifting.TYPES, "select": ["n", "user.name AS s", "user.age AS i", "f", "null", "at"]}, 60),
    "lift": ({"select": ["*", "user.age AS age"], "types": drifting.TYPES, "where": "age != 7"}, 40),
    "schema": (
        {"schema": "n: int32, i: int16, mixed: string, s: string", "on_mismatch": "null", "where": "i < 50"},
        60,
    ),
}


@pytest.fixture(scope="module", autouse=True)
def loaded(server):
    for load in range(3):
        server.load("drift", drifting.rows(200, seed=load, first=200 * load))


def sql_path(path):
    return ".".join('"' + name.replace('"', '""') + '"' for name in path)


def sql_value(value):
    if isinstance(value, datetime.date):
        kind = "DATE" if type(value) is datetime.date else "TIMESTAMPTZ" if value.tzinfo else "TIMESTAMP"
        return f"{kind} '{value}'"
    if isinstance(value, float):
        return f"'{value}'::DOUBLE"
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)


def polars_path(path):
    column = pl.col(path[0])
    for name in path[1:]:
        column = column.struct.field(name)
    return column


def predicate(dice, names, depth=0) -> tuple[str, pl.Expr]:
    """One random predicate, as SQL and for polars."""
    if depth < 3 and dice.random() < 0.45:
        (a, x), (b, y) = predicate(dice, names, depth + 1), predicate(dice, names, depth + 1)
        both = (f"({a} AND {b})", x & y)
        return dice.choice([both, both, (f"({a} OR {b})", x | y), (f"(NOT {a})", ~x)])
    path = dice.choice([path for path in [*VALUES, *OPAQUE] if path[0] in names])
    text, column = sql_path(path), polars_path(path)
    form = "null" if path in OPAQUE else dice.choice(["null", "compare", "compare", "compare", "in", "between", "part"])
    if form == "null":
        return dice.choice([(f"{text} IS NULL", column.is_null()), (f"{text} IS NOT NULL", column.is_not_null())])
    value = dice.choice(VALUES[path])
    alike = [other for other in VALUES[path] if type(other) is type(value)]
    if form == "in" and type(value) is type(VALUES[path][0]):
        listed = [value, *dice.choices([*alike, None], k=2)]
        spelled = ", ".join("NULL" if each is None else sql_value(each) for each in listed)
        return f"{text} IN ({spelled})", column.is_in(listed)
    if form == "between":
        high, closed = dice.choice(alike), dice.choice(["both", "left", "right", "none"])
        between = column.is_between(pl.lit(value), pl.lit(high), closed)
        return f"{text} BETWEEN {sql_value(value)} AND {sql_value(high)}", between
    if form == "part" and isinstance(value, str):
        string = column.str
        return dice.choice(
            [
                (f"starts_with({text}, {sql_value(value)})", string.starts_with(value)),
                (f"ends_with({text}, {sql_value(value)})", string.ends_with(value)),
                (f"contains({text}, {sql_value(value)})", string.contains(value, literal=True)),
            ]
        )
    symbol = dice.choice(list(OPERATORS))
    return f"{text} {symbol} {sql_value(value)}", OPERATORS[symbol](column, value)


def without_nan(value):
    if isinstance(value, dict):
        return {key: without_nan(each) for key, each in value.items()}
    if isinstance(value, list):
        return [without_nan(each) for each in value]
    return "NaN" if isinstance(value, float) and math.isnan(value) else value


def outcome(query, errors):
    """A query's result, or None if the engine refuses it, as it may a value of another type."""
    try:
        return query()
    except errors:
        return None


@pytest.mark.parametrize("case", REQUESTS)
def test_duckdb(db, case):
    request, count = REQUESTS[case]
    dataset, dice = db.dataset("drift", **request), random.Random(case)
    adapter, local = duckdb.connect(), duckdb.connect()
    dataset.to_duckdb(adapter, "t")
    downloaded = dataset.to_arrow()
    local.from_arrow(downloaded).create("t")  # a real table, so that no filter goes through pyarrow
    names, answered = dict.fromkeys(downloaded.schema.names), 0
    for _ in range(count):
        where = predicate(dice, names)[0]
        columns = ", ".join(sql_path([name]) for name in dice.sample(list(names), dice.randint(1, 3)))
        query = dice.choice(
            [
                f"SELECT {columns} FROM t WHERE {where} ORDER BY n",
                f"SELECT {columns} FROM t WHERE {where} ORDER BY n DESC LIMIT 7",
                f"SELECT count(*) FROM t WHERE {where}",
                f"SELECT count(*), sum(a.n), sum(b.n) FROM (FROM t WHERE {where}) a JOIN t b ON a.i = b.i",
            ]
        )
        expected = outcome(lambda: local.sql(query).to_arrow_table(), duckdb.Error)  # noqa: B023
        if expected is not None:
            assert without_nan(adapter.sql(query).to_arrow_table().to_pylist()) == without_nan(expected.to_pylist()), (
                query
            )
            answered += len(expected) > 0
    assert answered > count / 2


@pytest.mark.parametrize("case", REQUESTS)
def test_polars(db, case):
    request, count = REQUESTS[case]
    dataset, dice = db.dataset("drift", **request), random.Random(case)
    adapter = dataset.to_polars()
    table = dataset.to_arrow()
    local = pl.from_arrow(table.cast(pa.schema(map(without_json, table.schema))))
    assert_frame_equal(adapter.collect(), local)
    names, answered = dict(local.schema), 0
    for _ in range(count):
        where = predicate(dice, names)[1]
        columns = dice.sample(list(names), dice.randint(1, 3))
        query = dice.choice(
            [
                lambda frame, where, columns: frame.filter(where).select(columns),
                lambda frame, where, columns: frame.filter(where).head(7).select(columns),
                lambda frame, where, columns: frame.head(90).filter(where).select(columns),
                lambda frame, where, _: frame.filter(where).select(pl.len()),
                lambda frame, where, _: frame.filter(where).join(frame, on="i").select(pl.len(), pl.sum("n_right")),
            ]
        )
        expected = outcome(query(local.lazy(), where, columns).collect, pl.exceptions.PolarsError)
        if expected is not None:
            actual = query(adapter, where, columns).collect()
            assert without_nan(actual.to_dicts()) == without_nan(expected.to_dicts()), query(
                adapter, where, columns
            ).explain()
            answered += len(expected) > 0
    assert answered > count / 2


def without_json(field):
    if pa.types.is_struct(field.type):
        return field.with_type(pa.struct(map(without_json, field.type)))
    return field.with_type(pa.string()) if field.type == pa.json_() else field
