"""Jobs over large files: the whole `drpc run` process, beside each peer's time once it is warm."""

import json
import os
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from time import perf_counter

from harness.bench import Bench
from harness.processes import BIN, PEERS, TOPOLOGIES, BenchError, json_output
from harness.results import MEGABYTES, MILLISECONDS, Comparison, Sample, Side

TOPOLOGY = TOPOLOGIES / "jobs.yaml"
CORES = len(os.sched_getaffinity(0))


def sample(check: Mapping[str, int], seconds: float, mebibytes: float) -> Sample:
    return Sample(json.dumps(check, sort_keys=True), {MILLISECONDS: seconds * 1000, MEGABYTES: mebibytes * 1.048576})


def ours(bench: Bench, job: str, file: Path, *, durable: bool = False) -> Side:
    def run() -> Sample:
        folder = bench.new_folder()
        command: list[str | Path] = [
            BIN / "drpc",
            "run",
            TOPOLOGY,
            "--job",
            job,
            "--set",
            f"input={file}",
            "--set",
            f"cores={CORES}",
        ]
        if durable:
            command += ["--data-dir", folder]
        with (folder / "out").open("wb") as out, (folder / "errors").open("wb") as errors:
            start = perf_counter()
            child = subprocess.Popen(command, stdout=out, stderr=errors)
            _, status, usage = os.wait4(child.pid, 0)
            seconds = perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise BenchError(f"job {job} failed: {(folder / 'errors').read_text()}")
        return sample(json.loads((folder / "out").read_text()), seconds, usage.ru_maxrss / 1024)

    return run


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
