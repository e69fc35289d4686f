"""Everyday jobs from file to file and through PostgreSQL: the whole `drpc run` process, beside a warm peer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

import duckdb

from harness.bench import Bench
from harness.databases import Postgres
from harness.processes import BIN, TOPOLOGIES, output
from harness.results import MILLISECONDS, Comparison, Sample, Side, timed

COLUMNS = "{id: 'BIGINT', shop: 'VARCHAR', item: 'VARCHAR', note: 'VARCHAR', cents: 'BIGINT', weight: 'DOUBLE'}"
ORDERS = f"read_csv($input, header = true, auto_detect = false, columns = {COLUMNS})"
EVENTS = "read_ndjson($input, columns = {id: 'BIGINT', shop: 'VARCHAR', note: 'VARCHAR', cents: 'BIGINT'})"
LINES = "read_csv($input, columns = {line: 'VARCHAR'}, header = false, auto_detect = false, delim = chr(1), quote = '')"
HITS = r"""SELECT unnest(regexp_extract(line, '"(\w+) ([^ ?]+)\S* HTTP/1.1" (\d+)', ['method', 'path', 'status']))"""
SUMMARY = f"""SELECT item, count(*) AS orders, sum(cents) AS total, max(weight) AS heaviest,
                     count(DISTINCT shop) AS shops FROM {ORDERS} GROUP BY item"""


@dataclass(frozen=True)
class Chore:
    work: str
    job: str
    query: str
    input: str = "orders"
    suffix: str = "csv"
    ordered: bool = True


CHORES = (
    Chore("CSV to JSON Lines", "convert", f"FROM {ORDERS}", suffix="jsonl"),
    Chore("CSV to gzipped CSV", "convert", f"FROM {ORDERS}", suffix="csv.gz"),
    Chore("filter JSON Lines into CSV", "filter", f"FROM {EVENTS} WHERE cents > 5000", "order-events"),
    Chore("sort CSV", "sort", f"FROM {ORDERS} ORDER BY item, id"),
    Chore("the top 100 of CSV", "top", f"FROM {ORDERS} ORDER BY cents DESC, id DESC LIMIT 100"),
    Chore("summarise CSV by a skewed key", "summarise", SUMMARY, ordered=False),
    Chore("the same, gzipped", "summarise", SUMMARY, "orders-gzip", ordered=False),
    Chore(
        "join two CSV files", "join", f"SELECT id, town, cents FROM {ORDERS} JOIN $shops USING (shop)", ordered=False
    ),
    Chore(
        "count a web log by a pattern",
        "log",
        f"SELECT *, count(*) AS hits FROM ({HITS} FROM {LINES}) GROUP BY ALL",
        "web-log",
        ordered=False,
    ),
)


def run_job(job: str, **arguments: object) -> None:
    settings = [word for name, value in arguments.items() for word in ("--set", f"{name}={value}")]
    output(BIN / "drpc", "run", TOPOLOGIES / "chores.yaml", "--job", job, *settings)


def digest(file: Path, *, ordered: bool) -> str:
    """Of its values, and not of how they are spelt."""
    rows = f"SELECT hash(r{', row_number() OVER ()' if ordered else ''}) AS one FROM '{file}' r"
    return str(duckdb.execute(f"SELECT count(*), sum(one) FROM ({rows})").fetchall())


def side(work: Callable[[], object], answer: Callable[[], str], before: Callable[[], object]) -> Side:
    def run() -> Sample:
        before()
        start = perf_counter()
        work()
        microseconds = (perf_counter() - start) * 1e6
        return timed(answer(), microseconds)

    return run


def writing(file: Path, work: Callable[[], object], *, ordered: bool) -> Side:
    return side(work, lambda: digest(file, ordered=ordered), lambda: file.unlink(missing_ok=True))


def do_chore(bench: Bench, database: duckdb.DuckDBPyConnection, chore: Chore) -> Comparison:
    file = bench.new_folder() / f"out.{chore.suffix}"
    given, shops = bench.input(chore.input), bench.input("shops")
    query = chore.query.replace("$input", f"'{given}'").replace("$shops", f"'{shops}'")
    statement = f"SET preserve_insertion_order = {chore.ordered}; COPY ({query}) TO '{file}'"
    database.execute(statement)
    samples = bench.measure(
        {
            "drpc": writing(
                file, lambda: run_job(chore.job, input=given, output=file, shops=shops), ordered=chore.ordered
            ),
            "DuckDB": writing(file, lambda: database.execute(statement), ordered=chore.ordered),
        }
    )
    file.unlink()
    return samples.compare(f"job: {chore.work}, 2M rows", MILLISECONDS, "drpc", "DuckDB")


def between_files(bench: Bench) -> Iterator[Comparison]:
    """Jobs that convert, filter, sort, summarise and join files of 2M rows, beside DuckDB."""
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        for chore in CHORES:
            yield do_chore(bench, database, chore)


def through_postgres(bench: Bench) -> Iterator[Comparison]:
    """A job that loads 2M rows of CSV into PostgreSQL, and one that writes them out, beside psql's own COPY."""
    orders, file = bench.input("orders"), bench.new_folder() / "out.csv"
    with Postgres() as postgres:
        postgres.run("CREATE TABLE orders (id int8, shop text, item text, note text, cents int8, weight float8)")

        def loading(work: Callable[[], object]) -> Side:
            check = "SELECT count(*), sum(hashtext(orders::text)) FROM orders"
            return side(work, lambda: postgres.run(check), lambda: postgres.run("TRUNCATE orders; CHECKPOINT"))

        loads = {
            "drpc": loading(lambda: run_job("load", input=orders, url=postgres.url)),
            "psql": loading(lambda: postgres.run(rf"\copy orders FROM '{orders}' CSV HEADER")),
        }
        yield bench.measure(loads).compare("job: 2M rows into PostgreSQL", MILLISECONDS, "drpc", "psql", goal=0.8)
        dumps = {
            "drpc": writing(file, lambda: run_job("dump", output=file, url=postgres.url), ordered=False),
            "psql": writing(file, lambda: postgres.run(rf"\copy orders TO '{file}' CSV HEADER"), ordered=False),
        }
        yield bench.measure(dumps).compare("job: 2M rows out of PostgreSQL", MILLISECONDS, "drpc", "psql", goal=0.8)
