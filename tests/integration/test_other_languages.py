"""The examples that call with stock gRPC."""

import subprocess

import pytest


@pytest.mark.parametrize("language", ["go", "node"])
def test_a_call_and_a_failure(root, server, language):
    def call(*args):
        command = [root / "examples" / language / "run", server.address, *args]
        return subprocess.run(command, capture_output=True, text=True, timeout=900, check=False)

    counted = call("word-count", "é b b")
    assert (counted.returncode, counted.stdout) == (0, "[[2]]\n"), counted.stderr
    failed = call("wordcount", "")
    assert failed.returncode == 1
    assert 'did you mean "word-count"?' in failed.stderr
