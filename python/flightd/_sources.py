"""Whatever a user wants to write, as the messages of a put."""

from __future__ import annotations

import datetime
import decimal
import itertools
import json
import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from ._finder import Finder

_PIECE_BYTES = 1 << 20
_BATCH_BYTES = 4 << 20  # the server encodes one batch while the next is on its way
_PIECES = pa.schema([("piece", pa.binary())])


@dataclass(frozen=True)
class Source:
    schema: pa.Schema
    messages: Callable[[], Iterable[pa.RecordBatch | bytes]]  # bytes are app metadata
    repeatable: bool  # a second call of messages gives the same
    options: dict[str, Any] = field(default_factory=dict)
    size: int | None = None
    paths: Sequence[Path] = ()  # the files that it reads
    notes: Sequence[str] = ()


def source_of(data: Any, finder: Finder) -> Source:
    if isinstance(data, Mapping | str | os.PathLike):
        data = [data]
    elif (table := _table(data)) is not None:
        return Source(table.schema, lambda: _slices(table.to_batches()), True, size=table.get_total_buffer_size())
    elif hasattr(data, "__arrow_c_stream__"):
        reader = data if isinstance(data, pa.RecordBatchReader) else pa.RecordBatchReader.from_stream(data)
        return Source(reader.schema, lambda: _slices(reader), False)
    elif isinstance(data, bytes) or not isinstance(data, Iterable):
        raise _unknown(data)

    repeatable = isinstance(data, list | tuple)
    rest = iter(data)
    head = list(itertools.islice(rest, 1))
    items = data if repeatable else itertools.chain(head, rest)
    if not head or isinstance(head[0], Mapping):
        return Source(_PIECES, lambda: _lines(items), repeatable, {"format": "json"})
    if isinstance(head[0], str | os.PathLike):
        return _files([Path(item).expanduser() for item in items], finder)
    if (first := _table(head[0])) is not None:
        return Source(first.schema, lambda: _slices(_batches(items, first.schema)), repeatable)
    raise _unknown(head[0])


def _unknown(data: Any) -> TypeError:
    return TypeError(f"cannot write {type(data).__name__}: give dicts, paths, or Arrow, pandas or polars data")


def _table(data: Any) -> pa.Table | None:
    libraries = {kind.__module__.partition(".")[0] for kind in type(data).__mro__}
    if isinstance(data, pa.Table | pa.RecordBatch):
        return pa.table(data)
    if "pandas" in libraries and hasattr(data, "columns"):
        # An index is data if it has a name. pandas' metadata would be untrue after the next append.
        named = any(name is not None for name in data.index.names)
        try:
            return pa.Table.from_pandas(data, preserve_index=named).replace_schema_metadata()
        except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
            raise TypeError(f"{error.args[-1]}: to keep values of several kinds, write to_dict('records')") from None
    if "polars" in libraries and hasattr(data, "lazy"):
        return data.lazy().collect().to_arrow()
    return None


def _batches(parts: Iterable[Any], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    for part in parts:
        if (table := _table(part)) is None:
            raise _unknown(part)
        # A chunk in which a column has only nulls has no type for it.
        kinds = [
            own if own != pa.null() else first for own, first in zip(table.schema.types, schema.types, strict=False)
        ]
        if (table.schema.names, kinds) != (schema.names, schema.types):
            raise TypeError(
                "the parts of one write must have the same columns and types: write them apart, or as dicts"
            )
        yield from table.cast(schema).to_batches()


def _slices(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        size = pa.ipc.get_record_batch_size(batch)
        # Each slice of a view type would be sent with all the bytes behind it.
        if size <= _BATCH_BYTES or any("_view" in str(kind) for kind in batch.schema.types):
            yield batch
        else:
            rows = batch.num_rows * _BATCH_BYTES // size + 1
            yield from (batch.slice(start, rows) for start in range(0, batch.num_rows, rows))


def _piece(content: bytes) -> pa.RecordBatch:
    return pa.record_batch([[content]], schema=_PIECES)


def _plain(value: Any) -> Any:
    """Stands in for a value that JSON has no kind for."""
    if isinstance(value, datetime.date | datetime.time):
        return None if value != value else value.isoformat()  # pandas' NaT
    if isinstance(value, decimal.Decimal | uuid.UUID):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if getattr(getattr(value, "dtype", None), "kind", None) in tuple("biufUO"):  # numpy's numbers and text
        return value.tolist()
    raise TypeError(f"cannot write a value of type {type(value).__name__} as JSON: convert it, or write Arrow data")


def _lines(rows: Iterable[Any]) -> Iterator[pa.RecordBatch]:
    """Rows go as JSON, so that they need not share a schema."""
    encode = json.JSONEncoder(separators=(",", ":"), default=_plain).encode
    lines: list[str] = []
    size = 0
    for row in rows:
        line = encode(row)
        if line[0] != "{":
            raise TypeError(f"a row must be a dict, not {type(row).__name__}")
        lines.append(line)
        if (size := size + len(line)) >= _PIECE_BYTES:
            yield _piece("\n".join([*lines, ""]).encode())
            lines, size = [], 0
    yield _piece("\n".join(lines).encode())


def _files(paths: list[Path], finder: Finder) -> Source:
    files = [(file, dirs, file.stat().st_size) for path in paths for file, dirs in finder.find(path)]

    def messages() -> Iterator[pa.RecordBatch | bytes]:
        for file, dirs, size in files:
            yield json.dumps({"file": {"path": str(file), "dirs": dirs, "size": size}}).encode()
            with file.open("rb") as content:
                while piece := content.read(_PIECE_BYTES):
                    yield _piece(piece)

    read = [file for file, _, _ in files]
    regular = all(file.is_file() for file in read)  # a pipe cannot be read twice
    size = sum(size for _, _, size in files) or None
    return Source(_PIECES, messages, regular, {"files": True}, size, read, finder.notes())
