"""What a stream does when a topic or a store is no longer what it was, or when others do its work too."""

import random
import shutil
import time

import pytest
from freezing import frozen
from waiting import until, until_equal


@pytest.fixture(params=["kafka", "sql"])
def target(request, kafka, at):
    """A sink that passes over the batches that it has, and the means to read its lines."""
    if request.param == "kafka":
        topic = kafka.topic()
        return {"sink": at(topic)}, lambda: sorted(kafka.read(topic))
    postgres = request.getfixturevalue("postgres")
    postgres.run("CREATE TABLE copies (line text)")
    sink = {"type": "sql", "url": postgres.url, "table": "copies"}
    return {"sink": sink}, lambda: postgres.run("SELECT line FROM copies ORDER BY 1").split()


def suspension(server):
    until_equal(lambda: server.stream().state, "suspended")
    return server.stream().cause


def remake(kafka, topic, lines):
    kafka.admin.delete_topics([topic])[topic].result()
    kafka.produce(kafka.topic(name=topic), lines)


@pytest.mark.parametrize("start", ["earliest", "latest"])
def test_a_topic_that_was_made_again_and_has_grown_is_an_error(node, kafka, at, counting, start):
    topic = kafka.topic()
    if start == "latest":
        kafka.produce(topic, "ab")
    server = node(counting(at(topic, start=start), on_error={"retries": 0}))
    until(lambda: server.stream().batches)
    if start == "earliest":
        kafka.produce(topic, "ab")
        until_equal(lambda: server.ask("totals"), [[2, 2]])
    before = server.ask("counts")
    server.server.kill()
    remake(kafka, topic, "cdefg")
    server.server.start()
    assert "the topic has been made again" in suspension(server)
    assert server.ask("counts") == before


def test_a_reader_that_slept_while_its_topic_was_made_again_finds_out(node, kafka, at, counting):
    topic = kafka.topic()
    kafka.produce(topic, "ab")
    server = node(counting(at(topic, discover="200ms"), on_error={"retries": 0}))
    until_equal(lambda: server.ask("totals"), [[2, 2]])
    with frozen(server.server):
        remake(kafka, topic, "cdefg")
    assert "the topic has been made again" in suspension(server)
    server.server.restart()
    assert "the topic has been made again" in suspension(server)


def test_timestamps_in_any_order_do_not_look_like_another_topic(node, kafka, at, counting):
    topic = kafka.topic(2)
    server = node(counting(at(topic, discover="20ms"), on_error={"retries": 0}))
    chance = random.Random(9)
    now = int(time.time() * 1000)
    for total in range(5, 45, 5):
        times = [chance.choice([1, 7, now - 5000, now + 300, now + 1_800_000]) for _ in range(5)]
        kafka.produce(topic, "a" * 5, timestamps=times)
        until(lambda total=total: server.ask("totals") == [[1, total]], server.stream)
        if total % 10 == 0:
            server.server.restart()


def test_only_one_replica_writes(node, kafka, at, counting, target):
    sink, written = target
    topic = kafka.topic()
    kafka.produce(topic, "ab")
    topology = counting(at(topic), sink, on_error={"retries": 0})
    first = node(topology)
    until_equal(lambda: first.ask("totals"), [[2, 2]])
    assert "another server writes this stream" in suspension(node(topology))
    kafka.produce(topic, "c")
    until_equal(written, list("abc"))


@pytest.mark.parametrize("lost", ["b", "bc"])
def test_a_store_that_went_back_is_not_taken_for_a_crash(node, kafka, redis, at, counting, target, tmp_path, lost):
    sink, written = target
    topic = kafka.topic()
    server = node(counting(at(topic), sink, store=redis.spec, on_error={"retries": 0}))
    for count, line in enumerate("a" + lost, 1):
        kafka.produce(topic, line)
        until_equal(lambda: server.stream().read, count)
        if line == "a":
            shutil.copytree(redis.folder, tmp_path / "copy")
    server.server.kill()
    redis.stop()
    shutil.copytree(tmp_path / "copy", redis.folder, dirs_exist_ok=True)
    redis.start()
    kafka.produce(topic, "z")
    server.server.start()
    assert "has gone back" in suspension(server)
    assert written() == ["a", *lost]


def test_a_store_that_lost_everything_repeats_no_row(node, kafka, redis, at, counting, target):
    sink, written = target
    topic = kafka.topic()
    kafka.produce(topic, "ab")
    server = node(counting(at(topic, group=topic), sink, store=redis.spec, on_error={"retries": 0}))
    until_equal(lambda: server.ask("totals"), [[2, 2]])
    redis.empty()
    kafka.produce(topic, "c")
    assert "its rows would come twice" in suspension(server)
    assert written() == ["a", "b"]


def test_a_server_that_was_overtaken_stands_by(node, kafka, redis, at, counting):
    topic = kafka.topic()
    steps = {"map": {"in": "n", "fn": "to_string", "out": "line"}}, {"sink": at(topic)}
    topology = counting({"type": "sequence", "rate": 500}, *steps, store=redis.spec)
    first = node(topology)
    until(lambda: first.stream().read)
    second = node(topology)
    with frozen(first.server):
        until_equal(lambda: second.stream().state, "running")
        batches = second.stream().batches
        until(lambda: second.stream().batches > batches + 3)
    until_equal(lambda: first.stream().state, "standby")
    numbers = kafka.read(topic)
    assert numbers == [str(n) for n in range(len(numbers))]
