"""The installed package, its example and its page of the manual."""

import os
import re
import subprocess
import sys

import pytest
from checkout import ROOT, succeed

PAGE = (ROOT / "docs/python.md").read_text()
SNIPPETS = re.findall(r"^```python\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)
(FIXTURE_SNIPPET,) = [snippet for snippet in SNIPPETS if snippet.startswith("def test_")]


@pytest.mark.parametrize("number", [n for n, snippet in enumerate(SNIPPETS) if snippet != FIXTURE_SNIPPET])
def test_a_snippet(words, number):
    subprocess.run([sys.executable, "-c", SNIPPETS[number]], env=words.environment(), check=True, timeout=120)


def test_installing_gives_the_fixture(tmp_path):
    flags = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--target", tmp_path / "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", *flags, "./client/python"], check=True, timeout=120)
    assert (tmp_path / "site/drpc/py.typed").exists()
    (tmp_path / "test_snippet.py").write_text(FIXTURE_SNIPPET)
    command = [sys.executable, "-m", "pytest", "-c", os.devnull, "--rootdir", tmp_path, tmp_path / "test_snippet.py"]
    subprocess.run(command, env={**os.environ, "PYTHONPATH": str(tmp_path / "site")}, check=True, timeout=120)


def test_the_example(drpc_server):
    def drpc(*args):
        return succeed(*args, env=drpc_server.environment())

    topology, review = "examples/python/topology.yaml", "Great food, friendly staff.\nSlow service."
    drpc("deploy", "--name", "model", "--program", "examples/python/worker.py")
    assert drpc("run", topology, "review", review, "--server", drpc_server.address) == "[[2,2]]"
    drpc("deploy", topology)
    assert drpc("execute", "review", review) == "[[2,2]]"
