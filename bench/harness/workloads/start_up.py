"""What a server costs before it has any work."""

from collections.abc import Iterator
from contextlib import ExitStack
from time import monotonic, sleep

from harness.bench import Bench
from harness.callers import execute
from harness.processes import Process
from harness.results import MEGABYTES, MILLISECONDS, PROCESSOR, Comparison, Sample
from harness.servers import word_count_server
from harness.storm import Storm

SETTLING_SECONDS = 1
IDLE_SECONDS = 2.5

# Linux counts processor time in ticks of 10 ms, so one tick while idle cannot be told from none.
NO_PROCESSOR_TIME = 0.5


def then_idle(start: float, answer: str | None, processes: list[Process]) -> Sample:
    """Called at the first answer of servers that were started at `start`."""
    seconds_to_answer = monotonic() - start
    sleep(SETTLING_SECONDS)
    before = sum(process.processor_seconds() for process in processes)
    sleep(IDLE_SECONDS)
    busy = sum(process.processor_seconds() for process in processes) - before
    figures = {
        MILLISECONDS: seconds_to_answer * 1000,
        MEGABYTES: sum(process.resident_bytes() for process in processes) / 1e6,
        PROCESSOR: busy / IDLE_SECONDS * 100,
    }
    return Sample(answer, figures)


def start_and_idle(bench: Bench) -> Iterator[Comparison]:
    """The time from start to first answer, then idle memory and processor time, beside Storm."""
    sentence = bench.input("sentence")

    def ours() -> Sample:
        start = monotonic()
        with word_count_server(bench) as server:
            return then_idle(start, execute(server, "word-count", sentence), [server.process])

    def theirs() -> Sample:
        with ExitStack() as stack:
            storm = Storm(bench, stack)
            start = monotonic()
            storm.start_servers()
            return then_idle(start, storm.load(sentence, callers=1, seconds=0).answer, storm.servers)

    samples = bench.measure({"drpc": ours, "Storm": theirs if bench.with_java else None})
    yield samples.compare("Start to first answer", MILLISECONDS, "drpc", "Storm", goal=50)
    yield samples.compare("Idle memory", MEGABYTES, "drpc", "Storm", limit=30)
    yield samples.compare("Idle processor time", PROCESSOR, "drpc", "Storm", limit=NO_PROCESSOR_TIME)
