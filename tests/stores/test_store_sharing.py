"""Several servers on the same states."""

import json
import random
from functools import partial

import pytest
from checkout import BIN
from relay import Relay
from store_support import LEDGER, Node, recording, together
from waiting import until

import drpc

AGGREGATES = ["sum", "min", "max", "avg", "count_distinct", "collect"]

FOLDS = """
      - from: rows
      - group_by: key
      - persistent_aggregate: {state: NAME, in: amount, fn: NAME, out: value}"""

EVERYTHING = """
name: app
states: {count: {}, trail: {}, notes: {}, windows: {}, %s}
functions:
  toggle:
    - state_update: {state: notes, key: args, lua: "if value then return nil, 0 end return true, 1", out: there}
  forget: [{state_clear: {state: notes}}]
  notes: [{state_scan: {state: notes, out: [key, note]}}, {sort: {by: key}}]
streams:
  rows:
    source: {type: push, fields: [key, amount]}
    steps:
      - as: rows
      - group_by: key
      - persistent_aggregate: {state: count, fn: count, out: n}
      - from: rows
      - group_by: key
      - persistent_aggregate:
          {state: trail, in: amount, lua: {init: "return 0", reduce: "return (acc * 31 + amount) & 65535"}, out: t}
      - from: rows
      - group_by: key
      - window: {size: 3, aggregate: {in: amount, fn: collect, out: last}, state: windows}
""".replace("%s", ", ".join(name + ": {}" for name in AGGREGATES))
EVERYTHING += "".join(FOLDS.replace("NAME", name) for name in AGGREGATES)

LONG = "x" * 9000
KEYS = ["", "a", "'; DROP TABLE drpc_entries; --", "\r\n*1\r\n", "\0", "é%s", LONG, LONG + "y", 1, 1.5, None]


def test_two_servers_on_a_store_give_what_one_embedded_store_gives(store, node):
    draw = random.Random(store.type)
    alone = node(EVERYTHING, {"type": "embedded"})
    pair = [node(EVERYTHING, store.spec) for _ in range(2)]
    for _ in range(80):
        sides = (alone, draw.choice(pair))
        if (act := draw.choice(["push"] * 8 + ["toggle"] * 5 + ["notes"] * 3 + ["forget"])) == "push":
            rows = [[draw.choice(KEYS), draw.randrange(-50, 50)] for _ in range(draw.randrange(1, 12))]
            push_id = str(draw.randrange(200))
            for side in sides:
                side.push(rows, push_id=push_id)
        else:
            key = str(draw.choice(KEYS))
            assert sides[0].ask(act, key) == sides[1].ask(act, key)
    for state in [*AGGREGATES, "count", "trail", "notes", "windows"]:
        assert draw.choice(pair).entries(state) == alone.entries(state), state
    assert len(alone.entries("sum")) == len(KEYS)


def test_servers_that_write_the_same_keys_at_once_all_get_on_and_lose_nothing(store, node):
    nodes = [node(LEDGER, store.spec) for _ in range(3)]
    rows = [[str(key), 1] for key in range(50)]
    steps = [step for one in nodes for step in (partial(one.push, rows), partial(one.ask, "next", "hot"))]
    with recording(*steps) as results:
        until(lambda: min(map(len, results)) >= 30)
    pushed = sum(sum(counts) for counts in results[::2])
    assert nodes[0].ask("totals") == [[50, pushed, pushed]]
    numbers = sorted(number for numbers in results[1::2] for number in numbers)
    assert numbers == list(range(1, len(numbers) + 1))


def test_a_push_that_comes_to_two_servers_at_once_counts_once(store, node):
    nodes = [node(LEDGER, store.spec) for _ in range(2)]
    for number in range(40):
        together(*(partial(one.push, [["a", 1]], push_id=str(number)) for one in nodes))
    assert nodes[0].ask("totals") == [[1, 40, 40]]


def test_pushes_reach_a_table_once_and_their_bad_rows_are_set_aside(redis, postgres, node):
    postgres.run("CREATE TABLE amounts (key text, amount int CHECK (amount >= 0))")
    sink = f'- sink: {{type: sql, url: "{postgres.url}", table: amounts}}'
    text = LEDGER.replace("steps:", f"on_error: skip\n    steps:\n      {sink}")
    nodes = [node(text, redis.spec) for _ in range(2)]

    def taken(one, number):
        try:
            return one.push([["a", number], ["a", -1]], push_id=str(number))
        except drpc.UnavailableError as error:
            assert "another server has yet to commit" in str(error)

    for number in range(10):
        together(*(partial(until, partial(taken, one, number)) for one in nodes))
    assert postgres.rows("SELECT amount FROM amounts ORDER BY 1") == [[number] for number in range(10)]
    assert nodes[0].ask("totals") == [[1, 45, 45]]
    files = [path for one in nodes for path in one.server.data_dir.glob("dead-letters/app/*")]
    assert sum(len(path.read_text().splitlines()) for path in files) == 10


def test_a_call_sees_one_moment_through_many_reads(store, node):
    writer, reader = node(LEDGER, store.spec), node(LEDGER, store.spec)
    many = [[str(key), 1] for key in range(5000)]
    draw = random.Random(1)

    def write():
        writer.ask("clear")
        writer.push(many)
        for _ in range(30):
            writer.push([[str(draw.randrange(6000)), 1] for _ in range(20)])

    with recording(write, lambda: reader.ask("totals")[0]) as (rounds, answers):
        until(lambda: len(rounds) >= 3 and len(answers) >= 30)
    assert all(sums == (total or 0) for _, sums, total in answers)
    assert len({total for _, _, total in answers}) > 3


ONE_STATE = """
name: app
states: {sums: {}}
streams:
  rows:
    source: {type: push, fields: {key: string, amount: int}}
    steps: [{group_by: key}, {persistent_aggregate: {state: sums, in: amount, fn: sum, out: sum}}]
functions:
  sum: [{state_query: {state: sums, in: args, out: sum}}, {project: sum}]
"""


def test_a_batch_is_one_read_and_one_commit_however_many_its_keys(store, node):
    with Relay(store) as relay:
        one = node(ONE_STATE, relay.spec)
        other = node(ONE_STATE, store.spec)
        for _ in range(3):
            other.push([["a", 1]])
            relay.requests.clear()
            one.push([[str(key), 1] for key in range(20_000)])
        assert (relay.requests.count("read"), relay.requests.count("commit")) == (1, 1)
        relay.requests.clear()
        one.push([[str(key), 1] for key in range(20_000)])
        assert (relay.requests.count("read"), relay.requests.count("commit")) == (0, 1)
    assert other.ask("sum", "19999") == [[4]]


WINDOWS = """
name: app
states: {closed: {}}
streams:
  rows:
    source: {type: push, fields: {time: int}}
    steps:
      - window: {size: 100ms, %s aggregate: {fn: count, out: n}}
      - persistent_aggregate: {state: closed, in: n, fn: sum, out: rows}
functions:
  closed: [{state_query: {state: closed, out: rows}}, {project: rows}]
"""


def test_windows_of_arrival_time_take_every_row_though_a_server_dies(store, node):
    nodes = [node(WINDOWS % "", store.spec) for _ in range(2)]
    with recording(*(partial(one.push, [0] * 10) for one in nodes)) as results:
        until(lambda: min(map(len, results)) >= 60)
    last = nodes[1].push([0])
    nodes[1].server.kill()
    until(lambda: nodes[0].ask("closed") == [[sum(map(sum, results)) + last]])


def test_a_row_of_event_time_is_in_its_window_or_counted_as_late(store, node):
    nodes = [node(WINDOWS % "time: time, lateness: 0ms,", store.spec) for _ in range(2)]

    def push_all(one):
        return sum(one.push([time]) for time in range(0, 6000, 60))

    pushed = sum(together(*(partial(push_all, one) for one in nodes)))
    nodes[0].push([10_000])
    assert nodes[0].ask("closed")[0][0] + nodes[0].stream().late == pushed


DIVIDED = """
name: app
states: {closed: {}}
streams:
  rows:
    source:
      {type: kafka, brokers: "%s", topic: %s, group: %s, format: jsonl, fields: {time: int},
       properties: {session.timeout.ms: 2000, heartbeat.interval.ms: 200}}
    batch: {max_rows: 50}
    steps:
      - window: {size: 100ms, time: time, lateness: 0ms, aggregate: {fn: count, out: n}}
      - group_by: window_start
      - persistent_aggregate: {state: closed, in: n, fn: collect, out: counts}
functions:
  closed: [{state_scan: {state: closed, out: [start, counts]}}, {project: [start, counts]}, {sort: {by: start}}]
"""


def test_a_window_waits_for_the_slowest_partition_but_not_for_an_empty_one(store, node, kafka):
    topic = kafka.topic(3)
    for partition, step in enumerate((100, 1)):
        kafka.produce(topic, [json.dumps({"time": time}) for time in range(0, 2001, step)], partition=partition)
    nodes = [node(DIVIDED % (kafka.address, topic, topic), store.spec) for _ in range(2)]
    closed = until(lambda: len(rows := nodes[1].ask("closed")) == 20 and rows)
    assert closed == [[start, [101]] for start in range(0, 2000, 100)]
    with pytest.raises(drpc.DrpcError, match="with a `group`, and would now read it again"):
        node(DIVIDED.replace("group: %s, ", "") % (kafka.address, topic), store.spec)


def test_programs_on_two_servers_share_their_states_and_run_a_stream_once(store, drpc_servers):
    nodes = [Node(drpc_servers()) for _ in range(2)]
    arguments = {"url": store.url, "count": "20000"}
    together(*(partial(one.admin.deploy_program, "app", BIN / "state-worker", arguments=arguments) for one in nodes))
    numbers = together(*(partial(one.ask, "add", "key") for one in nodes * 10))
    assert sorted(numbers) == list(range(1, 21))
    for one in nodes:
        one.push([5], "pushed")
        until(lambda one=one: one.admin.status("app").streams[1].state == "ended")
    assert nodes[0].ask("total") == [[sum(range(20_000)) + 10]]
    assert nodes[1].server.client.execute("name", "1") == "one"
