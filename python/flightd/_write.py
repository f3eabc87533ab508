"""One put: the messages of a source, then the word to commit."""

from __future__ import annotations

import json
import os
import shutil
import uuid
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa
from pyarrow import flight

from ._channel import Channel, Request
from ._display import Progress
from ._errors import Error, translated
from ._finder import Finder
from ._sources import Source, source_of


@dataclass(frozen=True)
class WriteResult:
    rows: int
    version: int
    duplicate: bool = False  # an earlier write had this id, and these are its figures
    bad_rows: int = 0


class _Output:
    """A file that takes its name only when it is kept, so that a failure spares an earlier one."""

    def __init__(self, name: str | os.PathLike[str]) -> None:
        self._target = Path(name).resolve()
        in_place = os.path.exists(name) and not os.path.isfile(name)  # a device or pipe
        self._draft = None if in_place else self._target.with_name(f".flightd-{uuid.uuid4().hex}")
        self.file = Path(self._draft or name).open("w", encoding="utf-8")  # noqa: SIM115
        if self._draft and self._target.exists():
            shutil.copymode(self._target, self._draft)

    def keep(self) -> None:
        self.file.close()
        if self._draft:
            self._draft.replace(self._target)

    def __enter__(self) -> _Output:
        return self

    def __exit__(self, *_: object) -> None:
        self.file.close()
        if self._draft:
            self._draft.unlink(missing_ok=True)


def write(
    channel: Channel,
    data: Any,
    command: Request,
    id: str | None,
    bad_rows: str | os.PathLike[str] | None,
    show_progress: bool | None,
) -> WriteResult:
    source = source_of(data, Finder(lambda: channel.action("extensions", {}), any_name=bool(command.get("format"))))
    if bad_rows and os.path.isfile(bad_rows) and any(path.samefile(bad_rows) for path in source.paths):
        raise ValueError(f"bad_rows would overwrite {bad_rows}, which is being written: name another file")
    # The id makes a retry harmless. The explicit commit is needed since
    # pyarrow ends a stream cleanly even when the caller's code has raised.
    command = source.options | command | {"id": id or uuid.uuid4().hex, "commit": "explicit"}
    if bad_rows:
        command["bad_rows"] = True
    descriptor = flight.FlightDescriptor.for_command(json.dumps(command))

    attempts = 0

    def attempt(uri: str) -> dict[str, Any]:
        nonlocal attempts
        attempts += 1
        with ExitStack() as stack:
            rejected = stack.enter_context(_Output(bad_rows)) if bad_rows else None
            progress = stack.enter_context(Progress(f"writing {command['dataset']}", show_progress, source.size))
            with translated(uri):
                writer, replies = channel.client(uri).do_put(descriptor, source.schema, channel.options())
            # Bad rows come back during the upload, which would stall if nobody read them.
            early = rejected and stack.enter_context(ThreadPoolExecutor(1)).submit(_result, replies, rejected.file)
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
            # A repeat leaves the first write's bad rows, unless that may be an attempt whose result was lost.
            if rejected and (attempts > 1 or not result.get("duplicate")):
                rejected.keep()
            return result

    result = channel.retry(attempt, repeatable=source.repeatable)
    for note in (*source.notes, *result.get("notes", ())):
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
