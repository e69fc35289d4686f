"""The way between a server and its store."""

import select
import socket
import socketserver
import threading
from contextlib import suppress


class Relay(socketserver.ThreadingTCPServer):
    """Stands between servers and a store, notes their requests, and can hold them up or lose a commit's answer."""

    daemon_threads = True
    block_on_close = False

    def __init__(self, store):
        super().__init__(("127.0.0.1", 0), RelayedConnection)
        self.store = store
        self.spec = {**store.spec, "url": store.url.replace(f":{store.port}", f":{self.server_address[1]}")}
        self.requests = []
        self.before_read = lambda: None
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
                if source is near and kind == "read":
                    relay.before_read()
                if source is near and kind == "commit":
                    hold, lose = relay.before_commit, relay.instead_of_answer
                    relay.before_commit = relay.instead_of_answer = None
                    if hold:
                        hold()
                (far if source is near else near).sendall(data)
