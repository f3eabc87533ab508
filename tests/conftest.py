"""Fixtures that build the real binary once, and start servers from it."""

import os
import re
from pathlib import Path

import pytest
from harness import ROOT, Server, run


@pytest.fixture(scope="session")
def binary(tmp_path_factory) -> Path:
    """The flightd binary: FLIGHTD_TEST_BINARY, or else a fresh build."""
    if given := os.environ.get("FLIGHTD_TEST_BINARY"):
        return Path(given).resolve()
    path = tmp_path_factory.mktemp("bin") / "flightd"
    run("go", "build", "-o", path, "./cmd/flightd", cwd=ROOT, timeout=1200)
    return path


def servers(binary, tmp_path_factory):
    started = []

    def start(*flags, store=None, env=None) -> Server:
        folder = tmp_path_factory.mktemp("server")
        started.append(Server(binary, store or folder / "store", folder / "log", flags, env))
        return started[-1]

    yield start
    for server in started:
        server.stop()


@pytest.fixture
def start_server(binary, tmp_path_factory):
    """start_server(*flags, store=None, env=None) gives a server that ends with the test."""
    yield from servers(binary, tmp_path_factory)


@pytest.fixture(scope="module")
def start_module_server(binary, tmp_path_factory):
    """Like start_server, for servers that end with the module."""
    yield from servers(binary, tmp_path_factory)


@pytest.fixture(scope="module")
def server(start_module_server) -> Server:
    """A server with default settings, shared by a module's tests."""
    return start_module_server()


@pytest.fixture
def name(request) -> str:
    """A dataset name that belongs to this test."""
    return re.sub(r"\W", "_", request.node.name)[:120]


@pytest.fixture(scope="module")
def db(server):
    """The Python package's connection to the module's server."""
    import flightd

    with flightd.connect(server.uri) as connection:
        yield connection
