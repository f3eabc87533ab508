"""Seeded rows that hold what engines and adapters most often get wrong."""

import datetime
import math
import random

import pyarrow as pa

STRINGS = [
    "",
    "a",
    "A",
    "ab",
    "b",
    "it's",
    'say "hi"',
    "100%",
    "a_b",
    "a.b",
    "back\\slash",
    "é",
    "😀",
    "two\nlines",
    "1",
]
INTEGERS = [0, 1, -1, 2, 7, 100, 2**53, 2**53 + 1, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 0.1, 1.5, -2.25, 2.0, 1e300, math.nan, math.inf, -math.inf]
MOMENTS = [datetime.datetime(2026, 3, 1) + datetime.timedelta(hours=7 * n, microseconds=n % 2) for n in range(8)]

# JSON has no times, so these paths are given their types.
TYPES = {"at": pa.timestamp("us", "UTC"), "local": pa.timestamp("us"), "day": pa.date32()}


def rows(count: int, seed: int, first: int = 0) -> list[dict]:
    dice = random.Random(seed)

    def some(**choices):
        kept = {key: options for key, options in choices.items() if dice.random() > 0.1}
        return {key: dice.choice(options) if dice.random() > 0.1 else None for key, options in kept.items()}

    return [
        {"n": first + n}
        | some(
            i=INTEGERS,
            f=FLOATS,
            s=STRINGS,
            b=[True, False],
            at=[moment.isoformat() + "Z" for moment in MOMENTS],
            local=[moment.isoformat() for moment in MOMENTS],
            day=[moment.date().isoformat() for moment in MOMENTS],
            mixed=[1, "1", "a", 2.5, True, [1], {"k": 1}],
            tags=[[], ["a"], ["a", None, "b"]],
            user=[some(name=STRINGS, age=INTEGERS, geo=[some(lat=FLOATS)], extra=[1, "x"])],
            **{"odd.key": INTEGERS, 'q"uote': STRINGS, "null": INTEGERS},
        )
        for n in range(count)
    ]
