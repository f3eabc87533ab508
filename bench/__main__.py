"""The command: python -m bench."""

import argparse
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from bench import chart, datasets, report
from bench.process import ROOT
from bench.results import Table
from bench.session import Session
from bench.suites import coalesce, load, notebook, put, read, s3, scale, wide

SUITES: dict[str, Callable[[Session], list[Table]]] = {
    "load": load.load,
    "csv": load.csv,
    "put": put.put,
    "read": read.read,
    "cat": read.cat,
    "notebook": notebook.notebook,
    "coalesce": coalesce.coalesce,
    "small-puts": put.small_puts,
    "compaction": put.compaction,
    "s3": s3.s3,
    "scale": scale.scale,
    "wide": wide.wide,
}
PAGE = ROOT / "docs" / "performance.md"


def _arguments() -> argparse.Namespace:
    def names(text: str) -> list[str]:
        return text.split(",")

    parser = argparse.ArgumentParser(prog="python -m bench", description="Run flightd beside its peers.")
    add = parser.add_argument
    add("--data", type=Path, metavar="FOLDER", help="JSON lines and CSV files, plain or .zst (default: generated)")
    add("--only", type=names, default=list(SUITES), metavar="SUITE,...", help=f"of {', '.join(SUITES)}")
    add("--sets", type=names, default=[], metavar="NAME,...", help="the sets whose names start so (default: all)")
    add("--repeat", type=int, default=5, metavar="N", help="runs of each side; see docs/performance.md (default: 5)")
    add("--work", type=Path, metavar="FOLDER", help="keep unpacked and generated inputs, and the peers' files, here")
    add("--write", action="store_true", help="put this run's figures in docs/performance.md, in place of all there")
    arguments = parser.parse_args()
    if unknown := set(arguments.only) - set(SUITES):
        parser.error(f"no suite is named {', '.join(unknown)}: choose from {', '.join(SUITES)}")
    if arguments.data and not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    if arguments.repeat < 1:
        parser.error("--repeat must be 1 or more")
    return arguments


def _run(session: Session, suites: list[str]) -> tuple[list[Table], list[str]]:
    """Gives the tables, and the suites that failed. A failure does not stop the rest."""
    tables, failed = [], []
    for name in suites:
        start = time.monotonic()
        try:
            for table in SUITES[name](session):
                if table.rows or table.notes:
                    tables.append(table)
                    print(report.section(table), end="\n\n", flush=True)
        except Exception:
            traceback.print_exc()
            failed.append(name)
        print(f"{name}: {time.monotonic() - start:.0f} s\n", file=sys.stderr)
    return tables, failed


def main() -> None:
    arguments = _arguments()
    with tempfile.TemporaryDirectory(prefix="flightd-bench-") as scratch:
        work = (arguments.work or Path(scratch, "work")).resolve()
        sets = datasets.find(arguments.data and arguments.data.resolve(), arguments.sets, work)
        if not sets:
            sys.exit(f"no data sets: check --sets, and that the files end in {', '.join(datasets.SUFFIXES)}")
        tables, failed = _run(Session(sets, arguments.repeat, work, Path(scratch)), arguments.only)

    verdicts = [verdict for table in tables for verdict in table.verdicts()]
    summary = f"{report.summary(verdicts)}\n\n{report.machine([data.name for data in sets], arguments.repeat)}"
    print(summary)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")
    if arguments.write:
        image = PAGE.with_suffix(".svg")
        chart.draw(verdicts, image)
        summary = f"![The ratios of the table below]({image.name})\n\n{summary}"
        report.rewrite(PAGE, {"summary": summary, "tables": "\n\n".join(map(report.section, tables))})


if __name__ == "__main__":
    main()
