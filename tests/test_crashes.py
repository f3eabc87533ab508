"""Killing the real server loses nothing that it acknowledged."""

import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
from pyarrow import flight

KILLS = 50
WRITERS = 6


def rows_of(put: int) -> pa.Table:
    return pa.table({"put": [put] * (20_000 if put % 16 == 0 else 1 + put % 9)})


def test_sigkills_under_concurrent_puts(start_server, tmp_path):
    dice, numbers = random.Random(1), itertools.count()
    acknowledged, in_doubt = [], []

    def write(server, flowing):
        while True:
            put = next(numbers)
            try:
                server.put("log", rows_of(put), id=str(put))
            except (flight.FlightError, OSError):
                return in_doubt.append(put)
            acknowledged.append(put)
            flowing.set()

    with ThreadPoolExecutor(WRITERS) as pool:
        for _ in range(KILLS):
            server, flowing = start_server(store=tmp_path / "store"), threading.Event()
            assert server.client  # made before the writers share it
            writers = [pool.submit(write, server, flowing) for _ in range(WRITERS)]
            flowed = flowing.wait(60)
            time.sleep(dice.random() * 0.04)
            server.kill()
            for writer in writers:
                writer.result()
            assert flowed

    server = start_server(store=tmp_path / "store")

    def stored():
        return Counter(server.read("log")["put"].to_pylist())

    found = stored()
    assert set(acknowledged) <= set(found) <= {*acknowledged, *in_doubt}
    assert found == {put: len(rows_of(put)) for put in found}  # whole, and once

    for put in in_doubt:  # their ids have survived too
        assert server.put("log", rows_of(put), id=str(put)).get("duplicate", False) == (put in found)
    assert stored() == {put: len(rows_of(put)) for put in acknowledged + in_doubt}
    server.command("verify")
