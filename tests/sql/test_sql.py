"""The sql source and sink, in jobs."""

import random

import pytest
from waiting import until

PRINT = {"sink": {"type": "stdout", "format": "jsonl"}}


def query(db, text, **settings):
    return {"type": "sql", "url": db.url, "query": text, **settings}


def into(db, table, **settings):
    return {"sink": {"type": "sql", "url": db.url, "table": table, **settings}}


def fixed(fields, *rows):
    return {"type": "fixed", "fields": fields, "batches": [rows]}


def numbers(count):
    return f"WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < {count}) SELECT n FROM s"


def test_the_example_loads_its_table(db, example):
    load, table = example
    db.run(table)
    for _ in range(2):
        load.output("--set", f"url={db.url}")
        assert db.rows("SELECT id, customer, city, cents FROM sales ORDER BY id") == [
            [1, "Acme, Inc.", "Oslo", 1250],
            [2, "L'Atelier", "Orléans", 900],
            [3, "Acme, Inc.", "Oslo", 4000],
            [4, None, None, 75],
        ]
    assert db.tables() == ["sales"]


def test_any_text_and_number_comes_back_as_it_went(db, job):
    db.run('CREATE TABLE "a ""(b)" (n BIGINT, "x; --" TEXT, d DOUBLE PRECISION, other INT DEFAULT 7)')
    chance = random.Random(1)
    pieces = ["\\", "\\N", "\\.", "\t", "\n", "\r", "'", '"', ";", " ", "é", "中", "?", "a"]
    rows = [[-(2**63), "", 1e300], [-1, None, None], [2**63 - 1, "\\.", 2.0]]
    rows += [[n, "".join(chance.choices(pieces, k=n % 7)), chance.random()] for n in range(300)]
    for mode in ("append", "replace"):
        job(fixed(["N", "x; --", "d"], *rows), into(db, 'a "(b)', mode=mode)).output()
        read = job(query(db, 'SELECT * FROM "a ""(b)" ORDER BY n;'), PRINT).output()
        assert [list(row.values()) for row in read] == [[*row, 7] for row in sorted(rows)]


def test_postgres_types(postgres, job):
    postgres.run("""CREATE TABLE a (b BOOL, y BYTEA, t DATE, j JSONB, p NUMERIC, big NUMERIC, f FLOAT8);
        INSERT INTO a VALUES (true, '\\x00ff', '2020-02-29', '{"a": 1}', 12.50, 12345678901234567.89, '-Infinity');
        CREATE TABLE b (LIKE a)""")
    [row] = job(query(postgres, "SELECT * FROM a"), into(postgres, "public.b"), PRINT).output()
    assert list(row.values()) == [True, "AP8=", "2020-02-29", '{"a": 1}', 12.5, "12345678901234567.89", None]
    assert postgres.rows("SELECT count(*) FROM a NATURAL JOIN b") == [[1]]
    assert job(query(postgres, "SELECT sum(1::bigint) AS s, 1.0 / 3 AS q"), PRINT).output() == [{"s": 1, "q": 1 / 3}]


def test_arguments_are_bound(db, job):
    db.run("CREATE TABLE t (n INT, s TEXT); INSERT INTO t VALUES (1, 'it''s'), (2, '007'), (3, 'x'' OR ''1''=''1')")

    def found(condition, value):
        select = job(query(db, f"SELECT n FROM t -- isn't ${{a}}\nWHERE {condition} ORDER BY n"), PRINT)
        return [row["n"] for row in select.output("--set", f"a={value}")]

    assert found("s = ${a}", "x' OR '1'='1") == found("s = '${a}'", "x' OR '1'='1") == [3]
    assert found("s = ${a}", "007") == found("n + 0 = ${a}", "2") == [2]
    assert found("s LIKE '%''${a}'", "s") == found("n < ${a} AND n <> ${a}", "2") == [1]
    assert "needs SQL of its own" in job(query(db, "${a}"), PRINT).failure("--set", "a=SELECT 1")
    assert "cannot be a name" in job(query(db, 'SELECT * FROM "${a}"'), PRINT).failure("--set", "a=t")
    assert "syntax error" in job(query(db, "SELECT * FROM ${a}"), PRINT).failure("--set", "a=t")
    for statement in ("DELETE FROM t RETURNING n", "SELECT 1 AS n; DELETE FROM t"):
        job(query(db, statement), PRINT).failure()
    assert db.rows("SELECT count(*) FROM t") == [[3]]


def test_fields_pick_and_type_columns(db, job):
    source = query(db, "SELECT 1 AS a, 2 AS b, 'x' AS c", fields={"b": "double", "A": "string"})
    assert job(source, PRINT).output() == [{"b": 2.0, "A": "1"}]
    assert 'row 1 of the query: field "c" holds int' in job({**source, "fields": {"c": "int"}}, PRINT).failure()


def test_upsert_keeps_the_last_row_of_each_key(db, job):
    db.run("CREATE TABLE t (k INT PRIMARY KEY, v TEXT, kept INT); INSERT INTO t VALUES (1, 'old', 5), (2, 'old', 6)")
    job(fixed(["v", "k"], ["a", 1], ["b", 3], ["c", 1]), into(db, "t", mode="upsert")).output()
    assert db.rows("SELECT * FROM t ORDER BY k") == [[1, "c", 5], [2, "old", 6], [3, "b", None]]
    assert "is null" in job(fixed(["k"], [None]), into(db, "t", mode="upsert", keys="k")).failure()


def test_upsert_applies_rows_in_their_order(db, job):
    db.run("CREATE TABLE t (k INT PRIMARY KEY, seat INT UNIQUE); INSERT INTO t VALUES (2, 7)")
    job(fixed(["k", "seat"], [2, 8], [1, 7]), into(db, "t", mode="upsert")).output()
    assert db.rows("SELECT * FROM t ORDER BY k") == [[1, 7], [2, 8]]


def test_a_table_that_does_not_fit_is_named(db, job):
    db.run("CREATE TABLE t (word TEXT)")
    assert 'did you mean "word"' in job(fixed(["wrod"], ["a"]), into(db, "t")).failure()
    assert '"u" does not exist' in job(fixed(["word"], ["a"]), into(db, "u")).failure()
    assert "needs `keys`" in job(fixed(["word"], ["a"]), into(db, "t", mode="upsert")).failure()


@pytest.mark.parametrize("mode", ["append", "upsert", "replace"])
def test_refused_rows_are_skipped(db, job, mode):
    db.run("CREATE TABLE t (n INT PRIMARY KEY CHECK (n % 300 <> 0))")
    load = job(query(db, numbers(1000)), into(db, "t", mode=mode), chunk=100, skip_limit=5)
    done = load.finish()
    assert done.returncode == 0, done.stderr
    assert db.rows("SELECT count(*), sum(n) FROM t") == [[997, 500500 - 1800]]
    assert "drpc_stage" not in done.stderr


@pytest.mark.parametrize("mode", ["append", "upsert", "replace"])
def test_a_batch_of_several_copies(postgres, job, mode):
    postgres.run("CREATE TABLE t (k INT PRIMARY KEY, n INT CHECK (n <> 2500), filler TEXT)")
    keys = 4000 if mode == "upsert" else 6000
    rows = f"SELECT n % {keys} AS k, n, repeat('x', 1000) AS filler FROM generate_series(0, 5999) n"
    assert "t_n_check" in job(query(postgres, rows), into(postgres, "t", mode=mode)).failure()
    assert postgres.rows("SELECT count(*) FROM t") == [[0]]
    job(query(postgres, rows), into(postgres, "t", mode=mode), skip_limit=1).output()
    assert postgres.rows("SELECT count(*), sum(n) FROM t") == [[keys - 1, sum(range(6000 - keys, 6000)) - 2500]]


@pytest.mark.parametrize("durable", [False, True])
def test_a_failed_replace_keeps_the_old_rows(db, job, tmp_path, durable):
    db.run("CREATE TABLE t (n INT CHECK (n <> 25)); INSERT INTO t VALUES (-1)")
    flags = ["--data-dir", tmp_path / "data"] if durable else []
    assert "constraint" in job(query(db, numbers(30)), into(db, "t", mode="replace"), chunk=10).failure(*flags)
    assert db.rows("SELECT n FROM t") == [[-1]]
    job(query(db, numbers(3) + " WHERE n > 3"), into(db, "t", mode="replace")).output(*flags, "--again")
    assert db.rows("SELECT n FROM t") == []
    assert db.tables() == (["drpc_batches", "t"] if durable else ["t"])


def test_two_sinks_share_a_transaction(db, job):
    db.run("CREATE TABLE a (n INT PRIMARY KEY); CREATE TABLE b (n INT REFERENCES a CHECK (n < 25))")
    job(query(db, numbers(30)), into(db, "a"), into(db, "b"), chunk=10).failure()
    assert db.rows("SELECT count(*) FROM a") == db.rows("SELECT count(*) FROM b") == [[20]]


@pytest.mark.parametrize("mode", ["append", "replace"])
def test_kills_write_every_row_once(db, job, tmp_path, mode):
    db.run(f"CREATE TABLE a AS {numbers(2000)}; CREATE TABLE b (n INT); INSERT INTO b VALUES (0)")
    # It also prints more than a pipe holds, so the first run cannot end before it is killed.
    filler = {"map": {"fn": "constant", "with": {"value": "x" * 100}, "out": "filler"}}
    copy = job(query(db, "SELECT n FROM a ORDER BY n"), into(db, "b", mode=mode), filler, PRINT, chunk=10)
    flags = ["--data-dir", tmp_path / "data"]

    def batches():
        return db.rows("SELECT sum(batch) FROM drpc_batches")[0][0] or 0 if "drpc_batches" in db.tables() else 0

    kills = 0
    while kills < 10 and batches() < 150:
        goal = batches() + 1 + kills
        if not copy.kill_when(lambda goal=goal: batches() >= goal, *flags):
            break
        kills += 1
        # A run that has left no mark may have ended, and the same command would then start another.
        if batches() <= 0:
            break
    if batches() > 0:
        copy.output(*flags)
    assert kills > 0
    rows = 2000 + (mode == "append")
    assert db.rows("SELECT count(*) AS n, count(DISTINCT n) AS kinds, max(n) FROM b") == [[rows, rows, 2000]]


def test_a_resumed_job_notices_a_changed_input(db, job, tmp_path):
    db.run(f"CREATE TABLE a AS {numbers(30)}; CREATE TABLE b (n INT CHECK (n <> 25))")
    copy = job(query(db, "SELECT n FROM a ORDER BY n"), into(db, "b"), chunk=10)
    flags = ["--data-dir", tmp_path / "data"]
    assert "constraint" in copy.failure(*flags)
    db.run("DELETE FROM a WHERE n IN (5, 25)")
    assert "no longer starts with the 20 rows" in copy.failure(*flags)
    db.run("INSERT INTO a VALUES (5)")
    copy.output(*flags)
    assert db.rows("SELECT n FROM b ORDER BY n") == [[n] for n in range(1, 31) if n != 25]


def test_an_outage_is_waited_out_and_skips_no_row(postgres, job, tmp_path):
    # The first attempt at one row waits in the database, so the outage always comes within a commit.
    postgres.run("""CREATE SEQUENCE attempts; CREATE TABLE t (n INT CHECK (
        CASE WHEN n <> 1000 THEN true WHEN nextval('attempts') > 1 THEN true ELSE pg_sleep(600) IS NULL END))""")
    source = query(postgres, numbers(2000))
    load = job(source, into(postgres, "t"), chunk=10, on_error={"retries": 12, "then": "skip"})
    process = load.start("--data-dir", tmp_path / "data")
    until(lambda: postgres.rows("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
    postgres.restart()
    errors = process.communicate(timeout=120)[1]
    assert process.returncode == 0, errors
    assert postgres.rows("SELECT count(*) AS n, count(DISTINCT n) FROM t") == [[2000, 2000]]


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://u:hush@{}/postgres", "password authentication failed"),
        ("postgresql://u@{}/postgres?password=hush", "password authentication failed"),
        ("postgresql://u:hush%zz@{}/postgres", "not a valid"),
        ("postgresql://u:hush/hush@{}/postgres", "ambiguous"),
        ("postgresql://u:hush@hush@{}/postgres", "ambiguous"),
        ("mysql://u:hush@{}/postgres", "must be sqlite:PATH or"),
    ],
)
def test_no_error_shows_the_password(postgres, job, url, cause):
    source = {"type": "sql", "url": url.format(f"127.0.0.1:{postgres.port}")}
    for failing in (
        job({**source, "query": "SELECT 1"}).failure(),
        job(fixed(["n"], [1]), {"sink": {**source, "table": "t"}}).failure(),
    ):
        assert cause in failing
        assert "hush" not in failing
