"""flightd, driven as its users drive it: the command, the server and the Go library."""

import json
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import flight

from bench.process import ROOT, Command, await_port, free_port, output, running
from bench.race import Side, clocked, seconds_of

Request = Mapping[str, Any]


def build(package: str, folder: Path) -> Path:
    binary = folder / Path(package).name
    output(["go", "build", "-o", binary, package], cwd=ROOT)
    return binary


def fetch(client: flight.FlightClient, ticket: flight.Ticket) -> pa.Table:
    return client.do_get(ticket).read_all()


def get_side(name: str, client: flight.FlightClient, request: Request) -> Side:
    ticket = flight.Ticket(json.dumps(request))
    return clocked(name, lambda: fetch(client, ticket))


@dataclass(frozen=True)
class Server:
    uri: str
    pid: int


@dataclass(frozen=True)
class Store:
    binary: Path
    location: Path | str
    environment: Mapping[str, str] | None = None

    def command(self, *arguments: str | Path) -> Command:
        return [self.binary, *arguments, "--store", self.location]

    def run(self, *arguments: str | Path, **options: Any) -> bytes:
        return output(self.command(*arguments), env=self.environment, **options)

    def info(self, dataset: str) -> dict[str, Any]:
        return next(info for info in json.loads(self.run("ls", "--json")) if info["name"] == dataset)

    def cat(self, request: Request, **options: Any) -> bytes:
        flags = [
            f"--{key}={item}"
            for key, value in request.items()
            if key != "dataset"
            for item in (value if isinstance(value, list) else [value])
        ]
        return self.run("cat", request["dataset"], *flags, **options)

    def table(self, dataset: str) -> pa.Table:
        return pa.ipc.open_stream(self.run("cat", dataset, "--format", "arrow")).read_all()

    def load_side(self, name: str, dataset: str, file: Path) -> Side:
        """Loads into an empty store each time. The answer is the number of rows there."""

        def time() -> float:
            shutil.rmtree(self.location, ignore_errors=True)
            return seconds_of(lambda: self.run("load", dataset, file))

        return Side(name, time, lambda: self.info(dataset)["rows"])

    def cat_side(self, name: str, request: Request) -> Side:
        """Prints to the null device. The answer is the lines."""
        return Side(
            name,
            lambda: seconds_of(lambda: self.cat(request, stdout=subprocess.DEVNULL)),
            lambda: self.cat(request).splitlines(keepends=True),
        )

    @contextmanager
    def serve(self) -> Iterator[Server]:
        port = free_port()
        uri = f"grpc://127.0.0.1:{port}"
        with running(
            self.command("serve", "--listen", uri, "--log-level", "warn"), stdout=subprocess.DEVNULL
        ) as process:
            await_port(process, port)
            yield Server(uri, process.pid)


class Library:
    """The program in bench/library, which takes jobs and times them from inside."""

    def __init__(self, process: "subprocess.Popen[bytes]", answer_file: Path) -> None:
        self._process = process
        self._answer_file = answer_file

    def do(self, op: str, **job: object) -> dict[str, Any]:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(json.dumps({"op": op, **job}, default=str).encode())
        self._process.stdin.flush()
        if not (line := self._process.stdout.readline()):
            raise RuntimeError(f"the Go library failed to {op} {job}")
        return dict(json.loads(line))

    def read_side(self, name: str, store: Store, request: Request, **options: object) -> Side:
        """Opens the store anew and reads, each time. The answer is the table."""
        job = {"store": store.location, "request": request, **options}

        def answer() -> pa.Table:
            self.do("read", **job, file=self._answer_file)
            return pa.ipc.open_stream(self._answer_file.read_bytes()).read_all()

        return Side(name, lambda: float(self.do("read", **job)["seconds"]), answer)
