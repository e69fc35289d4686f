"""A topic through a stream, exactly once, into each kind of store."""

import time
from collections.abc import Iterator, Mapping
from functools import cache, partial

import yaml

from harness.bench import Bench
from harness.databases import Postgres, Redis
from harness.kafka import Broker
from harness.processes import BIN, PATIENCE_SECONDS, PEERS, TOPOLOGIES, BenchError, json_output, output
from harness.results import MEGABYTES, MILLISECONDS, Comparison, Sample, Side
from harness.workloads.streams import server_with_admin

PEER = "Kafka Streams"
TOPIC = "lines"


def count_words(bench: Bench, broker: Broker, messages: int, store: Mapping[str, str]) -> Sample:
    """From the deploy, which connects, until the last batch is durable. Each run has a new group and new states."""
    name = broker.new_name()
    topology = yaml.safe_load((TOPOLOGIES / "stream-words.yaml").read_text())
    topology["states"]["counts"] = {"store": dict(store)}
    topology["streams"]["lines"]["source"] = {"type": "kafka", "brokers": broker.address, "topic": TOPIC, "group": name}
    path = bench.new_folder() / f"{name}.yaml"
    path.write_text(yaml.safe_dump(topology))
    with server_with_admin(bench) as (server, admin):
        start = time.perf_counter()
        admin.deploy(path)
        while (stream := admin.status(name).streams[0]).read < messages:
            if stream.state in ("suspended", "failed") or time.perf_counter() - start > PATIENCE_SECONDS:
                raise BenchError(f"the stream is {stream.state} after {stream.read} messages: {stream.cause}")
            time.sleep(0.01)
        figures = {MILLISECONDS: (time.perf_counter() - start) * 1000, MEGABYTES: server.process.resident_bytes() / 1e6}
        return Sample(output(BIN / "drpc", "execute", "check", "--server", server.address), figures)


def word_count(bench: Bench) -> Iterator[Comparison]:
    """107 MB from Kafka into durable counts, embedded and in each shared store, beside Kafka Streams."""
    run = PEERS / "kafka" / "run"
    with Broker(bench.new_folder()) as broker, Redis(synced=True) as redis, Postgres(synced=True) as postgres:
        messages = json_output(run, "load", broker.address, TOPIC, bench.input("kjv25"))["records"]

        # It takes so long that it is timed once, after a run to warm it up.
        @cache
        def kafka_streams() -> Sample:
            timing = json_output(run, "streams-word-count", broker.address, TOPIC, env={"PEERS_REPS": "1"})
            figures = {MILLISECONDS: timing["seconds"] * 1000, MEGABYTES: timing["peak_rss_mb"]}
            return Sample("[[{distinct},{total}]]".format(**timing["check"]), figures)

        stores = {
            "embedded state": ({"type": "embedded"}, 20),
            "Redis": (redis.spec, 5),
            "PostgreSQL": (postgres.spec, 5),
        }
        sides: dict[str, Side | None] = {PEER: kafka_streams if bench.with_java else None}
        sides |= {name: partial(count_words, bench, broker, messages, store) for name, (store, _) in stores.items()}
        samples = bench.measure(sides)
    for name, (_, goal) in stores.items():
        yield samples.compare(f"107 MB from Kafka into {name}, exactly once", MILLISECONDS, name, PEER, goal)
