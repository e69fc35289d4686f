"""The ways of running a function: a call at a time on threads, as coroutines, or a list at a time."""

import asyncio
import inspect
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from drpc._errors import InvalidArgumentError
from drpc._worker.call import WorkerCall, answer_of, running
from drpc.v1.worker_pb2 import WorkerFunction

Loop = asyncio.AbstractEventLoop


@dataclass(frozen=True)
class Function:
    code: Callable[[Any], Any]
    offer: WorkerFunction
    concurrency: int
    max_batch: int | None = None

    @property
    def is_async(self) -> bool:
        return inspect.iscoroutinefunction(self.code) or inspect.iscoroutinefunction(type(self.code).__call__)

    def takes(self) -> type | None:
        """str or bytes, if the annotation of the function's parameter names just one of them."""
        with suppress(ValueError, StopIteration):
            annotation = next(iter(inspect.signature(self.code).parameters.values())).annotation
            named = [kind for kind in (str, bytes) if re.search(rf"\b{kind.__name__}\b", str(annotation))]
            return named[0] if len(named) == 1 else None
        return None


class Runner:
    """Runs one function's calls, from every server, until it is closed."""

    def __init__(self, function: Function, loop: Loop) -> None:
        self.takes = function.takes()
        self._function = function
        self._code = function.code
        self._is_async = function.is_async
        self._loop = loop
        self._queue: SimpleQueue[WorkerCall | None] = SimpleQueue()
        self._as_tasks = self._is_async and not function.max_batch
        self._slots = asyncio.Semaphore(function.concurrency)
        self._tasks: set[asyncio.Task[None]] = set()
        work = self._run_batches if function.max_batch else self._run_singly
        for _ in range(0 if self._as_tasks else function.concurrency):
            threading.Thread(target=work, name=f"drpc {function.offer.name}", daemon=True).start()

    def take(self, calls: list[WorkerCall]) -> None:
        if self._as_tasks:
            self._on_loop(self._start_tasks, calls)
        else:
            for call in calls:
                self._queue.put(call)

    def close(self) -> None:
        self._queue.put(None)

    def _run_singly(self) -> None:
        while call := self._queue.get():
            if not call.session.begin(call):
                continue
            running.set(call)
            try:
                result = self._code(call.args)
            except BaseException as error:
                result = error
            call.session.answer(answer_of(call, result))
        self.close()

    def _run_batches(self) -> None:
        while call := self._queue.get():
            calls: list[WorkerCall] = []
            with suppress(Empty):
                while call:
                    if call.session.begin(call):
                        calls.append(call)
                    if len(calls) == self._function.max_batch:
                        break
                    call = self._queue.get_nowait()
                else:
                    self.close()
            if calls:
                self._run_batch(calls)
        self.close()

    def _run_batch(self, calls: list[WorkerCall]) -> None:
        results: list[Any] | None
        try:
            returned = self._code([call.args for call in calls])
            if self._is_async:
                returned = asyncio.run_coroutine_threadsafe(_outcome(returned), self._loop).result()
            results = _one_each(returned, len(calls))
        except BaseException as error:
            results = [error] * len(calls) if len(calls) == 1 or self._function.offer.writes_state else None
        if results is None:
            # Halving finds the calls that caused the failure, so that it reaches no other caller.
            self._run_batch(calls[: len(calls) // 2])
            self._run_batch(calls[len(calls) // 2 :])
            return
        for call, result in zip(calls, results, strict=True):
            call.session.answer(answer_of(call, result))

    def _on_loop(self, action: Callable[..., object], *args: object) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(action, *args)

    def _start_tasks(self, calls: list[WorkerCall]) -> None:
        for call in calls:
            task = self._loop.create_task(self._run_task(call))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _run_task(self, call: WorkerCall) -> None:
        task = asyncio.current_task()
        assert task
        async with self._slots:
            # Set before the call begins, as a cancellation may come at any time after that.
            call.interrupt = partial(self._on_loop, task.cancel)
            if not call.session.begin(call):
                return
            running.set(call)
            try:
                result = await self._code(call.args)
            except BaseException as error:
                result = error
            call.interrupt = None
            call.session.answer(answer_of(call, result))


async def _outcome(coroutine: Any) -> Any:
    """The result or the exception, as a SystemExit that left a task would stop its loop."""
    try:
        return await coroutine
    except BaseException as error:
        return error


def _one_each(returned: Any, count: int) -> list[Any]:
    if isinstance(returned, BaseException):
        raise returned
    if returned is None or isinstance(returned, str | bytes | dict | set):
        problem = type(returned).__name__
    elif len(results := list(returned)) != count:
        problem = f"{len(results)} for {count}"
    else:
        return results
    return [InvalidArgumentError(f"a batch function returns a list with a result for each call, not {problem}")] * count
