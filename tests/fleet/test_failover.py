"""The Python client, and the C++ one behind the `drpc` command, with several servers."""

import json
import queue
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from checkout import BIN, WORDS, command, succeed
from fleet_support import listed
from freezing import freeze, thaw
from waiting import PATIENCE

import drpc

LARGE = "x" * 100_000
COUNTER = """
name: counter
states: {counts: {}}
streams:
  lines:
    source: {type: push, fields: [line]}
    steps: [{persistent_aggregate: {state: counts, fn: count, out: n}}]
functions:
  add: [{persistent_aggregate: {state: counts, fn: count, out: n}}]
  relay: [{call: {function: add, in: args, out: reply}}]
  total: [{state_query: {state: counts, out: n}}, {project: n}]
"""


def by_python(servers, function, args):
    with drpc.Client(servers, timeout=PATIENCE) as client:
        try:
            return client.execute(function, args)
        except drpc.DrpcError as error:
            return f"{error.code.name}: {error}"


def by_command(servers, function, args):
    done = command("execute", "--server", servers, function, "--args-file", "-", stdin=args)
    return (done.stdout or done.stderr.removeprefix("drpc: ")).rstrip("\n")


@pytest.fixture(params=[by_python, by_command])
def call(request):
    """Gives the reply, or "CODE: message"."""
    return request.param


class Holders:
    """Two servers whose `safe` and `unsafe` hold the first call with each argument, and answer any other at once."""

    def __init__(self, start):
        self.servers = [start(), start()]
        self.entered, self.release, self.runs = queue.SimpleQueue(), threading.Event(), []
        for server in self.servers:
            worker = drpc.Worker()
            worker.function("safe", repeatable=True, concurrency=8)(self._function(server))
            worker.function("unsafe", concurrency=8)(self._function(server))
            server.attach(worker)

    def _function(self, server):
        def hold(args):
            self.runs.append(args)
            if self.runs.count(args) > 1:
                return "again"
            self.entered.put(server)
            assert self.release.wait(PATIENCE)
            return "first"

        return hold


@pytest.fixture
def holders(start):
    holders = Holders(start)
    yield holders
    holders.release.set()


@pytest.fixture
def threads():
    pool = ThreadPoolExecutor(8)
    yield pool
    pool.shutdown(wait=False)


@pytest.mark.parametrize("args", ["small", LARGE], ids=["small", "large"])
@pytest.mark.parametrize(("function", "runs"), [("safe", 2), ("unsafe", 1)])
def test_a_call_whose_server_dies_is_repeated_only_if_that_is_safe(holders, threads, call, function, runs, args):
    reply = threads.submit(call, listed(holders.servers), function, args)
    holders.entered.get(timeout=PATIENCE).kill()
    assert reply.result().endswith("again" if function == "safe" else "the call may have run")
    assert len(holders.runs) == runs


def frozen_with_calls(holders, threads, calls):
    """Freezes the first server while it holds each of the calls. The other is frozen until they have arrived."""
    first, second = holders.servers
    freeze(second)
    replies = [threads.submit(call, listed(holders.servers), function, args) for call, function, args in calls]
    assert all(holders.entered.get(timeout=PATIENCE) is first for _ in calls)
    thaw(second)
    freeze(first)
    return replies


def test_safe_calls_leave_a_frozen_server_and_others_wait_for_it(holders, threads):
    calls = [
        (call, function, f"{call.__name__} {function} {args}")
        for function in ("safe", "unsafe")
        for call in (by_python, by_command)
        for args in ("", LARGE)
    ]
    replies = frozen_with_calls(holders, threads, calls)
    assert [reply.result() for reply in replies[:4]] == ["again"] * 4
    thaw(holders.servers[0])
    holders.release.set()
    assert [reply.result() for reply in replies[4:]] == ["first"] * 4
    assert len(holders.runs) == 12


def test_a_server_that_stays_frozen_is_given_up(holders, threads):
    calls = [(call, "unsafe", call.__name__ + args) for call in (by_python, by_command) for args in ("", LARGE)]
    for reply in frozen_with_calls(holders, threads, calls):
        assert reply.result().endswith("(it has stopped answering); the call may have run")
    assert len(holders.runs) == 4


def test_no_server_answers(start, threads):
    dead, frozen = start(), start()
    dead.kill()
    freeze(frozen)
    for reply in [threads.submit(call, listed([dead, frozen]), "any", "") for call in (by_python, by_command)]:
        assert reply.result().startswith(f"UNAVAILABLE: cannot reach {dead.address}: ")
        assert f"; nor {frozen.address}: " in reply.result()


@pytest.mark.parametrize("args", ["a", LARGE], ids=["small", "large"])
def test_a_call_that_is_not_begun_tries_each_server(start, call, args):
    empty, inactive, serving = start(), start("--deploy", WORDS), start("--deploy", WORDS)
    inactive.admin.deactivate(inactive.admin.list().deployments[0].name)
    for servers in ([empty, inactive, serving], [serving, empty, inactive], [inactive, serving, empty]):
        assert call(listed(servers), "exclamation", args) == args + "!"
    assert call(listed([empty, serving]), "missing", args).startswith('NOT_FOUND: no function "missing"')


@pytest.fixture
def counters(start, tmp_path):
    (tmp_path / "counter.yaml").write_text(COUNTER)
    return [start("--deploy", tmp_path / "counter.yaml") for _ in range(2)]


def test_several_servers_cannot_be_written_to_without_a_shared_store(counters, call):
    for function in ("add", "relay"):
        for args in ("", LARGE):
            reply = call(listed(counters), function, args)
            assert reply.startswith("FAILED_PRECONDITION: ")
            assert 'function "add" writes state that only this server has' in reply
    assert call(listed(counters), "total", "") == "[[null]]"
    assert call(listed([counters[0], counters[0]]), "add", "") == "[[1]]"


def test_nor_pushed_to(counters):
    refused = command("push", "counter.lines", "--server", listed(counters), stdin="a\n")
    assert refused.returncode == 1
    assert 'stream "lines" feeds only this server' in refused.stderr
    with pytest.raises(drpc.DrpcError, match="keep the stream's states in a shared store"):
        drpc.Admin(listed(counters)).push("counter.lines", ["a"])
    assert [server.client.execute("total") for server in counters] == ["[[null]]"] * 2


def test_a_worker_may_say_that_its_state_is_shared(start, call):
    servers, worker = [start(), start()], drpc.Worker()
    worker.function("own", writes_state=True)(str.upper)
    worker.function("shared", writes_state=True, shared_state=True)(str.upper)
    for server in servers:
        server.attach(worker)
    assert call(listed(servers), "own", "a").startswith("FAILED_PRECONDITION: ")
    assert call(listed(servers), "shared", "a") == "A"


def test_admin_commands_reach_every_server_and_report_each(start):
    dead, frozen, first, second = servers = [start() for _ in range(4)]
    dead.kill()
    freeze(frozen)
    done = command("deploy", WORDS, "--name", "words", "--server", listed(servers))
    assert done.returncode == 1
    assert [line.partition(" version")[0] for line in done.stdout.splitlines()] == [
        f"{server.address}: deployed words" for server in (first, second)
    ]
    assert [line.partition(": ")[0] for line in done.stderr.splitlines()] == [dead.address, frozen.address, "drpc"]
    assert "it failed on 2 of 4 servers" in done.stderr

    both = listed([first, second])
    lines = map(json.loads, succeed("status", "words", "--json", "--server", both).splitlines())
    assert [(line["server"], line["state"]) for line in lines] == [
        (first.address, "active"),
        (second.address, "active"),
    ]
    assert succeed("state", "list", "--server", both).count("ENTRIES") == 2
    assert command("state", "drop", "words", "--server", both).returncode == 2
    with subprocess.Popen([BIN / "drpc", "logs", "words", "-f", "--server", both], stdout=subprocess.PIPE) as logs:
        heard = {logs.stdout.readline().decode().partition(": ")[0] for _ in range(2)}
        logs.kill()
    assert heard == {first.address, second.address}

    admin = drpc.Admin(both)
    assert {address: one.status("words").version for address, one in admin.each().items()} == dict.fromkeys(heard, 1)
    with pytest.raises(drpc.InvalidArgumentError, match="for one server, not 2"):
        admin.list()


def test_a_push_goes_once_to_a_server_that_answers_and_any_with_the_store_reads_it(start, redis, tmp_path):
    states = f"states: {{counts: {{store: {json.dumps({**redis.spec, 'name': 'common'})}}}}}"
    (tmp_path / "writer.yaml").write_text(COUNTER.replace("states: {counts: {}}", states))
    (tmp_path / "reader.yaml").write_text(f"{states}\nfunctions:\n{COUNTER.splitlines()[-1]}")
    dead, frozen, writer = servers = [start("--deploy", tmp_path / "writer.yaml") for _ in range(3)]
    reader = start("--deploy", tmp_path / "reader.yaml")
    dead.kill()
    freeze(frozen)
    assert succeed("push", "counter.lines", "--server", listed(servers), stdin="a\nb\n") == "pushed 2 rows"
    assert by_command(listed([dead, writer]), "add", "") == "[[3]]"
    thaw(frozen)
    assert reader.client.execute("total") == "[[3]]"
