"""Files and folders: making them once, sizing them, and getting them onto the disk."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path


def kept(target: Path, make: Callable[[Path], object]) -> Path:
    """Makes a file or folder unless an earlier run finished it."""
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            partial = Path(folder, target.name)
            make(partial)
            flush(partial)
            partial.rename(target)
    return target


def _files_in(place: Path) -> list[Path]:
    return [place] if place.is_file() else [file for file in place.rglob("*") if file.is_file()]


def size_of(place: Path) -> int:
    return sum(file.stat().st_size for file in _files_in(place))


def flush(place: Path, evict: bool = False) -> None:
    """Writes files out, so that the next side does not pay for it; `evict` also drops them from the page cache."""
    for file in _files_in(place):
        with file.open("rb") as opened:
            os.fsync(opened.fileno())
            if evict:
                os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
