"""Streams into durable state, and deploys."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from statistics import median

import drpc
from harness.bench import Bench
from harness.callers import post
from harness.processes import BIN, PEERS, ROOT, TOPOLOGIES, BenchError, json_output, output
from harness.results import MEGABYTES, MILLISECONDS, Comparison, Metric, Sample, timed
from harness.servers import Server
from harness.workloads.workers import TOKEN, empty_server

LOOK_UP_P99 = Metric("ms, p99")
MANY_KEYS = 10_000_000


@contextmanager
def server_with_admin(bench: Bench) -> Iterator[tuple[Server, drpc.Admin]]:
    with empty_server(bench) as (server, _):
        yield server, drpc.Admin(server.address, credentials=drpc.Credentials(token=TOKEN))


def look_up_p99(server: Server, key: str, seconds: float) -> float:
    timing = json_output(
        BIN / "drpc", "bench", "seen", key, "--callers", 1, "--seconds", seconds, "--server", server.address, "--json"
    )
    return float(timing["p99_us"]) / 1000


def run_to_end(bench: Bench, topology: str, arguments: dict[str, str | int]) -> Sample:
    """From the deploy until the last batch is on disk."""
    with server_with_admin(bench) as (server, admin):
        start = time.perf_counter()
        name = admin.deploy(TOPOLOGIES / topology, arguments=arguments).deployment.name
        while (stream := admin.status(name).streams[0]).state == "running":
            time.sleep(0.01)
        milliseconds = (time.perf_counter() - start) * 1000
        if stream.state != "ended":
            raise BenchError(f"the stream is {stream.state}: {stream.cause}")
        figures = {MILLISECONDS: milliseconds, MEGABYTES: server.process.resident_bytes() / 1e6}
        return Sample(output(BIN / "drpc", "execute", "check", "--server", server.address), figures)


def word_count(bench: Bench) -> Iterator[Comparison]:
    """107 MB of lines through a stream into durable counts, beside Trident into memory."""
    text = bench.input("kjv25")

    def trident() -> Sample:
        timing = json_output(PEERS / "storm" / "run", "word-count", text)
        return timed("[[{distinct},{total}]]".format(**timing["check"]), timing["seconds"] * 1e6)

    samples = bench.measure(
        {
            "drpc": lambda: run_to_end(bench, "stream-words.yaml", {"path": str(text)}),
            "Trident, in memory": trident if bench.with_java else None,
        }
    )
    yield samples.compare("107 MB through a stream into durable state", MILLISECONDS, "drpc", "Trident, in memory", 20)


def many_keys(bench: Bench) -> Iterator[Comparison]:
    """10 million distinct keys through a stream into durable counts; and look-ups while a stream runs flat out."""
    work = "10 million keys into durable state"
    samples = bench.measure({"drpc": lambda: run_to_end(bench, "stream-keys.yaml", {"count": MANY_KEYS})})
    for metric in (MILLISECONDS, MEGABYTES):
        yield Comparison(work, metric, samples.figures("drpc", metric), "", [], 0)

    for keys in (10_000, MANY_KEYS):

        def side(keys: int = keys) -> Sample:
            with server_with_admin(bench) as (server, admin):
                admin.deploy(TOPOLOGIES / "stream-keys.yaml", arguments={"count": 10**15, "keys": keys})
                return Sample("", {LOOK_UP_P99: look_up_p99(server, "7", bench.seconds * 2)})

        figures = bench.measure({"drpc": side}).figures("drpc", LOOK_UP_P99)
        yield Comparison(f"A look-up while a stream fills {keys:,} keys", LOOK_UP_P99, figures, "", [], 0, limit=5)


def push(bench: Bench) -> Iterator[Comparison]:
    """From an HTTP push until a call has seen its row, beside one sync of the same disk."""
    rounds = 200

    def sync() -> Sample:
        times = []
        with (bench.new_folder() / "log").open("ab", buffering=0) as log:
            for _ in range(rounds):
                start = time.perf_counter()
                log.write(bytes(200))
                os.fdatasync(log.fileno())
                times.append(time.perf_counter() - start)
        return timed(None, median(times) * 1e6)

    def pushed() -> Sample:
        times = []
        with server_with_admin(bench) as (server, admin), closing(HTTPConnection(server.doors["http"])) as connection:
            admin.deploy(ROOT / "examples" / "streaming-words" / "topology.yaml")
            for count in range(1, rounds + 1):
                start = time.perf_counter()
                connection.request("POST", "/api/v1/push/words.sentences", b"be", {"Authorization": f"Bearer {TOKEN}"})
                connection.getresponse().read()
                seen = post(connection, "seen", b"be")[1].decode()
                times.append(time.perf_counter() - start)
                if seen != f"[[{count}]]":
                    raise BenchError(f"after {count} pushes a call saw {seen}")
        return timed(seen, median(times) * 1e6)

    samples = bench.measure({"drpc": pushed, "one sync": sync})
    limit = round(median(samples.figures("one sync", MILLISECONDS)) + 2, 2)
    yield samples.compare("A pushed row until a call sees it", MILLISECONDS, "drpc", "one sync", limit=limit)


def deploy(bench: Bench) -> Iterator[Comparison]:
    """The whole `drpc deploy` command, for a topology file."""
    with empty_server(bench) as (server, env):

        def side() -> Sample:
            start = time.perf_counter()
            output(BIN / "drpc", "deploy", ROOT / "examples" / "word-count" / "topology.yaml", env=env)
            microseconds = (time.perf_counter() - start) * 1e6
            return timed(output(BIN / "drpc", "execute", "exclamation", "--server", server.address), microseconds)

        figures = bench.measure({"drpc": side}).figures("drpc", MILLISECONDS)
    yield Comparison("Deploying a topology file", MILLISECONDS, figures, "", [], 0, limit=50)
