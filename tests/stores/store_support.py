"""What the tests of shared stores do to servers."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from deployed import Deployed
from freezing import frozen
from waiting import repeating

LEDGER = """
name: app
states: {sums: {}, total: {}, calls: {}}
streams:
  rows:
    source: {type: push, fields: {key: string, amount: int}}
    steps:
      - as: rows
      - group_by: key
      - persistent_aggregate: {state: sums, in: amount, fn: sum, out: sum}
      - from: rows
      - persistent_aggregate: {state: total, in: amount, fn: sum, out: total}
functions:
  next:
    - state_update: {state: calls, key: args, lua: "value = (value or 0) + 1 return value, value", out: n}
    - reply: {text: n}
  sum: [{state_query: {state: sums, in: args, out: sum}}, {project: sum}]
  totals:
    - state_scan: {state: sums, out: [key, sum]}
    - aggregate: [{fn: count, out: keys}, {in: sum, fn: sum, out: sums}]
    - state_query: {state: total, out: total}
  clear: [{state_clear: {state: sums}}, {state_clear: {state: total}}]
  echo: [{reply: {text: args}}]
"""


class Node(Deployed):
    def push(self, rows, stream="rows", **options):
        return self.admin.push(f"app.{stream}", rows, **options)

    def entries(self, state):
        lines = map(json.loads, self.command("state", "export", f"app.{state}").splitlines())
        return {json.dumps(line["key"]): line["value"] for line in lines}

    def while_frozen(self, act):
        with frozen(self.server):
            act()


def together(*acts):
    with ThreadPoolExecutor(len(acts)) as pool:
        return [future.result() for future in [pool.submit(act) for act in acts]]


@contextmanager
def recording(*steps):
    """As `repeating`, but gives the list of each step's results so far."""
    results = [[] for _ in steps]

    def record(index):
        results[index].append(steps[index]())

    with repeating(*(partial(record, index) for index in range(len(steps)))):
        yield results
