"""drpc deploy --watch."""

import json
import signal
import subprocess
import threading

import pytest


def appending(text):
    each = {"each": {"in": "args", "fn": "append", "with": {"text": text}, "out": "r"}}
    return json.dumps({"functions": {"f": [each, {"reply": {"text": "r"}}]}})


class Watch:
    def __init__(self, command):
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.limit = threading.Timer(120, self.process.kill)
        self.limit.start()

    def until(self, wanted):
        """Reads up to the end of the attempt that prints `wanted`."""
        seen = ""
        for line in self.process.stdout:
            seen += line
            if wanted in seen and line.startswith("watching"):
                return
        pytest.fail(f"no {wanted!r} in {seen!r}")


@pytest.fixture
def watch(serve, bin_dir):
    serve()
    started = []

    def start(*args):
        started.append(Watch([bin_dir / "drpc", "deploy", "--watch", *args]))
        return started[-1]

    yield start
    for each in started:
        each.limit.cancel()
        each.process.kill()
        each.process.communicate()


def test_it_follows_every_way_to_save(watch, drpc, tmp_path):
    file, other = tmp_path / "t.yaml", tmp_path / "t.yaml~"
    file.write_text("functions: [")
    watching = watch(file)
    watching.until("t.yaml:1: ")

    def serves(version, reply):
        watching.until(f"deployed t version {version}")
        assert drpc("execute", "f", "") == reply

    file.write_text(appending("a"))
    serves(1, "a")
    other.write_text(appending("b"))
    other.replace(file)
    serves(2, "b")

    file.write_text(appending("c").replace("append", "apend"))
    watching.until('no function "apend"')
    assert drpc("execute", "f", "") == "b"
    file.replace(other)
    watching.until("No such file")
    other.write_text(appending("d"))
    file.symlink_to(other)
    serves(3, "d")
    other.write_text(appending("e"))
    serves(4, "e")

    watching.process.send_signal(signal.SIGTERM)
    watching.process.wait()
    assert drpc("execute", "f", "") == "e"


def test_it_follows_uploaded_files(watch, drpc, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/1.txt").write_text("a\n")
    (tmp_path / "t.yaml").write_text("""
files: [data]
states:
  lines:
    load: {source: {type: file, path: data/*.txt}, steps: [{each: {in: line, fn: length, out: n}}], keys: line}
functions: {f: [{state_scan: {state: lines, out: [line, n]}}, {aggregate: {fn: count, out: n}}]}
""")
    watching = watch(tmp_path / "t.yaml")
    watching.until("version 1")
    (tmp_path / "data/2.txt").write_text("b\nc\n")
    watching.until("version 2")
    assert drpc("execute", "f") == "[[3]]"


@pytest.mark.parametrize("args", [[], ["-"], ["t.yaml", "--if-absent"]])
def test_wrong_use_ends_at_once(run, args):
    assert run("drpc", "deploy", "--watch", *args).returncode == 2
