"""How each peer loads a file, with the best settings known to us, and gives it back.

Loads run in a worker process. chDB, Lance, polars and Vortex are imported where they are used, so
that a worker holds only its own peer's threads.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq

from bench.files import size_of
from bench.question import literal
from bench.race import CORES, seconds_of


@dataclass(frozen=True)
class Source:
    """A file to load, with hints that the peers get for free."""

    file: Path
    maps: bool = True  # DuckDB's map inference
    quoted: bool = False  # CSV cells may hold line ends

    def read_json(self, typing: str = "sample_size = -1") -> str:
        maps = "" if self.maps else ", map_inference_threshold = -1"
        return f"read_json({literal(self.file)}, format = 'newline_delimited', {typing}{maps})"


@dataclass(frozen=True)
class Peer:
    name: str
    suffix: str
    load: Callable[[Source, Path], float | None]  # gives its own seconds if part of the call is start-up
    count: Callable[[Path], int]
    lines: Callable[[Source, Path], list[str]] | None = None  # what was stored, as JSON
    size: Callable[[Path], int] = size_of


def duck() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={"threads": CORES, "autoinstall_known_extensions": False})
    return connection.execute("SET enable_progress_bar = false")


_started_duck = cache(duck)  # so that only a worker's first load, a warm-up, pays for starting it


def _to_parquet(select: str, out: Path) -> None:
    _started_duck().execute(f"COPY ({select}) TO {literal(out)} (FORMAT parquet, COMPRESSION zstd)")


def _texts(connection: duckdb.DuckDBPyConnection, select: str) -> list[str]:
    return [text for (text,) in connection.execute(select).fetchall()]


def duckdb_parquet(source: Source, out: Path) -> None:
    _to_parquet(f"FROM {source.read_json()}", out)


def _duck_count(out: Path) -> int:
    return len(duck().sql(f"FROM {literal(out)}"))


def _parquet_lines(_: Source, out: Path) -> list[str]:
    return _texts(duck(), f"SELECT to_json(stored) FROM {literal(out)} AS stored")


def _variants(source: Source) -> str:
    return f"SELECT json::VARIANT AS v FROM read_ndjson_objects({literal(source.file)})"


def _variant_parquet(source: Source, out: Path) -> None:
    _to_parquet(_variants(source), out)


def _variant_table(source: Source, out: Path) -> None:
    attach = f"ATTACH {literal(out)} AS db (STORAGE_VERSION 'latest')"
    _started_duck().execute(f"{attach}; CREATE TABLE db.stored AS {_variants(source)}; DETACH db")


def _variant_lines(_: Source, out: Path) -> list[str]:
    return _texts(duck(), f"SELECT v::JSON FROM {literal(out)}")


def _clickhouse(folder: Path) -> Any:
    from chdb.session import Session

    return Session(str(folder))


def _chdb(source: Source, out: Path) -> float:
    # Dates stay text: inferring them changes their spelling, and saves little.
    insert = f"""INSERT INTO stored SELECT * FROM file({literal(source.file)}, JSONAsObject)
        SETTINGS max_insert_threads = {CORES}, async_insert = 0, json_type_escape_dots_in_keys = 1,
            input_format_try_infer_dates = 0, input_format_try_infer_datetimes = 0"""
    with _clickhouse(out) as session:
        session.query("CREATE TABLE stored (j JSON CODEC(ZSTD(1))) ENGINE MergeTree ORDER BY tuple()")
        return seconds_of(lambda: session.query(insert))


def _chdb_text(out: Path, select: str) -> str:
    with _clickhouse(out) as session:
        return str(session.query(select, "TSVRaw"))


def _chdb_count(out: Path) -> int:
    return int(_chdb_text(out, "SELECT count() FROM stored"))


def _chdb_size(out: Path) -> int:
    return int(_chdb_text(out, "SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND table = 'stored'"))


def _chdb_lines(_: Source, out: Path) -> list[str]:
    return _chdb_text(out, "SELECT j FROM stored SETTINGS json_type_escape_dots_in_keys = 1").split("\n")[:-1]


def _parsed(source: Source) -> pa.RecordBatchReader:
    """Vortex and Lance read no JSON, and pyarrow refuses drifting rows, so DuckDB parses for them."""
    return _started_duck().cursor().sql(f"FROM {source.read_json()}").to_arrow_reader(65_536)


def _parsed_lines(source: Source, table: pa.Table) -> list[str]:
    """Prints a table under the types that DuckDB parsed it into, which Arrow does not carry in full."""
    connection = duck().register("returned", table)
    connection.execute(f"CREATE TABLE stored AS FROM {source.read_json()} LIMIT 0; INSERT INTO stored FROM returned")
    return _texts(connection, "SELECT to_json(stored) FROM stored")


def vortex_module() -> Any:
    import vortex

    vortex.set_worker_threads(CORES)
    return vortex


def _vortex(source: Source, out: Path, compact: bool) -> None:
    options = vortex_module().io.VortexWriteOptions
    (options.compact() if compact else options.default()).write(_parsed(source), str(out))


def _vortex_count(out: Path) -> int:
    return len(vortex_module().open(str(out)))


def _vortex_lines(source: Source, out: Path) -> list[str]:
    return _parsed_lines(source, vortex_module().open(str(out)).to_arrow().read_all())


def _lance(source: Source, out: Path) -> None:
    import lance

    lance.write_dataset(_parsed(source), out, data_storage_version="2.2")  # the first with maps


def lance_dataset(folder: Path) -> Any:
    import lance

    return lance.dataset(folder)


def _lance_count(out: Path) -> int:
    return int(lance_dataset(out).count_rows())


def _lance_lines(source: Source, out: Path) -> list[str]:
    return _parsed_lines(source, lance_dataset(out).to_table())


def _pyarrow_json(source: Source, out: Path) -> None:
    pq.write_table(pyarrow.json.read_json(source.file), out, compression="zstd")


def _duckdb_csv(source: Source, out: Path, sample: int) -> None:
    _to_parquet(f"FROM read_csv({literal(source.file)}, sample_size = {sample})", out)


def _polars_csv(source: Source, out: Path, sample: int | None) -> None:
    import polars

    polars.scan_csv(source.file, infer_schema_length=sample).sink_parquet(out, compression="zstd")


def _pyarrow_csv(source: Source, out: Path) -> None:
    table = pyarrow.csv.read_csv(
        source.file,
        parse_options=pyarrow.csv.ParseOptions(newlines_in_values=source.quoted),
        convert_options=pyarrow.csv.ConvertOptions(null_values=[""], strings_can_be_null=True),
    )
    pq.write_table(table, out, compression="zstd")


DUCKDB = Peer("DuckDB", ".parquet", duckdb_parquet, _duck_count, _parquet_lines)
PYARROW = Peer("pyarrow", ".parquet", _pyarrow_json, _duck_count)
VORTEX = Peer("Vortex", ".vortex", partial(_vortex, compact=False), _vortex_count, _vortex_lines)
LANCE = Peer("Lance", ".lance", _lance, _lance_count, _lance_lines)
OTHER_COLUMNAR = (
    Peer("VARIANT Parquet", ".parquet", _variant_parquet, _duck_count, _variant_lines),
    Peer("VARIANT table", ".duckdb", _variant_table, _duck_count, _variant_lines),
    Peer("chDB", ".chdb", _chdb, _chdb_count, _chdb_lines, _chdb_size),
    VORTEX,
    Peer("Vortex compact", ".vortex", partial(_vortex, compact=True), _vortex_count, _vortex_lines),
    LANCE,
)
# Inferring types from the first rows is faster, but fails on some files. Both ways run.
CSV = (
    Peer("DuckDB", ".parquet", partial(_duckdb_csv, sample=20_480), _duck_count),
    Peer("DuckDB, all rows", ".parquet", partial(_duckdb_csv, sample=-1), _duck_count),
    Peer("polars", ".parquet", partial(_polars_csv, sample=100), _duck_count),
    Peer("polars, all rows", ".parquet", partial(_polars_csv, sample=None), _duck_count),
    Peer("pyarrow", ".parquet", _pyarrow_csv, _duck_count),
)
