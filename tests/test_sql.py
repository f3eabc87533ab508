"""Flight SQL through Python's ADBC driver and Arrow's JDBC driver, with and without TLS and a token."""

import datetime
import decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from adbc_driver_flightsql import DatabaseOptions, dbapi
from harness import ROOT, needs_maven, run

WRITER, READER = "writer-secret", "reader-secret"
EVENTS = [
    {"id": 1, "user": {"name": "ada"}, "size": 1.5},
    {"id": 2, "user": {"name": "bea"}, "size": "large"},
    {"id": 3},
]
# Most columns of a batch are all null, so the server sends them one buffer between them.
SPARSE = [{f"k{i // 100}": i if i // 100 % 2 else str(i)} for i in range(10_000)]


@pytest.fixture(scope="module")
def certificate(tmp_path_factory) -> Path:
    """A folder with cert.pem and key.pem for 127.0.0.1."""
    folder = tmp_path_factory.mktemp("tls")
    generator = Path(run("go", "env", "GOROOT", cwd=ROOT).stdout.strip()) / "src/crypto/tls/generate_cert.go"
    run("go", "run", generator, "--host", "127.0.0.1,localhost", "--ca", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def servers(start_module_server, certificate) -> dict:
    """A server for each pair of (tls, token), all on one store."""
    first = start_module_server()
    first.load("events", EVENTS)
    first.load("sparse", SPARSE)
    tls = ("--listen", "grpc+tls://127.0.0.1:0", "--tls-cert", certificate / "cert.pem")
    tls += ("--tls-key", certificate / "key.pem")
    tokens = {"FLIGHTD_TOKENS": f"{WRITER} write; {READER} read events sparse"}
    return {
        (False, False): first,
        (False, True): start_module_server(store=first.store, env=tokens),
        (True, False): start_module_server(*tls, store=first.store),
        (True, True): start_module_server(*tls, store=first.store, env=tokens),
    }


@pytest.fixture(scope="module")
def connect(servers, certificate):
    def connect(tls: bool, token: str | None = None, guarded: bool | None = None, **options):
        if tls:
            options[DatabaseOptions.TLS_ROOT_CERTS.value] = (certificate / "cert.pem").read_text()
        if token:
            options[DatabaseOptions.AUTHORIZATION_HEADER.value] = f"Bearer {token}"
        server = servers[tls, bool(token) if guarded is None else guarded]
        return dbapi.connect(server.uri, db_kwargs=options, autocommit=True)

    return connect


@pytest.fixture(params=[(False, None), (False, WRITER), (True, None), (True, WRITER)], ids=str)
def connection(request, connect):
    with connect(*request.param) as connection:
        yield connection


def fetch(connection, sql: str, parameters=None) -> list[tuple]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()


def ingest(connection, name: str, data, mode: str) -> int:
    with connection.cursor() as cursor:
        return cursor.adbc_ingest(name, data, mode=mode)


def test_queries(connection):
    assert fetch(connection, "SELECT 1") == [(1,)]
    assert fetch(connection, "SELECT count(*) FROM events WHERE id > 1") == [(2,)]
    assert fetch(connection, "SELECT id, user.name FROM events LIMIT 2") == [(1, "ada"), (2, "bea")]
    assert fetch(connection, "SELECT * FROM events WHERE id = 2") == [(2, {"name": "bea"}, '"large"')]
    assert fetch(connection, "SELECT id FROM events WHERE id = 9") == []
    assert fetch(connection, "SELECT id FROM events WHERE id > ? AND user.name = ?", (0, "bea")) == [(2,)]
    with pytest.raises(dbapi.NotSupportedError, match="DuckDB"):
        fetch(connection, "SELECT * FROM events JOIN sparse ON true")


def test_pandas(connection):
    frame = pd.read_sql("SELECT id, user.name AS name FROM events WHERE id < 3", connection)
    assert frame.to_dict("list") == {"id": [1, 2], "name": ["ada", "bea"]}


def test_browsing(connection):
    assert connection.adbc_get_info()["vendor_name"] == "flightd"
    assert connection.adbc_get_table_types() == ["TABLE"]
    assert connection.adbc_get_table_schema("events").names == ["id", "user", "size"]
    [catalog] = connection.adbc_get_objects(table_name_filter="ev%").read_all().to_pylist()
    [table] = catalog["catalog_db_schemas"][0]["db_schema_tables"]
    assert [column["column_name"] for column in table["table_columns"]] == ["id", "user", "size"]


def test_ingest(connection, name):
    table = pa.table({"n": [1, 2]})
    with pytest.raises(dbapi.Error, match="dataset"):
        ingest(connection, name, table, "append")
    assert ingest(connection, name, table, "create") == 2
    with pytest.raises(dbapi.Error, match="exists"):
        ingest(connection, name, table, "create")
    assert ingest(connection, name, table, "append") == ingest(connection, name, table, "create_append") == 2
    assert fetch(connection, f"SELECT count(*) FROM {name}") == [(6,)]
    ingest(connection, name, pa.table({"s": ["new"]}), "replace")
    assert fetch(connection, f"SELECT * FROM {name}") == [("new",)]


def test_an_ingest_whose_source_fails_changes_nothing(connect, name):
    table = pa.table({"n": [1, 2]})

    def batches():
        yield table.slice(1).to_batches()[0]
        raise ValueError("the source broke")

    with connect(tls=False) as connection:
        ingest(connection, name, table, "create")
        with pytest.raises(Exception, match="the source broke"):
            ingest(connection, name, pa.RecordBatchReader.from_batches(table.schema, batches()), "replace")
        assert fetch(connection, f"SELECT * FROM {name}") == [(1,), (2,)]


def test_parameters_of_each_type(connect, name):
    row = {
        "flag": True,
        "whole": 2**62 + 1,
        "fraction": 0.1,
        "money": decimal.Decimal("1.50"),
        "words": 'it\'s "quoted"',
        "raw": b"ab\0",
        "day": datetime.date(2026, 3, 4),
        "local": datetime.datetime(2026, 3, 4, 5, 6, 7, 8),
        "instant": datetime.datetime(2026, 3, 4, 5, tzinfo=datetime.timezone(datetime.timedelta(hours=2))),
    }
    with connect(tls=False) as connection:
        ingest(connection, name, pa.Table.from_pylist([row, {}]), "create")
        for column, value in row.items():
            sql = f"SELECT count(*) FROM {name} WHERE {column} = ?"
            assert (fetch(connection, sql, (value,)), fetch(connection, sql, (None,))) == ([(1,)], [(0,)]), column


def test_tokens(connect):
    with pytest.raises(dbapi.Error, match="token"), connect(tls=True, token="wrong-secret") as connection:
        fetch(connection, "SELECT 1")
    with connect(tls=True, guarded=True, username="anyone", password=READER) as connection:
        assert fetch(connection, "SELECT count(*) FROM events") == [(3,)]
        with pytest.raises(dbapi.Error, match="read-only"):
            ingest(connection, "events", pa.table({"id": [4]}), "append")


@needs_maven
def test_jdbc(servers, certificate, tmp_path):
    classpath = tmp_path / "classpath"
    run("mvn", "-q", "-B", "dependency:build-classpath", f"-Dmdep.outputFile={classpath}", cwd=ROOT / "tests/jdbc")

    def url(tls: bool, credentials: str) -> str:
        security = f"tlsRootCerts={certificate / 'cert.pem'}" if tls else "useEncryption=false"
        return f"jdbc:arrow-flight-sql://{servers[tls, bool(credentials)].uri.split('://')[1]}/?{security}{credentials}"

    urls = [url(tls, credentials) for tls in (False, True) for credentials in ("", f"&token={WRITER}")]
    urls += [url(True, f"&user=anyone&password={READER}"), url(True, "&token=wrong-secret")]
    java = ("java", "--add-opens=java.base/java.nio=ALL-UNNAMED", "-cp", classpath.read_text())
    *sessions, refused = run(*java, ROOT / "tests/jdbc/Browse.java", *urls).stdout.split("connect\n")[1:]

    assert "failed" in refused and "token" in refused
    assert len(sessions) == 5
    for session in sessions:
        steps = session.splitlines()
        [tables] = [steps.pop(i) for i, step in enumerate(steps) if step.startswith("tables")]
        assert "[events, TABLE], [sparse, TABLE]" in tables
        assert steps == [
            "query: [[1]]",
            "query: [[2]]",
            'query: [[1, {"name":"ada"}, 1.5], [2, {"name":"bea"}, "large"], [3, null, null]]',
            "prepared: [[ada], [bea]]",
            "prepared: [[bea]]",
            "sparse: 3000",
            "grouping: true",
            "product: flightd",
            "columns: [[id, BIGINT], [user, JAVA_OBJECT], [size, VARCHAR]]",
            "keys: []",
        ]
