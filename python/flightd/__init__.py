"""Client for flightd, an Arrow Flight server over a schemaless columnar store.

    db = flightd.connect("grpc://127.0.0.1:8815")
    db.write("events", [{"id": 1, "user": {"name": "a"}}])
    db.dataset("events", select=["user.name"], where="id > 0").to_arrow()

The server parses, infers, converts and filters. This package only carries data
to and from it, and fits it to pandas, polars, DuckDB, Dask and Spark.
"""

import importlib
from types import ModuleType

from ._connection import Connection, connect
from ._dataset import Dataset
from ._display import Listing
from ._errors import (
    ConflictError,
    CorruptError,
    DeniedError,
    Error,
    ExhaustedError,
    InvalidError,
    NotFoundError,
    UnavailableError,
)
from ._write import WriteResult

__all__ = [
    "ConflictError",
    "Connection",
    "CorruptError",
    "Dataset",
    "DeniedError",
    "Error",
    "ExhaustedError",
    "InvalidError",
    "Listing",
    "NotFoundError",
    "UnavailableError",
    "WriteResult",
    "connect",
]


def __getattr__(name: str) -> ModuleType:
    if name == "spark":  # on first use, since it needs pyspark
        return importlib.import_module(".spark", __name__)
    raise AttributeError(f"module 'flightd' has no attribute {name!r}")
