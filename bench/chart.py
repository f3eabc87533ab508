"""The chart of ratios: wins to the right, losses to the left, targets as ticks."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from bench.results import Goal, Verdict

_STATES = {True: ("#1b7f5c", "target met"), False: ("#d9730d", "target missed"), None: ("#9aa3ad", "no target")}


def _advantage(goal: Goal, ratio: float) -> float:
    return 1 / ratio if goal.at_most else ratio


def draw(verdicts: Sequence[Verdict], file: Path) -> None:
    figure = Figure(figsize=(11, 1.2 + 0.24 * len(verdicts)), layout="constrained")
    axes = figure.subplots()
    for row, verdict in enumerate(verdicts):
        advantage = _advantage(verdict.goal, verdict.ratio)
        axes.barh(row, advantage - 1, left=1, height=0.7, color=_STATES[verdict.met][0])
        axes.text(1.01, row, f"{advantage:.2f}x", va="center", fontsize=8, transform=axes.get_yaxis_transform())
        if verdict.goal.target:
            axes.plot(_advantage(verdict.goal, verdict.goal.target), row, "k|", markersize=11)
    axes.set_yticks(range(len(verdicts)), [f"{v.work}, beside {v.goal.beside}" for v in verdicts], fontsize=8)
    axes.set_ylim(len(verdicts) - 0.4, -0.6)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xlabel("How many times faster or smaller flightd is; below 1x it loses")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)
    keys = [Patch(color=colour, label=label) for colour, label in _STATES.values()]
    tick = Line2D([], [], color="black", marker="|", linestyle="", label="target")
    figure.legend(handles=[*keys, tick], loc="outside upper right", ncols=4, frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "flightd"}):
        figure.savefig(file, metadata={"Date": None, "Creator": None})
