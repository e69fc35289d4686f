"""Jobs whose slices several servers claim through a shared store."""

import json
import shutil
import threading
import time
from collections import Counter

import pytest
from checkout import ROOT, command, succeed
from fleet_support import listed
from freezing import freeze, thaw
from waiting import PATIENCE, until

import drpc

FILES, ROWS, KEYS = 6, 600, 7
TOPOLOGY = """
name: etl
arguments: {folder: in, slices: 12, limit: 0, shared: true}
states:
  counts: {store: STORE}
  own: {}
functions:
  counts: [{state_scan: {state: counts, out: [key, n]}}, {project: [key, n]}]
  own: [{state_query: {state: own, out: n}}, {project: n}]
jobs:
  tally:
    shared: "${shared}"
    flow:
      - name: count
        source: {type: file, path: "${folder}/*.csv", fields: {id: string, key: int}}
        partitions: "${slices}"
        chunk: 10
        skip_limit: "${limit}"
        steps:
          - call: {function: see, in: id, out: seen}
          - group_by: key
          - persistent_aggregate: {state: counts, fn: count, out: n}
      - name: report
        source: {type: state, state: counts}
        steps: [{aggregate: {in: n, fn: sum, out: rows}}, {sink: {type: file, path: report.csv}}]
      - name: keep
        source: {type: state, state: counts}
        steps: [{persistent_aggregate: {state: own, in: n, fn: sum, out: rows}}]
  copy:
    source: {type: file, path: "${folder}/*.csv", fields: {id: string, key: int}}
    partitions: 3
    chunk: 10
    steps:
      - call: {function: see, in: id, out: seen}
      - sink: {type: file, path: copy.csv}
      - group_by: key
      - persistent_aggregate: {state: counts, fn: count, out: n}
"""
EXPECTED = Counter(row % KEYS for row in range(ROWS))


class Member:
    """A server whose function `see` counts the rows, and holds those past `allowed` until its gate opens."""

    def __init__(self, server):
        self.server, self.rows, self.gate, self.held = server, [], threading.Event(), threading.Event()
        self.allowed = 25
        worker = drpc.Worker()
        worker.function("see", concurrency=32)(self.see)
        server.attach(worker)

    def see(self, row):
        self.rows.append(row)
        if len(self.rows) > self.allowed:
            self.held.set()
            assert self.gate.wait(PATIENCE)
        return ""

    def run(self, job="tally"):
        return json.loads(succeed("job", "status", f"etl.{job}", "--json", "--server", self.server.address))

    def reaches(self, state, job="tally"):
        return until(lambda: (run := self.run(job))["state"] == state and run, lambda: self.run(job))


class Fleet:
    def __init__(self, start, store, folder):
        self.folder, self.file = folder, folder / "etl.yaml"
        self.file.write_text(TOPOLOGY.replace("STORE", json.dumps(store.spec)))
        (folder / "in").mkdir()
        for number in range(FILES):
            lines = (f"{row},{row % KEYS}\n" for row in range(number, ROWS, FILES))
            (folder / f"in/{number}.csv").write_text("id,key\n" + "".join(lines))
        self.members = [Member(start()) for _ in range(3)]
        self.all = listed(member.server for member in self.members)
        succeed("deploy", self.file, "--server", self.all)

    def open_gates(self):
        for member in self.members:
            member.gate.set()

    def counts(self):
        with drpc.Client(self.all) as client:
            return dict(json.loads(client.execute("counts")))

    def start_and_hold(self):
        succeed("job", "start", "etl.tally", "--server", self.all)
        assert all(member.held.wait(PATIENCE) for member in self.members)


@pytest.fixture
def fleet_on(start, tmp_path):
    fleets = []
    yield lambda store: fleets.append(Fleet(start, store, tmp_path)) or fleets[-1]
    for fleet in fleets:
        fleet.open_gates()


@pytest.fixture
def fleet(fleet_on, redis):
    return fleet_on(redis)


def test_servers_divide_a_job_and_run_it_once(fleet):
    fleet.start_and_hold()
    fleet.open_gates()
    for member in fleet.members:
        run = member.reaches("completed")
        assert sum(int(step["read"]) for step in run["steps"] if step["name"].startswith("count")) == ROWS
        assert member.server.client.execute("own") == f"[[{ROWS}]]"
    assert fleet.counts() == EXPECTED
    assert sum(len(member.rows) for member in fleet.members) < 2 * ROWS
    assert (fleet.folder / "report.csv").read_text() == f"rows\n{ROWS}\n"

    succeed("state", "drop", "etl.own", "--server", fleet.members[0].server.address)
    refused = command("job", "start", "etl.tally", "--server", fleet.members[0].server.address)
    assert 'into the state "counts", which would get its rows twice' in refused.stderr
    succeed("job", "start", "etl.tally", "--again", "--wait", "--server", fleet.all)
    assert fleet.counts() == EXPECTED + EXPECTED


def test_slices_pass_from_a_dead_server_and_a_frozen_one(fleet_on, store):
    fleet = fleet_on(store)
    dead, frozen, survivor = fleet.members
    fleet.start_and_hold()
    dead.server.kill()
    freeze(frozen.server)
    store.restart()
    fleet.open_gates()
    survivor.reaches("completed")
    assert fleet.counts() == EXPECTED
    thaw(frozen.server)
    dead.server.start()
    for member in (frozen, dead):
        member.reaches("completed")
    assert fleet.counts() == EXPECTED


def test_a_cancel_on_one_server_stops_all(fleet):
    fleet.start_and_hold()
    first, second, _ = fleet.members
    assert "ALREADY_EXISTS" in command("job", "start", "etl.tally", "--again", "--server", fleet.all).stderr
    assert "no snapshots" in command("job", "snapshot", "etl.tally", "s", "--server", first.server.address).stderr
    succeed("job", "cancel", "etl.tally", "--server", second.server.address)
    for member in fleet.members:
        member.reaches("cancelled")
    assert not (fleet.folder / "report.csv").exists()


def test_others_finish_what_a_suspended_server_leaves(fleet):
    fleet.start_and_hold()
    first, second, _ = fleet.members
    succeed("job", "suspend", "etl.tally", "--server", first.server.address)
    fleet.open_gates()
    second.reaches("completed")
    succeed("job", "start", "etl.tally", "--wait", "--server", first.server.address)
    assert fleet.counts() == EXPECTED


def test_a_run_whose_state_was_dropped_starts_again(fleet):
    first = fleet.members[0]
    first.allowed = 200
    succeed("job", "start", "etl.tally", "--server", first.server.address)
    assert first.held.wait(PATIENCE)
    succeed("job", "suspend", "etl.tally", "--server", first.server.address)
    succeed("state", "drop", "etl.counts", "--server", first.server.address)
    fleet.open_gates()
    succeed("job", "start", "etl.tally", "--wait", "--server", fleet.all)
    assert fleet.counts() == EXPECTED


def test_a_step_that_writes_a_file_and_a_state_stays_with_its_server(fleet):
    succeed("job", "start", "etl.copy", "--server", fleet.all)
    owner = until(lambda: next((member for member in fleet.members if member.held.is_set()), None))
    succeed("job", "suspend", "etl.copy", "--server", owner.server.address)
    other = next(member.server for member in fleet.members if member is not owner)
    until(lambda: any("only the server that began it" in line.text for line in other.admin.logs("etl")))
    fleet.open_gates()
    succeed("job", "resume", "etl.copy", "--wait", "--server", fleet.all)
    assert [member for member in fleet.members if member.rows] == [owner]
    assert fleet.counts() == EXPECTED
    assert len((fleet.folder / "copy.csv").read_text().splitlines()) == ROWS + 1


def test_nobody_waits_for_such_a_step_once_it_has_failed(fleet):
    fleet.open_gates()
    with (fleet.folder / "in/0.csv").open("a") as file:
        file.write("bad,row\n")
    start = ("job", "start", "etl.copy", "--wait", "--server", fleet.all)
    for attempt in (1, 2):
        failed = command(*start).stdout
        assert failed.count('holds int, not the string "row"') == 3
        assert failed.count(f"has failed on the only server that can run it, in attempt {attempt}: ") == 2
    fleet.file.write_text(fleet.file.read_text().replace("partitions: 3", "partitions: 3\n    skip_limit: 1"))
    succeed("deploy", fleet.file, "--server", fleet.all)
    succeed(*start)
    assert fleet.counts() == EXPECTED


def test_a_job_that_is_not_shared_runs_on_each_server(fleet):
    fleet.open_gates()
    succeed("job", "start", "etl.tally", "--set", "shared=false", "--wait", "--server", fleet.all)
    assert fleet.counts() == EXPECTED + EXPECTED + EXPECTED


def test_the_skip_limit_is_for_all_servers(fleet):
    for number in range(FILES):
        with (fleet.folder / f"in/{number}.csv").open("a") as file:
            file.write("bad,row\n")
    fleet.open_gates()
    start = ("job", "start", "etl.tally", "--wait", "--server", fleet.all, "--set")
    assert command(*start, f"limit={FILES - 1}").stdout.count(" failed: ") == 3
    succeed("state", "drop", "etl.counts", "--server", fleet.members[0].server.address)
    succeed(*start, f"limit={FILES}")
    assert fleet.counts() == EXPECTED


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('partitions: "${slices}"', "partitions: 5", "deploy the same job to every server"),
        ('"${folder}/*.csv"', "other/*.csv", "the input is not the same on every server"),
    ],
)
def test_a_server_that_would_slice_it_otherwise_fails(fleet, old, new, cause):
    first, odd, _ = fleet.members
    shutil.copytree(fleet.folder / "in", fleet.folder / "other")
    (fleet.folder / "other/0.csv").unlink()
    fleet.file.write_text(fleet.file.read_text().replace(old, new))
    succeed("deploy", fleet.file, "--server", odd.server.address)

    first.allowed = 200
    succeed("job", "start", "etl.tally", "--server", first.server.address)
    assert first.held.wait(PATIENCE)
    assert cause in command("job", "start", "etl.tally", "--wait", "--server", odd.server.address).stdout
    fleet.open_gates()
    first.reaches("completed")
    assert fleet.counts() == EXPECTED


def test_servers_that_are_started_together_need_the_same_arguments(fleet):
    first, odd, _ = fleet.members
    succeed("deploy", fleet.file, "--set", "limit=1", "--server", odd.server.address)
    fleet.open_gates()
    done = command("job", "start", "etl.tally", "--wait", "--server", listed([first.server, odd.server]))
    assert done.stderr.count("has other arguments on another server") == 1
    assert fleet.counts() == EXPECTED


def test_each_time_of_a_schedule_runs_once(start, redis, tmp_path):
    file = tmp_path / "ticks.yaml"
    file.write_text(f"""
states: {{ticks: {{store: {json.dumps(redis.spec)}}}}}
functions: {{ticks: [{{state_query: {{state: ticks, out: n}}}}, {{project: n}}]}}
jobs:
  tick:
    schedule: "* * * * * *"
    source: {{type: sequence, count: 1}}
    steps: [{{persistent_aggregate: {{state: ticks, fn: count, out: n}}}}]
""")
    servers = [start() for _ in range(3)]
    began = time.time()
    succeed("deploy", file, "--server", listed(servers))
    ticks = until(lambda: (count := json.loads(servers[0].client.execute("ticks"))[0][0] or 0) >= 4 and count)
    assert ticks <= time.time() - began + 1


def test_several_servers_need_a_shared_store(start):
    servers = listed(start("--deploy", ROOT / "examples/votes/topology.yaml") for _ in range(2))
    refused = command("job", "start", "votes.tally", "--server", servers)
    assert refused.stderr.count("can be shared among servers only through a shared store") == 2
