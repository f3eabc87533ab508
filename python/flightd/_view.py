"""One version of a request as an engine sees it, and narrower requests for its queries."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from ._channel import Channel, Request
from ._errors import Error
from ._types import Engine, relabelled
from ._where import Column, quote

_TASK_BYTES = 16 << 20  # as stored; about ten times that in memory

_QUOTED = r'"(?:[^"]|"")*"'
_ENTRY = re.compile(rf'\s*((?:{_QUOTED}|[^\s"])+)(?:\s+as\s+({_QUOTED}|\w+))?\s*', re.IGNORECASE)


def whole(request: Request) -> Request:
    """Returns the request for the same rows as one stream."""
    return {key: value for key, value in request.items() if key != "partitions" and (key, value) != ("infer", "spread")}


@dataclass(frozen=True)
class Scan:
    """A request, and how to show what it gives."""

    request: Request
    sent: pa.Schema  # what the server will send
    places: list[int]  # of the wanted columns in that
    schema: pa.Schema  # the wanted columns, as the engine knows them

    def batches(self, channel: Channel, ticket: bytes | None = None) -> Iterator[pa.RecordBatch]:
        stream = channel.read(ticket or channel.ticket(self.request))
        if stream.schema.types != self.sent.types:  # the buffers would be misread
            raise Error(f"the types of {self.request['dataset']} are not those that were announced: open it again")
        same = self.schema.equals(pa.schema([stream.schema.field(i) for i in self.places]), check_metadata=True)
        for batch in stream:
            batch = batch.select(self.places)
            yield batch if same else relabelled(batch, self.schema)


class View:
    """It pins a version, since an engine must be able to rely on the schema that it was given."""

    def __init__(self, channel: Channel, request: Request, engine: Engine) -> None:
        about = channel.describe(whole(request))
        self.channel, self._bytes = channel, about.stored_bytes
        self._request: Request = whole(request) | {"version": about.version}
        self._served: list[pa.Field] = list(about.schema)
        self._fitted = engine.retype(self._served)
        self._has_schema = "schema" in request or "schema_ipc" in request
        if engine.hides_dictionaries and not request.keys() & {"dictionaries", "mixed", "schema", "schema_ipc"}:
            self._fitted = self._with_dictionaries()
        self.schema = pa.schema(engine.relabel(self._fitted))
        self._entries = self._match_entries()

    def _with_dictionaries(self) -> list[pa.Field]:
        """Takes the server's dictionaries for whole columns only: a nested one stops DuckDB passing any filter."""
        offered = self.channel.describe(self._request | {"dictionaries": True}).schema
        return [
            coded if field.type == pa.string() and pa.types.is_dictionary(coded.type) else field
            for field, coded in zip(self._fitted, offered, strict=True)
        ]

    def renamed(self) -> Iterator[tuple[str, str]]:
        """Gives the columns that have other names here than in the dataset."""
        return ((f.name, shown) for f, shown in zip(self._served, self.schema.names, strict=True) if f.name != shown)

    def partitions(self, workers: int) -> int:
        """Returns how many tasks keep all workers busy, and each task's rows in memory."""
        return max(workers, self._bytes // _TASK_BYTES)

    def _match_entries(self) -> list[str | None]:
        """Returns for each column the entry of select that gives it alone, if there is one."""
        names = [field.name for field in self._served]
        if "select" not in self._request:
            entries = {name: quote(name) for name in names}
        else:
            matches = [_ENTRY.fullmatch(entry) for entry in self._request["select"]]
            entries = {_unquote(m[2] or m[1]): m[0] for m in matches if m and not m[1].endswith("*")}
        repeated = len(set(names)) < len(names)
        return [None if repeated or _is_rest(field) else entries.get(field.name) for field in self._served]

    def column(self, names: Sequence[str]) -> Column | None:
        """Returns a column or a struct's field as a predicate reaches it, if the server tests it as it is shown."""
        place = self.schema.get_field_index(names[0])
        if "limit" in self._request or place < 0 or not (entry := _ENTRY.fullmatch(self._entries[place] or "")):
            return None  # under a limit, a filter would let later rows in
        path, served, shown = entry[1], self._served[place], self.schema.field(place)
        if "[]" in path or path == "$" or (self._has_schema and self._overlaps(place)):
            return None
        path = path if path.startswith("$") else "$." + path  # else a key such as null would be a value
        for name in names[1:]:
            if not pa.types.is_struct(served.type) or not pa.types.is_struct(shown.type):
                return None
            if (place := shown.type.get_field_index(name)) < 0:
                return None
            parent, served, shown = served.type, served.type.field(place), shown.type.field(place)
            if _is_rest(served) or parent.get_field_index(served.name) < 0:
                return None
            path += "." + quote(served.name)
        # With mixed="text" a string may show values of several kinds, which the server tests each by its own.
        if self._request.get("mixed") == "text" and "string" in str(served.type):
            return None
        return Column(path, served.type)

    def _overlaps(self, place: int) -> bool:
        """Whether another column may serve the same values as another type."""
        if "select" not in self._request:
            return False
        paths = [_unquote(m[1]).rstrip("*") if (m := _ENTRY.fullmatch(e)) else "" for e in self._request["select"]]
        own = paths[self._request["select"].index(self._entries[place])]
        return sum(own.startswith(path) or path.startswith(own) for path in paths) > 1

    def scan(self, columns: Iterable[str] | None = None, where: Iterable[str] = (), limit: int | None = None) -> Scan:
        """Narrows the request to some columns, the rows that pass all of where, and a limit."""
        everything = range(len(self._served))
        wanted = list(everything) if columns is None else [self.schema.get_field_index(name) for name in columns]
        request = dict(self._request)
        if terms := list(where):
            request["where"] = " AND ".join(f"({term}\n)" for term in [request.get("where"), *terms] if term)
        if limit is not None:
            request["limit"] = min(limit, request.get("limit", limit))

        kept = self._needed(wanted)
        retyped = any(self._fitted[i].type != self._served[i].type for i in kept)
        entries = [self._entries[i] for i in kept]
        if retyped or (len(kept) < len(everything) and (self._has_schema or None in entries)):
            request.pop("schema", None)
            request["schema_ipc"] = base64.b64encode(pa.schema([self._fitted[i] for i in kept]).serialize()).decode()
        elif len(kept) < len(everything):
            request["select"] = entries
        places = {column: place for place, column in enumerate(kept)}
        return Scan(
            request,
            pa.schema([self._fitted[i] for i in kept]),
            [places[i] for i in wanted],
            pa.schema([self.schema.field(i) for i in wanted]),
        )

    def _needed(self, wanted: list[int]) -> list[int]:
        """Adds the columns without which the request would mean something else."""
        request, names = self._request, [field.name for field in self._served]
        everything = list(range(len(names)))
        if len(set(names)) < len(names) or any(_is_rest(self._served[i]) for i in wanted):
            return everything  # these are told by their place, and by what the others leave over
        if self._has_schema and "select" in request and "where" in request:
            return everything  # any of them may give a type to a path in where
        if request.get("mixed") == "text" and "where" in request and None in self._entries:
            return everything  # only a schema could narrow it, and where would then test a mixed path as text
        kept = set(wanted)
        if self._has_schema or "select" in request:  # where and types may lean on a column's name or type
            text = " ".join([request.get("where", ""), *request.get("types", ())])
            kept.update(i for i, name in enumerate(names) if quote(name)[1:-1] in text)
        return sorted(kept) or everything[:1]


def _is_rest(field: pa.Field) -> bool:
    """Whether a field gathers rare keys, and so has no path."""
    return pa.types.is_map(field.type) and field.name.strip("_") == "rest"


def _unquote(text: str) -> str:
    return re.sub(_QUOTED, lambda quoted: quoted[0][1:-1].replace('""', '"'), text)
