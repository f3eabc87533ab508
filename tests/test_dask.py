"""to_dask on dask.distributed with worker processes, against two servers that share a store."""

import os
import random

import distributed
import pandas as pd
import pytest

import flightd


@pytest.fixture(scope="module")
def cluster():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with distributed.Client(n_workers=2, threads_per_worker=1, processes=True, **settings) as client:
        assert len({os.getpid(), *client.run(os.getpid).values()}) == 3
        yield client


def test_tasks_read_one_version_from_both_servers(cluster, server, start_server):
    servers = [server, start_server(store=server.store)]
    dice = random.Random(1)
    for load in range(4):
        numbers = range(load * 1000, load * 1000 + 1000)
        rows = (
            {"n": n, "wide": 2**53 + 1 if n % 2 else None, "u": {"text": dice.randbytes(50).hex()}} for n in numbers
        )
        server.load("events", rows)
    dataset = flightd.connect([each.uri for each in servers]).dataset("events", partitions=4)
    frame, expected = dataset.to_dask(), dataset.to_pandas()
    server.load("events", [{"n": "later"}])

    def counted(metric, query):
        before = [each.counter(metric) for each in servers]
        return query.compute(), [each.counter(metric) - start for each, start in zip(servers, before, strict=True)]

    actual, rows = counted("flightd_sent_rows_total", frame)
    pd.testing.assert_frame_equal(actual.reset_index(drop=True), expected)
    assert (frame.npartitions, rows) == (4, [2000, 2000])

    total, sizes = counted("flightd_sent_bytes_total", frame["n"].sum())
    assert total == sum(range(4000))
    assert sum(sizes) < 4000 * 12  # one column
    assert len(frame) == 4000
    assert frame["wide"].max().compute() == 2**53 + 1


@pytest.mark.parametrize(("request_keys", "rows"), [({}, 3), ({"limit": 2}, 2), ({"where": "n > 9"}, 0)], ids=str)
def test_small_results(cluster, db, name, request_keys, rows):
    db.write(name, [{"n": n, "s": "a"} for n in range(3)])
    assert db.dataset(name, **request_keys).to_dask()[["s"]].compute().shape == (rows, 1)
