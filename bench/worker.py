"""A process for one peer, so that its start is not timed and its crash or hang ends only its own turn."""

import multiprocessing
import os
import shutil
import signal
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from bench.files import flush
from bench.peers import Peer, Source
from bench.race import Side, Unable

T = TypeVar("T")
PATIENCE = 30  # seconds for one call


class Worker:
    def __init__(self, peer: Peer) -> None:
        self.peer = peer
        self._start()

    def _start(self) -> None:
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self._pid = self._pool.submit(os.getpid).result()

    def close(self) -> None:
        self._pool.shutdown()

    def call(self, work: Callable[[], T]) -> T:
        try:
            return self._pool.submit(_attempt, work).result(PATIENCE)
        except TimeoutError:
            os.kill(self._pid, signal.SIGKILL)
            cause = f"stopped after {PATIENCE} s"
        except BrokenExecutor:
            cause = "its process died"
        self.close()
        self._start()
        raise Unable(cause)

    def load(self, source: Source, out: Path) -> float:
        seconds = self.call(partial(_time_load, self.peer, source, out))
        flush(out)
        return seconds

    def output(self, folder: Path) -> Path:
        return folder / self.peer.name / f"stored{self.peer.suffix}"

    def side(self, source: Source, folder: Path) -> Side:
        """Loads anew into `output(folder)` each time. The answer is the number of rows there."""
        out = self.output(folder)

        def load_anew() -> float:
            shutil.rmtree(out.parent, ignore_errors=True)
            out.parent.mkdir(parents=True)
            return self.load(source, out)

        return Side(self.peer.name, load_anew, lambda: self.call(partial(self.peer.count, out)))


def _time_load(peer: Peer, source: Source, out: Path) -> float:
    start = time.perf_counter()
    return peer.load(source, out) or time.perf_counter() - start


def _attempt(work: Callable[[], T]) -> T:
    try:
        return work()
    except Exception as error:
        raise Unable.because(error) from None
