"""word-count of megabytes of text, sent in one gRPC call."""

from collections.abc import Iterator

from harness.bench import Bench
from harness.callers import stock_caller
from harness.libraries import duckdb_word_count
from harness.results import MILLISECONDS, Comparison, Side
from harness.servers import word_count_server
from harness.storm import storm_callers

OTHER_TEXTS = {
    "cyrillic": "Cyrillic",
    "cjk": "CJK",
    "long-keys": "long keys",
    "distinct-keys": "distinct keys",
    "kjv10": "English",
}


def beside_duckdb(bench: Bench, name: str) -> dict[str, Side]:
    text = bench.input(name)
    return {
        "drpc": stock_caller(bench, bench.shared(word_count_server), "word-count", text),
        "DuckDB": duckdb_word_count(text),
    }


def describe(bench: Bench, name: str, kind: str) -> str:
    return f"{bench.input(name).stat().st_size / 1e6:.1f} MB of {kind} in one call"


def large_text(bench: Bench) -> Iterator[Comparison]:
    """The King James Bible in one call, beside DuckDB and Storm."""
    samples = bench.measure({**beside_duckdb(bench, "kjv"), "Storm": storm_callers(bench, bench.input("kjv"), 1)})
    work = describe(bench, "kjv", "English")
    yield samples.compare(work, MILLISECONDS, "drpc", "DuckDB", goal=10)
    yield samples.compare(work, MILLISECONDS, "drpc", "Storm")


def other_texts(bench: Bench) -> Iterator[Comparison]:
    """Other scripts, long keys, distinct keys and ten Bibles in one call, beside DuckDB."""
    for name, kind in OTHER_TEXTS.items():
        samples = bench.measure(beside_duckdb(bench, name))
        yield samples.compare(describe(bench, name, kind), MILLISECONDS, "drpc", "DuckDB")
