"""pyarrow's two ways to answer a question from Parquet. Which is faster depends on the question, so both run."""

from collections.abc import Iterator
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from bench.question import Question

BATCH_ROWS = 8192  # small enough that sending overlaps decoding


def scan_dataset(dataset: ds.Dataset, question: Question) -> pa.RecordBatchReader:
    """Pushes the filter and projection down to the dataset scanner."""
    scanner = dataset.scanner(question.arrow_columns(), question.arrow_filter(), batch_size=BATCH_ROWS)
    reader = scanner.to_reader()
    if not question.unnest:
        return reader
    (field,) = reader.schema
    schema = pa.schema({field.name: field.type.value_type})
    return pa.RecordBatchReader.from_batches(
        schema, (pa.record_batch([pc.list_flatten(batch[0])], schema) for batch in reader)
    )


def scan_file(file: pq.ParquetFile, question: Question) -> Iterator[pa.RecordBatch]:
    """Reads just the leaf columns needed, which the dataset scanner does not always manage for nested ones."""
    needed = [*question.select.values(), *(question.equals or ())[:1]]
    columns = [".".join(keys) for keys in needed] if question.select else None
    for batch in file.iter_batches(BATCH_ROWS, columns=columns):
        if question.equals:
            batch = batch.filter(pc.equal(_leaf(batch, question.equals[0]), question.equals[1]))
        if question.select:
            outputs = {name: _leaf(batch, keys) for name, keys in question.select.items()}
            outputs |= {name: outputs[name].cast(kind) for name, kind in question.types.items()}
            batch = pa.record_batch({n: pc.list_flatten(c) if question.unnest else c for n, c in outputs.items()})
        yield batch


def _leaf(batch: pa.RecordBatch, keys: tuple[str, ...]) -> pa.Array:
    return reduce(pc.struct_field, keys[1:], batch[keys[0]])
