"""word-count through the doors that Storm's DRPC daemon has."""

from collections.abc import Iterator

from harness.bench import Bench
from harness.callers import h2load, http_calls, http_load, stock_caller
from harness.results import MICROSECONDS, MILLISECONDS, RATE, Comparison
from harness.servers import echo_server, word_count_server
from harness.storm import default_storm, storm_behind_drpc, storm_callers, storms_client_alone, tuned_storm
from harness.workloads.large_calls import describe


def thrift(bench: Bench) -> Iterator[Comparison]:
    """Storm's DRPCClient calling our function, beside the same client calling Storm."""
    if not bench.with_java:
        return
    sentence = bench.input("sentence")
    for callers, work, metric, peer, storm, goal in (
        (64, "64 callers", RATE, "Storm, tuned", tuned_storm, 10),
        (1, "one caller", MICROSECONDS, "Storm", default_storm, 2),
    ):
        sides = {"drpc": storms_client_alone, peer: storm}
        samples = bench.measure({name: storm_callers(bench, sentence, callers, start) for name, start in sides.items()})
        yield samples.compare(f"One sentence, {work}, Storm's client", metric, "drpc", peer, goal)


def http(bench: Bench) -> Iterator[Comparison]:
    """HTTP calls a second with 64 in flight, beside a gRPC echo."""
    sentence, server = bench.input("sentence"), bench.shared(word_count_server)
    samples = bench.measure(
        {
            "64 connections": http_load(bench, server, "word-count", sentence, pipelined=False),
            "pipelined on 4": http_load(bench, server, "word-count", sentence, pipelined=True),
            "gRPC echo": h2load(bench, bench.shared(echo_server), "word-count", sentence),
        }
    )
    for side in ("64 connections", "pipelined on 4"):
        yield samples.compare(f"One sentence, 64 in flight, HTTP, {side}", RATE, side, "gRPC echo")


def storm_topology(bench: Bench) -> Iterator[Comparison]:
    """A Trident topology on Storm behind our server, and behind Storm's."""
    if not bench.with_java:
        return
    sentence, peer = bench.input("sentence"), "Storm's DRPC server"
    for callers, work, metric in ((64, "64 callers", RATE), (1, "one caller", MICROSECONDS)):
        sides = {"drpc": storm_behind_drpc, peer: default_storm}
        samples = bench.measure({name: storm_callers(bench, sentence, callers, start) for name, start in sides.items()})
        yield samples.compare(f"A Storm topology behind the server, {work}", metric, "drpc", peer, goal=1)


def large_text(bench: Bench) -> Iterator[Comparison]:
    """The King James Bible in one call over HTTP and from Storm's DRPCClient, beside gRPC."""
    text, server = bench.input("kjv"), bench.shared(word_count_server)
    sides = {
        "HTTP": lambda: http_calls(server, "word-count", text, bench.seconds),
        "Thrift": storm_callers(bench, text, 1, storms_client_alone),
    }
    samples = bench.measure({**sides, "gRPC": stock_caller(bench, server, "word-count", text)})
    for door in (name for name, side in sides.items() if side):
        yield samples.compare(f"{describe(bench, 'kjv', 'English')}, {door}", MILLISECONDS, door, "gRPC", goal=0.8)
