"""Peak memory and time as the data grows to 5 GB, which is piped and never stored as text."""

import json
import subprocess
import threading
import time
import zlib
from collections.abc import Callable
from functools import partial
from typing import IO

from pyarrow import flight

from bench import generate
from bench.answers import same_values
from bench.files import kept
from bench.process import peak_memory, running
from bench.product import Store
from bench.race import seconds_of
from bench.results import FLIGHTD, Goal, Table
from bench.session import Session

SIZES = {"1 GB": 1e9, "5 GB": 5e9}
BLOCK_ROWS = 250_000  # repeated to make up the size; far more than a spread holds, so repeats save nothing
MEMORY_LIMIT = 512 << 20
Measure = tuple[float, int]  # seconds, and peak bytes


def scale(session: Session) -> list[Table]:
    make = partial(generate.write_lines, source=generate.rows(generate.order, BLOCK_ROWS))
    block = kept(session.work / "block.ndjson", make).read_bytes()
    memory = Table("Peak memory at 5 GB", "MiB", [Goal("512 MiB", ("limit",), 1, at_most=True, worst=True)])
    linear = Goal("the same at 1 GB", ("1 GB",), 1.25, ours="5 GB", at_most=True, worst=True)
    times = Table("Time per GB at 5 GB", "ms", [linear])
    for label, size in SIZES.items():
        store, copies = session.store(), round(size / len(block))
        for name, work in {"load": _load, "cat": _cat, "DoGet": _get}.items():
            seconds, peak = work(store, block, copies)
            times.rows.setdefault(name, {})[label] = seconds / (copies * len(block) / 1e9)
            memory.rows[name] = {FLIGHTD: peak, "limit": MEMORY_LIMIT}  # the last size stays
    return [memory, times]


def _watch(process: "subprocess.Popen[bytes]", pipe: IO[bytes] | None, use: Callable[[IO[bytes]], None]) -> Measure:
    """Uses and closes a pipe of the process, and follows its memory until it ends."""
    assert pipe
    peaks = [0]

    def follow() -> None:
        while peak := peak_memory(process.pid):
            peaks.append(peak)
            time.sleep(0.01)

    follower = threading.Thread(target=follow)
    follower.start()
    start = time.perf_counter()
    with pipe:
        use(pipe)
    if process.wait():
        raise RuntimeError(f"{process.args!r} failed")
    seconds = time.perf_counter() - start
    follower.join()
    return seconds, max(peaks)


def _load(store: Store, block: bytes, copies: int) -> Measure:
    with running(store.command("load", "orders", "--format", "json", "-"), stdin=subprocess.PIPE) as process:
        return _watch(process, process.stdin, lambda pipe: pipe.writelines([block] * copies))


def _cat(store: Store, block: bytes, copies: int) -> Measure:
    checksums: list[int] = []

    def drain(pipe: IO[bytes]) -> None:
        checksums.extend(map(zlib.crc32, iter(partial(pipe.read, len(block)), b"")))

    with running(store.command("cat", "orders"), stdout=subprocess.PIPE) as process:
        measure = _watch(process, process.stdout, drain)
    same_values({"the input": [zlib.crc32(block)] * copies, FLIGHTD: checksums})
    return measure


def _get(store: Store, _: bytes, copies: int) -> Measure:
    rows: list[int] = []
    with store.serve() as server:
        client, ticket = flight.connect(server.uri), flight.Ticket(json.dumps({"dataset": "orders"}))
        seconds = seconds_of(lambda: rows.extend(chunk.data.num_rows for chunk in client.do_get(ticket)))
        same_values({"the input": BLOCK_ROWS * copies, FLIGHTD: sum(rows)})
        return seconds, peak_memory(server.pid)
