"""The real JSON sets, with no options: in through the command, out through cat and stock pyarrow."""

import gc
import json
import subprocess
from collections import defaultdict

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from harness import needs_data, public_data

pytestmark = needs_data

ROWS = {
    "cve-records": 44_126,
    "npm-manifests": 31_650,
    "tate-artworks": 69_202,
    "wof-ireland-geojson": 11_944,
    "zeek-network-logs": 158_126,
}


def source(dataset):
    return public_data() / "real" / f"{dataset}.ndjson.zst"


def lines(dataset):
    with pa.input_stream(source(dataset)) as stream:
        return stream.read().splitlines()


@pytest.fixture(scope="module", autouse=True)
def loaded(server):
    for dataset in ROWS:
        server.command("load", dataset, source(dataset))
    gc.disable()  # it would walk millions of parsed values again and again
    yield
    gc.enable()


# Tells key order apart, and each spelling of a number from the others and from a string.
spelled = json.JSONDecoder(
    object_pairs_hook=lambda pairs: tuple(dict(pairs).items()), parse_int=str.encode, parse_float=str.encode
).decode


@pytest.mark.parametrize("dataset", ROWS)
def test_cat_gives_every_row_back(server, dataset):
    expected = lines(dataset)
    assert len(expected) == ROWS[dataset]
    with subprocess.Popen([server.binary, "cat", dataset, "--store", server.store], stdout=subprocess.PIPE) as cat:
        for number, (line, original) in enumerate(zip(cat.stdout, expected, strict=True), 1):
            if line[:-1] != original and spelled(line.decode()) != spelled(original.decode()):
                pytest.fail(f"line {number} differs:\n{line[:2000]}\n{original[:2000]}")
    assert cat.returncode == 0


def assert_holds(array, places, values, path):
    """Checks that an array has these values at these places, and nulls elsewhere. It goes by column, for speed."""
    if pc.indices_nonzero(array.is_valid()).to_pylist() != places:
        pytest.fail(f"{path}: the nulls differ")
    kind, array = array.type, array.filter(array.is_valid())
    if pa.types.is_struct(kind):
        assert_fields(array, values, path)
    elif pa.types.is_map(kind):
        entries = array.view(pa.list_(pa.struct([kind.key_field, kind.item_field])))
        pairs = [[{kind.key_field.name: k, kind.item_field.name: v} for k, v in value.items()] for value in values]
        assert_elements(entries, pairs, path)
    elif pa.types.is_list(kind):
        assert_elements(array, values, path)
    else:
        actual = list(map(json.loads, array.storage.to_pylist())) if kind == pa.json_() else array.to_pylist()
        if actual != values or [type(each) is bool for each in actual] != [type(each) is bool for each in values]:
            pytest.fail(
                f"{path}: {next(pair for pair in zip(actual, values, strict=True) if repr(pair[0]) != repr(pair[1]))}"
            )


def assert_elements(array, values, path):
    if array.value_lengths().to_pylist() != list(map(len, values)):
        pytest.fail(f"{path}: the lengths differ")
    elements = [element for value in values for element in value]
    places = [place for place, element in enumerate(elements) if element is not None]
    assert_holds(array.flatten(), places, [elements[place] for place in places], path + "[]")


def assert_fields(array, objects, path):
    names = set(array.type.names)
    columns, rest = defaultdict(lambda: ([], [])), defaultdict(dict)
    for place, members in enumerate(objects):
        for key, value in members.items():
            if key not in names:
                rest[place][key] = value
            elif value is not None:
                places, values = columns[key]
                places.append(place)
                values.append(value)
    assert not rest or "_rest" in names, f"{path}: keys are missing"
    for name, child in zip(array.type.names, array.flatten(), strict=True):
        if name == "_rest":  # an object with no rare key may have an empty map or none
            places = sorted({*rest, *pc.indices_nonzero(child.is_valid()).to_pylist()})
            columns[name] = places, [rest[place] for place in places]
        assert_holds(child, *columns[name], f"{path}.{name}")


@pytest.mark.parametrize("dataset", ROWS)
def test_flight_gives_what_python_reads(server, dataset):
    originals = lines(dataset)
    with server.capped_client() as client:
        table = client.do_get(server.info(dataset).endpoints[0].ticket).read_all()
    table.validate(full=True)
    assert table.num_rows == ROWS[dataset]
    for done in range(0, len(table), 20_000):
        [batch] = table.slice(done, 20_000).combine_chunks().to_batches()
        assert_fields(batch.to_struct_array(), list(map(json.loads, originals[done : done + 20_000])), "$")


@pytest.mark.parametrize("dataset", ROWS)
def test_opens_in_duckdb_pandas_and_polars(server, dataset):
    table = server.read(dataset)
    assert duckdb.connect().from_arrow(table).to_arrow_table().shape == table.shape
    assert table.to_pandas().shape == table.shape
    assert pl.from_arrow(table).shape == table.shape


@pytest.mark.filterwarnings("ignore:DuckDB cannot tell")
@pytest.mark.parametrize("dataset", ROWS)
def test_opens_through_the_package(db, dataset):
    opened = db.dataset(dataset)
    shape = ROWS[dataset], len(opened.schema)
    con = duckdb.connect()
    opened.to_duckdb(con, "served")
    con.register("downloaded", opened.to_arrow())
    digest = "SELECT count(*), bit_xor(hash(t)) FROM {} t"
    assert con.sql(digest.format("served")).fetchall() == con.sql(digest.format("downloaded")).fetchall()
    assert opened.to_pandas().shape == shape
    assert opened.to_polars().collect().shape == shape


def test_two_nested_fields_read_little(server, start_server):
    fresh = start_server(store=server.store)  # with nothing cached
    table = fresh.read("cve-records", select=["cveMetadata.cveId", "cveMetadata.assignerShortName"])
    assert table.num_rows == ROWS["cve-records"]
    assert 0 < fresh.counter("flightd_scan_read_bytes_total") < 0.03 * fresh.info("cve-records").total_bytes


@pytest.mark.parametrize(("dataset", "rows"), [("baseball-team-games", 238_612), ("hadoop-bugs", 2_501)])
def test_csv_loads(server, dataset, rows):
    server.command("load", dataset, public_data() / "real" / f"{dataset}.csv.zst")
    table = server.read(dataset)
    table.validate(full=True)
    assert table.num_rows == rows
