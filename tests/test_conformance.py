"""Arrow's integration streams and Parquet's test files come back as pyarrow reads them."""

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import needs_data, public_data

pytestmark = needs_data


def files(folder, pattern):
    found = sorted((public_data() / "conformance" / folder).rglob(pattern)) if public_data() else [None]
    return [pytest.param(path, id=path and f"{path.parent.name}-{path.stem}") for path in found]


STREAMS = files("arrow-integration", "*.stream")
PARQUET = [each for each in files("parquet", "*.parquet") if each.id != "parquet-int96_from_spark"]

# These hold dates with a time of day, or decimals past their precision, so the originals fail a full validation.
OUT_OF_RANGE = {f"1.0.0-littleendian/generated_{case}" for case in ("datetime", "decimal", "decimal256")}


def test_all_streams_are_there():
    assert len(STREAMS) == 59


def assert_same_values(actual, expected):
    assert actual.shape == expected.shape
    for place, field in enumerate(expected.schema):
        if not actual.select([place]).equals(expected.select([place])):
            # Dictionaries may be coded otherwise, and NaN is not equal to itself.
            assert repr(actual.column(place).to_pylist()) == repr(expected.column(place).to_pylist()), field.name


@pytest.mark.parametrize("path", STREAMS)
def test_stream_round_trip(server, name, path):
    expected = pa.ipc.open_stream(path).read_all()
    assert server.put(name, pa.ipc.open_stream(path))["rows"] == len(expected)
    actual = server.read(name)
    assert actual.schema.equals(expected.schema, check_metadata=True), f"{actual.schema}\n\n{expected.schema}"
    assert_same_values(actual, expected)
    actual.validate(full=f"{path.parent.name}/{path.stem}" not in OUT_OF_RANGE)


@pytest.mark.filterwarnings("ignore:DuckDB cannot tell")
@pytest.mark.parametrize("path", [each for each in STREAMS if each.id and each.id.startswith("cpp")] or STREAMS)
def test_every_type_opens_in_the_engines(db, name, path):
    expected = pa.ipc.open_stream(path).read_all()
    db.write(name, path, format="arrow")
    dataset = db.dataset(name)
    assert dataset.to_pandas().shape == expected.shape
    assert dataset.to_polars().collect().shape == expected.shape
    view = dataset.to_duckdb(duckdb.connect())
    if path.stem in ("generated_duration", "generated_interval"):  # longer than DuckDB's INTERVAL holds
        with pytest.raises(duckdb.ConversionException):
            view.to_arrow_table()
    else:
        assert view.to_arrow_table().shape == expected.shape


@pytest.mark.parametrize("path", PARQUET)
def test_parquet(server, name, path):
    expected = pq.ParquetFile(path).read()
    server.command("load", name, path)
    actual = server.read(name)
    actual.validate(full=True)
    assert actual.schema == expected.schema
    assert_same_values(actual, expected)


def test_parquet_timestamps_past_nanoseconds_are_refused(server, name):
    """arrow-go reads INT96 only as nanoseconds. pyarrow lets the year 9999 wrap around."""
    failed = server.command("load", name, public_data() / "conformance/parquet/int96_from_spark.parquet", check=False)
    assert failed.returncode and "INT96" in failed.stderr
