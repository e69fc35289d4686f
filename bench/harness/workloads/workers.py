"""word-count of one sentence, in a C++ worker."""

from collections.abc import Iterator
from contextlib import contextmanager

from harness.bench import Bench
from harness.callers import client_library
from harness.processes import BIN, Process, output
from harness.results import MICROSECONDS, RATE, Comparison
from harness.servers import Server, drpc_server
from harness.storm import default_storm, storm_callers, tuned_storm

TOKEN = "the-token-of-a-benchmark"


@contextmanager
def empty_server(bench: Bench) -> Iterator[tuple[Server, dict[str, str]]]:
    """A server, and the variables with which a program reaches it as its admin."""
    token_file = bench.new_folder() / "token"
    token_file.write_text(TOKEN)
    with drpc_server(bench, "--token-file", token_file) as server:
        yield server, {"DRPC_SERVER": server.address, "DRPC_TOKEN": TOKEN}


@contextmanager
def uploaded_worker(bench: Bench) -> Iterator[Server]:
    with empty_server(bench) as (server, env):
        output(BIN / "drpc", "deploy", "--name", "words", "--program", BIN / "bench-worker", env=env)
        yield server


@contextmanager
def attached_worker(bench: Bench) -> Iterator[Server]:
    log = bench.new_folder() / "log"
    with empty_server(bench) as (server, env), Process(BIN / "bench-worker", log=log, env=env) as worker:
        worker.read_line()
        yield server


def cpp_worker(bench: Bench) -> Iterator[Comparison]:
    """Small calls through a C++ worker, uploaded or attached, beside Storm."""
    sentence = bench.input("sentence")
    servers = {"uploaded": bench.shared(uploaded_worker), "attached": bench.shared(attached_worker)}
    for callers, load, metric, storm, start, goal in (
        (64, "64 in flight", RATE, "Storm, tuned", tuned_storm, 20),
        (1, "one caller", MICROSECONDS, "Storm", default_storm, 2),
    ):
        ours = {way: client_library(bench, server, "word-count", sentence, callers) for way, server in servers.items()}
        samples = bench.measure({**ours, storm: storm_callers(bench, sentence, callers, start)})
        for way in servers:
            yield samples.compare(f"One sentence, {load}, {way} C++ worker", metric, way, storm, goal=goal)
