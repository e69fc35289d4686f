"""What a topology pays for being written with C++ lambdas."""

from collections.abc import Iterator

from harness.bench import Bench
from harness.callers import stock_caller
from harness.processes import BIN
from harness.results import MICROSECONDS, MILLISECONDS, Comparison
from harness.servers import serve


def beside_built_ins(bench: Bench) -> Iterator[Comparison]:
    """word-count in C++ lambdas over gRPC, beside the same in built-ins."""
    with serve(bench, BIN / "bench-server") as server:
        for name, work, metric in (("sentence", "One sentence", MICROSECONDS), ("kjv", "The Bible", MILLISECONDS)):
            text = bench.input(name)
            samples = bench.measure(
                {
                    "lambdas": stock_caller(bench, server, "word-count-lambdas", text),
                    "built-ins": stock_caller(bench, server, "word-count", text),
                }
            )
            yield samples.compare(f"{work}, one caller, C++ lambdas", metric, "lambdas", "built-ins", goal=0.5)
