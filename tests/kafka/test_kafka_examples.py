"""examples/log-analysis and examples/debezium."""

import json
import random

import pytest
from waiting import until_equal

MINUTE = 1_803_893_400_000  # 2027-03-01T09:30:00Z


def test_log_analysis(node, kafka):
    logs, signals = kafka.topic(2), kafka.topic()
    lines = [
        *(f"2027-03-01T09:30:{second:02}Z ERROR checkout declined\n  at Card.charge" for second in range(11)),
        *(f"2027-03-01T09:30:{second:02}Z ERROR search timeout" for second in range(10)),
        *(f"2027-03-01T09:30:{second:02}Z INFO search ok" for second in range(20)),
        "yesterday INFO search ok",
        "2027-03-01T09:31:30Z WARN checkout slow",
        "2027-03-01T09:32:05Z INFO search ok",
    ]
    kafka.produce(logs, lines)
    server = node("log-analysis", brokers=kafka.address, logs=logs, signals=signals)
    checkout = [["checkout", "ERROR", MINUTE, 11], ["checkout", "WARN", MINUTE + 60_000, 1]]
    until_equal(lambda: server.ask("log-counts", "checkout"), checkout)
    assert server.ask("log-counts", "search") == [["search", "ERROR", MINUTE, 10], ["search", "INFO", MINUTE, 20]]
    alerts = {line.partition("alert")[2] for line in server.command("logs", server.name).splitlines()} - {""}
    assert len(alerts) == 1
    assert f'"service":"checkout","level":"ERROR","window_start":{MINUTE},"lines":11' in alerts.pop().replace("\\", "")
    assert server.stream("lines").skipped == 1

    until_equal(lambda: server.stream("signals").batches, 1)
    kafka.produce(signals, ["clear"])
    until_equal(lambda: server.ask("log-counts"), [])
    kafka.produce(logs, ["2027-03-01T09:33:05Z INFO search ok"])
    until_equal(lambda: server.ask("log-counts"), [["search", "INFO", MINUTE + 120_000, 1]])


class Table:
    """A table, and the events that Debezium would send for it."""

    def __init__(self, schemas):
        self.schemas = schemas
        self.rows = {}
        self.events = []

    def wrap(self, payload):
        return json.dumps({"schema": {"type": "struct"}, "payload": payload} if self.schemas else payload)

    def send(self, key, op, after):
        event = {"before": self.rows.get(key), "after": after, "source": {"table": "customers"}, "op": op, "ts_ms": 1}
        self.events.append((self.wrap({"id": key}), self.wrap(event)))

    def change(self, chance):
        key = chance.randrange(40)
        row = {"id": key, "name": f"né {chance.random()}", "notes": f"long {chance.random()}"}
        if key not in self.rows:
            self.send(key, chance.choice("cr"), row)
        elif chance.random() < 0.3:
            # Compaction may leave the tombstone alone, and a connector may be set to send none.
            delete, tombstone = chance.choice([(True, True), (True, False), (False, True)])
            if delete:
                self.send(key, "d", None)
            if tombstone:
                self.events.append((self.wrap({"id": key}), None))
            del self.rows[key]
            return
        elif chance.random() < 0.5:
            self.send(key, "u", row)
        else:
            self.send(key, "u", row | {"notes": "__debezium_unavailable_value"})
            row["notes"] = self.rows[key]["notes"]
        self.rows[key] = row


@pytest.mark.parametrize("schemas", [False, True])
def test_a_state_follows_a_table(node, kafka, schemas):
    topic = kafka.topic(3)
    server = node("debezium", brokers=kafka.address, topic=topic)
    table, chance = Table(schemas), random.Random(3)
    for _ in range(3):
        for _ in range(400):
            table.change(chance)
        keys, values = zip(*table.events, strict=True)
        table.events.clear()
        kafka.produce(topic, values, keys)
        server.server.restart()
        until_equal(lambda: server.ask("customers"), [[key, table.rows[key]] for key in sorted(table.rows)])
    key = min(table.rows)
    assert server.ask("customer", str(key)) == table.rows[key]

    kafka.produce(topic, [table.wrap({"op": "t"})])
    until_equal(lambda: server.stream().state, "suspended")
    assert "the table was truncated" in server.stream().cause
