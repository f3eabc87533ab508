"""The Spark data source on real Spark, against two servers that share a store."""

import datetime
import decimal
import os
import socket
import sys

import drifting
import pyarrow as pa
import pytest
from harness import needs_java
from pyspark import TaskContext
from pyspark.sql import SparkSession

import flightd
from examples.python import with_spark

pytestmark = [needs_java, pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")]

CONFIG = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.session.timeZone": "Asia/Kolkata",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",  # it starts sooner
}


@pytest.fixture(scope="module")
def spark():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        with SparkSession.builder.master("local[2,2]").config(map=CONFIG).getOrCreate() as session:  # two tries a task
            flightd.spark.register(session)
            yield session


@pytest.fixture(scope="module")
def servers(server, start_module_server):
    return [server, start_module_server(store=server.store)]


@pytest.fixture(scope="module")
def uri(servers):
    return ",".join(server.uri for server in servers)


@pytest.fixture
def read(spark, uri):
    return spark.read.format("flightd").option("uri", uri)


def sent(servers):
    return [server.counter("flightd_sent_rows_total") for server in servers]


def test_tasks_read_one_version_from_both_servers(servers, read, name):
    for load in range(4):
        servers[0].load(name, ({"n": n, "u": {"k": str(n)}} for n in range(load * 100, load * 100 + 100)))
    frame = read.option("partitions", 4).load(name)
    servers[0].load(name, [{"n": "later"}])

    before = sent(servers)
    assert [row.n for row in frame.collect()] == list(range(400))
    assert [after - earlier for after, earlier in zip(sent(servers), before, strict=True)] == [200, 200]

    # Spark would use a pushed filter for the frame's other scans too.
    assert frame.union(frame.where("n < 10")).count() == 410


def test_pushed_filters_mean_what_they_do_in_spark(db, servers, read, name):
    db.write(name, drifting.rows(400, seed=1))
    read.options(push_filters=True, types='{"at": "timestamp[us, tz=UTC]", "local": "timestamp[us]", "day": "date32"}')
    filters = [
        "f > 1.5 AND NOT s IN ('a', 'it\\'s') AND mixed != '1' AND `odd.key` <= 9007199254740992",
        "at >= TIMESTAMP '2026-03-01 14:00:00Z' AND local < TIMESTAMP_NTZ '2026-03-02 11:00:00'"
        " AND day != DATE '2026-03-03'",
        "user.name LIKE '%.%' AND NOT i <=> 7",
    ]
    verdicts = read.load(name).selectExpr("n", *filters).collect()  # as columns, nothing is pushed
    for place, where in enumerate(filters, 1):
        expected = [row.n for row in verdicts if row[place]]
        before = sum(sent(servers))
        assert expected and [row.n for row in read.load(name).where(where).select("n").collect()] == expected
        assert sum(sent(servers)) - before < 2 * len(expected) < 400


def test_types_that_spark_lacks(db, read, name):
    columns = {
        "unsigned": pa.array([2**64 - 1], pa.uint64()),
        "coded": pa.array(["a"]).dictionary_encode(),
        "view": pa.array([["b"]], pa.large_list(pa.string_view())),
        "json": pa.array(['{"a":1}'], pa.json_()),
        "naive": pa.array([1], pa.timestamp("s")),
        "map": pa.array([{"k": 200}], pa.map_(pa.string(), pa.uint8())),
    }
    db.write(name, pa.table(columns))
    second = datetime.datetime(1970, 1, 1, 0, 0, 1)
    assert tuple(read.load(name).first()) == (decimal.Decimal(2**64 - 1), "a", ["b"], '{"a":1}', second, {"k": 200})
    assert tuple(read.schema("unsigned string, absent int").load(name).first()) == (str(2**64 - 1), None)


def test_a_retried_task_is_stored_once(spark, db, uri, name, tmp_path):
    class FailsAfterItsCommit(flightd.spark.FlightdSource):
        @classmethod
        def name(cls):
            return "flaky"

        def writer(self, schema, overwrite):
            writer = super().writer(schema, overwrite)
            write = writer.write

            def write_then_fail(batches):
                message, task = write(batches), TaskContext.get()
                (tmp_path / f"{task.partitionId()}-{task.attemptNumber()}").touch()
                if task.attemptNumber() == 0:
                    raise OSError("the executor is lost")
                return message

            writer.write = write_then_fail
            return writer

    spark.dataSource.register(FailsAfterItsCommit)
    rows = spark.range(1000, numPartitions=2).selectExpr("id", "array(named_struct('at', timestamp_micros(id))) AS l")
    rows.write.format("flaky").option("uri", uri).mode("append").save(name)
    assert sorted(os.listdir(tmp_path)) == ["0-0", "0-1", "1-0", "1-1"]
    assert db.dataset(name).to_arrow().sort_by("id").to_pylist() == rows.toArrow().to_pylist()

    with pytest.raises(Exception, match="cannot overwrite"):
        rows.write.format("flightd").option("uri", uri).mode("overwrite").save(name)


def test_a_retried_task_leaves_a_server_that_is_down(spark, db, server, name):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))  # ours, and not listening
        uri = f"grpc://127.0.0.1:{unused.getsockname()[1]},{server.uri}"
        spark.range(10, numPartitions=2).write.format("flightd").option("uri", uri).mode("append").save(name)
    assert db.dataset(name).to_arrow().num_rows == 10


def test_the_example(spark, server, capsys):
    with_spark.summarize(spark, server.uri)
    assert capsys.readouterr().out == "[{'zone': 'a', 'count': 200}, {'zone': 'b', 'count': 100}]\n"
