"""What the tests of shared stores do to servers, and to the way between a server and its store."""

import json
import select
import signal
import socket
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

from checkout import command, succeed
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


class Node:
    """A server with the deployment "app"."""

    def __init__(self, server):
        self.server, self.admin = server, server.admin

    def ask(self, function, args="", **options):
        return json.loads(self.server.client.execute(function, args, **options))

    def push(self, rows, stream="rows", **options):
        return self.admin.push(f"app.{stream}", rows, **options)

    def stream(self):
        return self.admin.status("app").streams[0]

    def attempt(self, *args, stdin=""):
        return command(*args, stdin=stdin, env=self.server.environment())

    def command(self, *args, stdin=""):
        return succeed(*args, stdin=stdin, env=self.server.environment())

    def entries(self, state):
        lines = map(json.loads, self.command("state", "export", f"app.{state}").splitlines())
        return {json.dumps(line["key"]): line["value"] for line in lines}

    def while_frozen(self, act):
        self.server.process.send_signal(signal.SIGSTOP)
        try:
            act()
        finally:
            self.server.process.send_signal(signal.SIGCONT)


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


class Relay(socketserver.ThreadingTCPServer):
    """Stands between servers and a store, notes their requests, and can hold up the next commit or lose its answer."""

    daemon_threads = True
    block_on_close = False

    def __init__(self, store):
        super().__init__(("127.0.0.1", 0), RelayedConnection)
        self.store = store
        self.spec = {**store.spec, "url": store.url.replace(f":{store.port}", f":{self.server_address[1]}")}
        self.requests = []
        self.before_commit = self.instead_of_answer = None
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @staticmethod
    def kind_of(request):
        marks = {
            "commit": (b":stamp-times\r\n", b"\0drpc_commit\0"),
            "read": (b"\r\nMULTI\r\n", b"\0drpc_read\0", b"\0drpc_scan\0"),
        }
        return next((kind for kind, some in marks.items() if any(mark in request for mark in some)), "other")


class RelayedConnection(socketserver.BaseRequestHandler):
    def handle(self):
        relay, near, lose = self.server, self.request, None
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", relay.store.port)) as far:
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := (source := select.select([near, far], [], [])[0][0]).recv(1 << 20):
                if source is far and lose:
                    lose()
                    return
                if source is near:
                    relay.requests.append(kind := relay.kind_of(data))
                if source is near and kind == "commit":
                    hold, lose = relay.before_commit, relay.instead_of_answer
                    relay.before_commit = relay.instead_of_answer = None
                    if hold:
                        hold()
                (far if source is near else near).sendall(data)
