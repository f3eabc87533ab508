"""The inputs of the wide suite: shapes and uses that the real data sets lack."""

import gzip
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from bench.generate import Row, Shape, order, rows, words, write_lines
from bench.question import Question


@dataclass(frozen=True)
class Case:
    name: str
    file: str  # cases that name one file share it
    make: Callable[[Path], object]
    load: bool = True
    question: Question | None = field(default_factory=Question)
    cold: bool = False  # files are dropped from the page cache before each read
    readers: int = 1
    tabular: bool = True  # if not, pyarrow does not load it: a column for each key would exhaust memory


def _lines(shape: Shape, count: int) -> Callable[[Path], Path]:
    return lambda file: write_lines(file, rows(shape, count))


def _columns(rng: random.Random, _: int) -> Row:
    return {f"c{column}": rng.randrange(1000) if column % 4 else f"v{rng.randrange(50)}" for column in range(5000)}


def _distinct_keys(rng: random.Random, number: int) -> Row:
    return {f"k{rng.getrandbits(40):x}-{number}": rng.randrange(10_000) for _ in range(5)}


def _deep(rng: random.Random, number: int) -> Row:
    row: Row = {"serial": number}
    for level in range(24):
        row = {"level": rng.randrange(100), "child": [row] if level % 6 == 5 else row}
    return row


def _text(rng: random.Random, number: int) -> Row:
    return {"serial": number, "body": "\n".join(words(rng, 500) for _ in range(rng.randint(1, 20)))}


def _floats(rng: random.Random, _: int) -> Row:
    return {"x": rng.random(), "y": rng.gauss(0, 1e6), "vector": [rng.gauss(0, 1) for _ in range(16)]}


ORDERS = 60_000
_orders = _lines(order, ORDERS)


def _shuffled(file: Path) -> Path:
    return write_lines(file, random.Random(0).sample(list(rows(order, ORDERS)), ORDERS))


def _gzipped(file: Path) -> int:
    return file.write_bytes(gzip.compress(_orders(file).read_bytes(), 6, mtime=0))


_ONE_ORDER = Question(equals=(("id",), f"order-{ORDERS // 2:09}"))
_CONVERTED = Question({"placed": ("placed",), "zip": ("customer", "zip")}, types={"placed": "string", "zip": "int64"})

CASES = [
    Case("ten rows", "ten.ndjson", _lines(order, 10)),
    Case("5,000 columns", "columns.ndjson", _lines(_columns, 200)),
    Case("all keys distinct", "keys.ndjson", _lines(_distinct_keys, 40_000), tabular=False),
    Case("deep nesting", "deep.ndjson", _lines(_deep, 20_000)),
    Case("long text", "text.ndjson", _lines(_text, 500)),
    Case("random floats", "floats.ndjson", _lines(_floats, 40_000)),
    Case("sorted, one row", "sorted.ndjson", _orders, question=_ONE_ORDER),
    Case("shuffled, one row", "shuffled.ndjson", _shuffled, question=_ONE_ORDER),
    Case("gzip", "sorted.ndjson.gz", _gzipped, question=None),
    Case("cold cache", "sorted.ndjson", _orders, load=False, cold=True),
    Case("converting schema", "sorted.ndjson", _orders, load=False, question=_CONVERTED),
    Case("unnest", "sorted.ndjson", _orders, load=False, question=Question({"item": ("items",)}, unnest=True)),
    Case("16 readers", "sorted.ndjson", _orders, load=False, readers=16),
]
