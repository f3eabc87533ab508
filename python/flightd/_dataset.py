"""A lazy read, and the forms that its rows can take."""

from __future__ import annotations

import html
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ._channel import Channel, Request, Stream
from ._display import Listing, Progress, html_table
from ._view import whole

if TYPE_CHECKING:
    import dask.dataframe
    import duckdb
    import pandas
    import polars

_PREVIEW_ROWS = 5
_PREVIEW_COLUMNS = 50


class Dataset:
    """A request for rows. Each read of it gives the current version, unless it names one."""

    def __init__(self, channel: Channel, request: Request, progress: bool | None) -> None:
        self._channel, self._request, self._progress = channel, request, progress
        self.nulled: Counter[str] = Counter()
        """With on_mismatch="null", the values that the last to_arrow, to_reader or to_batches nulled, by column."""

    @property
    def name(self) -> str:
        return self._request["dataset"]

    @property
    def schema(self) -> pa.Schema:
        return self._channel.describe(whole(self._request)).schema

    @property
    def version(self) -> int:
        return self._channel.describe(whole(self._request)).version

    def stats(self) -> Listing:
        """Describes each stored path: its type, kinds of value, share of the rows, encodings and bytes."""
        return Listing(self._channel.action("stats", {"dataset": self.name})["paths"] or ())

    def history(self) -> Listing:
        """Lists the versions, oldest first."""
        return Listing(self._channel.action("history", {"dataset": self.name}))

    def to_batches(self) -> Iterator[pa.RecordBatch]:
        """Streams the rows. With infer="spread", each batch has the schema of its own spread."""
        if self._request.get("infer") != "spread":
            return self._watched(iter([self._open()]))
        return self._watched(map(self._channel.read, self._channel.describe(self._request).tickets))

    def to_reader(self) -> pa.RecordBatchReader:
        stream = self._open()
        return pa.RecordBatchReader.from_batches(stream.schema, self._watched(iter([stream])))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_reader().__arrow_c_stream__(requested_schema)

    def to_arrow(self) -> pa.Table:
        stream = self._open()
        return pa.Table.from_batches(self._watched(iter([stream])), stream.schema)

    def to_pandas(self) -> pandas.DataFrame:
        """Returns a frame backed by Arrow, in which no integer is rounded."""
        from ._pandas import read

        with Progress(f"reading {self.name}", self._progress) as progress:
            return read(self._channel, self._request, progress)

    def to_polars(self) -> polars.LazyFrame:
        """Returns a frame on the current version. Its queries fetch only the columns and rows that they need."""
        from ._polars import scan

        return scan(self._channel, self._request)

    def to_duckdb(
        self, connection: duckdb.DuckDBPyConnection | None = None, name: str | None = None
    ) -> duckdb.DuckDBPyRelation:
        """Registers a view of the current version, by default under the dataset's name, and returns it.

        Its queries fetch only the columns and rows that they need.
        """
        from ._duckdb import register

        return register(self._channel, self._request, connection, name or self.name)

    def to_dask(self) -> dask.dataframe.DataFrame:
        """Returns a frame on the current version, with a partition for each endpoint."""
        from ._dask import frame

        return frame(self._channel, self._request)

    def _open(self) -> Stream:
        return self._channel.read(self._channel.ticket(whole(self._request)))

    def _watched(self, streams: Iterator[Stream]) -> Iterator[pa.RecordBatch]:
        nulled: Counter[str] = Counter()
        self.nulled = nulled
        with Progress(f"reading {self.name}", self._progress) as progress:
            for stream in streams:
                for batch in stream:
                    progress.add(batch)
                    yield batch
                nulled.update(stream.nulled)

    def __repr__(self) -> str:
        keys = (f" {key}={value!r}" for key, value in self._request.items() if key not in ("dataset", "schema_ipc"))
        return f"<flightd.Dataset {self.name}{''.join(keys)}>"

    def _repr_html_(self) -> str:
        request = whole(self._request)
        about = self._channel.describe(request)
        limit = min(request.get("limit", _PREVIEW_ROWS), _PREVIEW_ROWS)
        head = Dataset(self._channel, request | {"version": about.version, "limit": limit}, False).to_arrow()
        rows = "" if about.rows is None else f"{about.rows:,} rows, "
        title = f"<p><b>{html.escape(self.name)}</b>: version {about.version}, {rows}{head.num_columns:,} columns</p>"
        columns: list[Any] = head.columns[:_PREVIEW_COLUMNS]
        values = ([column[row] if column[row].is_valid else None for column in columns] for row in range(len(head)))
        return title + html_table(head.column_names[:_PREVIEW_COLUMNS], [[c.type for c in columns], *values])
