"""Predicates for the server, from the parts of an engine's filter.

Each function gives text with exactly the engine's meaning, nulls included, or
None where that is in doubt. The engine's whole filter is applied afterwards in
any case, so None costs only time.
"""

from __future__ import annotations

import datetime
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa
from pyarrow import types

# Both stay well inside the server's limits on a request.
_MOST_TEXT = 100_000
_MOST_BRACKETS = 32

_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


@dataclass(frozen=True)
class Column:
    path: str
    type: pa.DataType


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def compare(column: Column | None, operator: str, value: pa.Scalar) -> str | None:
    literal = column and _literal(value, column.type)
    return f"{column.path} {operator} {literal}" if column and literal else None


def member(column: Column | None, values: Iterable[pa.Scalar]) -> str | None:
    """Gives SQL's IN, which is null for a null."""
    literals = _all(_literal(value, column.type) for value in values) if column else None
    return f"{column.path} IN ({', '.join(literals)})" if column and literals else None


def is_null(column: Column | None, null: bool = True) -> str | None:
    if column and (_family(column.type) or types.is_struct(column.type) or types.is_list(column.type)):
        return f"{column.path} IS {'' if null else 'NOT '}NULL"
    return None


def contains(column: Column | None, text: object, *, start: bool = False, end: bool = False) -> str | None:
    if not isinstance(text, str):
        return None
    plain = re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)
    return compare(column, "~", pa.scalar("^" * start + plain + "$" * end))


def negation(term: str | None) -> str | None:
    return term and f"NOT ({term})"


def any_of(*terms: str | None) -> str | None:
    known = _all(terms)
    return " OR ".join(known) if known else None


def all_of(*terms: str | None) -> str | None:
    known = _all(terms)
    return "(" + ") AND (".join(known) + ")" if known else None


def sendable(conjuncts: Iterable[str | None]) -> list[str]:
    """Returns those of a filter's conjuncts that can go to the server."""
    kept, room = [], _MOST_TEXT
    for term in conjuncts:
        if term and len(term) <= room and term.count("(") <= _MOST_BRACKETS:
            kept.append(term)
            room -= len(term)
    return kept


def _all(terms: Iterable[str | None]) -> list[str] | None:
    listed = list(terms)
    return None if None in listed else [term for term in listed if term]


def _family(kind: pa.DataType) -> str | None:
    """Names the types among which a conversion that succeeds keeps every comparison."""
    if types.is_dictionary(kind):
        return _family(kind.value_type)
    if types.is_timestamp(kind):
        return "instant" if kind.tz else "timestamp"
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        return "text"
    tests = (types.is_integer, types.is_float64, types.is_boolean, types.is_decimal128, types.is_date32)
    return next((test.__name__ for test in tests if test(kind)), None)


def _literal(value: pa.Scalar, kind: pa.DataType) -> str | None:
    kind = kind.value_type if types.is_dictionary(kind) else kind
    family = _family(kind)
    widens = types.is_float64(kind) and types.is_integer(value.type)
    if not family or not value.is_valid or not (widens or family == _family(value.type)):
        return None
    try:
        if family == "text":
            return "'" + value.as_py().replace("'", "''") + "'"
        value = value.cast(kind)  # fails if it would change
        if types.is_timestamp(kind):
            seconds, ticks = divmod(value.value, _PER_SECOND[kind.unit])
            clock = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=seconds)
            nanoseconds = ticks * 10**9 // _PER_SECOND[kind.unit]
            return f"TIMESTAMP '{clock.isoformat()}.{nanoseconds:09}{'Z' if kind.tz else ''}'"
        plain = value.as_py()
    except (pa.ArrowException, OverflowError):
        return None
    if types.is_date32(kind):
        return f"DATE '{plain.isoformat()}'"
    if types.is_float64(kind):
        return repr(plain) if math.isfinite(plain) else None
    return f"{plain:f}" if types.is_decimal(kind) else str(plain).lower()
