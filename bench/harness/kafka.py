"""A real Kafka broker on loopback, for benchmarks and tests. Its jars come from Maven on first use."""

import itertools
import logging
import os
import socket
import subprocess
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewPartitions, NewTopic

from harness.processes import PATIENCE_SECONDS, PEERS, BenchError

Payload = str | bytes | None
ANSWER_SECONDS = 60


def held_port() -> socket.socket:
    """The broker cannot pick a port. This socket, which never listens, keeps one from anybody else."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


class Broker:
    """Runs until the `with` block ends. In `settings`, {0} and {1} stand for its port and its controller's."""

    def __init__(self, folder: Path, settings: Iterable[str] = (), java_options: str = "") -> None:
        self._holders = [held_port(), held_port()]
        ports = [str(holder.getsockname()[1]) for holder in self._holders]
        self.address = f"127.0.0.1:{ports[0]}"
        self._command = [str(PEERS / "kafka" / "broker"), str(folder), *ports, *(s.format(*ports) for s in settings)]
        self._java_options = java_options
        self._log = folder / "broker.log"
        self._names = (f"topic-{number}" for number in itertools.count())

    def __enter__(self) -> "Broker":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        for holder in self._holders:
            holder.close()

    def start(self) -> None:
        with self._log.open("ab") as log:
            env = {**os.environ, "PEERS_JAVA_OPTS": self._java_options}
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log, env=env)
        deadline = time.monotonic() + PATIENCE_SECONDS
        self.admin = AdminClient(self.client_settings())
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                if self.admin.list_topics(timeout=1).brokers:
                    return
            except KafkaException:
                continue
        self.process.kill()
        raise BenchError(f"the broker did not start: {self._log.read_text(errors='replace')[-2000:]}")

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def restart(self) -> None:
        self.stop()
        self.start()

    def client_settings(self, more: Mapping[str, Any] | None = None) -> dict[str, Any]:
        quiet = {"logger": logging.getLogger("kafka"), "reconnect.backoff.max.ms": 200}
        return {"bootstrap.servers": self.address, **quiet, **(more or {})}

    def new_name(self) -> str:
        return next(self._names)

    def topic(self, partitions: int = 1, name: str | None = None) -> str:
        """Makes a topic, by default under a new name. It keeps messages whatever their timestamps."""
        name = name or self.new_name()
        self.admin.create_topics([NewTopic(name, partitions, config={"retention.ms": "-1"})])[name].result()
        self._await_partitions(name, partitions)
        return name

    def grow(self, topic: str, partitions: int) -> None:
        self.admin.create_partitions([NewPartitions(topic, partitions)])[topic].result()
        self._await_partitions(topic, partitions)

    def partitions(self, topic: str) -> list[int]:
        return sorted(self.admin.list_topics(timeout=ANSWER_SECONDS).topics[topic].partitions)

    def produce(
        self,
        topic: str,
        values: Iterable[Payload],
        keys: Iterable[Payload] | None = None,
        partition: int | None = None,
        timestamps: Iterable[int] | None = None,
    ) -> None:
        """Returns once all are stored, each once. Without keys or a partition, they are dealt out in turn."""
        failures: list[KafkaError] = []
        settings = {
            "enable.idempotence": True,
            "partitioner": "murmur2_random",
            "queue.buffering.max.messages": 10_000_000,
            "delivery.report.only.error": True,
            "on_delivery": lambda error, _: failures.append(error),
        }
        producer = Producer(self.client_settings(settings))
        producer.list_topics(topic, timeout=ANSWER_SECONDS)
        by_key = -1
        targets = [partition] if partition is not None else self.partitions(topic) if keys is None else [by_key]
        for value, key, target, timestamp in zip(
            values, keys or itertools.repeat(None), itertools.cycle(targets), timestamps or itertools.repeat(0)
        ):
            producer.produce(topic, value, key, target, timestamp=timestamp)
        if producer.flush(ANSWER_SECONDS) or failures:
            raise BenchError(f"the broker did not store all messages: {failures[:1]}")

    def messages(self, topic: str) -> list[Message]:
        """All that have been committed, a partition after another."""
        settings = {"group.id": "reader", "enable.auto.commit": False, "enable.partition.eof": True}
        consumer = Consumer(self.client_settings({**settings, "fetch.wait.max.ms": 10}))
        try:
            unfinished = set(self.partitions(topic))
            consumer.assign([TopicPartition(topic, number, -2) for number in unfinished])
            found = []
            while unfinished:
                message = consumer.poll(ANSWER_SECONDS)
                if message is None:
                    raise BenchError(f"the broker gave no end of {topic}")
                if not (error := message.error()):
                    found.append(message)
                elif error.code() == KafkaError._PARTITION_EOF:
                    unfinished.discard(message.partition() or 0)
            return sorted(found, key=lambda message: message.partition() or 0)
        finally:
            consumer.close()

    def read(self, topic: str) -> list[str | None]:
        """The values of `messages`, as text."""
        values = (message.value() for message in self.messages(topic))
        return [None if value is None else value.decode() for value in values]

    def _await_partitions(self, topic: str, count: int) -> None:
        deadline = time.monotonic() + ANSWER_SECONDS
        while time.monotonic() < deadline:
            known = self.admin.list_topics(timeout=ANSWER_SECONDS).topics.get(topic)
            if known and sum(partition.leader >= 0 for partition in known.partitions.values()) == count:
                return
        raise BenchError(f"{topic} did not get {count} partitions")
