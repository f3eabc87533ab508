"""Reads the same drifting rows in inferred schemas and in requested ones.

python examples/python/schemas.py [grpc://127.0.0.1:8815]
"""

import sys

import pyarrow as pa

import flightd

db = flightd.connect(*sys.argv[1:])
db.write("orders", [{"id": 1, "total": 9.5, "at": "2026-03-01T10:00:00Z"}], mode="replace")
db.write("orders", [{"id": "2", "total": 12, "at": "2026-03-02T11:30:00Z", "coupon": "SPRING"}])
db.write("orders", [{"id": "n/a", "total": 3.25}])

print("Inferred from all rows, so id is JSON:")
print(db.dataset("orders").schema)

print("\nEach spread's own:")
for batch in db.dataset("orders", infer="spread").to_batches():
    print(dict(zip(batch.schema.names, map(str, batch.schema.types), strict=True)))

print("\nRequested, which stays the same however the data drifts:")
wanted = pa.schema({"id": pa.int64(), "at": pa.timestamp("s", "UTC"), "total": pa.decimal128(10, 2)})
try:
    db.dataset("orders", schema=wanted).to_arrow()
except flightd.InvalidError as error:
    print(error)

print("\nThe same, with null for what does not convert:")
orders = db.dataset("orders", schema=wanted, on_mismatch="null")
print("ids:", orders.to_arrow()["id"].to_pylist(), "nulled:", dict(orders.nulled))
