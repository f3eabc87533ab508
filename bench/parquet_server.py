"""The peer server: pyarrow Flight over zstd Parquet, in a process of its own."""

import itertools
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from pathlib import Path
from subprocess import PIPE

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from pyarrow import flight

from bench.parquet import BATCH_ROWS, scan_dataset, scan_file
from bench.process import ROOT, running
from bench.question import Question

# The names of its sides, and the way each reads.
SERVED = {"pyarrow Flight, dataset": "dataset", "pyarrow Flight, file": "file"}

# Like any server, it keeps its files' metadata between calls.
_dataset, _metadata = cache(ds.dataset), cache(pq.read_metadata)


@cache
def _ready(file: str) -> pa.Table:
    return pa.Table.from_batches(pq.ParquetFile(file).iter_batches(BATCH_ROWS // 8))


class Server(flight.FlightServerBase):
    def __init__(self, folder: Path) -> None:
        super().__init__("grpc://127.0.0.1:0")
        self._folder = folder
        self._numbers = itertools.count()

    def do_get(self, _: object, ticket: flight.Ticket) -> flight.FlightDataStream:
        way, file, fields = json.loads(ticket.ticket)
        question = Question(**fields)
        if way == "memory":
            return flight.RecordBatchStream(_ready(file))
        if way == "dataset":
            return flight.RecordBatchStream(scan_dataset(_dataset(file), question))
        batches = scan_file(pq.ParquetFile(file, metadata=_metadata(file)), question)
        first = next(batches)
        return flight.GeneratorStream(first.schema, itertools.chain([first], batches))

    def do_put(
        self, _: object, descriptor: flight.FlightDescriptor, reader: flight.MetadataRecordBatchReader, __: object
    ) -> None:
        """Writes one Parquet file a put, and syncs it and its name before answering."""
        folder = self._folder / descriptor.path[0].decode()
        folder.mkdir(parents=True, exist_ok=True)
        file = folder / f"{next(self._numbers):09}.parquet"
        with pq.ParquetWriter(file, reader.schema, compression="zstd") as writer:
            for chunk in reader:
                writer.write_batch(chunk.data)
        for place in (file, folder):
            handle = os.open(place, os.O_RDONLY)
            os.fsync(handle)
            os.close(handle)


def ticket(way: str, file: Path, question: Question) -> flight.Ticket:
    return flight.Ticket(json.dumps([way, str(file), asdict(question)]))


@contextmanager
def serve_parquet(folder: Path) -> Iterator[str]:
    """Starts a server that keeps its puts in the folder, and gives its URI."""
    with running([sys.executable, "-m", "bench.parquet_server", folder], stdout=PIPE, cwd=ROOT) as process:
        assert process.stdout
        yield f"grpc://127.0.0.1:{int(process.stdout.readline())}"


if __name__ == "__main__":
    server = Server(Path(sys.argv[1]))
    print(server.port, flush=True)
    server.serve()
