"""A Spark data source. It needs Spark 4.1, and this package on the executors.

flightd.spark.register(spark)
events = spark.read.format("flightd").option("uri", uri).load("events")
events.write.format("flightd").option("uri", uri).mode("append").save("copy")
"""

from __future__ import annotations

import json
import uuid
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa
from pyarrow import types
from pyspark import TaskContext
from pyspark.sql import SparkSession, datasource
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from . import _where
from ._connection import Connection, connect
from ._types import Engine, common
from ._view import View

__all__ = ["FlightdSource", "register"]

_CONNECTION_OPTIONS = ("token", "tls_ca", "tls_cert", "tls_key", "compression")
_TEXT_OPTIONS = ("where", "schema", "on_mismatch", "mixed")
_JSON_OPTIONS = ("select", "unnest", "types", "limit", "version", "since", "partitions")
_OPTIONS = {"uri", "path", "id", "push_filters", *_CONNECTION_OPTIONS, *_TEXT_OPTIONS, *_JSON_OPTIONS}

_OPERATORS: dict[type, str] = {
    datasource.EqualTo: "=",
    datasource.LessThan: "<",
    datasource.LessThanOrEqual: "<=",
    datasource.GreaterThan: ">",
    datasource.GreaterThanOrEqual: ">=",
}
_REPLACEMENTS = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
    pa.large_string(): pa.string(),
    pa.string_view(): pa.string(),
    pa.large_binary(): pa.binary(),
    pa.binary_view(): pa.binary(),
    pa.date64(): pa.date32(),
}


def register(spark: SparkSession) -> None:
    """Makes format("flightd") known to a session."""
    spark.conf.set("spark.sql.python.filterPushdown.enabled", "true")
    spark.dataSource.register(FlightdSource)


def _replace(kind: pa.DataType) -> pa.DataType:
    kind = common(kind)
    if types.is_dictionary(kind):
        return kind.value_type
    if types.is_large_list(kind) or types.is_fixed_size_list(kind):
        return pa.list_(kind.value_field)
    if types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz and "UTC")
    if types.is_duration(kind):
        return pa.duration("us")
    if types.is_time(kind) or types.is_interval(kind):
        return pa.string()
    return pa.binary() if types.is_fixed_size_binary(kind) else _REPLACEMENTS.get(kind, kind)


_ENGINE = Engine(_replace)


class FlightdSource(datasource.DataSource):
    """Its options are uri (several are separated by commas), those of connect, and the request keys."""

    _view: View | None = None  # set unless the user gave Spark a schema

    @classmethod
    def name(cls) -> str:
        return "flightd"

    def schema(self) -> StructType:
        self._view = self._open()
        return from_arrow_schema(self._view.schema, prefer_timestamp_ntz=True).toNullable()

    def reader(self, schema: StructType) -> datasource.DataSourceReader:
        exact = to_arrow_schema(schema, timezone="UTC")
        view = self._view or self._open(schema=exact)
        partitions = int(self.options.get("partitions", 0)) or view.partitions(8)
        return _Reader(view, exact, partitions, self.options.get("push_filters", "").lower() == "true")

    def writer(self, schema: StructType, overwrite: bool) -> datasource.DataSourceWriter:
        if overwrite:
            raise ValueError(
                'flightd cannot overwrite from Spark, since each task commits alone: use mode("append"), '
                "into a new dataset or after dropping this one"
            )
        job = self.options.get("id") or uuid.uuid4().hex
        return _Writer(self._connect(), self._dataset(), to_arrow_schema(schema, timezone="UTC"), job)

    def _dataset(self) -> str:
        if "path" not in self.options:
            raise ValueError('name the dataset, as in load("events") or save("events")')
        return self.options["path"]

    def _connect(self) -> Connection:
        if unknown := sorted(set(self.options) - _OPTIONS):
            raise ValueError(f"unknown option {unknown[0]!r}; the options are: {', '.join(sorted(_OPTIONS))}")
        settings = _given(self.options, _CONNECTION_OPTIONS)
        if "uri" in self.options:
            settings["uri"] = [uri.strip() for uri in self.options["uri"].split(",")]
        return connect(**settings, progress=False)

    def _open(self, **request: Any) -> View:
        parsed = {key: json.loads(text) for key, text in _given(self.options, _JSON_OPTIONS).items()}
        dataset = self._connect().dataset(self._dataset(), **_given(self.options, _TEXT_OPTIONS) | parsed | request)
        return View(dataset._channel, dataset._request, _ENGINE)


def _given(options: Mapping[str, str], keys: Iterable[str]) -> dict[str, Any]:
    return {key: options[key] for key in keys if key in options}


class _Reader(datasource.DataSourceReader):
    def __init__(self, view: View, schema: pa.Schema, partitions: int, push_filters: bool) -> None:
        self._view, self._schema, self._partitions, self._push_filters = view, schema, partitions, push_filters
        self._where: list[str] = []

    def pushFilters(self, filters: list[datasource.Filter]) -> Iterable[datasource.Filter]:
        # Spark keeps one reader for each load(), and uses the last that it gave filters for every scan
        # of that frame, filtered or not. Only the user knows that there will be no other scan.
        if self._push_filters:
            self._where = _where.sendable(map(self._translate, filters))
        return filters  # Spark applies them all again

    def _translate(self, test: Any) -> str | None:
        if isinstance(test, datasource.Not):
            return _where.negation(self._translate(test.child))
        column = self._view.column(test.attribute)
        match test:
            case datasource.IsNull() | datasource.IsNotNull():
                return _where.is_null(column, isinstance(test, datasource.IsNull))
            case datasource.In():
                return _where.member(column, map(pa.scalar, test.value))
            case datasource.StringStartsWith():
                return _where.contains(column, test.value, start=True)
            case datasource.StringEndsWith():
                return _where.contains(column, test.value, end=True)
            case datasource.StringContains():
                return _where.contains(column, test.value)
        operator = _OPERATORS.get(type(test))
        return operator and _where.compare(column, operator, pa.scalar(test.value))

    def partitions(self) -> list[datasource.InputPartition]:
        request = self._view.scan(where=self._where).request | {"partitions": self._partitions}
        return [datasource.InputPartition(task) for task in enumerate(self._view.channel.describe(request).tickets)]

    def read(self, partition: datasource.InputPartition) -> Iterator[pa.RecordBatch]:
        number, ticket = partition.value
        # Spark wants its own spelling of the schema, down to the names of list elements.
        scan = replace(self._view.scan(), schema=self._schema)
        return scan.batches(self._view.channel.for_task(number), ticket)


class _Writer(datasource.DataSourceArrowWriter):
    def __init__(self, connection: Connection, dataset: str, schema: pa.Schema, job: str) -> None:
        self._connection, self._dataset, self._schema, self._job = connection, dataset, schema, job

    def write(self, iterator: Iterator[pa.RecordBatch]) -> datasource.WriterCommitMessage:
        task = TaskContext.get()
        assert task is not None
        number = task.partitionId()
        batches = pa.RecordBatchReader.from_batches(self._schema, (batch.cast(self._schema) for batch in iterator))
        # A stream cannot be sent twice, so it is Spark's next try that moves to another server.
        with Connection(self._connection._channel.for_task(number + task.attemptNumber()), False) as connection:
            # Every try of a task has the same id, so only one is stored.
            connection.write(self._dataset, batches, id=f"spark-{self._job}-{number}")
        return datasource.WriterCommitMessage()
