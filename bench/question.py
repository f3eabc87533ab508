"""A read, said once and then put in each system's own terms."""

from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from bench.answers import EACH, Keys, leaves

SQL_TYPES = {"int64": "BIGINT", "double": "DOUBLE", "string": "VARCHAR"}


def path(keys: Keys, quote: str = '"') -> str:
    return ".".join(quote + key.replace(quote, quote * 2) + quote for key in keys)


def literal(value: object) -> str:
    return str(value) if isinstance(value, int) else "'" + str(value).replace("'", "''") + "'"


@dataclass(frozen=True)
class Question:
    select: dict[str, Keys] = field(default_factory=dict)  # by output name; none means whole rows
    equals: tuple[Keys, str | int] | None = None
    types: dict[str, str] = field(default_factory=dict)  # for every output, or for none
    unnest: bool = False  # the only output is a list, and its elements are the rows

    def request(self, dataset: str) -> dict[str, Any]:
        """As flightd takes it."""
        request: dict[str, Any] = {"dataset": dataset}
        if self.unnest:
            request |= {"unnest": self.outputs(), "select": list(self.select)}
        elif self.select:
            request["select"] = self.outputs()
        if self.equals:
            request["where"] = self.condition()
        if self.types:
            request["schema"] = ", ".join(f"{name}: {kind}" for name, kind in self.types.items())
        return request

    def outputs(self) -> list[str]:
        return [f"{path(keys)} AS {name}" for name, keys in self.select.items()]

    def condition(self, quote: str = '"') -> str | None:
        return f"{path(self.equals[0], quote)} = {literal(self.equals[1])}" if self.equals else None

    def sql(self, source: str) -> str:
        outputs = []
        for name, keys in self.select.items():
            output = f"unnest({path(keys)})" if self.unnest else path(keys)
            if self.types:
                output += "::" + SQL_TYPES[self.types[name]]
            outputs.append(f"{output} AS {path((name,))}")
        where = f" WHERE {self.condition()}" if self.equals else ""
        return f"SELECT {', '.join(outputs) or '*'} FROM {source}{where}"

    def arrow_filter(self) -> pc.Expression | None:
        return pc.field(*self.equals[0]) == self.equals[1] if self.equals else None

    def arrow_columns(self) -> dict[str, pc.Expression] | None:
        columns = {name: pc.field(*keys) for name, keys in self.select.items()}
        return columns | {name: columns[name].cast(kind) for name, kind in self.types.items()} or None


@dataclass(frozen=True)
class Columns:
    """The paths that a data set is asked about."""

    key: Keys  # a string that is unique, or nearly
    category: Keys  # a string with few values
    detail: Keys  # anything else


KNOWN_COLUMNS = {
    "cve-records": Columns(
        ("cveMetadata", "cveId"), ("cveMetadata", "assignerShortName"), ("containers", "cna", "title")
    ),
    "npm-manifests": Columns(("dist", "shasum"), ("_npmUser", "name"), ("dist", "fileCount")),
    "tate-artworks": Columns(("acno",), ("classification",), ("dateRange", "text")),
    # Its unique strings are all in a map, where peers cannot push a filter down, so the key is a number.
    "wof-ireland-geojson": Columns(("id",), ("geometry", "type"), ("bbox",)),
    "zeek-network-logs": Columns(("uid",), ("_path",), ("id.resp_p",)),
}


def choose_columns(table: pa.Table) -> Columns | None:
    """Picks columns by their counts of distinct and null values; None if there are too few."""
    scalars = {k: c for k, c in leaves(table).items() if EACH not in k and c.type in (pa.string(), pa.int64())}
    distinct = {k: pc.count_distinct(c).as_py() for k, c in scalars.items() if c.type == pa.string()}
    varied = [keys for keys in distinct if distinct[keys] > 1]
    if len(varied) < 2 or len(scalars) < 3:
        return None
    key = max(varied, key=lambda k: distinct[k])
    category = min(set(varied) - {key}, key=lambda k: (scalars[k].null_count, abs(distinct[k] - 20), k))
    detail = min(set(scalars) - {key, category}, key=lambda k: (scalars[k].null_count, -len(k), k))
    return Columns(key, category, detail)


def questions(columns: Columns, table: pa.Table) -> dict[str, Question]:
    """The five modes of reading. The filter keeps as near 5% of the rows as the data allows."""

    def counts(keys: Keys) -> list[tuple[str | int, int]]:
        counted = pc.value_counts(leaves(table.select([keys[0]]))[keys].drop_null())
        return list(zip(counted.field("values").to_pylist(), counted.field("counts").to_pylist(), strict=True))

    common, _ = min(counts(columns.category), key=lambda pair: abs(pair[1] - 0.05 * table.num_rows))
    keys = counts(columns.key)
    fewest = min(count for _, count in keys)
    rare = [value for value, count in keys if count == fewest]
    select = {"key": columns.key, "detail": columns.detail}
    return {
        "Full read": Question(),
        "Projection": Question(select),
        "Filter": Question(equals=(columns.category, common)),
        "Projection and filter": Question(select, (columns.category, common)),
        "One row": Question(equals=(columns.key, rare[len(rare) // 2])),
    }
