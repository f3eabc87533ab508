"""The files that a path stands for, as `flightd load` finds them."""

from __future__ import annotations

import functools
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

Found = tuple[Path, tuple[str, ...]]  # a file, and the folders between it and the one named


class Finder:
    """Only the server knows the extensions, so it is asked for them once a folder needs them."""

    def __init__(self, extensions: Callable[[], list[str]], *, any_name: bool) -> None:
        self._extensions = functools.cache(lambda: tuple(extensions()))
        self._any_name = any_name
        self._skipped: list[Path] = []

    def find(self, path: Path) -> list[Found]:
        found: list[Found] = list(self._walk(path, ())) if path.is_dir() else [(path, ())]
        if not found:
            raise FileNotFoundError(f"the folder {path} has no file of a known format: give format")
        return found

    def notes(self) -> list[str]:
        if not self._skipped:
            return []
        count = "1 file" if len(self._skipped) == 1 else f"{len(self._skipped)} files"
        return [f"left out {count} of no known format, such as {self._skipped[0]}: name a file, or give format"]

    def _walk(self, folder: Path, dirs: tuple[str, ...]) -> Iterator[Found]:
        for entry in sorted(folder.iterdir()):
            known = entry.name.lower().endswith(self._extensions())
            marker = entry.name.startswith("_") and not known and not entry.is_dir()  # _SUCCESS and the like
            if entry.name.startswith(".") or marker:
                continue
            mode = entry.stat().st_mode
            if stat.S_ISREG(mode) and (known or self._any_name):
                yield entry, dirs
            elif not stat.S_ISDIR(mode):
                self._skipped.append(entry)
            elif not any(entry.samefile(above) for above in entry.parents):  # a link back up
                yield from self._walk(entry, (*dirs, entry.name))
