"""Runs the commands and Python snippets of the README and the docs.

Each page runs top to bottom in a scratch folder with copies of testdata/ and examples/. A server
with --demo runs on the folder's default store, and its address stands in for 127.0.0.1:8815.
Blocks marked sh run in bash, and those marked python in one namespace. A block is left out if
the line before it is <!-- not run: REASON -->.
"""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from harness import ROOT, clean_env, run

PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if page.exists()]
BLOCK = re.compile(r"^(<!-- not run: .+ -->\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SERVE = re.compile(r"^flightd serve\b((?:.*\\\n)*.*)$", re.MULTILINE)


def blocks(page: Path):
    for left_out, language, code in BLOCK.findall(page.read_text()):
        if not left_out and language in ("sh", "python"):
            yield language, code.replace("go run ./cmd/flightd", "flightd")


@pytest.mark.parametrize("page", [page for page in PAGES if any(blocks(page))], ids=lambda page: page.name)
def test_page(page, binary, start_server, tmp_path, monkeypatch):
    for folder in ("testdata", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("target"))
    (tools := tmp_path / ".bin").mkdir()
    (tools / "flightd").symlink_to(binary)
    monkeypatch.chdir(tmp_path)
    path = os.pathsep.join([str(tools), str(Path(sys.executable).parent), os.environ["PATH"]])
    address = start_server("--demo", store=tmp_path / "flightd-data").uri.removeprefix("grpc://")

    def shell(script):
        assert not re.search(r"^[^#\n]*flightd serve(?! --help)", script, re.MULTILINE), "start a line with serve"
        run("bash", "-e", "-o", "pipefail", "-c", script, env=clean_env(PATH=path), input="")

    namespace = {"__name__": "__main__"}
    for language, code in blocks(page):
        code = code.replace("127.0.0.1:8815", address)
        elsewhere = re.search(r"(?:grpc|grpc\+tls|s3)://(?!127\.0\.0\.1:)\S+", SERVE.sub("", code))
        assert not elsewhere, "mark this block as not run, since it names another host"
        if language == "python":
            exec(compile(code, f"<a block of {page.name}>", "exec"), namespace)
            continue
        for place, part in enumerate(SERVE.split(code)):
            if place % 2 == 0:
                shell(part)
            else:
                start_server(*on_loopback(part), store=tmp_path / "flightd-data").stop()


def on_loopback(flags: str) -> list[str]:
    """The flags of a serve line, with each address changed to a free loopback port."""
    words = [word for word in shlex.split(flags.replace("\\\n", ""), comments=True) if word != "&"]
    return [re.sub(r"^(grpc[+\w]*://)?[\w.:\[\]-]*:\d+$", r"\g<1>127.0.0.1:0", word) for word in words]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
    targets = re.findall(r"\]\(([^):#]+)(?:#[^)]*)?\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
