"""Servers that divide a topic and share a store, under load, while they, the broker and the store fail."""

import json
import random
import subprocess
import time
from collections import Counter
from itertools import chain

from checkout import BIN, succeed
from fleet_support import listed
from freezing import freeze, thaw
from waiting import PATIENCE, repeating, until

import drpc

PARTITIONS = 6
KEYS = 40
TOPOLOGY = """
name: shop
states:
  sold: {store: STORE}
  pushed: {store: STORE}
  visits: {store: STORE}
streams:
  orders:
    source:
      type: kafka
      brokers: "${brokers}"
      topic: "${orders}"
      group: "${orders}"
      fields: {id: int, item: int}
      properties: {session.timeout.ms: 2000, heartbeat.interval.ms: 400, reconnect.backoff.max.ms: 500}
    steps:
      - as: orders
      - sink: {type: kafka, brokers: "${brokers}", topic: "${copies}", fields: id, format: csv}
      - from: orders
      - group_by: item
      - persistent_aggregate: {state: sold, fn: count, out: n}
  notes:
    source: {type: push, fields: [note]}
    steps: [{group_by: note}, {persistent_aggregate: {state: pushed, fn: count, out: n}}]
functions:
  sold: [{state_scan: {state: sold, out: [item, n]}}, {project: [item, n]}]
  sold-of: [{map: {in: args, fn: to_int, out: item}}, {state_query: {state: sold, in: item, out: n}}]
  pushed: [{state_scan: {state: pushed, out: [note, n]}}, {project: [note, n]}]
  visit: [{group_by: args}, {persistent_aggregate: {state: visits, fn: count, out: n}}]
  visits: [{state_scan: {state: visits, out: [id, n]}}, {project: [id, n]}]
"""


def entries(client, function):
    return dict(json.loads(client.execute(function)))


class Load:
    """Orders on Kafka, pushes, writing calls, and reading calls from both clients, each in a thread of its own."""

    def __init__(self, kafka, topic, servers):
        self.kafka, self.topic, self.servers = kafka, topic, servers
        self.client = drpc.Client(servers, timeout=PATIENCE)
        self.random = random.Random(9)
        self.ordered, self.seen, self.benched = Counter(), 0, 0
        self.pushed, self.visited, self.unsure = [], set(), set()

    def steps(self):
        """Paced, so that the servers and the broker get most of the machine."""
        acts = (self.order, self.read, self.bench, self.push, self.visit)
        return [lambda act=act: (act(), time.sleep(0.05)) for act in acts]

    def order(self):
        first, items = self.ordered.total(), self.random.choices(range(KEYS), k=300)
        self.ordered += Counter(items)
        self.kafka.produce(self.topic, (json.dumps({"id": id_, "item": item}) for id_, item in enumerate(items, first)))

    def read(self):
        total = sum(entries(self.client, "sold").values())
        assert self.seen <= total <= self.ordered.total()
        self.seen = total
        self.client.execute_many("sold-of", map(str, range(KEYS)))

    def bench(self):
        flags = f"sold-of 1 --callers 2 --seconds 2 --json --server {self.servers}"
        done = subprocess.run(["nice", BIN / "drpc", "bench", *flags.split()], capture_output=True, check=False)
        assert (done.returncode, json.loads(done.stdout or "{}").get("errors")) == (0, 0), done.stderr
        self.benched += 1

    def push(self):
        note = f"note {len(self.pushed)}"
        admin = drpc.Admin(self.servers, timeout=PATIENCE)
        try:
            admin.push("shop.notes", [note], push_id=note)
            self.pushed.append(note)
        except (drpc.UnavailableError, drpc.NotFoundError):
            pass  # The same push comes again.

    def visit(self):
        name = str(len(self.visited) + len(self.unsure))
        try:
            self.client.execute("visit", name, timeout=2)
            self.visited.add(name)
        except (drpc.UnavailableError, drpc.DeadlineExceededError):
            self.unsure.add(name)


def test_totals_stay_exact_and_no_read_fails(kafka, store, start, tmp_path):
    orders, copies = kafka.topic(PARTITIONS), kafka.topic(1)
    file = tmp_path / "shop.yaml"
    file.write_text(TOPOLOGY.replace("STORE", json.dumps(store.spec)))
    arguments = ["--set", f"brokers={kafka.address}", "--set", f"orders={orders}", "--set", f"copies={copies}"]
    a, b, c, added = everyone = [start() for _ in range(4)]
    added.kill()
    succeed("deploy", file, *arguments, "--server", listed([a, b, c]))
    load = Load(kafka, orders, listed(everyone))

    def check():
        for loop in loops:
            if loop.done():
                loop.result()

    def settle(*servers):
        """Waits until these divide the partitions, and until all that has been ordered so far is counted."""

        def streams():
            return [server.admin.status("shop").streams[0] for server in servers]

        def divided():
            check()
            shares = [stream.partitions for stream in streams()]
            return all(shares) and sorted(chain(*shares)) == list(range(PARTITIONS))

        until(divided, streams)
        wanted, visited, pushed = load.ordered.total() + 1, len(load.visited), len(load.pushed)
        until(
            lambda: check() or (load.seen >= wanted and len(load.visited) > visited and len(load.pushed) > pushed),
            lambda: (load.seen, wanted, len(load.visited) - visited, len(load.pushed) - pushed, streams()),
        )

    with repeating(*load.steps()) as loops:
        settle(a, b, c)
        a.kill()
        settle(b, c)
        freeze(b)
        a.start()
        settle(a, c)
        thaw(b)
        settle(a, b, c)
        added.start()
        succeed("deploy", file, *arguments, "--server", added.address)
        settle(a, b, c, added)
        store.restart()
        settle(a, b, c, added)
        freeze(c)
        kafka.restart()
        settle(a, b, added)
        b.kill()
        thaw(c)
        settle(a, c, added)

    until(lambda: sum(entries(load.client, "sold").values()) >= load.ordered.total())
    assert sorted(map(int, kafka.read(copies))) == list(range(load.ordered.total()))
    for server in (a, c, added):
        assert entries(server.client, "sold") == load.ordered
    pushed, visits = entries(load.client, "pushed"), entries(load.client, "visits")
    pushed.pop(f"note {len(load.pushed)}", None)
    assert pushed == dict.fromkeys(load.pushed, 1)
    assert set(visits.values()) == {1}
    assert load.visited <= visits.keys() <= load.visited | load.unsure
    assert load.benched > 0
