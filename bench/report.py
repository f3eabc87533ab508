"""Results as Markdown, which serves the terminal and the docs alike."""

import os
import platform
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from bench.process import output
from bench.race import CORES
from bench.results import Goal, Table, Verdict

_SCALES = {"ms": 1e3, "MB": 1e-6, "MiB": 2**-20}
_PEERS = ("duckdb", "pyarrow", "polars", "chdb", "vortex-data", "pylance")


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def _markdown(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * width if at < text_columns else "-" * (width - 1) + ":" for at, width in enumerate(widths)]

    def line(cells: Sequence[str]) -> str:
        padded = (
            c.ljust(w) if at < text_columns else c.rjust(w) for at, (c, w) in enumerate(zip(cells, widths, strict=True))
        )
        return f"| {' | '.join(padded)} |"

    return "\n".join(map(line, [header, rule, *rows]))


def _ratio(goal: Goal, ratio: float) -> str:
    return f"{_number(ratio)}x" + (" of it" if goal.at_most else "")


def section(table: Table) -> str:
    """A table's figures, with each row's ratio for the goals that have a target."""
    sides = list(dict.fromkeys(side for row in table.rows.values() for side in row))
    goals = [goal for goal in table.goals if goal.target and len(table.rows) > 1]

    def figure(value: float | None) -> str:
        if value is None:
            return "-"
        return f"{value:,}" if table.unit == "count" else _number(value * _SCALES[table.unit])

    def ratio(goal: Goal, row: str) -> str:
        return f"{_number(value)}x" if (value := table.ratios(goal).get(row)) else "-"

    rows = [
        [name, *(figure(row.get(side)) for side in sides), *(ratio(goal, name) for goal in goals)]
        for name, row in table.rows.items()
    ]
    header = ["" if table.unit == "count" else table.unit, *sides, *(f"beside {goal.beside}" for goal in goals)]
    parts = [f"### {table.title}", _markdown(header, rows) if rows else "", "\n".join(f"- {n}" for n in table.notes)]
    return "\n\n".join(filter(None, parts))


def summary(verdicts: Sequence[Verdict]) -> str:
    rows = [
        [
            verdict.work,
            goal.beside + (" (worst case)" if goal.worst else ""),
            _ratio(goal, verdict.ratio),
            "" if goal.target is None else f"{'at most ' if goal.at_most else ''}{goal.target:g}x",
            {True: "met", False: "**missed**", None: ""}[verdict.met],
        ]
        for verdict in verdicts
        for goal in [verdict.goal]
    ]
    return _markdown(["Work", "Beside", "Ratio", "Target", ""], rows, text_columns=2)


def machine(sets: Sequence[str], repeat: int) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    software = [output(["go", "env", "GOVERSION"]).decode().strip(), f"Python {platform.python_version()}"]
    software += [f"{package} {version(package)}" for package in _PEERS]
    return (
        f"Measured on {CORES} cores of {model[1] if model else platform.machine()}, {memory:.0f} GiB, Linux, with"
        f" {', '.join(software)} and `--repeat {repeat}`. Data: {', '.join(sets)}."
    )


def rewrite(page: Path, blocks: dict[str, str]) -> None:
    """Replaces what stands between `<!-- bench:NAME -->` and `<!-- /bench -->`."""
    text = page.read_text()
    for name, block in blocks.items():
        before, marker, rest = text.partition(f"<!-- bench:{name} -->")
        after = rest[rest.index("<!-- /bench -->") :]
        text = f"{before}{marker}\n{block}\n{after}"
    page.write_text(text)
