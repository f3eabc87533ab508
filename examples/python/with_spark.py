"""Reads a dataset in Spark, and appends a summary to another.

python examples/python/with_spark.py [grpc://127.0.0.1:8815]
"""

import sys

from pyspark.sql import SparkSession

import flightd
import flightd.spark


def summarize(spark: SparkSession, uri: str) -> None:
    db = flightd.connect(uri)
    requests = ({"status": 500 if n % 10 == 0 else 200, "client": {"zone": "ab"[n % 3 % 2]}} for n in range(3000))
    db.write("requests", requests, mode="replace")

    flightd.spark.register(spark)
    frame = spark.read.format("flightd").options(uri=uri, where="status >= 500").load("requests")  # the server filters
    failures = frame.groupBy("client.zone").count()
    failures.write.format("flightd").option("uri", uri).mode("append").save("failures")

    print(db.dataset("failures").to_arrow().sort_by("zone").to_pylist())


if __name__ == "__main__":
    loopback = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false"}
    with SparkSession.builder.master("local[2]").config(map=dict(loopback)).getOrCreate() as session:
        summarize(session, sys.argv[1] if len(sys.argv) > 1 else "grpc://127.0.0.1:8815")
