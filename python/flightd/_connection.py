"""The entry point: a connection, and what can be done to whole datasets."""

from __future__ import annotations

import base64
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa

from . import _write
from ._channel import Channel
from ._dataset import Dataset
from ._display import Listing

File = str | os.PathLike[str]


def connect(
    uri: str | Sequence[str] = "grpc://127.0.0.1:8815",
    token: str | None = None,
    *,
    tls_ca: File | None = None,
    tls_cert: File | None = None,
    tls_key: File | None = None,
    compression: Literal["lz4", "zstd"] | None = None,
    retries: int = 3,
    progress: bool | None = None,
) -> Connection:
    """Returns a connection. Nothing is sent until it is used.

    uri may list several servers of one store: Spark's and Dask's tasks are spread over them, and
    a call that finds one down moves to the next. token defaults to FLIGHTD_TOKEN. compression
    is for reads over a slow network. By default, progress shows on a terminal and in a notebook.
    """
    uris = (uri,) if isinstance(uri, str) else tuple(uri)
    if not uris or not all(each.startswith(("grpc://", "grpc+")) for each in uris):
        raise ValueError(f"{uri!r} is no server's address: give one such as grpc://127.0.0.1:8815")
    files = {"tls_root_certs": tls_ca, "cert_chain": tls_cert, "private_key": tls_key}
    tls = {option: Path(file).read_bytes() for option, file in files.items() if file}
    return Connection(Channel(uris, token or os.environ.get("FLIGHTD_TOKEN"), tls, retries, compression), progress)


class Connection:
    """A store, reached through its servers. Threads may share it, and it pickles."""

    def __init__(self, channel: Channel, progress: bool | None) -> None:
        self._channel, self._progress = channel, progress

    def __enter__(self) -> Connection:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<flightd.Connection {', '.join(self._channel.uris)}>"

    def close(self) -> None:
        self._channel.close()

    def datasets(self) -> Listing:
        """Lists the datasets, each with its name, version, rows and bytes."""
        return Listing(self._channel.action("ls", {}))

    def dataset(
        self,
        name: str,
        *,
        select: str | Sequence[str] | None = None,
        where: str | None = None,
        unnest: str | Sequence[str] | None = None,
        schema: pa.Schema | str | None = None,
        types: Mapping[str, pa.DataType | str] | None = None,
        **request: Any,
    ) -> Dataset:
        """Returns a lazy read of a dataset.

        The other request keys are on_mismatch, mixed, infer, limit, version, since, partitions,
        dictionaries and compression.
        """
        request |= {
            "dataset": name,
            "select": _entries(select),
            "where": where or None,
            "unnest": _entries(unnest),
            "types": {path: str(kind) for path, kind in types.items()} if types else None,
        }
        if isinstance(schema, str):
            request["schema"] = schema
        elif schema is not None:
            request["schema_ipc"] = base64.b64encode(pa.schema(schema).serialize()).decode()
        given = {key: value for key, value in request.items() if value is not None}
        return Dataset(self._channel, given, self._progress)

    def write(
        self,
        name: str,
        data: Any,
        *,
        mode: Literal["append", "replace"] = "append",
        id: str | None = None,
        bad_rows: File | None = None,
        **options: Any,
    ) -> _write.WriteResult:
        """Stores data as one commit: all of it, or if anything raises, none.

        data is dicts, a path or paths, a pandas or polars frame, or Arrow data. A write with the
        id of an earlier one stores nothing. bad_rows names a file for the rows that cannot be
        read, which then do not fail the write. options are allow_empty and those of `flightd load`.
        """
        return _write.write(
            self._channel, data, {"dataset": name, "mode": mode, **options}, id, bad_rows, self._progress
        )

    def delete(self, name: str, where: str) -> int:
        """Deletes the rows that match, and returns how many."""
        return self._change("delete", dataset=name, where=where)

    def drop(self, name: str) -> int:
        """Drops a dataset, and returns how many rows it had. restore brings it back."""
        return self._change("drop", dataset=name)

    def restore(self, name: str, version: int) -> int:
        """Makes an earlier version current, and returns how many rows it has."""
        return self._change("restore", dataset=name, version=version)

    def compact(self, name: str | None = None) -> Listing:
        """Merges the small spreads of a dataset, or of all."""
        return Listing(self._channel.action("compact", {"dataset": name} if name else {}))

    def _change(self, action: str, **body: Any) -> int:
        # These have no id, so a repeat could undo another client's write.
        return self._channel.action(action, body, repeatable=False)["rows"]


def _entries(given: str | Sequence[str] | None) -> list[str] | None:
    return [given] if isinstance(given, str) else list(given or ()) or None
