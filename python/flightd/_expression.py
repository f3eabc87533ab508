"""Reads and evaluates a pyarrow Expression, which has no public way to be taken apart.

Its text is ambiguous and Substrait refuses JSON columns, but it pickles as an
IPC file: the schema's metadata lists the nodes in order, and the one row holds the literals.
"""

from __future__ import annotations

import ctypes
import functools
import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc


@dataclass
class Call:
    function: str
    arguments: list[Node] = field(default_factory=list)
    options: pa.StructScalar | None = None


Field = tuple[str, ...]
Node: TypeAlias = Call | Field | pa.Scalar


def parse(expression: Any) -> Node:
    literals = pa.ipc.open_file(expression.__reduce__()[1][0]).get_batch(0)
    calls = [Call("")]
    entries = _metadata(literals.schema)
    for key, value in entries:
        if key == "call":
            calls[-1].arguments.append(call := Call(value))
            calls.append(call)
        elif key == "end":
            calls.pop()
        elif key == "options":
            calls[-1].options = literals.column(int(value))[0]
        elif key == "literal":
            calls[-1].arguments.append(literals.column(int(value))[0])
        elif key == "field_ref":
            calls[-1].arguments.append((value,))
        elif key == "nested_field_ref":
            calls[-1].arguments.append(tuple(next(entries)[1] for _ in range(int(value))))
        else:
            raise ValueError(f"unknown node {key!r} in a pyarrow expression")
    return calls[0].arguments[0]


def fields(root: Node) -> Iterator[Field]:
    pending = [root]
    while pending:
        if isinstance(node := pending.pop(), Call):
            pending += node.arguments
        elif isinstance(node, tuple):
            yield node


def chain(root: Node, function: str) -> Iterator[Node]:
    """Flattens a OR b OR c, which may be too deep for recursion."""
    pending = [root]
    while pending:
        if isinstance(node := pending.pop(), Call) and node.function == function:
            pending += reversed(node.arguments)
        else:
            yield node


def evaluate(root: Node, batch: pa.RecordBatch) -> pa.BooleanArray:
    """Gives each row's truth as DuckDB means it: unlike in pyarrow, NaN is above all numbers and -0.0 is 0.0."""
    truths = _value(root, batch)
    return pa.repeat(truths, len(batch)) if isinstance(truths, pa.Scalar) else truths


def _value(node: Node, batch: pa.RecordBatch) -> Any:
    if isinstance(node, tuple):
        column = batch.column(node[0])
        for name in node[1:]:
            column = pc.struct_field(column, column.type.get_field_index(name))
        return column.storage if isinstance(column, pa.ExtensionArray) else column
    if not isinstance(node, Call):
        return node
    if node.function in ("and_kleene", "or_kleene"):
        terms = (_value(term, batch) for term in chain(node, node.function))
        return functools.reduce(getattr(pc, node.function), terms)

    arguments = [_value(argument, batch) for argument in node.arguments]
    floats = pa.types.is_floating(arguments[0].type)
    if floats and node.function == "is_in" and node.options:
        return pc.is_in(_canonical(arguments[0]), _canonical(node.options["value_set"].values))
    result = pc.call_function(node.function, arguments, node.options and _options(node.options))
    if floats and node.function in ("greater", "greater_equal"):
        return pc.or_(result, pc.is_nan(arguments[0]))
    return result


def _canonical(floats: pa.Array) -> pa.Array:
    """is_in compares bits, so give all NaNs the same, and take the sign off zeros."""
    return pc.if_else(pc.is_nan(floats), math.nan, pc.add(floats, 0.0))


def _options(values: pa.StructScalar) -> pc.FunctionOptions:
    row, sink = pa.record_batch({"": pa.repeat(values, 1)}), pa.BufferOutputStream()
    with pa.ipc.new_file(sink, row.schema) as file:
        file.write(row)
    return pc.FunctionOptions.deserialize(sink.getvalue())


_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_void_p), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _metadata(schema: pa.Schema) -> Iterator[tuple[str, str]]:
    """Schema.metadata is a dict, which loses repeated keys. The Arrow C data interface keeps them."""
    capsule = schema.__arrow_c_schema__()
    at = _capsule_pointer(capsule, b"arrow_schema")[2]  # after the format and the name

    def take(size: int) -> bytes:
        nonlocal at
        at += size
        return ctypes.string_at(at - size, size)

    def number() -> int:
        return struct.unpack("i", take(4))[0]

    return iter([(take(number()).decode(), take(number()).decode()) for _ in range(number())])
