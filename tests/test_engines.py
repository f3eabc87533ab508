"""DuckDB, polars and pandas: pushdown, and the types and names that each of them trips over."""

import decimal
import math
import random

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import flightd
from flightd import _expression


@pytest.fixture
def con():
    with duckdb.connect() as connection:
        yield connection


@pytest.fixture(scope="module")
def big(db, server):
    dice = random.Random(1)
    for load in range(8):
        numbers = range(load * 10_000, (load + 1) * 10_000)
        server.load("big", ({"n": n, "u": {"k": f"k{n:05}"}, "text": dice.randbytes(50).hex()} for n in numbers))
    return db.dataset("big")


def bytes_read(server, query):
    """Returns a query's result, and the stored bytes that the server needed for it."""
    before = server.counter("flightd_scan_wanted_bytes_total")
    result = query()
    return result, server.counter("flightd_scan_wanted_bytes_total") - before


@pytest.mark.parametrize(
    ("sql", "expected", "share"),
    [
        ("SELECT max(n) FROM t", 79_999, 0.02),
        ("SELECT count(text) FROM t WHERE n BETWEEN 100 AND 109", 10, 0.15),
        ("SELECT count(text) FROM t WHERE n IN (5, 77, 900) OR n < 2", 5, 0.15),
        ("SELECT count(text) FROM t WHERE u.k = 'k00007'", 1, 0.15),
        ("SELECT count(text) FROM t WHERE n < 10 AND length(text) = 100", 10, 0.15),
    ],
)
def test_duckdb_pushdown_cuts_the_bytes_read(server, big, con, sql, expected, share):
    whole = bytes_read(server, big.to_arrow)[1]
    big.to_duckdb(con, "t")
    rows, needed = bytes_read(server, lambda: con.sql(sql).fetchall())
    assert rows == [(expected,)]
    assert 0 < needed < whole * share


N, K, TEXTS = pl.col("n"), pl.col("u").struct.field("k"), pl.col("text").count()


@pytest.mark.parametrize(
    ("query", "expected", "share"),
    [
        (lambda t: t.select(N.max()), 79_999, 0.02),
        (lambda t: t.filter(N.is_between(100, 109)).select(TEXTS), 10, 0.15),
        (lambda t: t.filter(N.is_in([5, 77, 900]) | (N < 2)).select(TEXTS), 5, 0.15),
        (lambda t: t.filter(K == "k00007").select(TEXTS), 1, 0.15),
        (lambda t: t.filter(N < 10, pl.col("text").str.len_bytes() == 100).select(TEXTS), 10, 0.15),
        (lambda t: t.head(10).select(TEXTS), 10, 0.3),
    ],
)
def test_polars_pushdown_cuts_the_bytes_read(server, big, query, expected, share):
    whole = bytes_read(server, big.to_arrow)[1]
    frame, needed = bytes_read(server, query(big.to_polars()).collect)
    assert frame.item() == expected
    assert 0 < needed < whole * share


def test_a_view_answers_again_and_again_from_one_version(db, con, name):
    db.write(name, [{"n": 1}, {"n": 2}])
    view, frame = db.dataset(name).to_duckdb(con), db.dataset(name).to_polars()
    for _ in range(3):
        assert view.fetchall() == frame.collect().rows() == [(1,), (2,)]
        assert con.sql(f"SELECT a.n, b.n FROM {name} a JOIN {name} b ON a.n < b.n").fetchall() == [(1, 2)]
        db.write(name, {"n": "another type"})
    assert len(db.dataset(name).to_duckdb(con).fetchall()) == 5


def test_duckdb_gets_repetitive_strings_as_dictionaries(db, server, con, name):
    for load in "ab":
        server.load(name, [{"s": load * 100 + str(n % 2), "u": {"s": "c"}} for n in range(10_000)])
    view = db.dataset(name).to_duckdb(con, "t")
    assert str(view.types[0]) == "VARCHAR"
    before = server.counter("flightd_sent_bytes_total")
    counts = con.sql("SELECT s[100:], count(*) FROM t GROUP BY s ORDER BY s").fetchall()
    assert counts == [("a0", 5000), ("a1", 5000), ("b0", 5000), ("b1", 5000)]
    assert server.counter("flightd_sent_bytes_total") - before < 20_000 * 5


def test_a_view_name_stays_a_name(big, con):
    assert big.to_duckdb(con, 'a"; SELECT 1 --').count("*").fetchall() == [(80_000,)]


def test_queries_that_stop_early_free_the_server(start_server, big, server, con):
    narrow = start_server("--max-streams", "8", store=server.store)
    flightd.connect(narrow.uri).dataset("big").to_duckdb(con, "t")
    for _ in range(30):
        assert con.sql("SELECT n, text FROM t LIMIT 1").fetchall()[0][0] == 0


def test_keys_that_differ_in_case(db, con, name):
    db.write(name, {"id": 1, "ID": 2, "id_1": 3, "o": {"": 4, "k": 5, "K": 6}})
    with pytest.warns(match="'ID' is 'ID_3'"):
        db.dataset(name).to_duckdb(con, "t")
    for ambiguous in ("id", '"ID"', "o.k", 'o."K"'):
        with pytest.raises(duckdb.BinderException):
            con.sql(f"SELECT {ambiguous} FROM t")
    query = "SELECT id_2, ID_3, id_1, o._1, o.k_1, o.K_2 FROM t WHERE ID_3 = 2 AND o.K_2 = 6"
    assert con.sql(query).fetchall() == [(1, 2, 3, 4, 5, 6)]
    assert db.dataset(name).to_polars().filter(ID=2).select("ID", "id").collect().rows() == [(2, 1)]


def test_names_that_polars_takes_for_patterns(db, name):
    db.write(name, {"^a.*$": 1, "ab": 2, "*": 3})
    frame = db.dataset(name).to_polars()
    assert frame.collect().rows() == [(1, 2, 3)]
    assert frame.drop("ab").collect().rows() == [(1, 3)]


def test_nan_is_the_largest_number(db, con, name):
    db.write(name, [{"n": 1, "f": math.nan}, {"n": 2, "f": 3.0}, {"n": 3, "f": 1.0}, {"n": 4}])
    db.dataset(name).to_duckdb(con, "t")
    assert con.sql("SELECT n FROM t WHERE f > 2").fetchall() == [(1,), (2,)]
    assert db.dataset(name).to_polars().filter(pl.col("f") > 2).collect()["n"].to_list() == [1, 2]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (pc.field("f") > 2, [True, False, None]),
        (pc.field("f").isin([0.0]), [False, True, False]),
        (pc.field("f").isin([-math.nan]), [True, False, False]),
        (pc.field("j") == "1", [True, False, None]),
        (pc.scalar(False), [False] * 3),
    ],
    ids=str,
)
def test_the_filters_of_duckdb_1(expression, expected):
    """It passes these as they are, where DuckDB 2 keeps them to itself."""
    batch = pa.record_batch({"f": [math.nan, -0.0, None], "j": pa.array(["1", "2", None], pa.json_())})
    assert _expression.evaluate(_expression.parse(expression), batch).to_pylist() == expected


def test_a_very_long_filter(big, con):
    big.to_duckdb(con, "t")
    numbers = range(0, 80_000, 3)
    assert con.sql(f"SELECT count(*) FROM t WHERE n IN {tuple(numbers)}").fetchall() == [(len(numbers),)]
    assert big.to_polars().filter(N.is_in(numbers)).select(pl.len()).collect().item() == len(numbers)
    assert big.to_polars().filter(N.map_batches(lambda n: n < 3, pl.Boolean, is_elementwise=True)).collect().height == 3


def test_rare_keys_keep_to_their_column(db, con, name):
    common = {f"k{n}": n for n in range(30)}
    db.write(name, [common | {"n": n, f"rare{n}": n} for n in range(300)])
    db.dataset(name).to_duckdb(con, "t")
    assert con.sql("SELECT _rest FROM t WHERE n = 7 AND _rest IS NOT NULL").fetchall() == [({"rare7": 7},)]


def test_small_batches_are_aligned(db, con, name, capfd):
    db.write(name, pa.table({"b": [True], "n": [1], "d": [decimal.Decimal("1.5")]}))
    for width in range(8):
        dataset = db.dataset(name, select=["n", "d", f"b AS b{'x' * width}"])
        assert all(column.chunk(0).buffers()[1].address % 8 == 0 for column in dataset.to_arrow().columns[:2])
        assert dataset.to_duckdb(con, "t").filter("n = 1").count("*").fetchall() == [(1,)]
    assert capfd.readouterr().err == ""


def test_pandas_never_rounds_an_integer(db, name):
    wide = 2**53 + 1
    db.write(name, [{"n": wide, "l": [wide, None], "o": {"n": wide}}, {"o": {}}])
    row = db.dataset(name).to_pandas().iloc[0]
    assert [repr(value) for value in (row["n"], row["l"][0], row["o"]["n"])] == [repr(wide)] * 3


UNION_PARTS = pa.array([0, 1], pa.int8()), [pa.array([1, 0]), pa.array(["a", "a"])]
AWKWARD = {
    "dense_union": (pa.UnionArray.from_dense(UNION_PARTS[0], pa.array([0, 0], pa.int32()), UNION_PARTS[1]), "1"),
    "empty_struct": (pa.array([{}, {}], pa.struct([])), "{}"),
    "decimal256": (pa.array([10**50, 1], pa.decimal256(60, 0)), str(10**50)),
    "narrow_decimal256": (pa.array([5, 1], pa.decimal256(10, 0)), 5),
    "run_ends": (pa.RunEndEncodedArray.from_arrays([2], [7]), 7),
    "list_view": (pa.array([[1], []], pa.list_view(pa.int64())), [1]),
    "nested": (pa.array([[{"e": {}}], []], pa.list_(pa.struct({"e": pa.struct([])}))), [{"e": "{}"}]),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_types(db, con, name, case):
    column, first = AWKWARD[case]
    db.write(name, pa.table({"n": [1, 2], "x": column}))
    dataset = db.dataset(name)
    assert dataset.to_duckdb(con, "t").filter("n = 1").fetchall() == [(1, first)]
    assert dataset.to_polars().filter(n=1).collect().rows() == [(1, first)]
    assert dataset.to_pandas()["x"][0] == first


def test_polars_takes_a_zone_that_is_an_offset(db, name):
    column = pa.array([10**6], pa.timestamp("us", "+05:30"))
    db.write(name, pa.table({"at": column}))
    assert db.dataset(name).to_polars().collect().item() == column[0].as_py()


def test_mixed_paths_as_unions(db, con, name):
    db.write(name, [{"v": 1}, {"v": "a"}])
    dataset = db.dataset(name, mixed="union")
    assert dataset.to_duckdb(con, "t").fetchall() == [(1,), ("a",)]
    assert dataset.to_polars().collect()["v"].to_list() == list(dataset.to_pandas()["v"]) == ["1", '"a"']
