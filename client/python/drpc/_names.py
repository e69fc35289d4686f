"""Keeps up with the servers that a client's or a worker's list stands for."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from queue import SimpleQueue

from drpc._endpoint import Endpoint

# How soon a name is looked up again: while no server is serving, and while one is.
NAME_RETRY_SECONDS = 0.5
_NAME_SECONDS = 5


@dataclass
class _Name:
    listed: Endpoint
    found: list[Endpoint] = field(default_factory=list)
    failure: str = ""
    found_at: float = -math.inf
    looking: bool = False


class Names:
    """For one thread at a time, which it never blocks: each look-up has a thread of its own, and then calls `wake`."""

    def __init__(self, listed: list[Endpoint], wake: Callable[[], object]) -> None:
        self._addresses = [each for each in listed if not each.is_name]
        self._names = [_Name(each) for each in listed if each.is_name]
        self._ended: SimpleQueue[tuple[_Name, list[Endpoint], str]] = SimpleQueue()
        self._wake = wake
        self.any = bool(self._names)

    def refresh(self, *, serving: bool) -> bool:
        """Takes the look-ups that have ended, and says whether there were any. Begins those that are due."""
        seconds = _NAME_SECONDS if serving else NAME_RETRY_SECONDS
        ended = not self._ended.empty()
        while not self._ended.empty():
            name, found, failure = self._ended.get()
            # A name that can no longer be looked up keeps the servers that it had.
            name.found, name.failure = found or name.found, failure
            name.found_at, name.looking = time.monotonic(), False
        for name in self._names:
            if not name.looking and time.monotonic() - name.found_at >= seconds:
                name.looking = True
                threading.Thread(target=self._look_up, args=[name], name="drpc look-up", daemon=True).start()
        return ended

    def all_found(self) -> bool:
        return all(name.found for name in self._names)

    def looking(self) -> bool:
        return any(name.looking for name in self._names)

    def servers(self) -> list[Endpoint]:
        return self._addresses + [server for name in self._names for server in name.found]

    def failures(self) -> list[str]:
        return [f"{name.listed.address}: {name.failure}" for name in self._names if name.failure and not name.found]

    def _look_up(self, name: _Name) -> None:
        try:
            self._ended.put((name, name.listed.resolve(), ""))
        except OSError as error:
            self._ended.put((name, [], error.strerror or str(error)))
        self._wake()
