"""Flight calls to the servers of one store, with retries."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import pyarrow as pa
from pyarrow import flight

from ._errors import UnavailableError, translated

T = TypeVar("T")
Request = dict[str, Any]

_FIRST_PAUSE = 0.2  # seconds before a retry; it doubles
# By default gRPC would not even try to connect again before the retries are used up.
_RECONNECT = [("grpc.initial_reconnect_backoff_ms", 100), ("grpc.max_reconnect_backoff_ms", 1000)]


@dataclass(frozen=True)
class Flight:
    """What a request will give."""

    schema: pa.Schema
    version: int
    rows: int | None  # None if only reading tells
    stored_bytes: int
    tickets: list[bytes]


@dataclass
class Channel:
    """Unlike a FlightClient it pickles, so that tasks can take it to other processes."""

    uris: tuple[str, ...]
    token: str | None = field(repr=False)
    tls: dict[str, bytes] = field(repr=False)
    retries: int
    compression: str | None
    _clients: dict[str, flight.FlightClient] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_clients": {}}

    def for_task(self, number: int) -> Channel:
        """Returns a channel that starts at another server for each task."""
        first = number % len(self.uris)
        return replace(self, uris=self.uris[first:] + self.uris[:first])

    def close(self) -> None:
        while self._clients:
            self._clients.popitem()[1].close()

    def client(self, uri: str) -> flight.FlightClient:
        if uri not in self._clients:
            self._clients[uri] = flight.FlightClient(uri, generic_options=_RECONNECT, **self.tls)
        return self._clients[uri]

    def options(self) -> flight.FlightCallOptions:
        return flight.FlightCallOptions(
            headers=[(b"authorization", f"Bearer {self.token}".encode())] if self.token else [],
            # gRPC hands over small messages at any address, which DuckDB and Acero complain of.
            read_options=pa.ipc.IpcReadOptions(ensure_alignment=pa.ipc.Alignment.DataTypeSpecific),
        )

    def retry(self, attempt: Callable[[str], T], *, repeatable: bool = True) -> T:
        """Calls attempt with one server's address after another, until one is available."""
        retries = (self.retries + 1) * len(self.uris) - 1 if repeatable else 0
        turn = 0
        while True:
            try:
                return attempt(self.uris[0])
            except UnavailableError:
                self.uris = self.uris[1:] + self.uris[:1]  # after the last try too, for the next call
                if turn == retries:
                    raise
            if (turn := turn + 1) % len(self.uris) == 0:
                time.sleep(_FIRST_PAUSE * 2 ** (turn // len(self.uris) - 1))

    def call(self, method: Callable[[flight.FlightClient], T], *, repeatable: bool = True) -> T:
        def attempt(uri: str) -> T:
            with translated(uri):
                return method(self.client(uri))

        return self.retry(attempt, repeatable=repeatable)

    def action(self, name: str, body: Request, *, repeatable: bool = True) -> Any:
        action = flight.Action(name, json.dumps(body).encode())
        results = self.call(lambda client: list(client.do_action(action, self.options())), repeatable=repeatable)
        return json.loads(results[0].body.to_pybytes())

    def describe(self, request: Request) -> Flight:
        descriptor = flight.FlightDescriptor.for_command(self.ticket(request))
        info = self.call(lambda client: client.get_flight_info(descriptor, self.options()))
        return Flight(
            info.schema,
            json.loads(info.app_metadata)["version"],
            info.total_records if info.total_records >= 0 else None,
            info.total_bytes,
            [endpoint.ticket.ticket for endpoint in info.endpoints],
        )

    def ticket(self, request: Request) -> bytes:
        """A request is its own ticket, which saves a round trip."""
        return json.dumps({"compression": self.compression} | request if self.compression else request).encode()

    def read(self, ticket: bytes) -> Stream:
        def start(client: flight.FlightClient) -> Stream:
            return Stream(client.do_get(flight.Ticket(ticket), self.options()), self.uris[0])

        return self.call(start)


class Stream:
    """The batches of one ticket."""

    def __init__(self, reader: flight.FlightStreamReader, uri: str) -> None:
        self._reader, self._uri = reader, uri
        self.schema: pa.Schema = reader.schema
        self.nulled: dict[str, int] = {}

    def __iter__(self) -> Generator[pa.RecordBatch, None, None]:
        try:
            with translated(self._uri):
                for batch, metadata in self._reader:
                    if metadata:
                        for column, count in json.loads(metadata.to_pybytes()).get("nulled", {}).items():
                            self.nulled[column] = self.nulled.get(column, 0) + count
                    if batch.num_rows:
                        yield batch
        finally:
            self._reader.cancel()  # else a reader that stops early leaves the server scanning
