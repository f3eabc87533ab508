"""One put: the messages of a source, then the word to commit."""

from __future__ import annotations

import json
import os
import uuid
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any, TextIO

import pyarrow as pa
from pyarrow import flight

from ._channel import Channel, Request
from ._display import Progress
from ._errors import Error, translated
from ._sources import Source, source_of


@dataclass(frozen=True)
class WriteResult:
    rows: int
    version: int
    duplicate: bool = False  # an earlier write had this id, and these are its figures
    bad_rows: int = 0


def write(
    channel: Channel,
    data: Any,
    command: Request,
    id: str | None,
    bad_rows: str | os.PathLike[str] | None,
    show_progress: bool | None,
) -> WriteResult:
    source = source_of(data)
    # The id makes a retry harmless. The explicit commit is needed since
    # pyarrow ends a stream cleanly even when the caller's code has raised.
    command = source.options | command | {"id": id or uuid.uuid4().hex, "commit": "explicit"}
    if bad_rows:
        command["bad_rows"] = True
    descriptor = flight.FlightDescriptor.for_command(json.dumps(command))

    def attempt(uri: str) -> dict[str, Any]:
        with ExitStack() as stack:
            rejected = stack.enter_context(open(bad_rows, "w", encoding="utf-8")) if bad_rows else None
            progress = stack.enter_context(Progress(f"writing {command['dataset']}", show_progress, source.size))
            with translated(uri):
                writer, replies = channel.client(uri).do_put(descriptor, source.schema, channel.options())
            # Bad rows come back during the upload, which would stall if nobody read them.
            early = rejected and stack.enter_context(ThreadPoolExecutor(1)).submit(_result, replies, rejected)
            try:
                _send(writer, source, progress, uri)
                with translated(uri):
                    result = early.result() if early else _result(replies, None)
            except BaseException:
                with suppress(pa.ArrowException, flight.FlightError):  # the server's word that it stored nothing
                    writer.close()
                raise
            with translated(uri):
                writer.close()  # raises the server's error, if there is one
            if result is None:
                raise Error(f"{uri} ended the write without a result: is it a flightd server?")
            return result

    result = channel.retry(attempt, repeatable=source.repeatable)
    for note in result.get("notes", ()):
        warnings.warn(note, stacklevel=3)
    duplicate = id is not None and result.get("duplicate", False)  # a retry's own first try is none
    return WriteResult(result["rows"], result["version"], duplicate, result.get("bad_rows", 0))


def _send(writer: flight.FlightStreamWriter, source: Source, progress: Progress, uri: str) -> None:
    for message in source.messages():  # outside translated, so that the caller's errors stay its own
        with translated(uri):
            if isinstance(message, bytes):
                writer.write_metadata(message)
            else:
                writer.write_batch(message)
                progress.add(message)
    with translated(uri):
        writer.write_metadata(b"commit")
        writer.done_writing()


def _result(replies: flight.FlightMetadataReader, rejected: TextIO | None) -> dict[str, Any] | None:
    while (message := replies.read()) is not None:
        # A bad row's own text is a string, so it passes through unchanged.
        reply = json.loads(message.to_pybytes())
        if "rejected" not in reply:
            return reply
        if rejected:
            rejected.writelines(json.dumps(row, separators=(",", ":")) + "\n" for row in reply["rejected"])
    return None
