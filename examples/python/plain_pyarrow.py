"""Writes and reads with stock pyarrow, and no package of ours.

python examples/python/plain_pyarrow.py [grpc://127.0.0.1:8815]
"""

import json
import sys

import pyarrow as pa
from pyarrow import flight

client = flight.connect(sys.argv[1] if len(sys.argv) > 1 else "grpc://127.0.0.1:8815")


def put(descriptor: flight.FlightDescriptor, table: pa.Table) -> None:
    writer, results = client.do_put(descriptor, table.schema)
    with writer:
        writer.write_table(table)
        writer.done_writing()
        result = results.read()
    print("stored:", result.to_pybytes().decode())


# A path appends Arrow batches.
put(flight.FlightDescriptor.for_path("readings"), pa.table({"sensor": ["a", "b"], "celsius": [20.5, 31.0]}))

# JSON needs no schema: send the text as one binary column.
lines = b'{"sensor": "c", "celsius": 35, "place": {"room": "attic"}}\n{"sensor": "d"}\n'
write = {"dataset": "readings", "format": "json"}
put(flight.FlightDescriptor.for_command(json.dumps(write)), pa.table({"text": [lines]}))

for info in client.list_flights():
    print("dataset:", info.descriptor.path[0].decode(), info.total_records, "rows")

# The whole dataset, in a schema that covers every row.
info = client.get_flight_info(flight.FlightDescriptor.for_path("readings"))
print(client.do_get(info.endpoints[0].ticket).read_all().schema)

# A request is its own ticket.
request = {"dataset": "readings", "select": ["sensor", "place.room AS room"], "where": "celsius > 30"}
print(client.do_get(flight.Ticket(json.dumps(request))).read_all().to_pylist())
