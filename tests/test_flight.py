"""The protocol, as stock pyarrow sees it."""

import json

import numpy as np
import pyarrow as pa
import pytest
from harness import command
from pyarrow import flight


@pytest.fixture(scope="module", autouse=True)
def events(server):
    server.load("events", [{"id": 1, "user": {"name": "a"}}])
    server.load("events", [{"id": "2", "tags": ["x"]}])


def test_the_inferred_schema(server):
    schema = pa.schema({"id": pa.json_(), "user": pa.struct({"name": pa.string()}), "tags": pa.list_(pa.string())})
    path = flight.FlightDescriptor.for_path("events")
    [listed] = [info for info in server.client.list_flights() if info.descriptor == path]
    info = server.client.get_flight_info(path)
    assert listed.schema == info.schema == server.client.get_schema(path).schema == schema
    assert listed.total_records == info.total_records == 2
    [endpoint] = info.endpoints
    assert server.client.do_get(endpoint.ticket).read_all().to_pylist() == [
        {"id": "1", "user": {"name": "a"}, "tags": None},
        {"id": '"2"', "user": None, "tags": ["x"]},
    ]


def test_each_spread_in_its_own_schema(server):
    info = server.info("events", infer="spread")
    assert info.schema == server.info("events").schema
    parts = [server.client.do_get(endpoint.ticket).read_all().to_pylist() for endpoint in info.endpoints]
    assert parts == [[{"id": 1, "user": {"name": "a"}}], [{"id": "2", "tags": ["x"]}]]


def test_a_requested_schema(server):
    expected = pa.table({"id": pa.array([1, 2], pa.int8()), "absent": pa.nulls(2, pa.date32())})
    assert server.read("events", schema="id: int8, absent: date32") == expected


def test_a_ticket_keeps_its_version_across_servers(server, start_server, name):
    server.load(name, [{"n": 1}])
    ticket = server.info(name).endpoints[0].ticket
    server.load(name, [{"n": "later"}])
    for each in (server, server, start_server(store=server.store)):
        batch, metadata = each.client.do_get(ticket).read_chunk()
        assert (batch.to_pylist(), json.loads(metadata.to_pybytes())) == ([{"n": 1}], {"version": 1})


@pytest.mark.parametrize("compression", ["lz4", "zstd"])
def test_compression_and_dictionaries(server, name, compression):
    server.load(name, [{"s": "ab"[n % 2] * 20, "n": n} for n in range(50_000)])
    plain, packed = server.read(name), server.read(name, compression=compression, dictionaries=True)
    assert pa.types.is_dictionary(packed["s"].type)
    assert packed.cast(plain.schema) == plain


@pytest.mark.parametrize("request_keys", [{}, {"select": ["$"]}, {"dictionaries": True}], ids=str)
def test_clients_with_the_usual_cap_of_4_mib(server, name, request_keys):
    sizes = [10] * 20_000 + [3_000_000] * 3 + [100_000] * 100  # so that no number of rows would do as a batch
    server.load(name, [{"s": "abc"[n % 3] * size} for n, size in enumerate(sizes)])
    request = {"dataset": name} | request_keys
    with server.capped_client() as capped:
        assert capped.do_get(flight.Ticket(json.dumps(request))).read_all().num_rows == len(sizes)


def test_a_plain_write_table_of_500_mb(start_server):
    server, count = start_server(), 500_000_000 // 16
    table = pa.table({"n": np.arange(count), "x": np.random.default_rng(1).random(count)})
    writer, _ = server.client.do_put(flight.FlightDescriptor.for_path("large"), table.schema)
    with writer:
        writer.write_table(table)
    assert server.read("large").equals(table)


@pytest.mark.parametrize(
    ("dataset", "request_keys", "error", "words"),
    [
        ("event", {}, pa.ArrowKeyError, "events"),
        ("events", {"version": 99}, pa.ArrowKeyError, "99"),
        ("../events", {}, pa.ArrowInvalid, "name"),
        ("events", {"selct": ["id"]}, pa.ArrowInvalid, "select"),
        ("events", {"select": ["user.nam"]}, pa.ArrowInvalid, "user.name"),
        ("events", {"schema": "id: int65"}, pa.ArrowInvalid, "int64"),
        ("events", {"where": "id = = 1"}, pa.ArrowInvalid, "position 6"),
        ("events", {"schema": "tags: int64"}, pa.ArrowInvalid, "on.mismatch"),
        ("events", {"partitions": 2}, pa.ArrowInvalid, "GetFlightInfo"),
    ],
)
def test_refusals_have_their_status_and_say_how_to_mend(server, dataset, request_keys, error, words):
    with pytest.raises(error, match=words) as caught:
        server.read(dataset, **request_keys)
    assert error is pa.ArrowKeyError or "invalid argument" in str(caught.value)


def test_other_statuses(server, name):
    server.load(name, [{"n": 1}, {"n": 2}])
    server.command("delete", name, "--where", "n = 1")
    with pytest.raises(pa.ArrowInvalid, match="precondition failed"):
        server.read(name, since=1)
    with pytest.raises(pa.ArrowNotImplementedError, match="history"):
        list(server.client.do_action("nonsense"))


def test_malformed_json_stores_nothing(server, name, tmp_path):
    text = '{"n": 1}\n\n{"n":\n tru}\n'
    (file := tmp_path / "broken.json").write_text(text)
    failed = server.command("load", name, file, check=False)
    assert failed.returncode and "broken.json" in failed.stderr and "line 3" in failed.stderr
    with pytest.raises(pa.ArrowInvalid, match="line 3"):
        server.put(name, pa.table({"text": [text.encode()]}), format="json")
    with pytest.raises(pa.ArrowKeyError):
        server.info(name)


def test_an_explicit_commit_that_never_comes(server, name):
    table = pa.table({"n": [1]})
    writer, _ = server.client.do_put(command(name, commit="explicit"), table.schema)
    writer.write_table(table)
    with pytest.raises(pa.ArrowInvalid, match="nothing was stored"):
        writer.close()
    with pytest.raises(pa.ArrowKeyError):
        server.info(name)
