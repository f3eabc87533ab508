"""What the Python package's write takes, and that it commits once or not at all."""

import datetime
import decimal
import gzip
import json
from contextlib import nullcontext

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from relay import Relay

import flightd

ROWS = [{"n": 1, "s": "a"}, {"n": 2, "s": None}]
TABLE = pa.Table.from_pylist(ROWS)


class Stream:
    def __arrow_c_stream__(self, requested_schema=None):
        return TABLE.__arrow_c_stream__()


FORMS = {
    "list": lambda: ROWS,
    "generator": lambda: iter(ROWS),
    "table": lambda: TABLE,
    "batch": lambda: TABLE.to_batches()[0],
    "batches": lambda: iter(TABLE.to_batches(1)),
    "untyped_nulls": lambda: [pa.Table.from_pylist([row]) for row in ROWS],
    "reader": TABLE.to_reader,
    "stream": Stream,
    "pandas": lambda: pd.DataFrame(ROWS, index=[7, 3]),
    "pandas_index": lambda: pd.DataFrame(ROWS).set_index("s"),
    "pandas_chunks": lambda: (pd.DataFrame(ROWS)[i : i + 1] for i in range(2)),
    "polars": lambda: pl.DataFrame(ROWS),
    "polars_lazy": lambda: pl.LazyFrame(ROWS),
}


@pytest.mark.parametrize("form", FORMS)
def test_takes(db, name, form):
    assert db.write(name, FORMS[form]()) == flightd.WriteResult(rows=2, version=1)
    assert db.dataset(name).to_arrow().to_pylist() == ROWS


def test_one_dataset_is_copied_to_another(db, name):
    db.write(name, ROWS[0])
    db.write(name + "_copy", db.dataset(name))
    assert db.dataset(name + "_copy").to_arrow().to_pylist() == ROWS[:1]


def test_dicts_keep_their_drift(db, server, name):
    rows = [{"b": 1, "a": None}, {"a": [], "b": "1"}, {}, {"b": 10**30, "c": {"é\n": 1.0}}] * 20_000
    db.write(name, rows)
    expected = "".join(json.dumps(row, separators=(",", ":"), ensure_ascii=False) + "\n" for row in rows)
    assert server.command("cat", name).stdout == expected


def test_values_that_json_lacks(db, name):
    row = {"at": datetime.datetime(2026, 3, 1, 2), "d": decimal.Decimal("1.50"), "i": np.int64(2**62 + 1)}
    db.write(name, row | {"v": np.arange(2), "never": pd.NaT})
    expected = {"at": "2026-03-01T02:00:00", "d": "1.50", "i": 2**62 + 1, "v": [0, 1], "never": None}
    assert db.dataset(name).to_arrow().to_pylist() == [expected]


@pytest.mark.parametrize(
    "data",
    [5, b"{}", [5], [TABLE, TABLE.select([0])], [{"a": 1}, [{"a": 2}]], {"a": b"x"}, {"a": np.datetime64(1, "ns")}],
)
def test_refuses(db, data):
    with pytest.raises(TypeError):
        db.write("refused", data)
    assert "refused" not in [dataset["name"] for dataset in db.datasets()]


def test_paths_and_folders(db, name, tmp_path):
    (tmp_path / "2026").mkdir()
    (tmp_path / "2026" / "up").symlink_to(tmp_path)
    (tmp_path / "2026" / "a.json.gz").write_bytes(gzip.compress(b'{"n": 1}'))
    (tmp_path / "b.csv").write_text("n\n2\n")
    (tmp_path / ".hidden").write_text("junk")
    pq.write_table(pa.table({"n": [3]}), tmp_path / "c.parquet")
    db.write(name, tmp_path, file_columns=True)
    db.write(name, str(tmp_path / "b.csv"))
    assert db.dataset(name, select=["n", "filename", "dir0"]).to_arrow().to_pydict() == {
        "n": [1, 2, 3, 2],
        "filename": ["a.json.gz", "b.csv", "c.parquet", None],
        "dir0": ["2026", None, None, None],
    }


@pytest.mark.parametrize(("options", "taken"), [({}, [1, 2]), ({"format": "json"}, [1, 2, 3])])
def test_a_folder_gives_the_files_that_the_command_takes(db, server, name, tmp_path, options, taken):
    (tmp_path / "_a.NDJSON").write_text('{"n": 1}')
    (tmp_path / "b.json.gz").write_bytes(gzip.compress(b'{"n": 2}'))
    (tmp_path / "c.txt").write_text('{"n": 3}')
    (tmp_path / "_metadata").write_text("junk")
    with nullcontext() if options else pytest.warns(UserWarning, match=r"left out 1 file .*c\.txt"):
        db.write(name, tmp_path, **options)
    server.command("load", name, tmp_path, *(f"--{key}={value}" for key, value in options.items()))
    assert db.dataset(name).to_arrow()["n"].to_pylist() == taken * 2


def test_a_folder_of_no_known_format_is_refused(db, name, tmp_path):
    (tmp_path / "README.md").write_text("no data")
    with pytest.raises(FileNotFoundError, match="no file of a known format"):
        db.write(name, tmp_path)


def test_bad_rows_never_overwrite_the_input(db, name, tmp_path):
    source = tmp_path / "in.ndjson"
    source.write_text('{"n": 1}')
    for data in (source, tmp_path):
        with pytest.raises(ValueError, match="would overwrite"):
            db.write(name, data, bad_rows=source)
    assert source.read_text() == '{"n": 1}'


def test_bad_rows_are_replaced_only_by_a_write_that_counts(db, server, name, tmp_path):
    source, saved, link = tmp_path / "in.ndjson", tmp_path / "bad.ndjson", tmp_path / "latest"
    link.symlink_to(saved)
    source.write_text("{}\noops\n")
    with Relay(server.uri, cut_at=b'"rows"') as relay, flightd.connect(relay.uri) as flaky:
        flaky.write(name, source, bad_rows=link, id="first")
    with pytest.raises(flightd.InvalidError):
        db.write("no name", source, bad_rows=link)
    assert db.write(name, ROWS, bad_rows=link, id="first").duplicate
    assert json.loads(saved.read_text())["row"] == "oops"
    db.write(name, ROWS, bad_rows=link)
    assert (saved.read_text(), sorted(tmp_path.iterdir())) == ("", [saved, source, link])


def test_bad_rows(db, name, tmp_path):
    source, saved = tmp_path / "in.ndjson", tmp_path / "bad.ndjson"
    source.write_text(('{"n": 1}\n{"n": ' + "x" * 500 + "}\n") * 20_000)  # more than gRPC would buffer
    with pytest.raises(flightd.InvalidError, match="line 2"):
        db.write(name, source)
    result = db.write(name, source, bad_rows=saved)
    assert (result.rows, result.bad_rows, result.version) == (20_000, 20_000, 1)
    assert [json.loads(line)["line"] for line in saved.read_text().splitlines()] == list(range(2, 40_001, 2))


@pytest.mark.parametrize("part", [{"pad": "x" * 100_000}, pa.table({"pad": ["x" * 100_000]})], ids=["dicts", "arrow"])
@pytest.mark.parametrize("error", [pa.ArrowInvalid, KeyboardInterrupt])
@pytest.mark.parametrize("mode", ["append", "replace"])
def test_an_exception_commits_nothing(db, name, part, error, mode):
    def failing():
        yield from [part] * 50
        raise error("mine")

    db.write(name, ROWS)
    with pytest.raises(error, match="mine"):
        db.write(name, failing(), mode=mode)
    assert db.dataset(name).to_arrow().to_pylist() == ROWS


def test_an_id_is_applied_once(db, name):
    assert not db.write(name, ROWS, id="first").duplicate
    assert db.write(name, ROWS * 2, id="first") == flightd.WriteResult(2, 1, duplicate=True)
    assert db.dataset(name).to_arrow().num_rows == 2


def test_a_retry_after_a_lost_reply_is_applied_once(db, server, name):
    with Relay(server.uri, cut_at=b'"rows"') as relay, flightd.connect(relay.uri) as flaky:
        assert flaky.write(name, ROWS) == flightd.WriteResult(2, 1)
        assert relay.cuts == 1
    assert db.dataset(name).to_arrow().to_pylist() == ROWS


def test_a_generator_is_not_retried(db, server, name):
    with Relay(server.uri, cut_at=b'"rows"') as relay, flightd.connect(relay.uri) as flaky:
        with pytest.raises(flightd.UnavailableError):
            flaky.write(name, iter(ROWS), id="mine")
        assert flaky.write(name, iter(ROWS), id="mine").duplicate
    assert db.dataset(name).to_arrow().to_pylist() == ROWS


@pytest.mark.filterwarnings("ignore:.*is empty")
def test_replacing_with_nothing_must_be_meant(db, name):
    db.write(name, ROWS)
    with pytest.raises(flightd.InvalidError, match=r"allow.empty"):
        db.write(name, [], mode="replace")
    db.write(name, [], mode="replace", allow_empty=True)
    assert db.dataset(name).to_arrow().num_rows == 0


@pytest.mark.parametrize("kind", [pa.string(), pa.string_view()], ids=str)
def test_a_large_batch_is_sent_once(db, server, name, kind):
    table = pa.table({"s": pa.array([f"{n:0100}" for n in range(200_000)], kind)})
    before = server.counter("flightd_received_bytes_total")
    db.write(name, table)
    assert 20e6 < server.counter("flightd_received_bytes_total") - before < 25e6
    assert db.dataset(name).to_arrow() == table
