"""Times one DuckDB workload and prints the result line."""

import json
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import Any

import duckdb

LINES = """read_csv($1, columns = {'line': 'VARCHAR'}, header = false, auto_detect = false,
                    delim = chr(1), quote = '', escape = '')"""

# Counting the space-separated tokens first leaves the regular expression only the distinct ones.
# That gives the same counts as matching every line, in about half the time.
WORD_COUNT = rf"""
    WITH tokens AS (SELECT unnest(string_split(line, ' ')) AS token FROM {LINES}),
         counted AS (SELECT token, count(*) AS n FROM tokens GROUP BY token),
         words AS (SELECT unnest(regexp_extract_all(lower(token), '\w+')) AS word, n FROM counted)
    SELECT word, sum(n) FROM words GROUP BY word"""

COUNT_KEYS = f"SELECT count(*), sum(n), max(n) FROM (SELECT count(*) AS n FROM {LINES} GROUP BY line)"

VOTES = """
    SELECT state, candidate, count(*)
    FROM read_csv($1, header = true, auto_detect = false, columns = {
        'voter_id': 'BIGINT', 'state': 'VARCHAR', 'candidate': 'VARCHAR', 'cast_at': 'TIMESTAMP'})
    GROUP BY state, candidate"""

# The list form is planned faster; the unnested form runs faster on a long text.
DISTINCT_SHORT = "SELECT list_unique(list_filter(string_split($1, ' '), lambda word: word <> ''))"
DISTINCT_LONG = "SELECT count(DISTINCT word) FROM (SELECT unnest(string_split($1, ' ')) AS word) WHERE word <> ''"
SHORT_TEXT = 32_768
CALLING_SECONDS = 0.7

database = duckdb.connect(config={"preserve_insertion_order": False, "autoinstall_known_extensions": False})
database.execute("SET enable_progress_bar = false")


@dataclass
class Run:
    seconds: float
    records: int
    check: dict[str, int]
    latencies: list[float] = field(default_factory=list)


def query(sql: str, parameter: str) -> tuple[float, list[tuple[Any, ...]]]:
    start = perf_counter()
    rows = database.execute(sql, [parameter]).fetchall()
    return perf_counter() - start, rows


def word_count(file: Path) -> Run:
    seconds, rows = query(WORD_COUNT, str(file))
    counts = dict(rows)
    total = sum(counts.values())
    return Run(seconds, total, {"distinct": len(counts), "the": counts.get("the", 0), "total": total})


def count_keys(file: Path) -> Run:
    seconds, [(distinct, total, largest)] = query(COUNT_KEYS, str(file))
    return Run(seconds, total, {"distinct": distinct, "max": largest, "total": total})


def votes(file: Path) -> Run:
    seconds, rows = query(VOTES, str(file))
    counts = [count for _, _, count in rows]
    return Run(seconds, sum(counts), {"groups": len(counts), "max": max(counts), "total": sum(counts)})


def call_distinct(file: Path) -> Run:
    """A record is one call with the whole text as its parameter."""
    text = file.read_bytes().decode()
    sql = DISTINCT_SHORT if len(text) < SHORT_TEXT else DISTINCT_LONG
    calls = []
    end = perf_counter() + CALLING_SECONDS
    while perf_counter() < end:
        calls.append(query(sql, text))
    latencies = sorted(seconds for seconds, _ in calls)
    (distinct,) = {rows[0][0] for _, rows in calls}
    return Run(sum(latencies), len(calls), {"distinct": distinct}, latencies)


WORKLOADS = {"word-count": word_count, "count-keys": count_keys, "votes": votes, "call-distinct": call_distinct}


def peak_kibibytes() -> int:
    """getrusage would count the memory of whatever started this process."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def main(workload: str, file: Path) -> None:
    cold, *warm = [WORKLOADS[workload](file) for _ in range(1 + int(os.environ.get("PEERS_REPS", "3")))]
    if any(run.check != cold.check for run in warm):
        sys.exit("the repetitions gave different results")
    best = min(warm, key=lambda run: run.seconds / run.records, default=cold)
    report: dict[str, object] = {
        "peer": "duckdb",
        "version": duckdb.__version__,
        "workload": workload,
        "seconds": round(best.seconds, 6),
        "cold_seconds": round(cold.seconds, 6),
        "records": best.records,
        "records_per_second": round(best.records / best.seconds, 1),
        "peak_rss_mb": peak_kibibytes() // 1024,
    }
    if best.latencies:
        for percent in (50, 99):
            report[f"p{percent}_us"] = round(best.latencies[len(best.latencies) * percent // 100] * 1e6, 1)
    print(json.dumps(report | {"check": best.check}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
