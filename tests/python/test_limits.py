"""Each limit that the manual states, at its default: reached, and passed by one, on a server whose memory is capped."""

import json
import re
import resource
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

import pytest

import drpc

KIB, MIB, GIB = 2**10, 2**20, 2**30
MEMORY_CAP = 3 * GIB // 2
PROMPT_SECONDS = 15
ECHO = {"functions": {"f": [{"reply": {"text": "args"}}]}}


class RefusedError(Exception):
    pass


class User:
    """Ways to use one server. Each raises RefusedError or DrpcError if it is refused."""

    def __init__(self, server, folder):
        self.server, self.folder = server, folder
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        self._idle_bytes = int(re.search(r"VmData:\s*(\d+)", status)[1]) * KIB

    def cap_memory(self, growth):
        resource.prlimit(self.server.process.pid, resource.RLIMIT_DATA, (self._idle_bytes + growth, -1))

    def deploy(self, topology, name="t"):
        path = self.folder / "t.yaml"
        path.write_text(topology if isinstance(topology, str) else json.dumps(topology))
        self.server.admin.deploy(path, name=name)

    def call(self, steps, args=""):
        self.deploy({"functions": {"f": steps}})
        return self.server.client.execute("f", args)

    def job(self, **job):
        self.deploy({"jobs": {"j": job}})
        run = self.server.admin.wait_for_job(self.server.admin.start_job("t.j", again=True).name)
        if run.state != "completed":
            raise RefusedError(run.cause)

    def push(self, text, push_id=""):
        source = {"type": "push", "fields": ["line"]}
        self.deploy({"streams": {"s": {"source": source, "steps": [{"project": "line"}]}}})
        self.http(f"POST /api/v1/push/t.s HTTP/1.1\r\nIdempotency-Key: {push_id}\r\n", text)

    def http(self, start, body=b"", head_bytes=0):
        token = self.server.environment()["DRPC_TOKEN"]
        head = f"{start}Host: localhost\r\nAuthorization: Bearer {token}\r\nContent-Length: {len(body)}\r\n"
        head += "Connection: close\r\nPadding: "
        host, port = self.server.addresses["http"].split(":")
        with socket.create_connection((host, port), timeout=60) as connection:
            connection.sendall(f"{head.ljust(head_bytes - 4, 'x')}\r\n\r\n".encode() + body)
            response = connection.makefile("rb").read().decode()
        if not response.startswith("HTTP/1.1 200"):
            raise RefusedError(response)


def lua(script):
    return [{"map": {"in": "args", "lua": script, "out": "r"}}, {"reply": {"text": "r"}}]


def argument(user, n):
    assert user.call([{"map": {"in": "args", "fn": "length", "out": "n"}}], "x" * n) == f"[[{n}]]"


def http_argument(user, n):
    user.deploy({"functions": {"f": [{"aggregate": {"fn": "count", "out": "n"}}]}})
    user.http("POST /drpc/f HTTP/1.1\r\n", b"x" * n)


def http_head(user, n):
    user.deploy(ECHO)
    user.http("GET /drpc/f HTTP/1.1\r\n", head_bytes=n)


def reply(user, n):
    assert len(user.call(lua(f'return string.rep("x", {n})'))) == n


def call_depth(user, n):
    down = {"map": {"in": "args", "lua": 'if args ~= "0" then return tostring(tonumber(args) - 1) end', "out": "n"}}
    last = {"filter": {"in": "n", "fn": "not_null"}}
    user.call([down, last, {"call": {"function": "f", "in": "n", "out": "r"}}, {"project": "n"}], str(n))


def lua_nesting(user, n):
    user.call(lua(f"local t = 1 for _ = 1, {n} do t = {{t}} end return t")[:1])


def file_nesting(user, n):
    value = 1
    for _ in range(n - 6):  # The value is six deep in the file.
        value = [value]
    user.call([{"map": {"fn": "constant", "with": {"value": value}, "out": "r"}}])


def fields(user, n):
    user.call([{"each": {"lua": "return", "out": [f"f{number}" for number in range(n - 1)]}}])


def panes(user, n):
    window = {"size": f"{n}s", "slide": "1s", "aggregate": {"fn": "count", "out": "n"}}
    user.deploy({"streams": {"s": {"source": {"type": "push", "fields": ["x"]}, "steps": [{"window": window}]}}})


def partitions(user, n):
    steps = [{"sink": {"type": "file", "path": "out.txt"}}]
    user.job(source={"type": "sequence", "count": 100 * n}, chunk=50, partitions=n, steps=steps)
    assert sorted(map(int, (user.folder / "out.txt").read_text().split())) == list(range(100 * n))


def line(user, n):
    (user.folder / "in.txt").write_text("x" * n + "\n")
    user.job(source={"type": "file", "path": "in.txt"}, steps=[{"aggregate": {"fn": "count", "out": "n"}}])


def line_setting(user, n):
    (user.folder / "in.txt").write_text("x\n")
    user.job(source={"type": "file", "path": "in.txt", "max_line_bytes": n}, steps=[{"project": "line"}])


@dataclass
class Limit:
    what: str
    most: int
    attempt: Callable[[User, int], object]


LIMITS = [
    Limit("an argument", 64 * MIB, argument),
    Limit("an argument over HTTP", 64 * MIB, http_argument),
    Limit("an HTTP request's head", 64 * KIB, http_head),
    Limit("a reply", 64 * MIB, reply),
    Limit("the depth of calls", 16, call_depth),
    Limit("a topology file", 8 * MIB, lambda user, n: user.deploy(json.dumps(ECHO).ljust(n))),
    Limit("nesting in a file", 100, file_nesting),
    Limit("nesting in Lua", 100, lua_nesting),
    Limit("fields", 1000, fields),
    Limit("a deployment's name", 128, lambda user, n: user.deploy(ECHO, "n" * n)),
    Limit("a function's name", 255, lambda user, n: user.deploy({"functions": {"f" * n: lua("return 1")}})),
    Limit("a push", 64 * MIB, lambda user, n: user.push(b"x" * n)),
    Limit("a push's id", 256, lambda user, n: user.push(b"x", "i" * n)),
    Limit("a window's panes", 100_000, panes),
    Limit("partitions", 256, partitions),
    Limit("a line", 64 * MIB, line),
    Limit("max_line_bytes", GIB, line_setting),
]


@pytest.fixture
def user(drpc_servers, tmp_path):
    server = drpc_servers("--threads", 2)
    user = User(server, tmp_path)
    user.cap_memory(MEMORY_CAP)
    yield user
    assert server.process.poll() is None, server.log.read_text()


def refusal(attempt, *args):
    start = time.monotonic()
    with pytest.raises((RefusedError, drpc.DrpcError)) as refused:
        attempt(*args)
    assert time.monotonic() - start < PROMPT_SECONDS
    return str(refused.value)


@pytest.mark.parametrize("limit", LIMITS, ids=lambda limit: limit.what)
def test_a_limit_can_be_reached_and_is_named_once_passed(user, limit):
    assert re.search(rf"\b{limit.most}\b", refusal(limit.attempt, user, limit.most + 1))
    limit.attempt(user, limit.most)


def test_a_call_may_use_its_memory_and_no_more(user):
    def hold(mebibytes):
        script = f'local t, x = {{}}, ("x"):rep({MIB}) for i = 1, {mebibytes} do t[i] = x .. i end return #t'
        return user.call(lua(script))

    assert str(GIB) in refusal(hold, 1025)
    assert hold(1000) == "1000"


def test_calls_that_multiply_are_stopped(user):
    twice = {"map": {"in": "args", "lua": "for _ = 1, 200 do emit(args) end", "out": "args"}}
    assert "10000" in refusal(user.call, [twice, {"call": {"function": "f", "in": "args", "out": "r"}}])


def test_ten_versions_are_kept(user):
    for _ in range(11):
        user.deploy(ECHO)
    assert "keeps [2, 3, 4, 5, 6, 7, 8, 9, 10, 11]" in refusal(user.server.admin.rollback, "t", 1)
    assert user.server.admin.rollback("t", 2).version == 2


def test_a_run_counts_all_its_skipped_rows_and_lists_ten_thousand(user):
    (user.folder / "in.csv").write_text("n\n" + "x\n" * 10_001)
    user.job(
        source={"type": "file", "path": "in.csv", "fields": {"n": "int"}}, on_error="skip", steps=[{"project": "n"}]
    )
    run = user.server.admin.job_status("t.j")
    assert (run.steps[0].skipped, len(run.skipped_rows)) == (10_001, 10_000)


def test_pushes_wait_for_a_busy_stream_until_its_queue_is_full(user, gate):
    user.cap_memory(3 * GIB)
    user.server.attach(gate.worker)
    steps = [{"map": {"in": "line", "fn": "length", "out": "n"}}, {"call": {"function": "hold", "in": "n", "out": "r"}}]
    user.deploy({"streams": {"s": {"source": {"type": "push", "fields": ["line"]}, "steps": steps}}})
    with ThreadPoolExecutor(6) as pool:

        def push(size):
            return pool.submit(user.http, "POST /api/v1/push/t.s HTTP/1.1\r\n", b"x" * size)

        push(1)
        assert gate.entered.wait(60)
        pushes = [push(52 * MIB) for _ in range(5)]
        try:
            refused = str(next(as_completed(pushes, 60)).exception())
        finally:
            gate.open.set()
    assert refused.startswith("HTTP/1.1 429")
    assert str(256 * MIB) in refused
    assert sum(each.exception() is None for each in pushes) == 4


def test_too_many_processes_are_refused(user):
    assert "1024" in refusal(lambda: user.server.admin.deploy_program("p", "examples/python/worker.py", workers=1025))


def test_calls_that_block_share_the_threads_that_can_be_had(user):
    user.deploy({"functions": {"f": lua("for _ = 1, 3e5 do end return args")}})
    calls = [str(number) for number in range(200)]
    assert user.server.client.execute("f", "first") == "first"
    user.cap_memory(100 * MIB)
    assert user.server.client.execute_many("f", calls) == calls
