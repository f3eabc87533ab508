"""What the suites measure, and the ratios that follow."""

import statistics
from dataclasses import dataclass, field
from typing import Literal

from bench.race import Outcome

FLIGHTD = "flightd"


@dataclass(frozen=True)
class Goal:
    """A ratio between one column of a table and, row by row, the least of some others."""

    beside: str
    peers: tuple[str, ...]
    target: float | None = None
    ours: str = FLIGHTD
    at_most: bool = False  # the ratio is ours over theirs, so less is better
    worst: bool = False  # the worst row counts, in place of the geometric mean


@dataclass
class Table:
    """Figures by row and column. Less is better in every unit."""

    title: str
    unit: Literal["ms", "MB", "MiB", "count"]
    goals: list[Goal] = field(default_factory=list)
    rows: dict[str, dict[str, float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add(self, row: str, outcome: Outcome) -> None:
        self.rows[row] = outcome.seconds
        self.notes += [f"{row}: {side} cannot do it ({cause})." for side, cause in outcome.unable.items()]

    def ratios(self, goal: Goal) -> dict[str, float]:
        """The goal's ratio in each row that has both of its sides."""
        ratios = {}
        for name, row in self.rows.items():
            theirs = [row[peer] for peer in goal.peers if peer in row]
            if theirs and goal.ours in row:
                ours, best = row[goal.ours], min(theirs)
                ratios[name] = ours / best if goal.at_most else best / ours
        return ratios

    def verdicts(self) -> list["Verdict"]:
        verdicts = []
        for goal in self.goals:
            if ratios := list(self.ratios(goal).values()):
                worst = max(ratios) if goal.at_most else min(ratios)
                verdicts.append(Verdict(self.title, goal, worst if goal.worst else statistics.geometric_mean(ratios)))
        return verdicts


@dataclass(frozen=True)
class Verdict:
    work: str
    goal: Goal
    ratio: float

    @property
    def met(self) -> bool | None:
        if self.goal.target is None:
            return None
        return self.ratio <= self.goal.target if self.goal.at_most else self.ratio >= self.goal.target
