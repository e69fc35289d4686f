"""Streams from and to Kafka, with embedded state, through crashes and outages."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource
from freezing import frozen
from waiting import until, until_equal

NAMED = {"in": "n", "fn": "to_string", "out": "line"}


def delete_before(kafka, topic, offset):
    for future in kafka.admin.delete_records([TopicPartition(topic, 0, offset)]).values():
        future.result()


def limit_messages(kafka, topic, size):
    entry = ConfigEntry("max.message.bytes", str(size), incremental_operation=AlterConfigOpType.SET)
    resource = ConfigResource("topic", topic, incremental_configs=[entry])
    kafka.admin.incremental_alter_configs([resource])[resource].result()


def test_the_library_is_loaded_on_first_use(node, kafka, at, counting):
    server = node(counting({"type": "push"}))
    maps = Path(f"/proc/{server.server.process.pid}/maps")
    assert "librdkafka" not in maps.read_text()
    server.redeploy(counting(at(kafka.topic())))
    assert "librdkafka" in maps.read_text()


def test_kills_change_no_count_and_repeat_no_message(node, kafka, at, counting):
    source, target = kafka.topic(3), kafka.topic(2)
    lines = [f"line {n}" for n in range(6000)]
    kafka.produce(source, lines)
    server = node(counting(at(source), {"sink": at(target, key="line")}, batch={"max_rows": 100}))
    chance = random.Random(5)
    for goal in sorted(chance.sample(range(100, 5500), 4)):
        until(lambda goal=goal: server.stream().read >= goal)
        server.server.restart()
    until_equal(lambda: server.ask("totals"), [[6000, 6000]])
    until_equal(lambda: sorted(kafka.read(target)), sorted(lines))


def test_a_batch_that_kafka_has_and_the_state_lacks_is_not_written_again(node, kafka, at, counting):
    source, first, second = kafka.topic(2), kafka.topic(), kafka.topic()
    lines = [letter * 500 for letter in "abcd"]
    # The first sink commits, and then the broker refuses the second's messages.
    limit_messages(kafka, second, 100)
    kafka.produce(source, lines[:2])
    server = node(counting(at(source), {"sink": at(first)}, {"sink": at(second)}, on_error={"retries": 1}))
    until_equal(lambda: server.stream().state, "suspended")
    assert "too large" in server.stream().cause
    assert kafka.read(first) == lines[:2]
    assert server.ask("totals") == [[0, 0]]

    server.server.kill()
    limit_messages(kafka, second, 100_000)
    kafka.produce(source, lines[2:])
    server.server.start()
    until_equal(lambda: server.ask("totals"), [[4, 4]])
    until_equal(lambda: [sorted(kafka.read(topic)) for topic in (first, second)], [lines, lines])


def test_a_batch_that_was_cut_off_is_finished_before_another_topic(node, kafka, at, counting):
    old, new, target = kafka.topic(), kafka.topic(), kafka.topic()
    limit_messages(kafka, target, 200)
    kafka.produce(old, ["a" * 500])
    kafka.produce(new, "b")
    server = node(counting(at(old), {"sink": at(target)}, on_error={"retries": 0}))
    until_equal(lambda: server.stream().state, "suspended")
    limit_messages(kafka, target, 100_000)
    server.redeploy(counting(at(new), {"sink": at(target)}))
    until_equal(lambda: server.ask("counts"), [["a" * 500, 1], ["b", 1]])
    until_equal(lambda: kafka.read(target), ["a" * 500, "b"])


def test_an_outage_is_waited_out(node, kafka, at, counting):
    source, target, pushed = kafka.topic(2), kafka.topic(), kafka.topic()
    kafka.produce(source, "ab")
    copier = node(counting(at(source), {"sink": at(target)}))
    pusher = node(counting({"type": "push"}, {"sink": at(pushed)}))
    pusher.server.admin.push("app.lines", ["before"])
    until_equal(lambda: copier.ask("totals"), [[2, 2]])

    kafka.stop()
    with ThreadPoolExecutor() as pool:
        push = pool.submit(pusher.server.admin.push, "app.lines", ["during"])
        until_equal(lambda: [server.stream().state for server in (copier, pusher)], ["retrying"] * 2)
        until(lambda: not copier.stream().HasField("lag"))
        copier.server.restart()
        until(lambda: "no broker answers" in copier.stream().cause)
        assert copier.ask("totals") == [[2, 2]]
        kafka.start()
        push.result()
    kafka.produce(source, "cd")
    until_equal(lambda: copier.ask("totals"), [[4, 4]])
    until_equal(lambda: copier.stream().state, "running")
    until_equal(lambda: (sorted(kafka.read(target)), kafka.read(pushed)), (list("abcd"), ["before", "during"]))


def test_a_broker_that_hangs_does_not_hold_up_a_stop(node, kafka, at, counting):
    source, target = kafka.topic(), kafka.topic()
    reader = node(counting(at(source, discover="100ms")))
    sink = at(target, properties={"socket.timeout.ms": 2000})
    writer = node(counting({"type": "sequence", "rate": 50}, {"map": NAMED}, {"sink": sink}))
    until(lambda: reader.stream().batches > 0 and writer.stream().read > 0)
    with frozen(kafka):
        start = time.monotonic()
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda server: server.command("deactivate", "app"), (reader, writer)))
        assert time.monotonic() - start < 15
    written = writer.stream().read
    writer.command("activate", "app")
    until(lambda: writer.stream().read > written + 5)
    numbers = kafka.read(target)
    assert len(numbers) > written
    assert numbers == [str(n) for n in range(len(numbers))]


def test_many_partitions_with_messages_larger_than_their_fetches(node, kafka, at, counting):
    topic = kafka.topic(33)
    kafka.produce(topic, (f"{n:200000}" for n in range(132)))
    server = node(counting(at(topic), {"each": {"in": "line", "fn": "trim", "out": "line"}}))
    until_equal(lambda: server.ask("totals"), [[132, 132]])


def test_max_wait_lets_a_batch_fill(node, kafka, at, counting):
    topic = kafka.topic()
    size = {"aggregate": {"fn": "count", "out": "line"}}
    server = node(counting(at(topic), size, batch={"max_rows": 3, "max_wait": "1m"}))
    for lag, letter in enumerate("abc"):
        until_equal(lambda: (server.stream().batches, server.stream().lag), (1, lag))
        kafka.produce(topic, letter)
    until_equal(lambda: server.ask("counts"), [[3, 1]])


def test_latest_is_where_the_topic_ended_at_the_first_start(node, kafka, at, counting):
    topic = kafka.topic()
    kafka.produce(topic, ["old"])
    server = node(counting(at(topic, start="latest", discover="200ms")))
    until_equal(lambda: server.stream().batches, 1)
    server.server.kill()
    kafka.produce(topic, ["while down"])
    server.server.start()
    until_equal(lambda: server.ask("counts"), [["while down", 1]])
    kafka.grow(topic, 2)
    kafka.produce(topic, ["in a new partition"], partition=1)
    until_equal(lambda: server.ask("counts"), [["in a new partition", 1], ["while down", 1]])


def test_a_topic_is_waited_for_and_keeps_its_position_through_redeploys(node, kafka, at, counting):
    late, other = kafka.new_name(), kafka.topic()
    server = node(counting(at(late)))
    until_equal(lambda: server.stream().cause, f'Kafka topic "{late}": it does not exist')
    kafka.produce(kafka.topic(name=late), "a")
    kafka.produce(other, "b")
    until_equal(lambda: server.ask("totals"), [[1, 1]])
    server.redeploy(counting(at(other)))
    until_equal(lambda: server.ask("totals"), [[2, 2]])
    server.redeploy(counting(at(late)))
    kafka.produce(late, "c")
    until_equal(lambda: server.ask("counts"), [["a", 1], ["b", 1], ["c", 1]])


def test_messages_that_were_deleted_unread_are_an_error(node, kafka, at, counting):
    topic = kafka.topic()
    kafka.produce(topic, "a")
    server = node(counting(at(topic)))
    until_equal(lambda: server.ask("totals"), [[1, 1]])
    server.server.kill()
    kafka.produce(topic, "bcd")
    delete_before(kafka, topic, 3)
    server.server.start()
    until_equal(lambda: server.stream().state, "suspended")
    assert "offsets 1 to 2 of partition 0 were deleted before they were read" in server.stream().cause
    assert server.ask("totals") == [[1, 1]]

    server.redeploy(counting(at(topic, skip_deleted=True)))
    until_equal(lambda: server.ask("counts"), [["a", 1], ["d", 1]])
    assert "offsets 1 to 2 of partition 0 were deleted" in server.command("logs", "app")

    kafka.admin.delete_topics([topic])[topic].result()
    kafka.topic(name=topic)
    until_equal(lambda: server.stream().state, "suspended")
    assert "the topic has been made again" in server.stream().cause


def test_a_batch_that_must_come_again_may_be_gone_too(node, kafka, at, counting):
    source, target = kafka.topic(), kafka.topic()
    limit_messages(kafka, target, 200)
    kafka.produce(source, ["a" * 500, "b"])
    server = node(counting(at(source), {"sink": at(target)}, on_error={"retries": 0}))
    until_equal(lambda: server.stream().state, "suspended")
    delete_before(kafka, source, 1)
    server.command("activate", "app")
    until(lambda: "offsets 0 to 0 of partition 0 were deleted" in server.stream().cause)
    server.redeploy(counting(at(source, skip_deleted=True), {"sink": at(target)}))
    until_equal(lambda: (server.ask("counts"), kafka.read(target)), ([["b", 1]], ["b"]))


def test_a_deleted_transaction_marker_is_no_gap(node, kafka, at, counting):
    topic = kafka.topic()
    producer = Producer(kafka.client_settings({"transactional.id": topic}))
    producer.list_topics(topic, timeout=60)
    producer.init_transactions()
    producer.begin_transaction()
    producer.produce(topic, "a")
    producer.commit_transaction()
    # Were the marker's batch one to an aggregate, it would add a count of 0.
    server = node(counting(at(topic), {"aggregate": {"fn": "count", "out": "line"}}))
    until_equal(lambda: (server.ask("counts"), server.stream().lag), ([[1, 1]], 0))
    server.command("deactivate", "app")
    delete_before(kafka, topic, 2)
    kafka.produce(topic, "b")
    server.command("activate", "app")
    until_equal(lambda: server.ask("counts"), [[1, 2]])


def test_status_shows_the_lag(node, kafka, at, counting):
    topic = kafka.topic(2)
    kafka.produce(topic, "a" * 50)
    # The first batch fails, and waits for its next attempt.
    fails = {"each": {"in": "line", "lua": "error('no')", "out": "x"}}
    server = node(counting(at(topic), fails, batch={"max_rows": 1}, on_error={"wait": "1m"}))
    until_equal(lambda: (server.stream().state, server.stream().lag), ("retrying", 49))
    header, row = [
        line for line in server.command("status", "app").splitlines() if line.startswith(("STREAM", "lines"))
    ][:2]
    assert row[header.index("LAG") :].split() == ["49"]
    server.redeploy(counting(at(topic)))
    until_equal(lambda: (server.stream().read, server.stream().HasField("lag"), server.stream().lag), (50, True, 0))


def test_a_backlog_makes_no_row_late(node, kafka, at):
    topic = kafka.topic(2)
    # One fetch brings all of the quiet partition, but a small part of the busy one.
    kafka.produce(topic, ["x" * 200] * 40_000, partition=0, timestamps=range(1000, 41_000))
    kafka.produce(topic, ["y"] * 41, partition=1, timestamps=[*range(1000, 41_000, 1000), 60_000])
    steps = [
        {"window": {"size": "1s", "time": "time", "lateness": "1ms", "aggregate": {"fn": "count", "out": "n"}}},
        {"persistent_aggregate": {"state": "total", "in": "n", "fn": "sum", "out": "n"}},
    ]
    stream = {"source": at(topic, timestamp="time"), "batch": {"max_rows": 3000}, "steps": steps}
    total = [{"state_query": {"state": "total", "out": "n"}}, {"project": "n"}]
    server = node({"states": {"total": {}}, "streams": {"s": stream}, "functions": {"total": total}})
    until_equal(lambda: server.stream().read, 40_041)
    assert (server.stream().late, server.ask("total")) == (0, [[40_040]])


def test_each_replica_counts_everything_but_only_one_may_write(node, kafka, at, counting):
    source, target = kafka.topic(4), kafka.topic()
    kafka.produce(source, "abcd")
    replicas = [node(counting(at(source, group="g"))) for _ in range(2)]
    until_equal(lambda: [replica.ask("totals") for replica in replicas], [[[4, 4]]] * 2)

    for replica in replicas:
        replica.redeploy(counting(at(source, group="g"), {"sink": at(target)}))
    kafka.produce(source, "e")
    until_equal(lambda: sorted(replica.stream().state for replica in replicas), ["running", "suspended"])
    writer, refused = sorted(replicas, key=lambda replica: replica.stream().state)
    assert "another server writes this stream" in refused.stream().cause
    kafka.produce(source, "f")
    until_equal(lambda: writer.ask("totals"), [[6, 6]])
    until_equal(lambda: kafka.read(target), ["e", "f"])


def test_a_refused_login_suspends_the_stream_and_shows_no_secret(node, kafka, at, counting, monkeypatch):
    monkeypatch.setenv("KAFKA_BROKERS", kafka.secure_address)
    properties = kafka.secure_properties | {"sasl.password": "wrong-word"}
    server = node(
        counting(at(kafka.topic(), brokers="${env:KAFKA_BROKERS}", properties=properties), on_error={"retries": 0})
    )
    until_equal(lambda: server.stream().state, "suspended")
    shown = server.command("status", "app") + server.command("logs", "app") + server.server.log.read_text()
    assert "Authentication failed" in shown
    assert "wrong-word" not in shown
    assert kafka.secure_address not in shown
