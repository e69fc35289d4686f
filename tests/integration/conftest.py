"""Runs the two programs as real processes."""

import subprocess
from contextlib import ExitStack

import pytest
from checkout import BIN, ROOT, command, succeed


class Server:
    def __init__(self, process):
        self.process, self.killed = process, False
        self.ready_line = process.stdout.readline()
        assert self.ready_line.startswith("ready "), process.stderr.read()
        self.addresses = dict(door.split("=") for door in self.ready_line.split()[1:])
        self.address = self.addresses["grpc"]
        self.port = self.address.rpartition(":")[2]

    def kill(self):
        ended = None if self.killed else self.process.poll()
        self.killed = True
        self.process.kill()
        self.process.wait()
        assert not ended, f"the server ended by itself, with status {ended}: {self.process.stderr.read()}"


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def bin_dir():
    return BIN


@pytest.fixture
def words():
    return ROOT / "examples/word-count/topology.yaml"


@pytest.fixture
def run():
    """run("drpc", "execute", ...) gives the finished process."""
    return lambda program, *args, **options: command(*args, program=program, **options)


@pytest.fixture
def start_server():
    def start(*flags):
        words = [BIN / "drpc-server", "--grpc-port", "0", "--thrift-port", "0", "--http-port", "0", *map(str, flags)]
        process = stack.enter_context(
            subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        )
        stack.callback(process.kill)
        server = Server(process)
        stack.callback(server.kill)
        return server

    with ExitStack() as stack:
        yield start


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
def drpc():
    return succeed
