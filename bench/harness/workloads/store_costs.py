"""What a read and a batch cost a shared store, for the sums in docs/scaling.md."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

import yaml

from harness.bench import Bench
from harness.callers import post
from harness.databases import Database, Postgres, Redis
from harness.processes import BIN, TOPOLOGIES, BenchError, json_output, processor_seconds
from harness.results import MICROSECONDS, Comparison, Metric, Sample
from harness.servers import Server
from harness.workloads.streams import server_with_admin
from harness.workloads.workers import TOKEN

STORE_TIME = Metric("µs of the store's processor")


@contextmanager
def servers_of(bench: Bench, store: Database, count: int) -> Iterator[list[tuple[Server, HTTPConnection]]]:
    """They share states of their own."""
    topology = yaml.safe_load((TOPOLOGIES / "store-costs.yaml").read_text())
    topology["states"]["counts"] = {"store": {**store.spec, "name": f"costs-{time.monotonic_ns()}"}}
    path = bench.new_folder() / "costs.yaml"
    path.write_text(yaml.safe_dump(topology))
    with ExitStack() as stack:
        servers = []
        for _ in range(count):
            server, admin = stack.enter_context(server_with_admin(bench))
            admin.deploy(path)
            servers.append((server, stack.enter_context(closing(HTTPConnection(server.doors["http"])))))
        yield servers


def push(connection: HTTPConnection, rows: bytes) -> None:
    connection.request("POST", "/api/v1/push/costs.keys", rows, {"Authorization": f"Bearer {TOKEN}"})
    response = connection.getresponse()
    if (body := response.read()) and response.status != 200:
        raise BenchError(f"a push failed: {body.decode()}")


def costs(store: Database, work: Callable[[], int]) -> dict[Metric, float]:
    """For each of the things that `work` says it has done."""

    def clocks() -> tuple[float, float]:
        pid = store.process.pid
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return time.perf_counter(), sum(map(processor_seconds, [pid, *map(int, children)]))

    before, done, after = clocks(), work(), clocks()
    spent = zip((MICROSECONDS, STORE_TIME), before, after, strict=True)
    return {metric: (end - start) * 1e6 / done for metric, start, end in spent}


def reads(bench: Bench, store: Database, callers: int) -> Sample:
    with servers_of(bench, store, 1) as [(server, connection)]:
        push(connection, b"key")
        flags = f"bench seen key --server {server.address} --callers {callers} --seconds {bench.seconds} --json"
        figures = costs(store, lambda: json_output(BIN / "drpc", *flags.split())["calls"])
        return Sample(post(connection, "seen", b"key")[1].decode(), figures)


def batches(bench: Bench, store: Database, keys: int, count: int) -> Sample:
    """Each is waited for, so that none shares a commit. If `count` servers take turns, none finds its keys cached."""
    rows, pushes = b"".join(b"key-%d\n" % key for key in range(keys)), 0

    def work() -> int:
        nonlocal pushes
        end = time.perf_counter() + bench.seconds
        while time.perf_counter() < end:
            push(servers[pushes % count][1], rows)
            pushes += 1
        return pushes

    with servers_of(bench, store, count) as servers:
        figures = costs(store, work)
        if (seen := post(servers[0][1], "seen", b"key-0")[1].decode()) != f"[[{pushes}]]":
            raise BenchError(f"after {pushes} pushes a call saw {seen}")
        return Sample("", figures)


def store_costs(bench: Bench) -> Iterator[Comparison]:
    """The time that a read and a batch take, and take of Redis's and PostgreSQL's processors."""
    works = {
        "A read of one key, one caller": partial(reads, callers=1),
        "A read of one key, 64 in flight": partial(reads, callers=64),
        "A batch of 1 key, one server": partial(batches, keys=1, count=1),
        "A batch of 1 key, servers in turn": partial(batches, keys=1, count=2),
        "A batch of 1,000 keys, servers in turn": partial(batches, keys=1000, count=2),
    }
    with Redis(synced=True) as redis, Postgres(synced=True) as postgres:
        for work, measure in works.items():
            samples = bench.measure(
                {"Redis": partial(measure, bench, redis), "PostgreSQL": partial(measure, bench, postgres)}
            )
            for store in ("Redis", "PostgreSQL"):
                for metric in (MICROSECONDS, STORE_TIME):
                    yield Comparison(f"{work}, {store}", metric, samples.figures(store, metric), "", [], 0)
