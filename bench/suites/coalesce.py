"""ORC's experiment: one file of many small spreads, read with nearby ranges merged and not."""

from functools import partial

import pyarrow.dataset as ds

from bench import generate
from bench.answers import same_tables
from bench.datasets import data_set
from bench.files import kept
from bench.parquet import scan_dataset
from bench.results import Goal, Table
from bench.session import Session

ROWS, SPREAD_ROWS = 2_000_000, 1024
CAPS = {"coalescing on": 0, "coalescing off": 1}  # 0 is the default, which follows the device


def coalesce(session: Session) -> list[Table]:
    data = data_set(kept(session.work / "small-spreads.ndjson", partial(generate.flat, count=ROWS)), session.work)
    goal = Goal("coalescing off", ("coalescing off",), 1, ours="coalescing on", worst=True)
    times = Table("Coalesced reads of small spreads", "ms", [goal])
    counts = Table("Reads and bytes of small spreads", "count")
    store = session.store()
    with session.library() as library:
        library.do("spreads", store=store.location, dataset=data.name, file=data.file, rows=SPREAD_ROWS)
        for mode, question in data.questions.items():
            request = question.request(data.name)
            outcome = session.race([library.read_side(name, store, request, cap=cap) for name, cap in CAPS.items()])
            expected = scan_dataset(ds.dataset(data.parquet), question).read_all()
            same_tables({"pyarrow": expected, **outcome.answers})
            times.add(mode, outcome)
            counts.rows[mode] = {}
            for name, cap in CAPS.items():
                stats = library.do("read", store=store.location, request=request, cap=cap)["stats"]
                counts.rows[mode] |= {f"reads, {name}": stats["reads"], f"bytes, {name}": stats["bytes_read"]}
    info = store.info(data.name)
    times.notes.append(f"Rows: {info['rows']:,}, spreads: {info['spreads']:,}, files: {info['files']}.")
    return [times, counts]
