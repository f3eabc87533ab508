"""Selective reads from S3 at a distance, with nothing cached on either side."""

import os
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from pyarrow import fs

from bench.answers import same_tables
from bench.parquet import scan_dataset, scan_file
from bench.process import await_port, free_port, running
from bench.product import Store
from bench.proxy import DELAY, Proxy, delaying
from bench.question import Question
from bench.race import Side, clocked
from bench.results import FLIGHTD, Goal, Table
from bench.session import Session
from bench.suites.read import required_leaves

BUCKET, REGION = "bench", "us-east-1"
MODES = ("Projection and filter", "One row")


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str
    secret: str

    def filesystem(self) -> fs.S3FileSystem:
        return fs.S3FileSystem(
            endpoint_override=self.url,
            access_key=self.key,
            secret_key=self.secret,
            region=REGION,
            allow_bucket_creation=True,
        )

    def environment(self) -> dict[str, str]:
        """All that flightd gets, so that the user's own AWS settings play no part."""
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": self.key,
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "AWS_REGION": REGION,
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_EC2_METADATA_DISABLED": "true",
        }


@contextmanager
def _minio(binary: str, folder: Path, port: int) -> Iterator[Endpoint]:
    endpoint = Endpoint(f"http://127.0.0.1:{port}", "bench", secrets.token_hex(16))
    environment = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": endpoint.key,
        "MINIO_ROOT_PASSWORD": endpoint.secret,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
    }
    command = [binary, "server", "--quiet", "--address", f"127.0.0.1:{port}", str(folder / "data")]
    with running(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        await_port(process, port)
        yield endpoint


def _from_dataset(endpoint: Endpoint, key: str, question: Question) -> pa.Table:
    return scan_dataset(ds.dataset(key, filesystem=endpoint.filesystem()), question).read_all()


def _from_file(endpoint: Endpoint, key: str, question: Question) -> pa.Table:
    file = pq.ParquetFile(key, filesystem=endpoint.filesystem(), pre_buffer=True)
    return pa.Table.from_batches(scan_file(file, question))


def _requests(side: Side, proxy: Proxy) -> int:
    proxy.requests.clear()
    side.time()
    return len(proxy.requests)


def s3(session: Session) -> list[Table]:
    if not (binary := shutil.which("minio")):
        return [Table("S3", "ms", notes=["Skipped: minio is not on PATH. conda-forge has it as minio-server."])]
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"  # for pyarrow
    readers = {"pyarrow, dataset": _from_dataset, "pyarrow, file": _from_file}
    goals = [Goal("pyarrow's dataset reader", ("pyarrow, dataset",), 2), Goal("pyarrow's faster way", tuple(readers))]
    times = {mode: Table(f"S3 at {DELAY * 1000:.0f} ms, {mode.lower()}", "ms", goals) for mode in MODES}
    counts = Table("S3 requests", "count")
    port = free_port()
    with _minio(binary, session.folder(), port) as near, delaying(port) as proxy:
        far = replace(near, url=proxy.url)
        near.filesystem().create_dir(BUCKET)
        store = Store(session.binary, f"s3://{BUCKET}/store", near.environment())
        with session.library(far.environment()) as library:
            for data in (data for data in session.json_sets if data.columns):
                key = f"{BUCKET}/{data.name}.parquet"
                fs.copy_files(str(data.parquet), key, destination_filesystem=near.filesystem())
                store.run("load", data.name, data.file)
                for mode in MODES:
                    question = data.questions[mode]
                    sides = [library.read_side(FLIGHTD, store, question.request(data.name))]
                    sides += [clocked(name, partial(reader, far, key, question)) for name, reader in readers.items()]
                    outcome = session.race(sides)
                    same_tables(outcome.answers, required_leaves(data, question))
                    times[mode].add(data.name, outcome)
                    counts.rows[f"{data.name}, {mode.lower()}"] = {side.name: _requests(side, proxy) for side in sides}
    return [*times.values(), counts]
