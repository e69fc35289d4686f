"""The decorators that serve functions."""

import asyncio
import json
import os
import signal
import sys
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from drpc._endpoint import Credentials, Endpoint, Servers, endpoints_of
from drpc._worker.attachment import Attachment
from drpc._worker.functions import Function, Loop
from drpc.v1.worker_pb2 import WorkerFunction, WorkerHello

Code = TypeVar("Code", bound=Callable[[Any], Any])

# Enough for quick functions to get many calls a message.
_FEWEST_CALLS_HELD = 64
_COROUTINES_AT_ONCE = 128


def arguments() -> dict[str, str]:
    """The values that `drpc deploy --set` gave this program."""
    return dict(json.loads(os.environ.get("DRPC_ARGUMENTS", "{}")))


class Worker:
    """A set of functions to serve. `name` is what `drpc list` shows while it is attached."""

    def __init__(self, name: str | None = None) -> None:
        self._name = Path(sys.argv[0]).name if name is None else name
        self._functions: dict[str, Function] = {}

    def function(
        self,
        name: str,
        *,
        concurrency: int | None = None,
        max_calls: int | None = None,
        repeatable: bool = False,
        writes_state: bool = False,
        shared_state: bool = False,
    ) -> Callable[[Code], Code]:
        """Serves a function, or an `async def`, that takes one call's argument and returns its reply.

        Args:
            concurrency: How many calls run at once; by default 1, or 128 for an `async def`.
            max_calls: How many a server sends ahead, running ones included. The rest wait for any worker.
            repeatable: A call may go to another worker, or another server, if this one dies during it.
            writes_state: HTTP's GET may not call it, and neither may a client of several servers.
            shared_state: Such a client may, as all workers see what it writes.
        """
        offer = _offer(name, repeatable, writes_state, shared_state)
        return lambda code: self._add(code, offer, concurrency, max_calls, None)

    def batch(
        self,
        name: str,
        *,
        max_batch: int = 64,
        concurrency: int = 1,
        max_calls: int | None = None,
        repeatable: bool = False,
        writes_state: bool = False,
        shared_state: bool = False,
    ) -> Callable[[Code], Code]:
        """Serves a function that takes the arguments of all waiting calls, up to `max_batch`, and returns a reply each.

        An exception in a reply's place fails that call. If the function raises, it is run again on each half of the
        list, until only the calls that cause it fail. With `writes_state` it is never run again, and all of them fail.
        """
        offer = _offer(name, repeatable, writes_state, shared_state)
        return lambda code: self._add(code, offer, concurrency, max_calls, max_batch)

    def run(self, servers: Servers = None, *, credentials: Credentials | None = None) -> None:
        """Serves until SIGTERM or SIGINT, then finishes its calls. A second signal ends the process.

        In a program that a server runs, it serves that server, whatever `servers` says.
        """
        attachment = self._attach(servers, credentials, None)
        handled = (signal.SIGTERM, signal.SIGINT) if threading.current_thread() is threading.main_thread() else ()

        def on_signal(*_: object) -> None:
            for number in handled:
                signal.signal(number, signal.SIG_DFL)
            threading.Thread(target=attachment.leave, daemon=True).start()

        before = {number: signal.signal(number, on_signal) for number in handled}
        try:
            attachment.wait()
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    async def serve(self, servers: Servers = None, *, credentials: Credentials | None = None) -> None:
        """Serves until it is cancelled, then finishes its calls. Coroutines run on the caller's loop."""
        attachment = self._attach(servers, credentials, asyncio.get_running_loop())
        try:
            await asyncio.to_thread(attachment.wait)
        finally:
            await asyncio.to_thread(attachment.stop)

    def start(
        self, servers: Servers = None, *, credentials: Credentials | None = None, timeout: float | None = 30
    ) -> Attachment:
        """Serves in the background, and returns once a server has taken the worker. Use it in `with`, or `stop` it."""
        attachment = self._attach(servers, credentials, None)
        attachment.wait_until_attached(timeout)
        return attachment

    def _add(
        self, code: Code, offer: WorkerFunction, concurrency: int | None, max_calls: int | None, max_batch: int | None
    ) -> Code:
        if offer.name in self._functions:
            raise ValueError(f"the worker already has a function {offer.name!r}")
        if any(number is not None and number < 1 for number in (concurrency, max_calls, max_batch)):
            raise ValueError("concurrency, max_calls and max_batch are at least 1")
        function = Function(code, offer, concurrency or 1, max_batch)
        if function.is_async and concurrency is None:
            function = replace(function, concurrency=_COROUTINES_AT_ONCE)
        offer.max_calls = max_calls or max(_FEWEST_CALLS_HELD, 2 * function.concurrency * (max_batch or 1))
        self._functions[offer.name] = function
        return code

    def _attach(self, servers: Servers, credentials: Credentials | None, loop: Loop | None) -> Attachment:
        functions = list(self._functions.values())
        if not functions:
            raise ValueError("the worker has no function to serve")
        hello = WorkerHello(functions=[function.offer for function in functions], name=self._name, pid=os.getpid())
        if address := os.environ.get("DRPC_WORKER_ADDRESS"):
            endpoints = [Endpoint(address, os.environ.get("DRPC_WORKER_TOKEN", ""), scheme="")]
        else:
            endpoints = endpoints_of(servers, credentials)
        return Attachment(functions, hello, endpoints, loop, once=bool(address))


def _offer(name: object, repeatable: bool, writes_state: bool, shared_state: bool) -> WorkerFunction:
    if not isinstance(name, str):
        raise TypeError('the decorator needs the name to serve, as in @worker.function("name")')
    return WorkerFunction(name=name, repeatable=repeatable, writes_state=writes_state, shared_state=shared_state)
