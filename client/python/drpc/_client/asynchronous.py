"""The client for asyncio."""

import asyncio
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any, Literal, Self, overload

from drpc._client.base import BaseClient
from drpc._client.call import TEXT, Args, Many, Reply
from drpc._errors import DrpcError


class _Waker:
    """Wakes a loop's waiting tasks from other threads, with one system call for all that end together."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.loop = loop
        self._due: deque[asyncio.Future[None]] = deque()
        self._scheduled = False

    def wake(self, waiter: asyncio.Future[None], _: object = None) -> None:
        self._due.append(waiter)
        if not self._scheduled:
            self._scheduled = True
            with suppress(RuntimeError):  # The loop has closed.
                self.loop.call_soon_threadsafe(self._wake_all)

    def _wake_all(self) -> None:
        self._scheduled = False
        while self._due:
            if not (waiter := self._due.popleft()).done():
                waiter.set_result(None)


class AsyncClient(BaseClient):
    """Client, for asyncio. Calls that are waiting travel in one message, and cancelling a task stops its call."""

    _last_waker: _Waker | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    async def execute(
        self, function: str, args: Args = "", *, returns: type[Reply] = TEXT, timeout: float | None = None
    ) -> Reply:
        """As Client.execute."""
        waker = self._waker()
        ended = waker.loop.create_future()
        call = self._call(function, args, returns, timeout, partial(waker.wake, ended))
        self._router.add([call])
        try:
            await ended
        except asyncio.CancelledError:
            self._router.cancel([call])
            raise
        reply: Reply = call.result()
        return reply

    @overload
    async def execute_many(
        self, function: str, args: Iterable[Args], *, returns: type[Reply] = TEXT, timeout: float | None = None
    ) -> list[Reply]: ...
    @overload
    async def execute_many(
        self,
        function: str,
        args: Iterable[Args],
        *,
        returns: type[Reply] = TEXT,
        timeout: float | None = None,
        return_exceptions: Literal[True],
    ) -> list[Reply | DrpcError]: ...
    async def execute_many(
        self,
        function: str,
        args: Iterable[Args],
        *,
        returns: type = str,
        timeout: float | None = None,
        return_exceptions: bool = False,
    ) -> list[Any]:
        """As Client.execute_many."""
        waker = self._waker()
        over = waker.loop.create_future()
        many = Many(self._router, keep_going=return_exceptions, done=partial(waker.wake, over))
        many.start(function, args, returns, self._timeout(timeout))
        try:
            await over
        except asyncio.CancelledError:
            many.cancel()
            raise
        many.cancel()
        return many.results()

    def _waker(self) -> _Waker:
        loop, waker = asyncio.get_running_loop(), self._last_waker
        if waker is None or waker.loop is not loop:
            waker = self._last_waker = _Waker(loop)
        return waker
