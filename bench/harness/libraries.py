"""The peers that do their work inside their caller's process: DuckDB and Hazelcast Jet."""

from pathlib import Path

from harness.bench import Bench
from harness.processes import PEERS, Argument, json_output
from harness.results import Sample, Side, timed


def distinct_words(peer: str, *arguments: Argument) -> Sample:
    """One pass to warm the peer up, and one that counts."""
    timing = json_output(PEERS / peer / "run", *arguments, env={"PEERS_REPS": "1"})
    return timed(f"[[{timing['check']['distinct']}]]", timing["p50_us"])


def duckdb_word_count(text: Path) -> Side:
    return lambda: distinct_words("duckdb", "call-distinct", text)


def jet_light_job(bench: Bench, text: Path) -> Side | None:
    return (lambda: distinct_words("jet", "light-call", text)) if bench.with_java else None
