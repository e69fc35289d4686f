"""Every operator of the engine, in process, beside the same query in DuckDB."""

import json
import os
from collections.abc import Iterable, Iterator
from statistics import median
from time import perf_counter
from typing import SupportsFloat

import duckdb

from harness.bench import Bench
from harness.processes import BIN, Process
from harness.results import MICROSECONDS, MILLISECONDS, Comparison, Metric, Sample, Side, timed

LAYOUTS = ("typed", "tagged")


def canonical(row: Iterable[str | SupportsFloat]) -> str:
    return json.dumps([value if isinstance(value, str) else f"{float(value):.12g}" for value in row])


def ours(engine: Process, rows: int, layout: str, name: str, seconds: float) -> Side:
    def side() -> Sample:
        timing = json.loads(engine.ask(f"{rows} {layout} {seconds} {name}"))
        return timed(canonical(timing["result"]), timing["p50_us"])

    return side


def theirs(database: duckdb.DuckDBPyConnection, sql: str, seconds: float) -> Side:
    """The statement is prepared once, as our plan is."""
    database.execute(f"PREPARE query AS {sql}")

    def side() -> Sample:
        times: list[float] = []
        while sum(times) < seconds:
            start = perf_counter()
            (row,) = database.execute("EXECUTE query").fetchall()
            times.append(perf_counter() - start)
        return timed(canonical(row), median(times) * 1e6)

    return side


def on_rows(bench: Bench, rows: int, metric: Metric, seconds: float) -> Iterator[Comparison]:
    with Process(BIN / "bench-operators", log=bench.new_folder() / "log") as engine, duckdb.connect() as database:
        sql = json.loads(engine.read_line())
        database.execute("SET enable_progress_bar = false")
        database.execute(sql["tables"].replace("ROWS", str(rows)))
        wanted = os.environ.get("OPERATORS", "").split(";")
        for name, query in sql["queries"].items():
            if any(part in name for part in wanted):
                sides = {layout: ours(engine, rows, layout, name, seconds) for layout in LAYOUTS}
                samples = bench.measure({**sides, "DuckDB": theirs(database, query, seconds)})
                for layout in LAYOUTS:
                    yield samples.compare(f"{name}, {rows:,} {layout} rows", metric, layout, "DuckDB")


def on_few_rows(bench: Bench) -> Iterator[Comparison]:
    """Each operator on 10 rows, beside DuckDB. $OPERATORS picks some by parts of their names, as in "join;sort"."""
    return on_rows(bench, 10, MICROSECONDS, bench.seconds / 100)


def on_many_rows(bench: Bench) -> Iterator[Comparison]:
    """The same on 10 million rows."""
    return on_rows(bench, 10_000_000, MILLISECONDS, bench.seconds / 20)
