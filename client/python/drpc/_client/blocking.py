"""The client for threads."""

from collections.abc import Iterable
from concurrent.futures import Future, InvalidStateError
from queue import SimpleQueue
from threading import Event
from typing import Any, Literal, Self, overload

from drpc._client.base import BaseClient
from drpc._client.call import TEXT, Args, Call, Many, Reply
from drpc._errors import DrpcError


class _CallFuture(Future[Reply]):
    # Holding the client keeps it open until the call ends.
    pending: tuple[BaseClient, Call] | None = None

    def cancel(self) -> bool:
        pending, cancelled = self.pending, super().cancel()
        if pending and cancelled:
            pending[0]._router.cancel([pending[1]])
        return cancelled

    def settle(self, ended: list[Call]) -> None:
        self.pending, outcome = None, ended[0].outcome
        try:
            if isinstance(outcome, DrpcError):
                self.set_exception(outcome)
            else:
                self.set_result(outcome)
        except InvalidStateError:
            self.set_running_or_notify_cancel()


class Client(BaseClient):
    """Calls functions. Share one between threads: calls that are waiting travel in one message."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def execute(
        self, function: str, args: Args = "", *, returns: type[Reply] = TEXT, timeout: float | None = None
    ) -> Reply:
        """The function's reply, as `returns`: str, bytes or Rows. Raises a DrpcError if the call fails."""
        ended: SimpleQueue[list[Call]] = SimpleQueue()
        call = self._call(function, args, returns, timeout, ended.put)
        own_link = self._router.add([call], waits=True)
        try:
            if own_link:
                own_link.carry(call)
            ended.get()
        except BaseException:
            self._router.cancel([call])
            raise
        reply: Reply = call.result()
        return reply

    def submit(
        self, function: str, args: Args = "", *, returns: type[Reply] = TEXT, timeout: float | None = None
    ) -> Future[Reply]:
        """Starts a call. Cancelling the future stops it. Callbacks run on the client's threads, and must not block."""
        future: _CallFuture[Reply] = _CallFuture()
        call = self._call(function, args, returns, timeout, future.settle)
        future.pending = self, call
        self._router.add([call])
        return future

    @overload
    def execute_many(
        self, function: str, args: Iterable[Args], *, returns: type[Reply] = TEXT, timeout: float | None = None
    ) -> list[Reply]: ...
    @overload
    def execute_many(
        self,
        function: str,
        args: Iterable[Args],
        *,
        returns: type[Reply] = TEXT,
        timeout: float | None = None,
        return_exceptions: Literal[True],
    ) -> list[Reply | DrpcError]: ...
    def execute_many(
        self,
        function: str,
        args: Iterable[Args],
        *,
        returns: type = str,
        timeout: float | None = None,
        return_exceptions: bool = False,
    ) -> list[Any]:
        """A call for each argument, with the replies in the same order. The timeout is for all of them together.

        The first failure is raised and stops the rest, unless `return_exceptions` puts each in its call's place.
        """
        over = Event()
        many = Many(self._router, keep_going=return_exceptions, done=over.set)
        many.start(function, args, returns, self._timeout(timeout))
        try:
            over.wait()
        finally:
            many.cancel()
        return many.results()
