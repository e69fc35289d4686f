"""An empty database of each kind, and `drpc run --job` on it."""

import json
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest
from checkout import BIN, ROOT


class Sqlite:
    def __init__(self, path):
        self.path = path
        self.url = f"sqlite:{path}"
        path.touch()

    def run(self, statements):
        with closing(sqlite3.connect(self.path, timeout=60)) as db:
            db.executescript(statements)

    def rows(self, query):
        with closing(sqlite3.connect(self.path, timeout=60)) as db:
            return [list(row) for row in db.execute(query)]

    def tables(self):
        return [name for (name,) in self.rows("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY 1")]


@pytest.fixture
def sqlite(tmp_path):
    return Sqlite(tmp_path / "test.db")


@pytest.fixture(params=["sqlite", "postgres"])
def db(request):
    return request.getfixturevalue(request.param)


class Job:
    """The job "j" of a topology file."""

    def __init__(self, path):
        self.command = [BIN / "drpc", "run", path, "--job", "j"]

    def start(self, *flags):
        return subprocess.Popen([*self.command, *flags], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def finish(self, *flags):
        return subprocess.run([*self.command, *flags], capture_output=True, text=True, timeout=120, check=False)

    def output(self, *flags):
        done = self.finish(*flags)
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def failure(self, *flags):
        done = self.finish(*flags)
        assert done.returncode > 0, done.stderr
        return done.stderr

    def kill_when(self, condition, *flags):
        """Returns whether it was still running."""
        process = self.start(*flags)
        while process.poll() is None and not condition():
            pass
        process.kill()
        errors = process.communicate()[1]
        assert process.returncode in (0, -signal.SIGKILL), errors
        return process.returncode != 0


@pytest.fixture
def job(tmp_path):
    def make(source, *steps, **settings):
        path = tmp_path / "topology.yaml"
        path.write_text(json.dumps({"jobs": {"j": {"source": source, "steps": steps, **settings}}}, ensure_ascii=False))
        return Job(path)

    return make


@pytest.fixture
def example():
    load = Job(ROOT / "examples/load-sql/topology.yaml")
    load.command[-1] = "load"
    return load, (ROOT / "examples/load-sql/table.sql").read_text()
