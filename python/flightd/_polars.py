"""polars LazyFrames. polars passes columns, a predicate and a row limit to a source, and trusts it with all."""

from __future__ import annotations

import io
import json
from collections.abc import Iterator
from typing import Any

import polars as pl
import pyarrow as pa
from polars.io.plugins import register_io_source

from . import _where
from ._channel import Channel, Request
from ._types import Engine, common
from ._view import View

_OPERATORS = {"Eq": "=", "NotEq": "!=", "Lt": "<", "LtEq": "<=", "Gt": ">", "GtEq": ">="}
_BOUNDS = {"Both": (">=", "<="), "Left": (">=", "<"), "Right": (">", "<="), "None": (">", "<")}


def _replace(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_timestamp(kind) and kind.tz and kind.tz[0] in "+-":
        return pa.timestamp(kind.unit, "UTC")
    return pa.string() if pa.types.is_interval(kind) else common(kind)


_ENGINE = Engine(_replace)


def scan(channel: Channel, request: Request) -> pl.LazyFrame:
    view = View(channel, request, _ENGINE)

    def source(
        columns: list[str] | None, predicate: pl.Expr | None, limit: int | None, _batch_size: int | None
    ) -> Iterator[pl.DataFrame]:
        fetched, where = columns, []
        if predicate is not None:
            fetched = columns and list(dict.fromkeys(columns + predicate.meta.root_names()))
            if limit is None:  # polars means the limit to come first
                where = _Translator(view).conjuncts(predicate)
        narrowed = view.scan(fetched, where, limit)
        empty = True
        for batch in narrowed.batches(channel):
            frame, empty = pl.DataFrame(batch), False
            frame = frame if predicate is None else frame.filter(predicate)
            yield frame if columns is None else frame.select(map(pl.selectors.by_name, columns))
        if empty:
            yield template.select(map(pl.selectors.by_name, template.columns if columns is None else columns))

    template = pl.DataFrame(pa.Table.from_batches([], view.schema))
    return register_io_source(source, schema=template.schema, is_pure=True, explain_name="flightd")


class _Translator:
    """Reads the JSON form of an expression. That may change with polars, and then less is sent."""

    def __init__(self, view: View) -> None:
        self._view = view

    def conjuncts(self, predicate: pl.Expr) -> list[str]:
        try:
            pending, terms = [json.loads(predicate.meta.serialize(format="json"))], []
            while pending:
                match pending.pop():
                    case {"BinaryExpr": {"left": left, "op": "And" | "LogicalAnd", "right": right}}:
                        pending += [right, left]
                    case node:
                        terms.append(self._term(node))
        except (pl.exceptions.PolarsError, RecursionError):  # a Python function, say, or a NaN
            return []
        return _where.sendable(terms)

    def _term(self, node: Any) -> str | None:
        match node:
            case {"BinaryExpr": {"left": left, "op": "And" | "LogicalAnd", "right": right}}:
                return _where.all_of(self._term(left), self._term(right))
            case {"BinaryExpr": {"left": left, "op": "Or" | "LogicalOr", "right": right}}:
                return _where.any_of(self._term(left), self._term(right))
            case {"BinaryExpr": {"left": left, "op": operator, "right": right}} if operator in _OPERATORS:
                return _where.compare(self._column(left), _OPERATORS[operator], _value(right))
            case {"Function": {"input": [subject, *others], "function": function}} if "StructExpr" not in function:
                return self._call(function, subject, [_value(other) for other in others])
        return _where.compare(self._column(node), "=", pa.scalar(True))

    def _call(self, function: Any, subject: Any, values: list[pa.Scalar]) -> str | None:
        column = self._column(subject)
        match function, values:
            case {"Boolean": "Not"}, []:
                return _where.negation(self._term(subject))
            case {"Boolean": "IsNull" | "IsNotNull" as test}, []:
                return _where.is_null(column, test == "IsNull")
            case {"Boolean": {"IsIn": {"nulls_equal": False}}}, [pa.ListScalar() as listed] if listed.is_valid:
                return _where.member(column, listed.values)
            case {"Boolean": {"IsBetween": {"closed": closed}}}, [low, high]:
                above, below = _BOUNDS[closed]
                return _where.all_of(_where.compare(column, above, low), _where.compare(column, below, high))
            case {"StringExpr": "StartsWith" | "EndsWith" as test}, [text]:
                return _where.contains(column, text.as_py(), start=test == "StartsWith", end=test == "EndsWith")
            case {"StringExpr": {"Contains": {"literal": True}}}, [text]:
                return _where.contains(column, text.as_py())
        return None

    def _column(self, node: Any) -> _where.Column | None:
        names: list[str] = []
        while True:
            match node:
                case {"Column": str(name)}:
                    return self._view.column([name, *names])
                case {"Function": {"input": [node], "function": {"StructExpr": {"FieldByName": str(name)}}}}:
                    names.insert(0, name)
                case _:
                    return None


def _value(node: Any) -> pa.Scalar:
    """Returns a literal's value, or else a null, which no predicate takes."""
    if "Literal" in node:
        values = pl.select(pl.Expr.deserialize(io.StringIO(json.dumps(node)), format="json")).to_series()
        if len(values) == 1:
            return values.to_arrow()[0]
    return pa.scalar(None)
