"""Servers that divide a topic through a consumer group and a shared store."""

import pytest
from freezing import freeze, thaw
from waiting import until, until_equal

QUICK = {"session.timeout.ms": 3000, "heartbeat.interval.ms": 200}


@pytest.fixture
def member(at):
    return lambda topic, **more: at(topic, group=topic, properties=QUICK, discover="300ms", **more)


def shares(*servers):
    """How many partitions each has, if no two have the same."""
    owned = [list(server.stream().partitions) for server in servers]
    every = [partition for partitions in owned for partition in partitions]
    return sorted(map(len, owned)) if len(set(every)) == len(every) else None


@pytest.mark.parametrize(("database", "frozen"), [("redis", True), ("postgres", False)])
def test_partitions_are_divided_and_taken_over(request, node, kafka, at, member, counting, database, frozen):
    store = request.getfixturevalue(database)
    source, target = kafka.topic(4), kafka.topic(2)
    topology = counting(member(source), {"sink": at(target)}, store=store.spec, batch={"max_rows": 50})
    lines = [f"line {n}" for n in range(4000)]
    first, second = node(topology), node(topology)
    until_equal(lambda: shares(first, second), [2, 2])

    kafka.produce(source, lines[:3000])
    until(lambda: second.ask("totals")[0][1] > 200)
    freeze(first.server) if frozen else first.server.kill()
    until_equal(lambda: shares(second), [4])
    thaw(first.server) if frozen else first.server.start()
    until_equal(lambda: shares(first, second), [2, 2])
    kafka.produce(source, lines[3000:])
    second.command("deactivate", "app")
    until_equal(lambda: first.ask("totals"), [[4000, 4000]])
    until_equal(lambda: (shares(first), first.stream().HasField("lag"), first.stream().lag), ([4], True, 0))
    until_equal(lambda: sorted(kafka.read(target)), sorted(lines))


def test_a_partition_added_after_latest_is_read_whole(node, kafka, redis, member, counting):
    topic = kafka.topic(2)
    kafka.produce(topic, ["old"] * 2)
    server = node(counting(member(topic, start="latest"), store=redis.spec))
    until_equal(lambda: shares(server), [2])
    server.command("deactivate", "app")
    kafka.grow(topic, 3)
    kafka.produce(topic, "abc")
    server.command("activate", "app")
    until_equal(lambda: server.ask("counts"), [["a", 1], ["b", 1], ["c", 1]])
    kafka.grow(topic, 4)
    kafka.produce(topic, "d", partition=3)
    until_equal(lambda: server.ask("totals"), [[4, 4]])


def test_a_window_through_a_repartition_topic(node, kafka, redis, at, member):
    clicks, by_page = kafka.topic(3), kafka.topic(2)
    pages = [f"page-{n % 7}" for n in range(700)]
    kafka.produce(clicks, pages, timestamps=range(10_000, 10_700))
    count = {"size": "10s", "time": "time", "lateness": "5s", "aggregate": {"fn": "count", "out": "n"}}
    scan = [{"state_scan": {"state": "views", "out": ["line", "start", "end", "n"]}}, {"sort": {"by": "line"}}]
    topology = {
        "states": {"views": {"store": redis.spec}},
        "streams": {
            "shuffle": {
                "source": member(clicks, timestamp="time"),
                "steps": [{"sink": at(by_page, key="line", fields="line", timestamp="time")}],
            },
            "count": {
                "source": member(by_page, timestamp="time"),
                "steps": [
                    {"group_by": "line"},
                    {"window": count},
                    {"sink": {"type": "state", "state": "views", "keys": ["line", "window_start"]}},
                ],
            },
        },
        "functions": {"views": [*scan, {"project": ["line", "n"]}]},
    }
    servers = [node(topology), node(topology)]
    until_equal(lambda: sorted(len(server.stream("shuffle").partitions) for server in servers), [1, 2])
    until_equal(lambda: len(kafka.read(by_page)), 700)
    kafka.produce(clicks, pages[:7], timestamps=[60_000] * 7)
    until_equal(lambda: servers[0].ask("views"), [[page, 100] for page in pages[:7]])


def test_a_session_that_the_broker_refuses_is_shown(node, kafka, redis, at, counting):
    brief = {"session.timeout.ms": 500, "heartbeat.interval.ms": 100}
    server = node(counting(at(kafka.topic(), group="brief", properties=brief), store=redis.spec))
    until(lambda: "Invalid session timeout" in server.stream().cause)


def test_quiet_partitions_are_read_again_when_their_positions_are_lost(node, kafka, redis, member, counting):
    topic = kafka.topic(3)
    kafka.produce(topic, "abc")
    server = node(counting(member(topic), store=redis.spec))
    until_equal(lambda: server.ask("totals"), [[3, 3]])
    redis.empty()
    kafka.produce(topic, "d", partition=0)
    until_equal(lambda: server.ask("totals"), [[4, 4]])


def test_deployments_that_name_one_group_but_share_no_state_each_count_all(node, kafka, redis, member, counting):
    topic = kafka.topic(4)
    source = member(topic)
    servers = [node(counting(source, store={**redis.spec, "name": name})) for name in ("one", "other")]
    until_equal(lambda: [len(server.stream().partitions) for server in servers], [2, 2])
    kafka.produce(topic, "abcd")
    until_equal(lambda: [server.ask("totals") for server in servers], [[[4, 4]]] * 2)
    assert "a `group` of its own" in servers[0].command("logs", "app")

    # What it took on goes back to a server that does share its states.
    servers[1].redeploy(counting(source, store={**redis.spec, "name": "one"}))
    until_equal(lambda: [len(server.stream().partitions) for server in servers], [2, 2])


def test_a_member_shows_the_counts_of_all_partitions(node, kafka, redis, member, counting):
    topic = kafka.topic()
    kafka.produce(topic, "abc")
    topology = counting(member(topic), store=redis.spec)
    servers = [node(topology), node(topology)]
    until_equal(lambda: [server.stream().read for server in servers], [3, 3])
    servers[0].command("deactivate", "app")
    assert servers[0].stream().read == 3
    servers[0].server.restart()
    assert servers[0].stream().read == 3
    assert servers[0].stream().last_commit


def test_windows_still_close_after_a_move_to_a_topic_with_fewer_partitions(node, kafka, redis, member):
    def topology(topic):
        window = {"size": "1s", "time": "time", "lateness": "1ms", "aggregate": {"fn": "count", "out": "n"}}
        steps = [{"window": window}, {"persistent_aggregate": {"state": "total", "in": "n", "fn": "sum", "out": "n"}}]
        return {
            "states": {"total": {"store": redis.spec}},
            "streams": {"s": {"source": member(topic, timestamp="time"), "steps": steps}},
            "functions": {"total": [{"state_query": {"state": "total", "out": "n"}}, {"project": "n"}]},
        }

    wide, narrow = kafka.topic(3), kafka.topic(2)
    kafka.produce(wide, "abc", timestamps=[1000] * 3)
    server = node(topology(wide))
    until_equal(lambda: server.stream().read, 3)
    kafka.produce(narrow, "de", timestamps=[5000] * 2)
    server.redeploy(topology(narrow))
    until_equal(lambda: server.ask("total"), [[3]])
