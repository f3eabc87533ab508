"""Timing: sides take turns, and each is given its median."""

import os
import re
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

CORES = len(os.sched_getaffinity(0))

# Seconds per repeat. A side that has used less than the first runs more often, since short times
# are noisy. One that has used more than the second stops early, since long ones are not.
QUICK, SLOW = 0.02, 0.4


class Unable(Exception):
    """A peer cannot do this work. That is reported, and the others go on."""

    @classmethod
    def because(cls, error: Exception) -> "Unable":
        return cls(re.split(r"\n|\. ", str(error) or repr(error))[0][:160])


@dataclass(frozen=True)
class Side:
    """One way to do some work."""

    name: str
    time: Callable[[], float]  # does the work once and returns its seconds
    answer: Callable[[], Any]  # the work's result; called after the last `time`


@dataclass(frozen=True)
class Outcome:
    """By the name of each side, its time and answer, or why it has none."""

    seconds: dict[str, float]
    answers: dict[str, Any]
    unable: dict[str, str]


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    del result  # freeing it is no part of the work
    return seconds


def clocked(name: str, work: Callable[[], object]) -> Side:
    """A side whose work returns its answer."""
    return Side(name, lambda: seconds_of(work), work)


def race(sides: Sequence[Side], repeat: int) -> Outcome:
    times: dict[str, list[float]] = {side.name: [] for side in sides}
    unable: dict[str, str] = {}
    running = list(sides)
    while running:
        for side in running:
            try:
                times[side.name].append(side.time())
            except Unable as cause:
                unable[side.name] = str(cause)
        # Reversed, so that no side always runs in the wake of the same other.
        running = [s for s in reversed(running) if s.name not in unable and _wants_more(times[s.name], repeat)]
    able = [side for side in sides if side.name not in unable]
    return Outcome(
        {side.name: statistics.median_low(times[side.name]) for side in able},
        {side.name: side.answer() for side in able},
        unable,
    )


def _wants_more(times: list[float], repeat: int) -> bool:
    if len(times) < repeat:
        return sum(times) < SLOW * repeat
    return len(times) < 5 * repeat and sum(times) < QUICK * repeat
