"""What metrics cost the quickest calls."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from itertools import count
from pathlib import Path
from statistics import median
from urllib.request import ProxyHandler, build_opener

import grpc

from drpc.v1.drpc_pb2 import CallBatch, ReplyBatch, StreamCall
from harness.bench import Bench
from harness.callers import client_library, execute
from harness.processes import ROOT, BenchError
from harness.results import RATE, Comparison, Metric, Sample, Side
from harness.servers import Server, drpc_server, word_count_server

NANOSECONDS = Metric("ns")
WORDS = ROOT / "examples" / "word-count" / "topology.yaml"
MOST_SHARE = 0.03
# Our client sends 64 calls in flight as two messages.
CALLS_A_MESSAGE = 32
MESSAGES_A_TURN = 64
TURNS = 150
SLICES = 24
SLICE_SECONDS = 0.25
# A scrape for each second of calls, which is 15 times as often as is usual.
RUNS_A_SCRAPE = 4
NO_PROXY = [("grpc.enable_http_proxy", 0)]


def server_without_metrics(bench: Bench) -> AbstractContextManager[Server]:
    return drpc_server(bench, "--deploy", WORDS, "--metrics", "false")


def scraped(server: Server, side: Side, every: int) -> Side:
    """The side, while the server's metrics are read during one run in `every`."""
    runs = count()

    def scrape() -> None:
        with build_opener(ProxyHandler({})).open(f"http://{server.doors['http']}/metrics") as page:
            if b"drpc_step_seconds_total" not in page.read():
                raise BenchError("the server has no metrics")

    def run() -> Sample:
        if next(runs) % every:
            return side()
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(side)
            scrape()
            return running.result()

    return run


def time_added(bench: Bench, args: Path) -> Sample:
    """The processor time that metrics add to each call in a server, which is far steadier than a rate.

    Two fresh servers on one core take turns of some milliseconds, so that the machine's noise falls on both alike.
    """
    text = args.read_bytes()
    calls = [StreamCall(function=b"word-count", args=text, id=number + 1) for number in range(CALLS_A_MESSAGE)]
    message = CallBatch(calls=calls).SerializeToString()
    answers: set[str] = set()

    def turns_of(server: Server, channel: grpc.Channel) -> Iterator[float]:
        server.process.pin(max(os.sched_getaffinity(0)))
        stream: grpc.StreamStreamMultiCallable[bytes, ReplyBatch]
        stream = channel.stream_stream("/drpc.v1.Drpc/ExecuteStream", None, ReplyBatch.FromString)
        while True:
            before = server.process.processor_seconds()
            batches = list(stream(iter([message] * MESSAGES_A_TURN)))
            taken = server.process.processor_seconds() - before
            replies = [reply.result for batch in batches for reply in batch.replies]
            answers.update(replies)
            yield 1e9 * taken / len(replies)

    with ExitStack() as stack:
        servers = [stack.enter_context(start(bench)) for start in (word_count_server, server_without_metrics)]
        channels = [stack.enter_context(grpc.insecure_channel(each.address, NO_PROXY)) for each in servers]
        expected = execute(servers[0], "word-count", args)
        counting, plain = map(turns_of, servers, channels)
        added = [next(counting) - next(plain) for _ in range(TURNS)]
    if answers != {expected}:
        raise BenchError(f"the answers differ: {sorted(answers)}")
    return Sample(expected, {NANOSECONDS: median(added)})


def cost(bench: Bench) -> Iterator[Comparison]:
    """Calls a second with metrics on and off, and the time that they add to a call."""
    sentence, server = bench.input("sentence"), bench.shared(word_count_server)

    # Many short runs, as rates drift by more than the goal within seconds.
    brief = bench.lasting(SLICE_SECONDS)
    sides = {
        "metrics": scraped(server, client_library(brief, server, "word-count", sentence, callers=64), RUNS_A_SCRAPE),
        "none": client_library(brief, bench.shared(server_without_metrics), "word-count", sentence, callers=64),
    }
    slices = [bench.measure(sides) for _ in range(SLICES)]
    ours, plain = ([rate for each in slices for rate in each.figures(side, RATE)] for side in sides)
    work = "One sentence, 64 in flight, our client, while scraped"
    yield Comparison(work, RATE, ours, "--metrics false", plain, goal=1 - MOST_SHARE)

    added = bench.measure({"added": lambda: time_added(bench, sentence)}).figures("added", NANOSECONDS)
    limit = MOST_SHARE * 1e9 / median(plain)
    yield Comparison("Processor time that metrics add to each such call", NANOSECONDS, added, "", [], 0, limit)
