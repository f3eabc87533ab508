"""DuckDB views. DuckDB passes columns and filters to a pyarrow Dataset's scanner, and trusts it with both."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.dataset

from . import _where
from ._channel import Channel, Request
from ._expression import Call, Node, chain, evaluate, fields, parse
from ._types import Engine, common
from ._view import View

_OPERATORS = {"equal": "=", "not_equal": "!=", "less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">="}


def _replace(kind: pa.DataType) -> pa.DataType:
    sparse = pa.types.is_union(kind) and kind.mode == "sparse" and kind.type_codes == list(range(kind.num_fields))
    return kind if sparse else common(kind)


_ENGINE = Engine(_replace, extensions=True, ignores_case=True, hides_dictionaries=True)


def register(
    channel: Channel, request: Request, connection: duckdb.DuckDBPyConnection | None, name: str
) -> duckdb.DuckDBPyRelation:
    view = View(channel, request, _ENGINE)
    if renamed := ", ".join(f"{old!r} is {new!r}" for old, new in view.renamed()):
        warnings.warn(f"DuckDB cannot tell some of these names apart, so {renamed}", stacklevel=3)
    connection = connection or duckdb.default_connection()
    connection.register(name, _Source(view))
    return connection.sql(f"FROM {_where.quote(name)}")


@dataclass
class _Scanner:
    reader: pa.RecordBatchReader

    def to_reader(self) -> pa.RecordBatchReader:
        return self.reader


class _Source(pyarrow.dataset.Dataset):
    """There is no C++ dataset behind it, so inherited methods would crash: only DuckDB may get hold of it."""

    def __init__(self, view: View) -> None:
        self._view = view

    @property
    def schema(self) -> pa.Schema:
        return self._view.schema

    def scanner(self, columns: list[str] | None = None, filter: Any = None) -> _Scanner:
        view = self._view
        columns = view.schema.names if columns is None else columns
        if filter is None:
            scan = view.scan(columns)
            return _Scanner(pa.RecordBatchReader.from_batches(scan.schema, scan.batches(view.channel)))

        tree = parse(filter)
        where = _where.sendable(map(self._translate, chain(tree, "and_kleene")))
        scan = view.scan(dict.fromkeys(columns + [field[0] for field in fields(tree)]), where)

        def batches() -> Iterator[pa.RecordBatch]:
            for batch in scan.batches(view.channel):
                passes, batch = evaluate(tree, batch), batch.select(columns)
                # Mostly the server has done it all, and then nothing is copied.
                yield batch if passes.true_count == len(batch) else batch.filter(passes)

        return _Scanner(pa.RecordBatchReader.from_batches(pa.schema(map(view.schema.field, columns)), batches()))

    def _translate(self, node: Node) -> str | None:
        column = self._view.column
        match node:
            case Call("and_kleene"):
                return _where.all_of(*map(self._translate, chain(node, "and_kleene")))
            case Call("or_kleene"):
                return _where.any_of(*map(self._translate, chain(node, "or_kleene")))
            case Call("invert", [term]):
                return _where.negation(self._translate(term))
            case Call("is_valid", [tuple() as field]):
                return _where.is_null(column(field), False)
            case Call("is_null", [tuple() as field], options) if options and not options["nan_is_null"].as_py():
                return _where.is_null(column(field))
            case Call(function, [tuple() as field, pa.Scalar() as value]) if function in _OPERATORS:
                return _where.compare(column(field), _OPERATORS[function], value)
            case Call("is_in", [tuple() as field], options) if options:
                listed = _where.member(column(field), options["value_set"].values)
                return _where.all_of(listed, _where.is_null(column(field), False))
            # SQL's IN, since pyarrow's own is false for a null.
            case Call("if_else", [Call("is_valid", [guard]), Call("is_in", [tuple() as field], options), otherwise]):
                if options and guard == field and isinstance(otherwise, pa.Scalar) and not otherwise.is_valid:
                    return _where.member(column(field), options["value_set"].values)
        return None
