"""What the suites of one run share."""

import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bench.datasets import DataSet
from bench.peers import Peer
from bench.process import running
from bench.product import Library, Store, build
from bench.race import Outcome, Side, race
from bench.worker import Worker


@dataclass
class Session:
    sets: list[DataSet]
    repeat: int
    work: Path  # inputs, which may be kept between runs
    scratch: Path  # all that flightd writes, and all that is timed

    @property
    def json_sets(self) -> list[DataSet]:
        """Those that the peers have as Parquet."""
        return [data for data in self.sets if not data.is_csv and data.suits_duckdb]

    @cached_property
    def binary(self) -> Path:
        return build("./cmd/flightd", self.scratch)

    @cached_property
    def _library(self) -> Path:
        return build("./bench/library", self.scratch)

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def store(self) -> Store:
        return Store(self.binary, self.folder())

    @cached_property
    def loaded(self) -> Store:
        """A store with every JSON set under its own name."""
        store = self.store()
        for data in self.json_sets:
            store.run("load", data.name, data.file)
        return store

    def race(self, sides: Sequence[Side]) -> Outcome:
        return race(sides, self.repeat)

    @contextmanager
    def library(self, environment: Mapping[str, str] | None = None) -> Iterator[Library]:
        with running([self._library], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
            yield Library(process, self.folder() / "answer.arrows")


@contextmanager
def workers(peers: Sequence[Peer]) -> Iterator[list[Worker]]:
    with ExitStack() as stack:
        yield [stack.enter_context(closing(Worker(peer))) for peer in peers]
