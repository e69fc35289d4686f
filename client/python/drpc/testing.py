"""A real server for tests. Installing the package gives pytest the fixtures `drpc_server` and `drpc_servers`."""

import os
import shutil
import signal
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from drpc import Admin, Client, Credentials, Worker
from drpc._worker.attachment import Attachment

_PATIENCE_SECONDS = 60


class Server:
    """A drpc-server on free loopback ports, with its own data folder. The program is in $DRPC_BIN_DIR or on $PATH."""

    def __init__(self, folder: Path, *flags: object, credentials: Credentials | None = None) -> None:
        program = shutil.which("drpc-server", path=os.environ.get("DRPC_BIN_DIR"))
        if not program:
            raise FileNotFoundError("cannot find drpc-server; put it on $PATH, or name its folder in $DRPC_BIN_DIR")
        self.data_dir = folder / "data"
        self.log = folder / "server.log"
        self.addresses: dict[str, str] = {}
        """HOST:PORT for "grpc", "thrift" and "http"."""
        self._command = [program, "--data-dir", str(self.data_dir), *map(str, flags)]
        self._attached: list[Attachment] = []
        self._killed = False
        # It never listens. While the server is down, it keeps the system from giving the port to anybody else.
        self._port_holder = socket.socket()
        self._port_holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._port_holder.bind(("", 0))
        with ExitStack() as undo:
            undo.enter_context(self._port_holder)
            self.start()
            undo.callback(self.kill)
            self.address = self.addresses["grpc"]
            self.credentials = credentials or Credentials(token_file=self.data_dir / "admin.token")
            self.client = Client(self.address, credentials=self.credentials, timeout=_PATIENCE_SECONDS)
            self.admin = Admin(self.address, credentials=self.credentials, timeout=_PATIENCE_SECONDS)
            undo.pop_all()

    def attach(self, worker: Worker) -> None:
        """Serves the worker's functions, in this process, until the test ends."""
        self._attached.append(worker.start(self.address, credentials=self.credentials))

    def environment(self) -> dict[str, str]:
        """This process's variables, with those that lead `drpc` or a worker to this server."""
        token = (self.data_dir / "admin.token").read_text().strip()
        return {**os.environ, "DRPC_SERVER": self.address, "DRPC_TOKEN": token}

    def kill(self) -> None:
        """Raises RuntimeError if it had already ended, unless that was by a clean stop or an earlier `kill`."""
        if self._killed:
            return
        self._killed, status = True, self.process.poll()
        self.process.kill()
        self.process.wait()
        if status:
            raise self._failure("ended by itself")

    def start(self) -> None:
        """Starts it again after `kill`, with the same gRPC port and data folder."""
        grpc_port = self.addresses.get("grpc", "").rpartition(":")[2] or str(self._port_holder.getsockname()[1])
        command = list(self._command)
        for flag, port in (("--grpc-port", grpc_port), ("--thrift-port", "0"), ("--http-port", "0")):
            if flag not in command:
                command += [flag, port]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
        self._killed = False
        assert self.process.stdout
        with self.process.stdout as output:
            ready = output.readline().split()
        if ready[:1] != ["ready"]:
            self._killed = True
            self.process.kill()
            self.process.wait()
            raise self._failure("did not start")
        self.addresses = dict(door.split("=") for door in ready[1:])

    def restart(self) -> None:
        self.kill()
        self.start()

    def close(self) -> None:
        self.client.close()
        for attachment in self._attached:
            attachment.leave()
        # The server goes first, so that a function that hangs cannot hold up the end of a test.
        with self._port_holder:
            self.kill()
        for attachment in self._attached:
            attachment.wait()

    def _failure(self, what: str) -> RuntimeError:
        status = self.process.returncode
        how = f"signal {-status}, {signal.strsignal(-status)}" if status < 0 else f"exit status {status}"
        return RuntimeError(f"drpc-server {what} ({how}); its log:\n{self.log.read_text(errors='replace')}")


@pytest.fixture
def drpc_servers(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., Server]]:
    """Starts a server with the given flags each time that it is called. All stop when the test ends."""
    with ExitStack() as stack:

        def start(*flags: object, credentials: Credentials | None = None) -> Server:
            server = Server(tmp_path_factory.mktemp("drpc"), *flags, credentials=credentials)
            stack.callback(server.close)
            return server

        yield start


@pytest.fixture
def drpc_server(drpc_servers: Callable[..., Server]) -> Server:
    """A server with nothing deployed."""
    return drpc_servers()
