"""Dask frames, with a task for each endpoint of one version."""

from __future__ import annotations

import os
import uuid
from dataclasses import dataclass, field

import dask.dataframe as dd
import pandas as pd

from ._channel import Channel, Request
from ._pandas import ENGINE, to_frame
from ._view import View


@dataclass
class _Reader:
    view: View
    partitions: int
    name: str = field(default_factory=lambda: uuid.uuid4().hex)

    def __dask_tokenize__(self) -> str:
        return self.name

    # Dask passes columns only to a function with a parameter of that name.
    def __call__(self, endpoint: int, columns: list[str] | None = None) -> pd.DataFrame:
        channel, scan = self.view.channel.for_task(endpoint), self.view.scan(columns)
        # The split depends on the version alone, so all tasks see the same one whatever their columns.
        ticket = channel.describe(scan.request | {"partitions": self.partitions}).tickets[endpoint]
        return to_frame(scan.batches(channel, ticket), scan.schema)


def frame(channel: Channel, request: Request) -> dd.DataFrame:
    view = View(channel, request, ENGINE)
    partitions = request.get("partitions") or view.partitions(os.cpu_count() or 1)
    endpoints = channel.describe(view.scan().request | {"partitions": partitions}).tickets
    return dd.from_map(_Reader(view, partitions), range(len(endpoints)), meta=to_frame([], view.schema))
