"""Checks that the sides gave the same answers."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import orjson
import pyarrow as pa

Keys = tuple[str, ...]
EACH = "[]"  # in Keys, the step into a list or map


class Disagreement(Exception):
    """Two sides gave different answers, so their times mean nothing."""


def same_values(answers: Mapping[str, object]) -> None:
    (first, expected), *others = answers.items()
    for name, answer in others:
        if answer != expected:
            raise Disagreement(f"{first} gave {expected!r:.300}, but {name} gave {answer!r:.300}")


def same_tables(answers: Mapping[str, pa.Table], required: Iterable[Keys] = ()) -> int:
    """Compares, value by value, every leaf column to which all sides give one type, and gives their number.

    Systems infer differently (a timestamp or a string, a map or a struct), so other leaves cannot be
    compared. The `required` ones must be among those that can.
    """
    same_values({name: f"{table.num_rows} rows" for name, table in answers.items()})
    (first, expected), *others = ((name, leaves(table)) for name, table in answers.items())
    shared = [
        keys
        for keys, column in expected.items()
        if all(keys in theirs and theirs[keys].type == column.type for _, theirs in others)
    ]
    if missing := [keys for keys in required if not any(leaf[: len(keys)] == keys for leaf in shared)]:
        raise Disagreement(f"the sides do not all give {missing} with one type")
    if not shared:
        raise Disagreement("the sides have no column in common")
    for (name, theirs), keys in itertools.product(others, shared):
        if not expected[keys].equals(theirs[keys]):
            raise Disagreement(f"{first} and {name} differ in {'.'.join(keys)}")
    return len(shared)


def leaves(table: pa.Table) -> dict[Keys, pa.ChunkedArray]:
    """The scalar columns at every depth, with all layouts of a string made one."""
    return dict(leaf for name in table.column_names for leaf in _leaves((name,), table[name]))


def _leaves(keys: Keys, column: pa.ChunkedArray) -> Iterator[tuple[Keys, pa.ChunkedArray]]:
    kind = column.type
    if pa.types.is_struct(kind):
        for field, child in zip(kind, column.flatten(), strict=True):
            yield from _leaves((*keys, field.name), child)
    elif pa.types.is_nested(kind):
        yield from _leaves((*keys, EACH), pa.chunked_array(map(_elements, column.chunks), kind.field(0).type))
    elif kind in (pa.large_string(), pa.string_view()):
        yield keys, column.cast(pa.string())
    elif not isinstance(kind, pa.BaseExtensionType):
        yield keys, column


def _elements(lists: pa.Array) -> pa.Array:
    """As `flatten`, which takes no maps and fails on empty lists of an extension type."""
    if pa.types.is_list_view(lists.type) or pa.types.is_large_list_view(lists.type):
        return lists.flatten()
    return lists.values[lists.offsets[0].as_py() : lists.offsets[-1].as_py()]


def same_lines(name: str, ours: Iterable[bytes], source: Iterable[bytes]) -> None:
    """Checks that JSON lines hold the source's values, in order."""
    for row, (line, original) in enumerate(itertools.zip_longest(ours, source, fillvalue=b"null")):
        if line != original and orjson.loads(line) != orjson.loads(original):
            raise Disagreement(f"{name} changed row {row}: {line!r:.300} was {original!r:.300}")


def substance(value: Any) -> Any:
    """A JSON value without what typed columns do not keep: nulls, empty containers, 1 apart from 1.0."""
    if isinstance(value, dict):
        return {key: kept for key, item in value.items() if (kept := substance(item)) is not None} or None
    if isinstance(value, list):
        return [substance(item) for item in value] or None
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return value


def losses(source: list[Any], returned: list[Any]) -> str | None:
    """Says how the rows that came back, in any order, differ from those that went in."""

    def absent(before: Iterable[Any], after: Iterable[Any]) -> int:
        found = {orjson.dumps(row, option=orjson.OPT_SORT_KEYS) for row in after}
        return sum(orjson.dumps(row, option=orjson.OPT_SORT_KEYS) not in found for row in before)

    if not (inexact := absent(source, returned)):
        return None
    changed = absent(map(substance, source), map(substance, returned))
    return f"{inexact / len(source):.0%} ({changed / len(source):.0%})"
