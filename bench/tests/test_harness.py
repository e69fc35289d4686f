from contextlib import ExitStack

import pytest

from harness import callers
from harness.bench import Bench
from harness.processes import BIN, BenchError
from harness.report import as_chart, as_markdown
from harness.results import MEGABYTES, MICROSECONDS, RATE, Comparison, Sample, timed
from harness.servers import serve


@pytest.fixture
def bench():
    with ExitStack() as stack:
        yield Bench(stack, seconds=0, repetitions=3, with_java=False)


def test_sides_take_turns_and_medians_are_compared(bench):
    times = iter([1, 30, 2, 10, 90, 20])
    samples = bench.measure({"ours": lambda: timed("5", next(times)), "peer": lambda: timed("5", next(times))})
    row = samples.compare("work", MICROSECONDS, "ours", "peer", goal=10)
    assert (row.ours, row.theirs, row.ratio, row.holds) == ([1, 2, 90], [30, 10, 20], 10, True)


def test_different_answers_are_refused(bench):
    with pytest.raises(BenchError, match="answers differ"):
        bench.measure({"ours": lambda: Sample("[[5]]", {}), "peer": lambda: Sample("[[6]]", {})})


def test_table_says_which_goals_hold():
    rows = [
        Comparison("rate", RATE, [4000], "echo", [5000], goal=0.9),
        Comparison("time", MICROSECONDS, [1.5], "Jet", [], goal=500),
        Comparison("memory", MEGABYTES, [25], "Storm", [500], goal=2, limit=30),
    ]
    assert as_markdown({"all": rows}).splitlines()[2:] == [
        "| rate | 4,000 calls/s | echo | 5,000 calls/s | 0.8 × | 0.9 × | **no** |",
        "| time | 1.5 µs | Jet | not run |  | 500 × |  |",
        "| memory | 25 MB | Storm | 500 MB | 20 × | at most 30 MB | yes |",
    ]


def test_chart_is_logarithmic_and_marks_the_goal():
    rows = [
        Comparison("won", MICROSECONDS, [1], "Jet", [8], goal=2),
        Comparison("lost", RATE, [1], "echo", [1], goal=2),
        Comparison("alone", RATE, [1], "Storm", [], goal=2),
    ]
    assert [" ".join(line.split()) for line in as_chart({"all": rows}).splitlines()[1:-1]] == [
        "████████|██████ 8 × Jet: won, µs",
        "██████ | 1 × echo: lost, calls/s",
    ]


def test_h2load_replies_without_a_body_are_failures():
    summary = """finished in 1.00s, 100.00 req/s, 1KB/s
requests: 100 total, 100 started, 100 done, 100 succeeded, 0 failed, 0 errored, 0 timeout
traffic: 3KB (3072) total, 1KB (1024) headers (space savings 90.00%), 1KB ({}) data"""
    reply = callers.grpc_frame("[[5]]")
    assert callers.h2load_rate(summary.format(1200), 100, reply) == 100
    with pytest.raises(BenchError, match="expected 100 replies"):
        callers.h2load_rate(summary.format(1188), 100, reply)


def test_stock_caller_gets_the_echo(bench, tmp_path):
    args = tmp_path / "args"
    args.write_text('say "привет"')
    with serve(bench, BIN / "bench-grpc-echo") as server:
        assert callers.stock_caller(bench, server, "any", args)().answer == 'say "привет"!'
