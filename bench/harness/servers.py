"""Our server, and the gRPC echo that is its floor."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from harness.bench import Bench
from harness.processes import BIN, ROOT, Argument, Process


@dataclass(frozen=True)
class Server:
    process: Process
    doors: Mapping[str, str]
    is_echo: bool

    @staticmethod
    def once_ready(process: Process, is_echo: bool = False) -> "Server":
        return Server(process, dict(door.split("=") for door in process.read_line().split()[1:]), is_echo)

    @property
    def address(self) -> str:
        return self.doors["grpc"]

    def port(self, door: str) -> int:
        return int(self.doors[door].rpartition(":")[2])


@contextmanager
def serve(bench: Bench, *command: Argument, is_echo: bool = False) -> Iterator[Server]:
    """Starts a program that prints drpc-server's ready line."""
    with Process(*command, log=bench.new_folder() / "log") as process:
        yield Server.once_ready(process, is_echo)


def drpc_server(bench: Bench, *flags: Argument) -> AbstractContextManager[Server]:
    ports = ("--grpc-port", 0, "--thrift-port", 0, "--http-port", 0)
    return serve(bench, BIN / "drpc-server", *ports, "--data-dir", bench.new_folder(), *flags)


def word_count_server(bench: Bench) -> AbstractContextManager[Server]:
    return drpc_server(bench, "--deploy", ROOT / "examples" / "word-count" / "topology.yaml")


def echo_server(bench: Bench) -> AbstractContextManager[Server]:
    return serve(bench, BIN / "bench-grpc-echo", is_echo=True)
