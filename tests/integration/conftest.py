"""Runs the two programs as real processes."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("DRPC_BIN_DIR", ROOT / "build/bin"))


class Server:
    def __init__(self, process):
        self.process = process
        self.ready_line = process.stdout.readline()
        assert self.ready_line.startswith("ready "), process.stderr.read()
        self.addresses = dict(door.split("=") for door in self.ready_line.split()[1:])
        self.address = self.addresses["grpc"]
        self.port = self.address.rpartition(":")[2]

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def bin_dir():
    return BIN


@pytest.fixture
def words():
    return ROOT / "examples/word-count/topology.yaml"


@pytest.fixture(autouse=True)
def own_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.delenv("DRPC_SERVER", raising=False)


@pytest.fixture
def run():
    """run("drpc", "execute", ...) gives the finished process, with its output as text unless the input is bytes."""

    def run_program(program, *args, stdin=""):
        command = [BIN / program, *map(str, args)]
        return subprocess.run(
            command, input=stdin, capture_output=True, text=isinstance(stdin, str), timeout=120, check=False
        )

    return run_program


@pytest.fixture
def start_server():
    processes = []

    def start(*flags):
        command = [BIN / "drpc-server", "--grpc-port", "0", "--thrift-port", "0", "--http-port", "0", *map(str, flags)]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        return Server(processes[-1])

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def server(start_server, words):
    return start_server("--deploy", words)


@pytest.fixture
def data_dir(tmp_path):
    return tmp_path / "state/drpc"


@pytest.fixture
def serve(start_server, monkeypatch):
    def start(*flags):
        server = start_server(*flags)
        monkeypatch.setenv("DRPC_SERVER", server.address)
        return server

    return start


@pytest.fixture
def drpc(run):
    def succeed(*args):
        done = run("drpc", *args)
        assert done.returncode == 0, done.stderr
        return done.stdout.rstrip("\n")

    return succeed
