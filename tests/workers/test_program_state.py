"""The states and streams of a deployed program, whose source is state_worker.cc."""

import os
import random
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from checkout import BIN
from deployed import Deployed
from waiting import repeating, until

import drpc


class App(Deployed):
    def __init__(self, server, script):
        super().__init__(server)
        self.call, self.script = server.client.execute, script

    def deploy(self, workers=3, **arguments):
        arguments = {name: str(value) for name, value in arguments.items()}
        self.admin.deploy_program("app", self.script, workers=workers, arguments=arguments)

    def push(self, rows, *flags):
        text = "".join(f'{{"n": {n}}}\n' for n in rows)
        return self.attempt("push", "app.pushed", "--format", "jsonl", *flags, stdin=text)

    def hanging_process(self):
        def find():
            return [line.text.split()[-1] for line in self.admin.logs("app") if line.text.startswith("hanging in")]

        return int(until(find)[0])

    def kill_processes(self):
        for worker in self.admin.status("app").workers:
            with suppress(ProcessLookupError):
                if worker.pid:
                    os.kill(worker.pid, signal.SIGKILL)


@pytest.fixture
def start_app(drpc_servers, tmp_path):
    script = tmp_path / "run"
    script.write_text(f'#!/bin/sh\nexec "{BIN}/state-worker"\n')
    return lambda *flags: App(drpc_servers(*flags), script)


@pytest.fixture
def app(start_app):
    return start_app()


def test_writers_in_three_processes_take_turns(app):
    app.deploy()
    replies = app.server.client.execute_many("add", ["a", "b", "c"] * 200)
    for key in range(3):
        assert sorted(map(int, replies[key::3])) == list(range(1, 201))
    app.call("remove", "b")
    app.server.restart()
    assert [app.call("get", key) for key in "abc"] == ["[[200]]", "[[null]]", "[[200]]"]
    app.call("clear", "")
    assert app.call("add", "a") == "1"


def test_a_call_sees_one_moment(app):
    app.deploy()
    seen = set()

    def read():
        [(count, copy)] = app.call("get-both", "k", returns=drpc.Rows)
        assert count == copy
        seen.add(count)

    with repeating(read, read):
        app.server.client.execute_many("add-both", ["k"] * 300)
        until(lambda: 300 in seen)


def test_a_look_up_table_is_read_but_never_written(app):
    app.deploy()
    with pytest.raises(drpc.FailedPreconditionError, match="its own copy of a look-up table"):
        app.call("rename", "1")
    assert app.call("name", "1") == "one"


def test_a_process_that_dies_gives_up_its_turn_and_only_that_key_waits(app):
    app.deploy()
    hanging = app.server.client.submit("hang", "k")
    pid = app.hanging_process()
    assert app.call("add", "other") == "1"
    with pytest.raises(drpc.DeadlineExceededError):
        app.call("add", "k", timeout=0.2)
    os.kill(pid, signal.SIGKILL)
    with pytest.raises(drpc.UnavailableError):
        hanging.result()
    assert app.call("add", "k") == "1"


def test_kills_of_processes_and_of_the_server_change_no_total(app):
    count, chance = 300_000, random.Random(1)
    app.deploy(count=count)
    replies, unanswered, pushed = [], [], []

    def added():
        try:
            replies.append(int(app.call("add", "k")))
        except drpc.DrpcError as error:
            unanswered.append(error)
            return False
        return True

    def add():
        until(added)

    def push():
        n = len(pushed) + 1
        until(lambda: app.push([n, n], "--id", str(n)).returncode == 0)
        pushed.append(n)

    with repeating(add, add, push):
        for _ in range(12):
            enough = len(replies) + chance.randint(1, 20)
            until(lambda enough=enough: len(replies) >= enough)
            app.server.restart() if chance.random() < 0.3 else app.kill_processes()
            app.admin = drpc.Admin(app.server.address, credentials=app.server.credentials)

    until(lambda: app.stream("numbers").state == "ended")
    assert (app.stream("numbers").read, app.stream("pushed").read) == (count, 2 * len(pushed))
    assert app.call("total", "") == f"[[{sum(range(count)) + 2 * sum(pushed)}]]"
    assert len(set(replies)) == len(replies)
    assert max(replies) < int(app.call("add", "k")) <= len(replies) + len(unanswered) + 1


@pytest.mark.parametrize("cache", ["1GiB", "1KiB"])
def test_a_large_state_is_read_from_memory_or_from_disk(start_app, cache):
    app = start_app("--state-cache-bytes", cache)
    app.deploy(count=100_000, keys=40_000, max_rows=7000)
    until(lambda: app.stream("numbers").state == "ended")
    assert app.call("total", "") == f"[[{sum(range(100_000))}]]"


def test_redeploys_under_calls_and_pushes_lose_nothing(app):
    app.deploy(count=50_000)
    replies, pushes = [], []
    with repeating(lambda: replies.append(int(app.call("add", "k"))), lambda: pushes.append(app.push([1]).stderr)):
        for version in range(40):
            app.deploy(workers=1, count=50_000)
            until(lambda version=version: min(len(replies), len(pushes)) > version)
    assert replies == list(range(1, len(replies) + 1))
    assert set(pushes) == {""}
    until(lambda: app.stream("numbers").state == "ended")
    assert app.call("total", "") == f"[[{sum(range(50_000)) + len(pushes)}]]"


def test_a_version_that_would_misread_a_state_is_refused(app):
    app.deploy()
    assert app.push([5]).returncode == 0
    with pytest.raises(drpc.FailedPreconditionError, match=r"was kept by .*sum.*drop it with `drpc state drop`"):
        app.deploy(aggregator="max")
    assert app.push([6]).returncode == 0
    assert app.call("total", "") == "[[11]]"


def test_a_program_of_streams_alone_follows_activation(app):
    app.deploy(functions="no")
    assert app.push([1, 2]).returncode == 0
    app.admin.deactivate("app")
    assert (app.stream("pushed").state, app.stream("pushed").read) == ("stopped", 2)
    app.kill_processes()
    assert "is stopped" in app.push([100]).stderr
    app.admin.activate("app")
    until(lambda: app.push([3], "--id", "third").returncode == 0)
    assert (app.stream("pushed").state, app.stream("pushed").read) == ("running", 3)
    app.admin.undeploy("app")
    app.deploy()
    assert app.call("total", "") == "[[6]]"


def test_a_process_whose_stream_will_not_stop_is_killed(app):
    app.deploy()
    with ThreadPoolExecutor() as pool:
        hanging = pool.submit(app.push, [-1])
        app.hanging_process()
        app.deploy()
        assert "may or may not have been committed" in hanging.result().stderr
    assert app.push([4]).returncode == 0
    assert app.call("total", "") == "[[4]]"
