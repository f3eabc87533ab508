"""What people see: tables in a notebook, and progress."""

from __future__ import annotations

import html
import sys
import time
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

_CELL_WIDTH = 80
_MOST_ROWS = 200
_QUIET_SECONDS = 2.0  # a shorter transfer shows nothing, unless asked to
_REDRAW_SECONDS = 0.25


def html_table(header: Iterable[Any], rows: Iterable[Iterable[Any]]) -> str:
    def line(tag: str, values: Iterable[Any]) -> str:
        return "<tr>" + "".join(f'<{tag} style="text-align:left">{_cell(value)}</{tag}>' for value in values) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    # The classes keep a notebook from typesetting text between dollar signs.
    return f'<table class="tex2jax_ignore mathjax_ignore"><thead>{line("th", header)}</thead>{body}</table>'


def _cell(value: Any) -> str:
    text = "" if value is None else str(value)
    return html.escape(text if len(text) <= _CELL_WIDTH else text[: _CELL_WIDTH - 1] + "…")


class Listing(list[dict[str, Any]]):
    """A list of dicts that a notebook shows as a table."""

    def _repr_html_(self) -> str:
        keys = dict.fromkeys(key for row in self for key in row)
        more = f"<p>and {len(self) - _MOST_ROWS:,} more</p>" if len(self) > _MOST_ROWS else ""
        return html_table(keys, (map(row.get, keys) for row in self[:_MOST_ROWS])) + more


class Progress:
    """One line on standard error, redrawn in place."""

    def __init__(self, label: str, show: bool | None, total_bytes: int | None = None) -> None:
        self._label, self._total, self._bytes, self._width = label, total_bytes, 0, 0
        watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self._shown = watched if show is None else show
        self._start = time.monotonic()
        self._next = self._start + (0 if show else _QUIET_SECONDS)

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        if self._width:
            self._draw("\n")

    def add(self, batch: pa.RecordBatch) -> None:
        if self._shown:
            self._bytes += pa.ipc.get_record_batch_size(batch)
            if (now := time.monotonic()) >= self._next:
                self._next = now + _REDRAW_SECONDS
                self._draw("")

    def _draw(self, end: str) -> None:
        rate = self._bytes / max(time.monotonic() - self._start, 1e-3)
        line = f"{self._label}: {self._bytes / 1e6:,.1f} MB at {rate / 1e6:,.1f} MB/s"
        if self._total and rate:
            share = min(self._bytes / self._total, 1)
            line += f", {share:.0%}, {self._total * (1 - share) / rate:.0f} s left"
        self._width = max(self._width, len(line))
        print("\r" + line.ljust(self._width), end=end, file=sys.stderr, flush=True)
