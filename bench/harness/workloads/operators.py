"""Every operator of the engine, in process, beside the same query in DuckDB."""

import json
import os
from collections.abc import Iterable, Iterator
from statistics import median
from time import perf_counter, process_time
from typing import SupportsFloat

import duckdb

from harness.bench import Bench
from harness.processes import BIN, Process
from harness.results import MICROSECONDS, MILLISECONDS, Comparison, Metric, Sample, Samples, Side, timed

LAYOUTS = ("typed", "tagged")
MANY_ROWS = 10_000_000
PER_ROW = Metric("ns of a core a row")


def canonical(row: Iterable[str | SupportsFloat]) -> str:
    return json.dumps([value if isinstance(value, str) else f"{float(value):.12g}" for value in row])


def sample(row: Iterable[str | SupportsFloat], microseconds: float, processor_us_per_row: float) -> Sample:
    timing = timed(canonical(row), microseconds)
    return Sample(timing.answer, {**timing.figures, PER_ROW: processor_us_per_row * 1000})


def ours(engine: Process, rows: int, layout: str, name: str, seconds: float) -> Side:
    def side() -> Sample:
        timing = json.loads(engine.ask(f"{rows} {layout} {seconds} {name}"))
        return sample(timing["result"], timing["p50_us"], timing["mean_processor_us"] / rows)

    return side


def theirs(database: duckdb.DuckDBPyConnection, rows: int, sql: str, seconds: float) -> Side:
    """The statement is prepared once, as our plan is, and run once to warm it up."""
    database.execute(f"PREPARE query AS {sql}")
    database.execute("EXECUTE query").fetchall()

    def side() -> Sample:
        times: list[float] = []
        processor_start = process_time()
        while sum(times) < seconds:
            start = perf_counter()
            (row,) = database.execute("EXECUTE query").fetchall()
            times.append(perf_counter() - start)
        return sample(row, median(times) * 1e6, (process_time() - processor_start) * 1e6 / len(times) / rows)

    return side


def measured(bench: Bench, rows: int, seconds: float, wanted: list[str]) -> Iterator[tuple[str, Samples]]:
    """The queries whose names hold any of `wanted`."""
    with Process(BIN / "bench-operators", log=bench.new_folder() / "log") as engine, duckdb.connect() as database:
        sql = json.loads(engine.read_line())
        database.execute("SET enable_progress_bar = false")
        database.execute(sql["tables"].replace("ROWS", str(rows)))
        for name, query in sql["queries"].items():
            if any(part in name for part in wanted):
                sides = {layout: ours(engine, rows, layout, name, seconds) for layout in LAYOUTS}
                yield name, bench.measure({**sides, "DuckDB": theirs(database, rows, query, seconds)})


def on_rows(bench: Bench, rows: int, metric: Metric, seconds: float) -> Iterator[Comparison]:
    for name, samples in measured(bench, rows, seconds, os.environ.get("OPERATORS", "").split(";")):
        for layout in LAYOUTS:
            yield samples.compare(f"{name}, {rows:,} {layout} rows", metric, layout, "DuckDB")


def on_few_rows(bench: Bench) -> Iterator[Comparison]:
    """Each operator on 10 rows, beside DuckDB. $OPERATORS picks some by parts of their names, as in "join;sort"."""
    return on_rows(bench, 10, MICROSECONDS, bench.seconds / 100)


def on_many_rows(bench: Bench) -> Iterator[Comparison]:
    """The same on 10 million rows."""
    return on_rows(bench, MANY_ROWS, MILLISECONDS, bench.seconds / 20)


def lua_steps(bench: Bench) -> Iterator[Comparison]:
    """Processor time a row of simple Lua steps, which are to do 5 million rows a second on each core."""
    for name, samples in measured(bench, MANY_ROWS, bench.seconds / 20, ["Lua"]):
        yield samples.compare(name, PER_ROW, "typed", "DuckDB", limit=200)
