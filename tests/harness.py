"""Runs the real flightd binary, and talks to it with stock pyarrow."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import time
import urllib.request
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import flight

ROOT = Path(__file__).resolve().parent.parent

needs_java = pytest.mark.skipif(not shutil.which("java"), reason="java is not installed")
needs_maven = pytest.mark.skipif(
    not (shutil.which("java") and shutil.which("mvn")), reason="java or mvn is not installed"
)


def public_data() -> Path | None:
    folder = os.environ.get("FLIGHTD_TEST_DATA")
    return Path(folder).resolve() if folder else None


needs_data = pytest.mark.skipif(not public_data(), reason="FLIGHTD_TEST_DATA is not set")


def clean_env(**extra: str) -> dict[str, str]:
    """The environment, less the user's own flightd settings."""
    return {k: v for k, v in os.environ.items() if not k.startswith("FLIGHTD_")} | extra


def run(*command, check=True, timeout=600, **options) -> subprocess.CompletedProcess:
    """Runs a command with its output captured as text, and shows that output if it fails."""
    options = {"env": clean_env(), "text": True} | options
    done = subprocess.run([*map(str, command)], capture_output=True, timeout=timeout, **options)
    assert not (check and done.returncode), f"{command} failed:\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done


class Server:
    """One `flightd serve` on a free loopback port."""

    def __init__(self, binary: Path, store: Path | str, log: Path, flags=(), env=None):
        self.binary, self.store, self.log = binary, store, log
        listen = [] if "--listen" in flags else ["--listen", "grpc://127.0.0.1:0"]
        command = [binary, "serve", "--store", store, "--metrics", "127.0.0.1:0", *listen, *flags]
        with log.open("wb") as out:
            self.process = subprocess.Popen(
                [*map(str, command)], stdin=subprocess.DEVNULL, stdout=out, stderr=out, env=clean_env(**env or {})
            )
        self._client = None
        try:
            self.uri = self._announced(r"grpc(?:\+tls)?://[^\s\"]+:[1-9]\d*(?=\D)|grpc\+unix://[^\s\"]+(?=[\s\"])")
        except BaseException:
            self.kill()
            raise

    def _announced(self, pattern: str) -> str:
        deadline = time.monotonic() + 60
        while not (found := re.search(pattern, self.log.read_text())):
            assert self.process.poll() is None, f"the server ended:\n{self.log.read_text()}"
            assert time.monotonic() < deadline, f"the server never printed {pattern}:\n{self.log.read_text()}"
            time.sleep(0.005)
        return found.group()

    def stop(self) -> None:
        if self._client:
            self._client.close()
        self.process.terminate()
        try:
            self.process.wait(45)
        except subprocess.TimeoutExpired:
            self.kill()
            raise

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def counter(self, name: str) -> float:
        """The sum of a Prometheus metric over its labels."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(self._announced(r"http://[\d.:]+/metrics")) as page:
            values = re.findall(rf"^{re.escape(name)}(?:{{.*}})? (\S+)$", page.read().decode(), re.MULTILINE)
        return sum(map(float, values))

    def command(self, *arguments, **options) -> subprocess.CompletedProcess:
        """Runs another flightd command on the server's store."""
        return run(self.binary, *arguments, "--store", self.store, **options)

    def load(self, dataset: str, rows: Iterable[dict]) -> None:
        """Loads by the command. A server compacts only what it has written, so each load keeps its own spread."""
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        self.command("load", dataset, "-", "--format", "json", input=lines)

    @property
    def client(self) -> flight.FlightClient:
        self._client = self._client or flight.connect(self.uri)
        return self._client

    def capped_client(self) -> flight.FlightClient:
        """A client with gRPC's usual cap on a message, which pyarrow lifts by default."""
        return flight.connect(self.uri, generic_options=[("grpc.max_receive_message_length", 4 << 20)])

    def info(self, dataset: str, **request) -> flight.FlightInfo:
        return self.client.get_flight_info(command(dataset, **request))

    def get(self, dataset: str, **request) -> flight.FlightStreamReader:
        return self.client.do_get(flight.Ticket(json.dumps({"dataset": dataset, **request})))

    def read(self, dataset: str, **request) -> pa.Table:
        return self.get(dataset, **request).read_all()

    def put(self, dataset: str, data: pa.Table | pa.RecordBatchReader, **write) -> dict:
        writer, results = self.client.do_put(command(dataset, **write), data.schema)
        with writer:
            if isinstance(data, pa.Table):
                writer.write_table(data)
            else:
                for batch in data:
                    writer.write_batch(batch)
            writer.done_writing()
            result = results.read()
        return json.loads(result.to_pybytes())


def command(dataset: str, **keys) -> flight.FlightDescriptor:
    return flight.FlightDescriptor.for_command(json.dumps({"dataset": dataset, **keys}))
