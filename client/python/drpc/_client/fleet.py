"""Which of a client's servers are up, and when to try the others again."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from drpc._client.link import Link
from drpc._endpoint import Endpoint

# How soon a server that failed is tried again: while calls have nowhere else to go, and while they have.
_RETRY_SECONDS = 0.05
_PROBE_SECONDS = 0.5


@dataclass
class _Server:
    endpoint: Endpoint
    link: Link | None = None
    failed_at: float = -math.inf
    failure: str = ""
    # A server is judged only by an attempt that began after the waiting calls did.
    tried_this_round: bool = False


class Fleet:
    """The router's lock guards it."""

    def __init__(self, endpoints: list[Endpoint], connect: Callable[[Endpoint], Link]) -> None:
        self.open: list[Link] = []
        self._servers = [_Server(endpoint) for endpoint in endpoints]
        self._connect = connect

    def connect(self) -> float:
        """Tries the servers that are due, and returns when the next one is."""
        next_due = math.inf
        if len(self.open) == len(self._servers):
            return next_due
        for server in self._servers:
            if server.link:
                continue
            due = server.failed_at + (_PROBE_SECONDS if self.open else _RETRY_SECONDS)
            if due <= time.monotonic():
                server.link = self._connect(server.endpoint)
                server.tried_this_round = True
            else:
                next_due = min(next_due, due)
        return next_due

    def pick(self) -> Link:
        """The open link with the fewest calls. Ties take turns, which spreads a lone caller's calls too."""
        self.open.append(self.open.pop(0))
        return min(self.open, key=lambda link: link.outstanding)

    def new_round(self) -> None:
        for server in self._servers:
            server.tried_this_round = False

    def failure(self) -> str | None:
        """Why no server can be reached, once each has been tried."""
        if not all(server.tried_this_round and not server.link for server in self._servers):
            return None
        return "cannot reach " + "; nor ".join(f"{each.endpoint.address}: {each.failure}" for each in self._servers)

    def retire(self, link: Link, cause: str) -> None:
        for server in self._servers:
            if server.link is not link:
                continue
            server.link = None
            if link.opened:
                self.open.remove(link)
                server.tried_this_round = False
            else:
                server.failed_at, server.failure = time.monotonic(), cause
