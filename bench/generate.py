"""Generated inputs. The same version of this file always gives the same bytes."""

import itertools
import random
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import orjson

from bench.peers import duck
from bench.question import literal

Row = dict[str, Any]
Shape = Callable[[random.Random, int], Row]  # makes the row of that number

_WORDS = ["".join(random.Random(n).choices("etaoinshrdlucmfwyp", k=2 + n % 9)) for n in range(5000)]
_ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


def words(rng: random.Random, count: int) -> str:
    return " ".join(rng.choices(_WORDS, cum_weights=_ZIPF, k=count))


def rows(shape: Shape, count: int) -> Iterator[Row]:
    rng = random.Random(count)
    return (shape(rng, number) for number in range(count))


def write_lines(file: Path, source: Iterable[Row]) -> Path:
    with file.open("wb") as out:
        out.writelines(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in source)
    return file


def order(rng: random.Random, number: int) -> Row:
    """A regular, nested record."""
    return {
        "id": f"order-{number:09}",
        "placed": 1_700_000_000 + 7 * number + rng.randrange(7),
        "customer": {"name": words(rng, 2), "region": f"region-{rng.randrange(20)}", "zip": str(rng.randrange(99999))},
        "items": [
            {"sku": f"sku-{rng.randrange(3000)}", "count": rng.randint(1, 5), "price": rng.randrange(9999) / 100}
            for _ in range(rng.randint(1, 4))
        ],
        "note": words(rng, rng.randrange(1, 12)),
    }


def event(rng: random.Random, number: int) -> Row:
    """A record that drifts: fields come and go, one changes its kind, and some keys are data."""
    kind = rng.randrange(20)
    row: Row = {
        "trace": f"t{rng.getrandbits(96):024x}",
        "kind": f"kind-{kind}",
        "user": {"id": rng.randrange(50_000), "agent": f"client/{rng.randrange(9)}.{rng.randrange(4)}"},
        "status": rng.choice([200, 200, 200, 404, "timeout"]),
        f"detail_{kind}": {"message": words(rng, 10), "took": round(rng.expovariate(0.1), 3)},
    }
    if number > 20_000:
        row["flags"] = {words(rng, 1): rng.random() < 0.5 for _ in range(3)}
    return row


def flat(file: Path, count: int) -> Path:
    """Writes flat records as JSON lines or CSV, by the file's suffix. DuckDB makes millions in a second."""
    duck().execute(
        f"""COPY (SELECT 'k' || md5(i::VARCHAR)[:15] AS key, 'group-' || hash(i, 1) % 20 AS category, i AS serial,
                (hash(i, 2) % 1000)::BIGINT AS amount, (hash(i, 3) % 100000) / 100 AS price,
                'city-' || hash(i, 4) % 500 AS city, hash(i, 5) % 2 = 0 AS active
            FROM range({count}) AS numbers(i))
            TO {literal(file)} (FORMAT {"csv" if file.suffix == ".csv" else "json"})"""
    )
    return file


# What the benchmark runs on when it is given no folder.
DEFAULT_SETS: dict[str, Callable[[Path], Path]] = {
    "events.ndjson": lambda file: write_lines(file, rows(event, 100_000)),
    "orders.ndjson": lambda file: write_lines(file, rows(order, 100_000)),
    "sales.csv": lambda file: flat(file, 300_000),
}
