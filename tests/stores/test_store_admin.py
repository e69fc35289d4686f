"""Deploying to a shared store, and looking after it."""

import json

import pytest
from checkout import command, succeed
from store_support import LEDGER, Node
from waiting import until

import drpc

FIXED = """
name: app
states: {counts: {}}
streams:
  words:
    source: {type: fixed, fields: word, batches: [[[a], [b]], [[a]]]}
    steps: [{group_by: word}, {persistent_aggregate: {state: counts, fn: count, out: n}}]
"""
COUNTS = {'["a"]': [2], '["b"]': [1]}


def stored_entries(store, table):
    if store.type == "redis":
        return int(store.run("HLEN", f"drpc:{{app}}:state:{table}"))
    return store.rows(f"SELECT count(*) FROM drpc_entries JOIN drpc_states ON id = state WHERE name = '{table}'")[0][0]


def test_the_state_commands_work_on_any_server(store, node):
    first, second = node(FIXED, store.spec), node(FIXED, store.spec)
    assert second.entries("counts") == COUNTS
    assert second.command("state", "list").split()[-4:] == ["app.counts", store.type, "word", "2"]
    first.command("state", "import", "app.counts", "--replace", stdin='{"key":["c"],"value":[7]}\n')
    assert json.loads(second.command("state", "get", "app.counts", "c"))["value"] == [7]
    assert stored_entries(store, "counts:1:1") == 1
    second.command("state", "drop", "app.counts")
    assert first.entries("counts") == COUNTS
    for one in (first, second):
        one.admin.undeploy("app")
    assert first.entries("counts") == COUNTS
    first.command("state", "drop", "app")
    assert stored_entries(store, "counts:1:1") == 0


def test_only_deployments_that_give_one_name_share(store, node):
    node(FIXED, {**store.spec, "name": "it's {ours}"})
    reader = "name: app\nstates: {counts: {}}\nfunctions: {all: [{state_scan: {state: counts, out: [word, n]}}]}"
    assert sorted(node(reader, {**store.spec, "name": "it's {ours}"}).ask("all")) == [["", "a", 2], ["", "b", 1]]
    stranger = node(reader, store.spec)
    assert stranger.ask("all") == []
    node(FIXED, store.spec)
    assert len(stranger.ask("all")) == 2


def test_another_server_may_not_misread_what_is_stored(store, node):
    node(FIXED, store.spec)
    with pytest.raises(drpc.DrpcError, match=r"would now be kept by \[max\]"):
        node(FIXED.replace("fn: count", "in: word, fn: max"), store.spec)
    with pytest.raises(drpc.DrpcError, match='stream "words" has already read'):
        node(FIXED.replace("words:", "renamed:"), store.spec)


def test_entries_expire_and_are_deleted_as_others_are_written(store, node):
    one = node(LEDGER.replace("sums: {}", "sums: {ttl: 700ms}"), store.spec)
    one.push([[str(key), 1] for key in range(3000)])
    assert stored_entries(store, "sums:1:1") == 3000
    until(lambda: one.ask("sum", "7") == [[None]])
    until(lambda: one.push([["7", 1]]) and stored_entries(store, "sums:1:1") == 1)


JOB = """
name: app
states: {sums: {}}
jobs:
  add:
    source: {type: sequence, count: 1000}
    chunk: 100
    steps: [{persistent_aggregate: {state: sums, in: n, fn: sum, out: sum}}]
functions:
  sum: [{state_query: {state: sums, out: sum}}, {project: sum}]
"""


def test_each_run_of_a_job_counts_once_on_whichever_server(store, node, write, tmp_path):
    nodes = [node(JOB, store.spec) for _ in range(2)]
    for runs, one in enumerate(nodes, 1):
        one.command("job", "start", "app.add", "--wait", "--again")
        assert nodes[0].ask("sum") == [[runs * sum(range(1000))]]
    run = ["run", write(JOB, store.spec), "--job", "add"]
    succeed(*run)
    assert nodes[0].ask("sum") == [[2 * sum(range(1000))]]
    succeed(*run, "--data-dir", tmp_path, "--again")
    assert nodes[0].ask("sum") == [[3 * sum(range(1000))]]


def test_each_server_writes_its_own_batches_to_its_own_file(redis, node, tmp_path):
    text = LEDGER.replace("- as: rows", '- sink: {type: file, path: "%s"}\n      - as: rows')
    paths = [tmp_path / "one" / "out.csv", tmp_path / "two" / "out.csv"]
    for path in paths:
        path.parent.mkdir()
    nodes = [node(text % path, redis.spec) for path in paths]
    for amount in range(4):
        nodes[amount % 2].push([["a", amount]])
        nodes[0].server.restart()
    assert [path.read_text().split() for path in paths] == [["key,amount", "a,0", "a,2"], ["key,amount", "a,1", "a,3"]]


def test_a_position_may_not_move_to_another_store_and_repeat_a_sinks_rows(redis, node, write, tmp_path):
    text = FIXED.replace("[{group_by", f'[{{sink: {{type: file, path: "{tmp_path}/out.csv"}}}}, {{group_by')
    for before, after in (({"type": "embedded"}, {**redis.spec, "name": "new"}), (redis.spec, {"type": "embedded"})):
        one = node(text, before)
        with pytest.raises(drpc.DrpcError, match="its position is in another store"):
            one.admin.deploy(write(text, after))
        one.server.kill()


REDIS = {"type": "redis", "url": "redis://127.0.0.1"}
GROUPED = FIXED.replace(
    "type: fixed, fields: word, batches: [[[a], [b]], [[a]]]",
    "type: kafka, brokers: 127.0.0.1, topic: t, group: g, format: jsonl, fields: word",
)


@pytest.mark.parametrize(
    ("text", "spec", "complaint"),
    [
        (LEDGER.replace("total: {}", "total: {store: embedded}"), REDIS, "cannot commit together"),
        ("states: {t: {load: {source: {type: sequence, count: 1}}}}", REDIS, "fills a look-up table for itself"),
        (GROUPED.replace("[{group_by", "[{sink: {type: file, path: o.csv}}, {group_by"), REDIS, "several partitions"),
        (FIXED, {"type": "redis"}, "needs a `url`"),
        (FIXED, {"type": "memory", "url": "redis://:s3cret@127.0.0.1"}, "are for the stores redis and postgres"),
        (FIXED, {"type": "redis", "url": "rediss://:s3cret@127.0.0.1"}, "no TLS"),
        (FIXED, {"type": "redis", "url": "redis://:s3cret/x@127.0.0.1"}, "must be redis://"),
        (FIXED, {"type": "redis", "url": "redis://:s3cret%@127.0.0.1"}, "must be redis://"),
        (FIXED, {"type": "redis", "url": "redis://me:s3cret"}, "must be redis://"),
        (FIXED, {"type": "postgres", "url": "redis://:s3cret@127.0.0.1"}, "must be postgresql://"),
        (FIXED, {"type": "postgres", "url": "postgresql://u:s3cret/x@127.0.0.1"}, "ambiguous"),
    ],
)
def test_what_cannot_be_right_is_refused(write, text, spec, complaint):
    done = command("explain", write(text, spec))
    assert done.returncode == 2
    assert complaint in done.stderr
    assert "app.yaml" in done.stderr
    assert "s3cret" not in done.stderr


def test_a_redis_that_would_evict_states_is_refused(redis, node):
    redis.run("CONFIG", "SET", "maxmemory", "1gb", "maxmemory-policy", "allkeys-lru")
    try:
        with pytest.raises(drpc.DrpcError, match="noeviction"):
            node(FIXED, redis.spec)
    finally:
        redis.run("CONFIG", "SET", "maxmemory", "0", "maxmemory-policy", "noeviction")


def test_a_password_is_never_shown(store, drpc_servers, write):
    one = Node(drpc_servers())
    path = write(JOB + "arguments: {url: none}", {"type": store.type, "url": "${url}"})
    wrong = one.attempt("deploy", path, "--set", "url=" + store.url.replace(store.password, store.password + "-not"))
    assert wrong.returncode != 0
    assert "password" in wrong.stderr
    shown = wrong.stderr + one.command("deploy", path, "--set", f"url={store.url}")
    shown += one.command("job", "start", "app.add", "--wait", "--json")
    for words in ("status app --json", "status app", "list --json", "logs app", "job list --json", "state list"):
        shown += one.command(*words.split())
    assert f"127.0.0.1:{store.port}" in shown
    assert store.password not in shown + one.server.log.read_text()
