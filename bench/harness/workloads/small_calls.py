"""word-count of one sentence, where the cost of a call is all that there is."""

from collections.abc import Iterator

from harness.bench import Bench
from harness.callers import client_library, h2load, stock_caller
from harness.libraries import jet_light_job
from harness.processes import BIN, json_output
from harness.results import MICROSECONDS, RATE, Comparison, Sample, timed
from harness.servers import echo_server, word_count_server
from harness.storm import storm_callers, tuned_storm


def throughput(bench: Bench) -> Iterator[Comparison]:
    """Calls a second with 64 in flight, beside a gRPC echo and Storm."""
    sentence, server = bench.input("sentence"), bench.shared(word_count_server)
    samples = bench.measure(
        {
            "stock client": h2load(bench, server, "word-count", sentence),
            "gRPC echo": h2load(bench, bench.shared(echo_server), "word-count", sentence),
            "our client": client_library(bench, server, "word-count", sentence, callers=64),
            "Storm": storm_callers(bench, sentence, callers=64),
            "Storm, tuned": storm_callers(bench, sentence, callers=64, start=tuned_storm),
        }
    )
    for client, times_echo in (("stock client", 0.9), ("our client", 5)):
        work = f"One sentence, 64 in flight, {client}"
        yield samples.compare(work, RATE, client, "gRPC echo", goal=times_echo)
        yield samples.compare(work, RATE, client, "Storm")
        yield samples.compare(work, RATE, client, "Storm, tuned")


def latency(bench: Bench) -> Iterator[Comparison]:
    """The median time of one caller's calls, beside a gRPC echo and Storm."""
    sentence, server = bench.input("sentence"), bench.shared(word_count_server)
    samples = bench.measure(
        {
            "stock client": stock_caller(bench, server, "word-count", sentence),
            "gRPC echo": stock_caller(bench, bench.shared(echo_server), "word-count", sentence),
            "our client": client_library(bench, server, "word-count", sentence, callers=1),
            "Storm": storm_callers(bench, sentence, callers=1),
        }
    )
    for client in ("stock client", "our client"):
        work = f"One sentence, one caller, {client}"
        yield samples.compare(work, MICROSECONDS, client, "gRPC echo", goal=1 / 1.15)
        yield samples.compare(work, MICROSECONDS, client, "Storm")


def in_process(bench: Bench) -> Iterator[Comparison]:
    """The median time of a call with no network, beside a light job of Jet's."""
    sentence = bench.input("sentence")

    def call(function: str) -> Sample:
        timing = json_output(BIN / "bench-in-process", function, sentence, bench.seconds)
        return timed(timing["result"], timing["p50_us"])

    samples = bench.measure(
        {
            "built-ins": lambda: call("word-count"),
            "lambdas": lambda: call("word-count-lambdas"),
            "Jet light job": jet_light_job(bench, sentence),
        }
    )
    yield samples.compare("One sentence, in process", MICROSECONDS, "built-ins", "Jet light job", goal=500)
    yield samples.compare("One sentence, in process, C++ lambdas", MICROSECONDS, "lambdas", "built-ins", goal=0.5)
