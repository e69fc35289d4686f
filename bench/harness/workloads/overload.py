"""A server that is offered more calls than it can serve."""

import json
import time
from collections.abc import Iterator
from concurrent.futures import Future
from functools import partial
from statistics import quantiles

import drpc
from harness.bench import Bench
from harness.processes import BenchError
from harness.results import MILLISECONDS, RATE, Comparison, Sample
from harness.servers import drpc_server

# A call takes a core for about 20 ms, so that Python can offer ten times as many with little of the machine.
TOPOLOGY = {
    "functions": {"work": [{"map": {"lua": "local n = 0 for i = 1, 6e6 do n = n + i end return n", "out": "n"}}]}
}
QUEUE = 64


def offer(client: drpc.Client, rate: float, seconds: float) -> Sample:
    """Starts calls at an even pace, whatever becomes of them. Its time is the 99th percentile of the refusals'."""
    answers: list[str] = []
    refusals: list[float] = []
    faults: list[BaseException] = []

    def ended(began: float, call: Future[str]) -> None:
        if (error := call.exception()) is None:
            answers.append(call.result())
        elif isinstance(error, drpc.ResourceExhaustedError):
            refusals.append(1000 * (time.perf_counter() - began))
        else:
            faults.append(error)

    start, count = time.perf_counter(), round(rate * seconds)
    for number in range(count):
        time.sleep(max(start + number / rate - time.perf_counter(), 0))
        began = time.perf_counter()
        client.submit("work", "").add_done_callback(partial(ended, began))
    while len(answers) + len(refusals) + len(faults) < count:
        time.sleep(0.001)
    if faults:
        raise BenchError(f"a call failed: {faults[0]}")
    served = len(answers) / (time.perf_counter() - start)
    return Sample(" and ".join(set(answers)), {RATE: served, MILLISECONDS: quantiles(refusals, n=100)[-1]})


def tenfold(bench: Bench) -> Iterator[Comparison]:
    """Calls served, and how soon the rest are refused, at ten times the load that the server can serve."""
    topology = bench.new_folder() / "work.json"
    topology.write_text(json.dumps(TOPOLOGY))
    with (
        drpc_server(bench, "--deploy", topology, "--max-queued-calls", QUEUE) as server,
        drpc.Client(server.address) as client,
    ):

        def at_capacity() -> Sample:
            answers, start = [], time.perf_counter()
            while (elapsed := time.perf_counter() - start) < bench.seconds:
                answers += client.execute_many("work", [""] * (QUEUE // 2))
            return Sample(" and ".join(set(answers)), {RATE: len(answers) / elapsed})

        rate = 10 * at_capacity().figures[RATE]
        samples = bench.measure({"at capacity": at_capacity, "tenfold": lambda: offer(client, rate, bench.seconds)})
    yield samples.compare("Calls served at ten times the load", RATE, "tenfold", "at capacity", goal=0.8)
    refusals = samples.figures("tenfold", MILLISECONDS)
    yield Comparison("A refusal at that load, 99th percentile", MILLISECONDS, refusals, "", [], goal=0, limit=20)
