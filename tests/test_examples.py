"""Runs the examples. Spark's is in test_spark.py, which has a session."""

import json
import os
import sys

import nbformat
import pytest
from harness import ROOT, clean_env, needs_maven, run
from nbclient import NotebookClient

EXAMPLES = ROOT / "examples"


def test_plain_pyarrow(server):
    out = run(sys.executable, EXAMPLES / "python/plain_pyarrow.py", server.uri).stdout
    assert "dataset: readings 4 rows" in out
    assert out.endswith("[{'sensor': 'b', 'room': None}, {'sensor': 'c', 'room': 'attic'}]\n")


def test_schemas(server):
    out = run(sys.executable, EXAMPLES / "python/schemas.py", server.uri).stdout
    assert "id: extension<arrow.json>" in out and "{'id': 'int64', " in out and "n/a" in out
    assert out.endswith("ids: [1, 2, None] nulled: {'id': 1}\n")


def test_notebook(server, tmp_path):
    notebook = nbformat.read(EXAMPLES / "python/drift.ipynb", 4)
    NotebookClient(notebook).execute(cwd=tmp_path, env=clean_env(FLIGHTD_URI=server.uri))
    shown = [output["data"] for cell in notebook.cells for output in cell.get("outputs", ()) if "data" in output]
    preview, drift, medians, plot = shown
    assert "30,000 rows" in preview["text/html"]
    assert ">ms<" in drift["text/html"] and ">cache<" in drift["text/html"] and ">day<" not in drift["text/html"]
    assert "asia" in medians["text/plain"]
    assert "image/png" in plot


@pytest.fixture(scope="module")
def rows(server):
    """Rows for every language to read: past gRPC's default 4 MiB, and sparse, so that batches share buffers."""
    rows = []
    for n in range(12_000):
        row = {"n": 2**53 + n, "text": f'é"😀{n:0500}', "half": n / 2 + 0.25, "twin": 2**53 + n}
        if n % 3:
            row |= {"user": {"ok": n % 2 == 0, "tags": ["a", str(n)][: n % 3]}}
        if n % 1000 < 2:
            row |= {f"rare{n // 1000}": n + 1, f"odd{n // 1000}": {"s": "x", "l": [n]}}
        rows.append(row)
    server.load("sparse", rows)
    return rows


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(each) for key, each in value.items() if each is not None}
    return value


def printed(*command, **options):
    return [without_nulls(json.loads(line)) for line in run(*command, encoding="utf-8", **options).stdout.splitlines()]


def test_python_reads_the_rows(server, rows):
    assert [without_nulls(row) for row in server.read("sparse").to_pylist()] == rows


def test_go_reads_the_rows(server, rows):
    assert printed("go", "run", "./examples/go", server.uri.removeprefix("grpc://"), "sparse", cwd=ROOT) == rows


@needs_maven
def test_java_reads_the_rows(server, rows):
    folder = EXAMPLES / "java"
    run("mvn", "--quiet", "--batch-mode", "compile", cwd=folder)
    classes = os.pathsep.join(["target/classes", "target/dependency/*"])
    java = ["java", "--add-opens=java.base/java.nio=ALL-UNNAMED", "-cp", classes, "PrintDataset"]
    assert printed(*java, server.uri.replace("grpc:", "grpc+tcp:"), "sparse", cwd=folder) == rows
