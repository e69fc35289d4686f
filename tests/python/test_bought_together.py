"""examples/bought-together, beside a plain count of the same orders."""

import json
import os
import random
import subprocess
import sys
from collections import Counter, defaultdict
from itertools import permutations
from pathlib import Path

import drpc

EXAMPLE = Path("examples/bought-together")


def commonest(counts, n):
    return sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))[:n]


def test_the_script_counts_its_orders_once_however_often_it_runs(drpc_server):
    environment = {**drpc_server.environment(), "PYTHONPATH": os.pathsep.join(sys.path)}
    for _ in range(2):
        printed = subprocess.check_output([sys.executable, EXAMPLE / "shop.py"], env=environment, text=True)
        assert printed == "scones 2\njam 1\nmilk 1\n"


def test_suggestions_are_exact_through_a_crash_and_a_bad_order(drpc_server):
    dice = random.Random(1)
    items = [f"item-{number}" for number in range(40)]
    drpc_server.admin.deploy(EXAMPLE / "topology.yaml")
    pairs = defaultdict(Counter)
    for day in range(10):
        orders = [dice.choices(items, k=dice.randrange(7)) for _ in range(100)]
        drpc_server.admin.push("shop.orders", [{"items": order} for order in [*orders, "tea"]])
        for order in orders:
            for item, other in permutations(set(order), 2):
                pairs[item][other] += 1
        if day == 4:
            drpc_server.restart()
    assert drpc_server.admin.status("shop").streams[0].skipped == 10

    for basket in [[], ["unsold"], *(dice.sample(items, dice.randint(1, 4)) for _ in range(50))]:
        scores = Counter()
        for item in basket:
            scores.update({other: n for other, n in commonest(pairs[item], 10) if other not in basket})
        suggested = drpc_server.client.execute("suggest", json.dumps({"basket": basket}), returns=drpc.Rows)
        assert suggested == commonest(scores, 3)
