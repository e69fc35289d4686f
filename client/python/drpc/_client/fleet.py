"""Which of a client's servers are up, and when to try the others again."""

import math
import time
from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Literal

from drpc._client.link import Link
from drpc._endpoint import Endpoint
from drpc._names import NAME_RETRY_SECONDS, Names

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
    round: Literal["untried", "trying", "failed"] = "untried"


class Fleet:
    """The router's lock guards it."""

    def __init__(
        self, endpoints: list[Endpoint], connect: Callable[[Endpoint], Link], wake: Callable[[], object]
    ) -> None:
        self.usable: list[Link] = []
        # A name that is down to one server has not become a single server.
        self.several = len(endpoints) > 1
        self._names = Names(endpoints, wake)
        self._servers: dict[str, _Server] = {}
        self._connect = connect
        self._relist()

    def connect(self) -> float:
        """Tries the servers that are due, and returns when the next one is."""
        if self._names.any and self._names.refresh(serving=bool(self.usable)):
            self._relist()
        if self.usable and len(self.usable) == len(self._servers):
            return math.inf
        next_due = time.monotonic() + NAME_RETRY_SECONDS
        for server in self._servers.values():
            if server.link:
                continue
            due = server.failed_at + (_PROBE_SECONDS if self.usable else _RETRY_SECONDS)
            if due <= time.monotonic():
                server.link = self._connect(server.endpoint)
                if server.round == "untried":
                    server.round = "trying"
            else:
                next_due = min(next_due, due)
        return next_due

    def settled(self) -> bool:
        """Whether it has one server, which is up."""
        if self.usable:
            self.connect()
        return bool(self.usable) and not self.several

    def pick(self, but: Container[str] = ()) -> Link | None:
        """The usable link with the fewest calls. Ties take turns, which spreads a lone caller's calls too."""
        if self.usable:
            self.usable.append(self.usable.pop(0))
        links = [link for link in self.usable if link.endpoint.address not in but] if but else self.usable
        return min(links, key=lambda link: link.outstanding, default=None)

    def expects(self, but: Container[str]) -> bool:
        """Whether a link to another server than these is likely to open soon."""
        return any(
            server.link and not server.link.silent and not server.failure and address not in but
            for address, server in self._servers.items()
        )

    def lists(self, link: Link) -> bool:
        return link.endpoint.address in self._servers

    def new_round(self) -> None:
        for server in self._servers.values():
            server.round = "untried"

    def failure(self) -> str | None:
        """Why no server can be reached, once each has been tried."""
        if self._names.looking() or any(server.round != "failed" for server in self._servers.values()):
            return None
        failures = [f"{address}: {server.failure}" for address, server in self._servers.items()]
        return "cannot reach " + "; nor ".join(self._names.failures() + failures)

    def admit(self, link: Link) -> None:
        """The link has opened, or has spoken again."""
        if (server := self._servers.get(link.endpoint.address)) and server.link is link:
            server.round, server.failure = "untried", ""
            self.usable.append(link)

    def shun(self, link: Link) -> None:
        if link in self.usable:
            self.usable.remove(link)

    def retire(self, link: Link, cause: str) -> None:
        self.shun(link)
        if not (server := self._servers.get(link.endpoint.address)) or server.link is not link:
            return
        server.link = None
        if not link.opened:
            server.failed_at, server.failure = time.monotonic(), cause
            if server.round == "trying":
                server.round = "failed"

    def _relist(self) -> None:
        known = self._servers
        self._servers = {each.address: known.get(each.address) or _Server(each) for each in self._names.servers()}
        self.usable = [link for link in self.usable if self.lists(link)]
        self.several = self.several or len(self._servers) > 1
