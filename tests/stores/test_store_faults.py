"""Servers and stores that die, freeze, restart, and lose answers."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count

import pytest
from relay import Relay
from store_support import LEDGER, recording
from waiting import until

import drpc

READS_TWICE = """
name: app
states: {sums: {}, total: {}}
functions:
  both: [{state_query: {state: sums, in: args, out: sum}}, {state_query: {state: total, out: total}}]
"""
LINES = """
name: app
states: {sums: {}}
streams:
  lines:
    source: {type: file, path: "%s", follow: true}
    batch: {max_rows: 20}
    steps:
      - each: {in: line, fn: to_int, out: n}
      - persistent_aggregate: {state: sums, in: n, fn: sum, out: sum}
functions:
  sum: [{state_query: {state: sums, out: sum}}, {project: sum}]
"""


def test_a_commit_whose_answer_is_lost_is_applied_once(store, node):
    with Relay(store) as relay:
        one, other = node(LEDGER, relay.spec), node(LEDGER, store.spec)
        relay.instead_of_answer = lambda: None
        assert one.ask("next") == 1
        # Others may commit before it asks again.
        relay.instead_of_answer = partial(one.while_frozen, lambda: other.ask("next"))
        assert one.ask("next") == 2
        assert (other.ask("next"), relay.requests.count("commit")) == (4, 4)


def test_a_commit_that_comes_after_its_turn_has_passed_is_refused(store, node):
    with Relay(store) as relay:
        stale, other = node(LEDGER, relay.spec), node(LEDGER, store.spec)
        relay.before_commit = partial(stale.while_frozen, lambda: other.ask("next"))
        with pytest.raises(drpc.UnavailableError, match="turn to write had passed"):
            stale.ask("next")
        assert stale.ask("next") == 2
        # A stream runs its batch again, on what the other wrote.
        relay.before_commit = partial(stale.while_frozen, lambda: other.push([["a", 10]]))
        stale.push([["a", 1]])
        assert other.ask("totals") == [[1, 11, 11]]


def test_one_server_reads_a_file_and_another_takes_over(store, node, tmp_path):
    path = tmp_path / "numbers.txt"
    path.touch()
    written = 0

    def append():
        nonlocal written
        with path.open("a") as file:
            file.writelines(f"{n}\n" for n in range(written, written + 5000))
        written += 5000

    def counted_by(one):
        until(lambda: one.ask("sum") == [[sum(range(written))]] and one.stream().state == "running")

    first = node(LINES % path, store.spec)
    append()
    counted_by(first)
    second = node(LINES % path, store.spec)
    until(lambda: second.stream().state == "standby")
    assert "another server reads" in second.stream().cause
    append()
    first.while_frozen(lambda: (append(), counted_by(second)))
    append()
    until(lambda: first.stream().state == "standby")
    append()
    second.server.kill()
    append()
    counted_by(first)
    assert first.stream().read == written


def test_calls_and_pushes_wait_out_a_restart_of_the_store(store, node):
    nodes = [node(LEDGER, store.spec) for _ in range(2)]
    steps = [partial(nodes[0].ask, "totals"), *(partial(one.push, [["a", 1]]) for one in nodes)]
    with recording(*steps) as results:
        for _ in range(2):
            goal = max(map(len, results[1:])) + 10
            until(lambda goal=goal: min(map(len, results[1:])) >= goal)
            store.stop()
            until(lambda: "out of reach" in nodes[1].stream().cause)
            store.start()
    pushed = sum(map(sum, results[1:]))
    assert nodes[1].ask("totals") == [[1, pushed, pushed]]
    until(lambda: nodes[1].stream().state == "running")


def crash(postgres):
    """It stops at once, and loses its leases."""
    postgres.process.send_signal(signal.SIGQUIT)
    postgres.process.wait()
    postgres.start()


def test_a_call_reads_one_moment_through_a_crash_of_postgres(postgres, node):
    with Relay(postgres) as relay:
        reader, writer = node(READS_TWICE, relay.spec), node(LEDGER, postgres.spec)
        writer.push([["a", 1]])
        reads = count(1)

        def before_read():
            if next(reads) == 2:
                writer.push([["a", 10]])
                crash(postgres)

        relay.before_read = before_read
        assert reader.ask("both", "a") == [["a", 1, 1]]
        assert reader.ask("both", "a") == [["a", 11, 11]]


def test_pushes_count_once_through_a_crash_of_postgres(postgres, node):
    nodes = [node(LEDGER, postgres.spec) for _ in range(2)]
    with recording(*(partial(one.push, [["a", 1]]) for one in nodes)) as results:
        for _ in range(2):
            goal = max(map(len, results)) + 10
            until(lambda goal=goal: min(map(len, results)) >= goal)
            crash(postgres)
    pushed = sum(map(sum, results))
    assert nodes[0].ask("totals") == [[1, pushed, pushed]]


def test_a_server_starts_while_its_store_is_down(redis, node):
    fixed = "streams:\n  first: {source: {type: fixed, fields: n, batches: [[[1]]]}, steps: [{sink: {type: log}}]}"
    one = node(LEDGER.replace("streams:", fixed), redis.spec)
    one.push([["a", 1]])
    redis.stop()
    one.server.restart()
    until(lambda: one.stream().state == "retrying")
    redis.start()
    one.push([["a", 1]])
    assert one.ask("totals") == [[1, 2, 2]]


def test_a_stream_reads_again_what_its_store_has_lost(store, node, tmp_path):
    path = tmp_path / "numbers.txt"
    path.write_text("1\n2\n")
    one = node(LINES % path, store.spec)
    until(lambda: one.ask("sum") == [[3]])
    store.empty()
    with path.open("a") as file:
        file.write("4\n")
    until(lambda: one.stream().read == 3)
    assert one.ask("sum") == [[7]]


def test_a_frozen_store_holds_up_only_the_calls_that_need_it(store, node):
    own = "  own: [{state_update: {state: own, key: args, lua: 'return 1, 1', out: n}}, {project: n}]\n"
    one = node(LEDGER.replace("calls: {}", "calls: {}, own: {store: memory}") + own, store.spec, "--threads", "1")
    one.push([["a", 1]])
    # More than any pool has threads.
    callers = 100
    started = threading.Barrier(callers + 1)

    def read():
        started.wait()
        return one.ask("sum", "a")

    store.freeze()
    with ThreadPoolExecutor(callers) as pool:
        try:
            reads = [pool.submit(read) for _ in range(callers)]
            started.wait()
            with pytest.raises(drpc.DeadlineExceededError):
                one.ask("sum", "a", timeout=0.5)
            assert (one.ask("echo", "1"), one.ask("own")) == (1, [[1]])
            assert not any(read.done() for read in reads)
        finally:
            store.thaw()
    assert [read.result() for read in reads] == [[[1]]] * callers
