"""The Python package's connection, datasets, errors and displays."""

import pickle
import socket
import sys

import pyarrow as pa
import pytest
from harness import run

import flightd

ROWS = [{"id": 1, "user": {"name": "a"}, "tags": ["x", "y"]}, {"id": "two", "user": {"name": "b"}, "tags": []}]


@pytest.fixture(scope="module", autouse=True)
def events(server):
    server.load("events", ROWS[:1])
    server.load("events", ROWS[1:])


def test_request_keys(db):
    def read(**request):
        return db.dataset("events", **request).to_arrow().to_pydict()

    assert read(select="user.name AS who", where="id = 'two'") == {"who": ["b"]}
    assert read(unnest="tags AS tag", select="tag") == {"tag": ["x", "y"]}
    assert read(schema=pa.schema({"id": pa.string()})) == read(schema="id: string") == {"id": ["1", "two"]}
    assert read(select="id", types={"id": pa.string()}, limit=1) == {"id": ["1"]}
    assert read(select="id", version=1) == {"id": [1]}
    assert read(select="id", since=1, mixed="text", partitions=2, compression="zstd") == {"id": ["two"]}


def test_a_dataset_is_lazy_and_current(db, name):
    dataset = db.dataset(name)
    for version in (1, 2):
        db.write(name, {"n": version})
        assert (dataset.version, dataset.to_arrow().num_rows) == (version, version)


def test_every_form_has_the_same_rows(db):
    dataset = db.dataset("events")
    table = dataset.to_arrow()
    assert table.schema == dataset.schema
    assert pa.table(dataset) == dataset.to_reader().read_all() == pa.Table.from_batches(dataset.to_batches()) == table


def test_each_spread_in_its_own_schema(db):
    batches = db.dataset("events", infer="spread").to_batches()
    assert [batch.schema.field("id").type for batch in batches] == [pa.int64(), pa.string()]


def test_nulled_values_are_counted(db):
    dataset = db.dataset("events", schema="id: int64", on_mismatch="null")
    for _ in range(2):
        assert dataset.to_arrow().to_pydict() == {"id": [1, None]}
        assert dataset.nulled == {"id": 1}


def test_inspection_and_upkeep(db, name):
    db.write(name, [{"n": 1}, {"n": "2"}, {"n": 3}])
    assert {dataset["name"]: dataset["rows"] for dataset in db.datasets()}[name] == 3
    [path] = db.dataset(name).stats()
    assert (path["path"], sorted(path["kinds"].values())) == ("n", [1, 2])
    assert db.delete(name, "n = 3") == 1
    assert db.drop(name) == 2
    assert db.restore(name, 1) == 3
    assert [version["operation"] for version in db.dataset(name).history()] == ["append", "delete", "drop", "restore"]
    db.compact(name)
    assert db.dataset(name).to_arrow().num_rows == 3


def refusal(kind, call) -> str:
    with pytest.raises(kind) as caught:
        call()
    text = str(caught.value)
    assert not any(debris in text for debris in ("gRPC", "grpc_", "Flight returned", "context:", "Detail:")), text
    assert len(text) < 400
    return text


def test_errors_are_short(db, name):
    assert "events" in refusal(flightd.NotFoundError, db.dataset("event").to_arrow)
    assert "user.name" in refusal(flightd.InvalidError, db.dataset("events", select="user.nam").to_polars)
    assert "wher" in refusal(flightd.InvalidError, db.dataset("events", wher="a").to_arrow)
    assert "two" in refusal(flightd.InvalidError, db.dataset("events", schema="id: int64").to_pandas)
    assert "a/b" in refusal(flightd.InvalidError, lambda: db.write("a/b", [{"pad": "x" * 1000}] * 20_000))
    db.write(name, ROWS)
    db.write(name, ROWS, mode="replace")
    refusal(flightd.ConflictError, db.dataset(name, since=1).to_arrow)


def test_damage_is_an_error_of_its_own(start_server):
    server = start_server()
    server.load("damaged", [{"s": f"{n * 7919 % 10007:x}{n}"} for n in range(100_000)])
    file = max(server.store.rglob("*"), key=lambda path: path.stat().st_size)
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    refusal(flightd.CorruptError, flightd.connect(server.uri).dataset("damaged").to_arrow)


def test_a_server_that_is_down(server):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))  # ours, and not listening
        down = f"grpc://127.0.0.1:{unused.getsockname()[1]}"
        assert down in refusal(flightd.UnavailableError, flightd.connect(down, retries=1).datasets)
        assert flightd.connect([down, server.uri], retries=0).dataset("events").to_arrow().num_rows == 2

        db = flightd.connect([down, server.uri])  # a call that cannot be repeated fails, but only once
        refusal(flightd.UnavailableError, lambda: db.delete("events", "false"))
        assert db.delete("events", "false") == 0


def test_tokens(start_server, monkeypatch):
    uri = start_server(env={"FLIGHTD_TOKENS": "writer-secret write; reader-secret read"}).uri
    writer = flightd.connect(uri, "writer-secret")
    writer.write("events", ROWS)
    assert "secret" not in repr(writer) + repr(writer.dataset("events"))
    refusal(flightd.DeniedError, flightd.connect(uri, "wrong-secret").datasets)
    monkeypatch.setenv("FLIGHTD_TOKEN", "reader-secret")
    assert flightd.connect(uri).dataset("events").to_arrow().num_rows == 2
    refusal(flightd.DeniedError, lambda: flightd.connect(uri).write("events", ROWS))


def test_tls_with_a_client_certificate(start_server, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, "-keyout", key, "-out", cert)
    tls = ["--tls-cert", cert, "--tls-key", key, "--tls-client-ca", cert]
    uri = start_server("--listen", "grpc+tls://127.0.0.1:0", *tls).uri
    assert flightd.connect(uri, tls_ca=cert, tls_cert=cert, tls_key=key).write("events", ROWS).rows == 2
    refusal(flightd.UnavailableError, flightd.connect(uri, tls_ca=cert, retries=0).datasets)


def test_a_dataset_pickles_after_use(db):
    dataset = db.dataset("events")
    table = dataset.to_arrow()
    assert pickle.loads(pickle.dumps(dataset)).to_arrow() == table


def test_notebook_displays_keep_text_as_text(db, name):
    db.write(name, [{"<b>key": "<script>alert(1)</script>"}] * 8)
    page = db.dataset(name)._repr_html_()
    assert "8 rows" in page and page.count("&lt;script&gt;") == 5
    for shown in (page, db.dataset(name).stats()._repr_html_()):
        assert "&lt;b&gt;key" in shown and "<script>" not in shown and "<b>key" not in shown


def test_progress(db, server, name, capsys):
    db.write(name, ROWS)
    assert capsys.readouterr().err == ""
    with flightd.connect(server.uri, progress=True) as watched:
        watched.write(name, pa.table({"n": range(250_000)}))
        assert f"writing {name}: 2.0 MB at" in (shown := capsys.readouterr().err) and "100%" in shown
        watched.dataset(name).to_arrow()
        assert f"reading {name}: " in capsys.readouterr().err


def test_needs_only_pyarrow(server):
    script = f"""
import sys

class Absent:
    def find_spec(self, name, *_):
        if name in ("numpy", "pandas", "polars", "duckdb", "dask", "pyspark"):
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, Absent())
import flightd
db = flightd.connect({server.uri!r})
db.write("bare", [dict(n=1)])
print(db.dataset("bare").to_arrow().to_pylist())
"""
    assert run(sys.executable, "-c", script).stdout == "[{'n': 1}]\n"
