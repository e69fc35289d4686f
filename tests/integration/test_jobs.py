"""Jobs through the two programs: drpc run --job and drpc job."""

import json
import os
import random
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from waiting import until

JOBS = """\
name: etl
arguments: {rows: 1000, rate: 1e9, limit: 5, in: in.csv, out: out.csv}
states: {counts: {}}
functions:
  total:
    - state_scan: {state: counts, out: [key, n]}
    - aggregate: [{fn: count, out: keys}, {in: n, fn: sum, out: rows}]
jobs:
  copy:
    source: {type: file, path: "${in}", fields: {id: int}}
    chunk: 100
    skip_limit: "${limit}"
    steps: [{sink: {type: file, path: "${out}"}}]
  count:
    source: {type: sequence, count: "${rows}", rate: "${rate}"}
    chunk: 10
    steps:
      - sink: {type: file, path: "${out}"}
      - group_by: n
      - persistent_aggregate: {state: counts, fn: count, out: times}
  spread:
    chunk: 50
    flow:
      - name: copy
        source: {type: file, path: "${in}", fields: {id: int}}
        partitions: 3
        steps: [{sink: {type: file, path: middle.csv}}]
      - split:
          - {name: again, source: {type: file, path: middle.csv}, steps: [{sink: {type: file, path: "${out}"}}]}
          - name: count
            source: {type: file, path: middle.csv}
            steps: [{group_by: id}, {persistent_aggregate: {state: counts, fn: count, out: n}}]
      - name: report
        source: {type: state, state: counts}
        chunk: 1000000
        steps:
          - aggregate: [{fn: count, out: keys}, {in: n, fn: sum, out: rows}]
          - sink: {type: file, path: report.csv}
  print:
    source: {type: sequence, count: "${rows}", rate: "${rate}"}
    chunk: 1
    steps: [{sink: {type: stdout, format: csv}}, {sink: {type: file, path: "${out}"}}]
"""
# A job that does not end by itself.
SLOW = ("--set", "rows=1000000", "--set", "rate=200")


@pytest.fixture
def etl(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "etl.yaml").write_text(JOBS)
    return tmp_path / "etl.yaml"


@pytest.fixture
def serve(start_server, monkeypatch, etl):
    def start():
        server = start_server("--deploy", etl)
        monkeypatch.setenv("DRPC_SERVER", server.address)
        return server

    return start


@pytest.fixture
def job(run):
    def command(*args, status=0):
        done = run("drpc", "job", *args, "--json")
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout) if done.stdout else done.stderr

    return command


def write_ids(path, ids):
    path.write_text("id\n" + "".join(f"{one}\n" for one in ids))


def ids_of(path):
    return [int(line) for line in path.read_text().splitlines()[1:]]


def read_by(job, name):
    return int(job("status", name)["steps"][0]["read"])


def test_the_examples(run, root, tmp_path):
    votes = run("drpc", "run", root / "examples/votes/topology.yaml", "--job", "tally")
    assert votes.stdout == "candidate,votes\nAlder,8\nBirch,5\nCedar,3\n"
    assert votes.stderr.count("completed") == 5

    (tmp_path / "book.txt").write_text("The café, the cat;\nTHE Café! A dog.")
    book = run(
        "drpc", "run", root / "examples/book/topology.yaml", "--job", "word-count", "--set", f"book={tmp_path}/book.txt"
    )
    assert book.stdout.split()[:8] == ["word", "count", "the", "3", "café", "2", "a", "1"]


def test_wrong_use(run, etl):
    for flags, cause in [
        (["--job", "cuont"], 'did you mean "count"?'),
        (["total", "--job", "count"], "not both"),
        (["total", "--data-dir", "d"], "are for --job"),
        (["count"], "run it with --job count"),
        ([], "FUNCTION is required, or --job"),
        (["--job", "count", "--set", "rows=many"], "etl.yaml:15: "),
    ]:
        done = run("drpc", "run", etl, *flags)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert "checked when its turn comes" in run("drpc", "explain", etl).stdout


def test_bad_rows_are_skipped_up_to_the_limit(run, serve, job, etl, tmp_path):
    write_ids(tmp_path / "in.csv", ["x" if n in (5, 500, 998) else n for n in range(1000)])
    (tmp_path / "out.csv").write_text("old")
    failed = run("drpc", "run", etl, "--job", "copy", "--set", "limit=2")
    assert failed.returncode == 1
    assert "in.csv:1000: " in failed.stderr
    assert (tmp_path / "out.csv").read_text() == "old"

    serve()
    job("start", "etl.copy", "--wait")
    assert len(ids_of(tmp_path / "out.csv")) == 997
    skipped = job("status", "etl.copy")["skipped_rows"]
    assert [row["place"].rpartition("/")[2] for row in skipped] == ["in.csv:7", "in.csv:502", "in.csv:1000"]


def test_a_changed_input_is_noticed(run, etl, tmp_path):
    command = ("drpc", "run", etl, "--job", "copy", "--set", "limit=0", "--data-dir", "d")
    write_ids(tmp_path / "in.csv", [*range(250), "x"])
    assert run(*command).returncode == 1
    write_ids(tmp_path / "in.csv", range(1, 300))
    assert "changed" in run(*command).stderr
    assert run(*command, "--again").returncode == 0
    assert ids_of(tmp_path / "out.csv") == list(range(1, 300))
    assert not list(tmp_path.glob(".out.csv*"))


def test_an_interrupted_job_leaves_no_file(bin_dir, etl, tmp_path):
    with subprocess.Popen([bin_dir / "drpc", "run", etl, "--job", "print", *SLOW], stdout=subprocess.PIPE) as process:
        for _ in range(20):
            process.stdout.readline()
        process.terminate()
        process.stdout.read()
    assert (process.returncode, list(tmp_path.glob("*out.csv*"))) == (-signal.SIGTERM, [])


def test_the_environment_stays_out_of_what_is_shown(run, etl, tmp_path, monkeypatch):
    monkeypatch.setenv("INPUT", "hunter2")
    etl.write_text(JOBS.replace("in: in.csv", 'in: "${env:INPUT}.csv"'))
    write_ids(tmp_path / "hunter2.csv", ["x", *range(100), "y"])
    shown = run("drpc", "run", etl, "--job", "copy", "--set", "limit=1").stderr + run("drpc", "explain", etl).stdout
    assert "(a hidden value).csv:2: skipped" in shown
    assert "(a hidden value).csv:103: " in shown
    assert "hunter2" not in shown


def test_kills_at_random_moments_write_every_row_once(run, bin_dir, etl, tmp_path):
    rows = 200_000
    write_ids(tmp_path / "in.csv", range(rows))
    flags = ("run", etl, "--job", "spread", "--data-dir", "d")
    moments, patience, kills = random.Random(1), 0.01, 0
    while True:
        with subprocess.Popen([bin_dir / "drpc", *flags], stderr=subprocess.PIPE, text=True) as process:
            try:
                errors = process.communicate(timeout=moments.uniform(0, patience))[1]
                break
            except subprocess.TimeoutExpired:
                process.kill()
        patience, kills = patience * 1.1, kills + 1
    # The last kill may have come after the last commit.
    assert process.returncode == 0 or "has already run" in errors, errors
    assert kills > 5
    assert sorted(ids_of(tmp_path / "out.csv")) == list(range(rows))
    assert (tmp_path / "report.csv").read_text() == f"keys,rows\n{rows},{rows}\n"
    assert "--again" in run("drpc", *flags).stderr


def test_a_server_resumes_after_a_kill(run, serve, job, tmp_path):
    server = serve()
    name = job("start", "etl.count", "--set", "rate=300")["name"]
    until(lambda: read_by(job, name) > 0)
    server.kill()
    serve()
    until(lambda: job("status", name)["state"] == "completed")
    assert ids_of(tmp_path / "out.csv") == list(range(1000))
    assert run("drpc", "execute", "total").stdout == "[[1000,1000]]\n"
    assert "--again" in job("start", "etl.count", "--set", "rate=300", status=1)


def test_control_of_a_run(run, serve, job, etl):
    serve()
    name = job("start", "etl.count", *SLOW)["name"]
    assert "ALREADY_EXISTS" in job("start", "etl.count", *SLOW, status=1)
    assert job("start", "etl.count", *SLOW, "--if-absent")["name"] == name
    until(lambda: read_by(job, name) > 0)
    job("snapshot", name, "early")

    assert run("drpc", "deploy", etl, "--set", "limit=6").returncode == 0
    assert job("status", name)["attempts"] == 1
    for command, state in [
        (["deactivate", "etl"], "waiting"),
        (["activate", "etl"], "running"),
        (["job", "suspend", "etl.count"], "suspended"),
        (["job", "resume", "etl.count"], "running"),
        (["job", "restart", "etl.count"], "running"),
        (["undeploy", "etl"], None),
        (["deploy", etl], "suspended"),
        (["job", "cancel", "etl.count"], "cancelled"),
    ]:
        assert run("drpc", *command).returncode == 0, command
        assert state is None or job("status", name)["state"] == state, command
    rows = read_by(job, name)
    assert run("drpc", "execute", "total").stdout == f"[[{rows},{rows}]]\n"

    job("start", "etl.count", "--snapshot", "early")
    rows = int(job("cancel", "etl.count")["steps"][0]["read"])
    assert run("drpc", "execute", "total").stdout == f"[[{rows},{rows}]]\n"
    listed = job("list")
    assert (len(listed["runs"]), listed["snapshots"]) == (2, [{"job": "etl.count", "name": "early"}])


def test_a_start_has_its_own_working_folder(serve, job, tmp_path, monkeypatch):
    serve()
    write_ids(tmp_path / "in.csv", [7])
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    job("start", "etl.copy", "--set", "out=here.csv", "--wait")
    assert ids_of(tmp_path / "elsewhere/here.csv") == [7]
    assert "no such file" in job("start", "etl.copy", "--set", "in=in2.csv", "--wait", status=1)["cause"]


def test_a_schedule_starts_runs(run, serve, job, tmp_path):
    serve()
    (tmp_path / "tick.yaml").write_text(
        'jobs: {tock: {schedule: "* * * * * *", source: {type: sequence, count: 1}, steps: [{sink: {type: stdout}}]}}'
    )
    assert run("drpc", "deploy", "tick.yaml").returncode == 0
    until(lambda: [one["state"] for one in job("list", "tick")["runs"]][:2] == ["completed"] * 2)
    assert "[jobs] 0" in run("drpc", "logs", "tick").stdout


def test_a_light_job_keeps_nothing_and_ends_with_its_caller(run, bin_dir, serve, job, etl, tmp_path):
    serve()
    assert run("drpc", "job", "run", etl, "print", "--set", "rows=2").stdout == "n\n0\n1\n"
    with subprocess.Popen([bin_dir / "drpc", "job", "run", etl, "print", *SLOW], stdout=subprocess.PIPE) as caller:
        caller.stdout.readline()
        assert list(tmp_path.glob(".out.csv*"))
        os.kill(caller.pid, signal.SIGKILL)
    until(lambda: not list(tmp_path.glob(".out.csv*")))
    assert ids_of(tmp_path / "out.csv") == [0, 1]
    assert job("list")["runs"] == []


def test_jobs_need_the_admin_token(serve, job, etl, monkeypatch):
    serve()
    monkeypatch.setenv("DRPC_TOKEN", "x" * 32)
    for command in (["list"], ["start", "etl.count"], ["cancel", "etl.count"], ["run", etl, "print"]):
        assert "UNAUTHENTICATED" in job(*command, status=1)


PARTS = """\
name: parts
jobs:
  copy:
    source: {type: file, path: in.csv, fields: {id: int}}
    partitions: 3
    chunk: 10
    on_error: {retries: "${retries}", wait: 1h}
    steps: [{sink: {type: file, path: out/all.csv}}]
"""


@pytest.fixture
def parts(tmp_path, monkeypatch):
    """A job whose first two partitions end, and whose third meets a bad row. Gives the hidden files of its output."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "parts.yaml").write_text(PARTS)
    write_ids(tmp_path / "in.csv", [*range(1000, 1300), "bad"])
    return lambda pattern=".*": list((tmp_path / "out").glob(pattern))


@pytest.mark.parametrize("snapshot", [False, True])
def test_a_cancelled_run_leaves_no_parts(run, serve, job, parts, snapshot):
    serve()
    assert run("drpc", "deploy", "parts.yaml", "--set", "retries=0").returncode == 0
    job("start", "parts.copy", "--wait", status=1)
    assert len(parts()) == 3
    if snapshot:
        job("snapshot", "parts.copy", "kept")
    job("cancel", "parts.copy")
    if snapshot:
        assert len(parts()) == 3
        job("snapshot", "--drop", "parts.copy", "kept")
    assert parts("*") + parts() == []


def test_nor_does_one_that_nothing_can_resume(run, bin_dir, parts):
    words = ["run", "parts.yaml", "--job", "copy", "--set"]
    assert run("drpc", *words, "retries=0").returncode == 1
    assert parts() == []
    with subprocess.Popen([bin_dir / "drpc", *words, "retries=1"]) as killed:

        def unnamed_parts():
            with suppress(FileNotFoundError):
                return sum(str(each.readlink()).endswith(".partial (deleted)") for each in open_files.iterdir())

        open_files = Path(f"/proc/{killed.pid}/fd")
        try:
            until(lambda: unnamed_parts() == 3)
        finally:
            killed.kill()
    assert parts() == []


def test_an_interrupted_run_clears_up(bin_dir, etl, tmp_path):
    with subprocess.Popen([bin_dir / "drpc", "run", etl, "--job", "print", *SLOW], stdout=subprocess.PIPE) as caller:
        for _ in range(5):
            caller.stdout.readline()
        assert list(tmp_path.glob(".out.csv*"))
        caller.send_signal(signal.SIGINT)
        assert caller.wait() == -signal.SIGINT
    assert not list(tmp_path.glob("*out.csv*"))


def test_an_argument_that_a_job_does_not_use_makes_no_new_run(run, tmp_path):
    file = tmp_path / "loads.yaml"
    file.write_text("""\
arguments: {rows: "${size}", size: 3, greeting: hi, other: 1, label: a,
            pace: "${rate}", rate: 1, kept: 1h, entries: 1, unit: kg}
states:
  total: {}
  recent: {ttl: "${kept}"}
  table: {load: {source: {type: sequence, count: "${entries}"}, steps: [{each: {in: n, fn: to_string, out: text}}]}}
streams:
  ticks:
    source: {type: sequence, rate: "${pace}"}
    steps: [{persistent_aggregate: {state: recent, fn: count, out: n}}]
functions:
  greet: [{map: {fn: constant, with: {value: "${greeting} ${rows}"}, out: text}}]
  label: [{map: {fn: constant, with: {value: "${unit}"}, out: text}}]
jobs:
  load:
    source: {type: sequence, count: "${rows}"}
    steps:
      - state_query: {state: table, in: n, out: text}
      - call: {function: label, in: n, out: label}
      - persistent_aggregate: {state: total, fn: count, out: n}
  another: {source: {type: sequence, count: "${other}"}, steps: [{sink: {type: log}}]}
""")

    def load(setting):
        return run("drpc", "run", file, "--job", "load", "--data-dir", tmp_path / "data", "--set", setting)

    assert load("size=3").returncode == 0
    for unused in ("greeting=hello", "other=2", "pace=2", "rate=2", "kept=2h"):
        assert "would get its rows twice" in load(unused).stderr
    for own in ("size=4", "rows=5", "label=b", "entries=2", "unit=g"):
        assert load(own).returncode == 0


def test_many_partitions_need_no_higher_limit_of_files(bin_dir, topology_file, tmp_path):
    sink = {"sink": {"type": "file", "path": str(tmp_path / "out.txt")}}
    file = topology_file(
        {"jobs": {"j": {"source": {"type": "sequence", "count": 512}, "partitions": 256, "steps": [sink]}}}
    )
    subprocess.run(["prlimit", "--nofile=128:", bin_dir / "drpc", "run", file, "--job", "j"], check=True)
    assert (tmp_path / "out.txt").read_text().split() == list(map(str, range(512)))


def test_many_threads_do_not_crowd_out_a_grouping(drpc, topology_file):
    steps = [
        {"each": {"in": "n", "lua": "return 'a long key of some size ' .. n * 31 % 7000", "out": "key"}},
        {"group_by": "key"},
        {"aggregate": [{"in": "n", "fn": "collect", "out": "all"}, {"in": "key", "fn": "max", "out": "most"}]},
        {"aggregate": {"fn": "count", "out": "groups"}},
        {"sink": {"type": "stdout"}},
    ]
    file = topology_file({"jobs": {"j": {"source": {"type": "sequence", "count": 1_000_000}, "steps": steps}}})
    assert drpc("run", file, "--job", "j", "--max-memory-bytes", "32MiB", "--threads", 16) == "7000"
