"""Reads a pyarrow Expression, which has no public way to be taken apart.

Its text is ambiguous and Substrait refuses JSON columns, but it pickles as an
IPC file: the schema's metadata lists the nodes in order, and the one row holds the literals.
"""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import pyarrow as pa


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
