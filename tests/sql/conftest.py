"""An empty database of each kind, and `drpc run --job` on it."""

import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DRPC = Path(os.environ.get("DRPC_BIN_DIR", ROOT / "build/bin")) / "drpc"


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


class Postgres:
    password = "s3cret-word"

    def __init__(self, folder):
        self.bin = max(Path("/usr/lib/postgresql").glob("*/bin"))
        self.data = folder / "data"
        # PostgreSQL refuses to run as root.
        self.options = {"user": "nobody" if os.geteuid() == 0 else None, "cwd": folder}
        (folder / "password").write_text(self.password)
        if self.options["user"]:
            for path in (folder, folder / "password"):
                shutil.chown(path, self.options["user"])
        initdb = [self.bin / "initdb", "-N", "-U", "u", "-A", "md5", "--pwfile=password", "-E", "UTF8", "--no-locale"]
        subprocess.run([*initdb, self.data], check=True, stdout=subprocess.DEVNULL, **self.options)
        # It cannot pick a port. This socket, which never listens, keeps one from anybody else.
        self.holder = socket.socket()
        self.holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.holder.bind(("127.0.0.1", 0))
        self.port = self.holder.getsockname()[1]
        self.url = f"postgresql://u:{self.password}@127.0.0.1:{self.port}/postgres"

    def start(self):
        flags = f"-h 127.0.0.1 -p {self.port} -k '' -F"
        self.control("start", "-o", flags, "-l", "log")

    def stop(self):
        self.control("stop", "-m", "fast")

    def control(self, *args):
        subprocess.run([self.bin / "pg_ctl", "-s", "-w", "-D", self.data, *args], check=True, **self.options)

    def run(self, statements):
        psql = [self.bin / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", self.url]
        return subprocess.run(psql, input=statements, text=True, check=True, stdout=subprocess.PIPE).stdout

    def rows(self, query):
        return [list(json.loads(row).values()) for row in self.run(f"SELECT to_json(r) FROM ({query}) r").splitlines()]

    def tables(self):
        return [name for (name,) in self.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1")]


@pytest.fixture(scope="session")
def postgres_server():
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(folder))
        with closing(server.holder):
            server.start()
            yield server
            server.stop()


@pytest.fixture
def postgres(postgres_server):
    postgres_server.run("SET client_min_messages = error; DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return postgres_server


@pytest.fixture
def sqlite(tmp_path):
    return Sqlite(tmp_path / "test.db")


@pytest.fixture(params=["sqlite", "postgres"])
def db(request):
    return request.getfixturevalue(request.param)


class Job:
    """The job "j" of a topology file."""

    def __init__(self, path):
        self.command = [DRPC, "run", path, "--job", "j"]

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
