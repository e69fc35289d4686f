"""Jobs over large files: the whole `drpc run` process, beside each peer's time once it is warm."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from time import perf_counter

from harness.bench import Bench
from harness.processes import BIN, PEERS, TOPOLOGIES, json_output
from harness.results import MEGABYTES, MILLISECONDS, Comparison, Metric, Sample, Samples, Side

TOPOLOGY = TOPOLOGIES / "jobs.yaml"
FIRST_RUN = Metric("ms, first run")
CORES = len(os.sched_getaffinity(0))


def sample(check: Mapping[str, int], seconds: float, mebibytes: float) -> Sample:
    return Sample(json.dumps(check, sort_keys=True), {MILLISECONDS: seconds * 1000, MEGABYTES: mebibytes * 1.048576})


def ours(bench: Bench, job: str, file: Path, *, durable: bool = False) -> Side:
    """Runs twice, as each peer does. A virtual machine may have to get the first run's memory back from its host."""

    def once() -> Sample:
        folder = bench.new_folder()
        # A child of this process would count this one's memory in its peak.
        measured = ("time", "--format=%M", "--output", folder / "peak", BIN / "drpc")
        settings = ("--set", f"input={file}", "--set", f"cores={CORES}", *(("--data-dir", folder) if durable else ()))
        start = perf_counter()
        check = json_output(*measured, "run", TOPOLOGY, "--job", job, *settings)
        return sample(check, perf_counter() - start, int((folder / "peak").read_text()) / 1024)

    def twice() -> Sample:
        first, second = once(), once()
        return Sample(second.answer, {**second.figures, FIRST_RUN: first.figures[MILLISECONDS]})

    return twice


def first_run(work: str, samples: Samples) -> Comparison:
    return Comparison(work, FIRST_RUN, samples.figures("drpc", FIRST_RUN), "", [], goal=0)


def peer(bench: Bench, name: str, workload: str, file: Path) -> Side | None:
    def run() -> Sample:
        report = json_output(PEERS / name / "run", workload, file, env={"PEERS_REPS": "1"})
        return sample(report["check"], report["seconds"], report["peak_rss_mb"])

    return run if name == "duckdb" or bench.with_java else None


def word_count(bench: Bench) -> Iterator[Comparison]:
    """A job that counts the words of 107 MB of English, beside DuckDB and Jet."""
    text = bench.input("kjv25")
    samples = bench.measure(
        {
            "drpc": ours(bench, "word-count", text),
            "drpc, by words": ours(bench, "word-count-by-words", text),
            "DuckDB": peer(bench, "duckdb", "word-count", text),
            "Jet": peer(bench, "jet", "word-count", text),
        }
    )
    work = "job: count the words of 107 MB"
    yield samples.compare(rf"{work}, split at \W+", MILLISECONDS, "drpc", "DuckDB")
    yield samples.compare(rf"{work}, split at \W+", MILLISECONDS, "drpc", "Jet")
    yield samples.compare(f"{work}, by `words`", MILLISECONDS, "drpc, by words", "DuckDB")


def many_keys(bench: Bench) -> Iterator[Comparison]:
    """A job that counts 10M lines, 2M of them distinct, beside DuckDB and Jet."""
    keys = bench.input("keys")
    samples = bench.measure(
        {
            "drpc": ours(bench, "count-keys", keys),
            "DuckDB": peer(bench, "duckdb", "count-keys", keys),
            "Jet": peer(bench, "jet", "count-keys", keys),
        }
    )
    for metric in (MILLISECONDS, MEGABYTES):
        for other in ("DuckDB", "Jet"):
            yield samples.compare("job: count 10M lines, 2M distinct", metric, "drpc", other)
    yield first_run("job: count 10M lines, 2M distinct", samples)


def csv_groups(bench: Bench) -> Iterator[Comparison]:
    """A job that counts 5M CSV rows by two fields, beside DuckDB."""
    votes = bench.input("votes")
    samples = bench.measure({"drpc": ours(bench, "votes", votes), "DuckDB": peer(bench, "duckdb", "votes", votes)})
    yield samples.compare("job: count 5M CSV rows by two fields", MILLISECONDS, "drpc", "DuckDB")


def chunks(bench: Bench) -> Iterator[Comparison]:
    """The same rows, checked and tallied into durable state in restartable chunks of 1,000, beside Spring Batch."""
    votes = bench.input("votes")
    samples = bench.measure(
        {
            "drpc": ours(bench, "votes-in-chunks", votes, durable=True),
            "Spring Batch": peer(bench, "spring-batch", "votes", votes),
        }
    )
    yield samples.compare("job: tally 5M CSV rows in chunks of 1,000", MILLISECONDS, "drpc", "Spring Batch", goal=20)


def windows(bench: Bench) -> Iterator[Comparison]:
    """A job that counts 3M JSON events by key, in 10 s windows that slide by 1 s, beside Jet."""
    bids = bench.input("bids")
    samples = bench.measure({"drpc": ours(bench, "windows", bids), "Jet": peer(bench, "jet", "windows", bids)})
    work = "job: 3M JSON events in sliding windows"
    yield samples.compare(work, MILLISECONDS, "drpc", "Jet", goal=5)
    yield samples.compare(work, MEGABYTES, "drpc", "Jet")
    yield first_run(work, samples)
