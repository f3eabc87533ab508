"""The data sets, and the inputs made from them that may be kept between runs."""

import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from bench import generate, peers
from bench.files import kept
from bench.question import KNOWN_COLUMNS, Columns, Question, choose_columns, literal, questions

SUFFIXES = (".ndjson", ".jsonl", ".json", ".csv")
MOST_COLUMNS = 10_000  # a root with more keys than this is better left a map


@dataclass(frozen=True)
class DataSet:
    name: str
    file: Path
    folder: Path  # for what is made from it

    @property
    def is_csv(self) -> bool:
        return self.file.suffix == ".csv"

    def lines(self) -> Iterator[bytes]:
        with self.file.open("rb") as lines:
            yield from (line for line in lines if not line.isspace())

    @cached_property
    def source(self) -> peers.Source:
        """The file, with map inference off if DuckDB would otherwise make each whole row one map."""
        if self.is_csv:
            return peers.Source(self.file, quoted=b'"' in self.file.read_bytes())
        if not self.suits_duckdb:
            return peers.Source(self.file)
        schema = pq.read_schema(self._inferred)
        if len(schema) > 1 or not pa.types.is_map(schema[0].type):
            return peers.Source(self.file)
        keys = f"SELECT DISTINCT unnest(map_keys(#1)) FROM {literal(self._inferred)}"
        return peers.Source(self.file, maps=len(peers.duck().sql(keys)) > MOST_COLUMNS)

    @cached_property
    def suits_duckdb(self) -> bool:
        try:
            return self._inferred.exists()
        except duckdb.Error as error:
            print(f"{self.name}: only loaded, since DuckDB cannot make the peers' Parquet: {error}", file=sys.stderr)
            return False

    @cached_property
    def _inferred(self) -> Path:
        return kept(self.folder / "inferred.parquet", lambda out: peers.duckdb_parquet(peers.Source(self.file), out))

    @cached_property
    def parquet(self) -> Path:
        """A JSON set as DuckDB writes it in the load suite."""
        if self.source.maps:
            return self._inferred
        return kept(self.folder / "columns.parquet", lambda out: peers.duckdb_parquet(self.source, out))

    @cached_property
    def columns(self) -> Columns | None:
        return KNOWN_COLUMNS.get(self.name) or choose_columns(pq.read_table(self.parquet))

    @cached_property
    def questions(self) -> dict[str, Question]:
        if self.columns is None:
            return {"Full read": Question()}
        needed = list({self.columns.key[0], self.columns.category[0]})
        return questions(self.columns, pq.ParquetFile(self.parquet).read(needed))


def data_set(file: Path, work: Path) -> DataSet:
    """Takes a file, unpacking it if it ends in .zst. What is kept is kept by the file's size and time."""
    plain = Path(file.name.removesuffix(".zst"))
    status = file.stat()
    folder = work / f"{file.name}-{status.st_size}-{status.st_mtime_ns}"
    if file.suffix != ".zst":
        return DataSet(plain.stem, file, folder)

    def unpack(target: Path) -> None:
        with pa.input_stream(file) as packed, target.open("wb") as out:
            shutil.copyfileobj(packed, out)

    return DataSet(plain.stem, kept(folder / plain, unpack), folder)


def find(data: Path | None, names: list[str], work: Path) -> list[DataSet]:
    """The sets in a folder, or else generated ones, whose names start with one of `names`."""

    def wanted(name: str) -> bool:
        return name.removesuffix(".zst").endswith(SUFFIXES) and name.startswith(tuple(names) or "")

    if data:
        files = [file for file in sorted(data.iterdir()) if wanted(file.name)]
    else:
        files = [kept(work / name, make) for name, make in generate.DEFAULT_SETS.items() if wanted(name)]
    return [data_set(file, work) for file in files]
