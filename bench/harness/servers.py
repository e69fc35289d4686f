"""The gRPC servers: ours, and the echo that is their floor."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from harness.bench import Bench
from harness.processes import BIN, ROOT, Argument, Process


@dataclass(frozen=True)
class Server:
    process: Process
    address: str
    is_echo: bool


@contextmanager
def serve(bench: Bench, *command: Argument, is_echo: bool = False) -> Iterator[Server]:
    """Starts a program that prints drpc-server's ready line."""
    with Process(*command, log=bench.new_folder() / "log") as process:
        doors = dict(door.split("=") for door in process.read_line().split()[1:])
        yield Server(process, doors["grpc"], is_echo)


def word_count_server(bench: Bench) -> AbstractContextManager[Server]:
    topology = ROOT / "examples" / "word-count" / "topology.yaml"
    ports = ["--grpc-port", 0, "--thrift-port", 0, "--http-port", 0]
    return serve(bench, BIN / "drpc-server", *ports, "--data-dir", bench.new_folder(), "--deploy", topology)


def echo_server(bench: Bench) -> AbstractContextManager[Server]:
    return serve(bench, BIN / "bench-grpc-echo", is_echo=True)
