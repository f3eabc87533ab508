"""Fitting Arrow types to engines that take only some of them.

A change of values is left to the server, by requesting a schema. A change of
names, or from an extension to its storage, needs no copy and is made here.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyarrow import types


def common(kind: pa.DataType) -> pa.DataType:
    """Replaces the types that few engines take."""
    if types.is_union(kind) or (types.is_struct(kind) and kind.num_fields == 0):
        return pa.json_()
    if types.is_run_end_encoded(kind) or (types.is_dictionary(kind) and not types.is_string(kind.value_type)):
        return kind.value_type
    if types.is_list_view(kind):
        return pa.list_(kind.value_field)
    if types.is_large_list_view(kind):
        return pa.large_list(kind.value_field)
    if types.is_decimal(kind):
        return pa.decimal128(kind.precision, kind.scale) if 0 <= kind.scale <= kind.precision <= 38 else pa.json_()
    return pa.float32() if types.is_float16(kind) else kind


@dataclass(frozen=True)
class Engine:
    """What an engine needs of a schema."""

    replace: Callable[[pa.DataType], pa.DataType] = common  # called on every type, children first
    extensions: bool = False  # whether it takes extension types
    ignores_case: bool = False
    hides_dictionaries: bool = False  # whether it shows a column of dictionary type as its values

    def retype(self, fields: list[pa.Field]) -> list[pa.Field]:
        """Returns the fields to request."""
        # A union has no nulls of its own, so it may be declared without any and still hold some.
        return [f.with_type(self._retype(f.type)).with_nullable(f.nullable or types.is_union(f.type)) for f in fields]

    def _retype(self, kind: pa.DataType) -> pa.DataType:
        if isinstance(kind, pa.BaseExtensionType):
            storage = self._retype(kind.storage_type)
            return kind if storage == kind.storage_type else storage
        return self.replace(_rebuild(kind, self.retype))

    def relabel(self, fields: list[pa.Field]) -> list[pa.Field]:
        """Returns the fields to show: their layout is the same, and the engine can tell their names apart."""
        names = self._distinct([field.name for field in fields])
        return [pa.field(name, self._relabel(f.type), f.nullable) for name, f in zip(names, fields, strict=True)]

    def _relabel(self, kind: pa.DataType) -> pa.DataType:
        if isinstance(kind, pa.BaseExtensionType):
            return kind if self.extensions else self._relabel(kind.storage_type)
        return _rebuild(kind, self.relabel)

    def _distinct(self, names: list[str]) -> list[str]:
        """Numbers all names of a clash: if one stayed, it would answer for the others."""
        fold = str.lower if self.ignores_case else str
        taken = Counter(map(fold, names))
        numbers: Counter[str] = Counter()
        distinct = []
        for name in names:
            key, label = fold(name), name
            if taken[key] > 1 or (self.ignores_case and not name):  # DuckDB takes "" for a struct without names
                while fold(label) in taken:
                    numbers[key] += 1
                    label = f"{name}_{numbers[key]}"
                taken[fold(label)] = 1
            distinct.append(label)
        return distinct


def _rebuild(kind: pa.DataType, change: Callable[[list[pa.Field]], list[pa.Field]]) -> pa.DataType:
    """Returns a type with its children changed."""
    if types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, change([pa.field("v", kind.value_type)])[0].type, kind.ordered)
    if kind.num_fields == 0:
        return kind
    if types.is_map(kind):
        key, item = change([kind.key_field, kind.item_field])
        return pa.map_(key, item, kind.keys_sorted)
    children = change([kind.field(i) for i in range(kind.num_fields)])
    if types.is_struct(kind):
        return pa.struct(children)
    if types.is_union(kind):
        return pa.union(children, kind.mode, kind.type_codes)
    if types.is_run_end_encoded(kind):
        return pa.run_end_encoded(kind.run_end_type, children[1].type)
    if types.is_fixed_size_list(kind):
        return pa.list_(children[0], kind.list_size)
    return _LISTS[type(kind)](children[0])


_LISTS = {
    pa.ListType: pa.list_,
    pa.LargeListType: pa.large_list,
    pa.ListViewType: pa.list_view,
    pa.LargeListViewType: pa.large_list_view,
}


@dataclass(frozen=True)
class _Relabelled:
    batch: pa.RecordBatch
    schema: pa.Schema

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[Any, Any]:
        return self.schema.__arrow_c_schema__(), self.batch.__arrow_c_array__()[1]


def relabelled(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """Puts the same buffers under a schema of the same layout. Array.view cannot, for all types."""
    return pa.record_batch(_Relabelled(batch, schema))
