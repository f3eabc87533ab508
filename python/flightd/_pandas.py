"""pandas frames. They are backed by Arrow, since NumPy would round integers beside a null, at any depth."""

from __future__ import annotations

from collections.abc import Iterable

import pandas as pd
import pyarrow as pa

from ._channel import Channel, Request
from ._display import Progress
from ._types import Engine, common
from ._view import View


def _replace(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_string_view(kind) or pa.types.is_interval(kind):
        return pa.string()
    return pa.binary() if pa.types.is_binary_view(kind) else common(kind)


ENGINE = Engine(_replace)


def to_frame(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> pd.DataFrame:
    return pa.Table.from_batches(batches, schema).to_pandas(types_mapper=pd.ArrowDtype)


def read(channel: Channel, request: Request, progress: Progress) -> pd.DataFrame:
    scan = View(channel, request, ENGINE).scan()
    batches = []
    for batch in scan.batches(channel):
        progress.add(batch)
        batches.append(batch)
    return to_frame(batches, scan.schema)
