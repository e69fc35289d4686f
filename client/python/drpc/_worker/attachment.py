"""A worker's time at its servers, from the first attempt to attach until it leaves."""

import asyncio
import threading
from collections.abc import Callable
from functools import partial

from drpc._endpoint import Endpoint, cause_of_failure
from drpc._errors import (
    AlreadyExistsError,
    DrpcError,
    InvalidArgumentError,
    PermissionDeniedError,
    UnauthenticatedError,
    UnavailableError,
)
from drpc._names import NAME_RETRY_SECONDS, Names
from drpc._worker.call import log
from drpc._worker.functions import Function, Loop, Runner
from drpc._worker.session import Session
from drpc.v1.worker_pb2 import WorkerHello

_REFUSALS = (AlreadyExistsError, InvalidArgumentError, PermissionDeniedError, UnauthenticatedError)
_FIRST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 1.0


class Attachment:
    """Keeps a stream to each server, on a thread each. As a context manager, it stops when the block ends."""

    def __init__(
        self, functions: list[Function], hello: WorkerHello, endpoints: list[Endpoint], loop: Loop | None, *, once: bool
    ) -> None:
        self._hello = hello
        self._names = Names(endpoints, self._wake)
        self._once = once
        self._own_loop = loop is None
        self._loop = loop or asyncio.new_event_loop()
        self._runners = [Runner(function, self._loop) for function in functions]
        self._changed = threading.Condition()
        self._sessions: set[Session] = set()
        self._failures: dict[str, DrpcError] = {}
        # A server that has left its name is served on, but is not attached to again.
        self._listed: set[str] = set()
        self._attended: set[str] = set()
        self._threads_left = 0
        self._welcomed = self._leaving = False
        self._refusal: DrpcError | None = None
        if self._own_loop:
            threading.Thread(target=self._run_loop, name="drpc coroutines", daemon=True).start()
        with self._changed:
            self._relist()
            if self._names.any:
                self._spawn("names", self._follow_names)

    def __enter__(self) -> "Attachment":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def wait_until_attached(self, timeout: float | None) -> None:
        """Returns once a server has taken the worker. Otherwise it leaves, and raises the reason."""
        with self._changed:
            self._changed.wait_for(lambda: self._welcomed or self._leaving, timeout)
            if self._welcomed:
                return
            causes = [f"{address}: {cause_of_failure(str(error))}" for address, error in self._failures.items()]
            causes += self._names.failures()
        self.stop()
        raise UnavailableError("cannot attach to " + ("; nor ".join(causes) or "a server in time"))

    def leave(self) -> None:
        """Asks for no more calls, and returns at once."""
        with self._changed:
            self._leaving = True
            self._changed.notify_all()
            sessions = list(self._sessions)
        for session in sessions:
            session.drain()

    def wait(self) -> None:
        """Returns once the worker has left. Raises if every server refused it before any took it."""
        with self._changed:
            self._changed.wait_for(lambda: not self._threads_left)
        if self._refusal:
            raise self._refusal

    def stop(self) -> None:
        """Answers the calls that the worker has, and leaves."""
        self.leave()
        self.wait()

    def _run_loop(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.get_loop().run_forever()

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def _spawn(self, name: str, work: Callable[[], None]) -> None:
        """Runs `work` on a thread, which has the lock except while it waits. Call it with the lock."""

        def run() -> None:
            with self._changed:
                work()
                self._threads_left -= 1
                if not self._threads_left:
                    self._release()
                self._changed.notify_all()

        self._threads_left += 1
        threading.Thread(target=run, name=f"drpc {name}", daemon=True).start()

    def _relist(self) -> None:
        servers = {server.address: server for server in self._names.servers()}
        self._listed = set(servers)
        for address in self._listed - self._attended:
            self._attended.add(address)
            self._spawn(address, partial(self._attend, servers[address]))

    def _follow_names(self) -> None:
        while not self._leaving:
            before = self._names.failures()
            if self._names.refresh(serving=any(address not in self._failures for address in self._attended)):
                self._relist()
            for failure in set(self._names.failures()).difference(before):
                log.warning("cannot reach %s; trying again", failure)
            self._changed.wait(NAME_RETRY_SECONDS)

    def _attend(self, endpoint: Endpoint) -> None:
        pause = _FIRST_PAUSE_SECONDS

        def on_welcome() -> None:
            nonlocal pause
            pause = _FIRST_PAUSE_SECONDS
            log.info("attached to %s", endpoint.address)
            with self._changed:
                self._welcomed = True
                self._failures.pop(endpoint.address, None)
                self._changed.notify_all()

        while not self._leaving and endpoint.address in self._listed:
            self._sessions.add(session := Session(endpoint, self._hello, self._runners))
            self._changed.release()
            try:
                failure = session.run(on_welcome)
            finally:
                self._changed.acquire()
            self._sessions.remove(session)
            if failure and not self._leaving:
                self._note(endpoint.address, failure)
            self._leaving |= self._once
            self._changed.wait_for(lambda: self._leaving, pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        self._attended.remove(endpoint.address)
        if not self._leaving:
            self._failures.pop(endpoint.address, None)

    def _note(self, address: str, failure: DrpcError) -> None:
        earlier = self._failures.get(address)
        self._failures[address] = failure
        refused = all(isinstance(self._failures.get(each), _REFUSALS) for each in self._listed)
        if not self._welcomed and ((refused and self._names.all_found()) or self._once):
            self._refusal, self._leaving = failure, True
            self._changed.notify_all()
        elif type(earlier) is not type(failure):
            again = address in self._listed and not self._once
            log.warning("not attached to %s: %s%s", address, failure, "; trying again" if again else "")

    def _release(self) -> None:
        for runner in self._runners:
            runner.close()
        if self._own_loop:
            self._loop.call_soon_threadsafe(self._loop.stop)
