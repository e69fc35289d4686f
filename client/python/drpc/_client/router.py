"""Takes each call to a server, and its outcome back."""

import logging
import math
import os
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import groupby
from operator import attrgetter
from queue import Empty, SimpleQueue

import grpc
from grpc import StatusCode

from drpc._client.call import Call, outcome_of
from drpc._client.fleet import Fleet
from drpc._client.link import Link
from drpc._endpoint import Endpoint, cause_of_failure
from drpc._errors import error_of
from drpc.v1.drpc_pb2 import StreamReply

# How many of the calls that arrive together go to one server before the next is picked.
_SHARE = 64


class Router:
    """Safe for any thread. Its own thread, which starts with the first call, keeps time and reports failures."""

    def __init__(self, endpoints: list[Endpoint], *, wait_for_server: bool) -> None:
        self.lock = threading.Lock()
        self._wait_for_server = wait_for_server
        self._fleet = Fleet(endpoints, self._connect)
        self._links: set[Link] = set()
        self._calls: dict[int, Call] = {}
        self._unassigned: dict[int, Call] = {}
        self._next_expiry = math.inf
        self._chores: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._pid = 0
        self._closed = self._running = False

    def add(self, calls: list[Call]) -> None:
        """Takes calls of one request. Their `done` never runs on this thread."""
        if self._pid not in (0, os.getpid()):
            raise RuntimeError("this client was in use before the process forked; make a new one in each process")
        if not calls:
            return
        with self.lock:
            if not self._running:
                self._running, self._pid = True, os.getpid()
                threading.Thread(target=self._keep_time, name="drpc client", daemon=True).start()
            for call in calls:
                self._calls[call.id] = call
            deadline = calls[0].request.deadline
            if self._closed:
                self.fail(calls, StatusCode.CANCELLED, "the client is closed")
            elif deadline != math.inf and deadline <= time.monotonic():
                self.fail(calls, StatusCode.DEADLINE_EXCEEDED, "the deadline passed")
            else:
                self._place(calls)
            if deadline < self._next_expiry:
                self._next_expiry = deadline
                self._wake()

    def cancel(self, calls: Iterable[Call]) -> None:
        with self.lock:
            self.fail([call for call in calls if call.id in self._calls], StatusCode.CANCELLED, "it was cancelled")

    def close(self) -> None:
        with self.lock:
            self._closed = True
            self.fail(list(self._calls.values()), StatusCode.CANCELLED, "the client is closed")
            links = list(self._links)
        self._wake()
        for link in links:
            link.abort()

    def soon(self, chore: Callable[[], object]) -> None:
        """Runs it on the router's thread, without the lock. Even a finalizer may call this."""
        self._chores.put(chore)

    def on_opened(self, link: Link) -> None:
        with self.lock:
            link.opened = True
            self._fleet.open.append(link)
            waiting, self._unassigned = self._unassigned, {}
            self._place(list(waiting.values()))

    def on_replies(self, link: Link, replies: Iterable[StreamReply]) -> None:
        ended, refused = [], []
        with self.lock:
            calls = self._calls
            for reply in replies:
                call = calls.get(reply.id)
                if call is None or call.link is not link:
                    continue
                if (text := reply.result) and call.request.returns is str:
                    call.outcome = text
                elif reply.send_elsewhere:
                    refused.append(call)
                    continue
                else:
                    call.outcome = outcome_of(reply, call.request.returns)
                del calls[call.id]
                ended.append(call)
            link.outstanding -= len(ended)
            if refused:
                self._fleet.retire(link, "")
                self._place_again(refused)
        _report(ended)

    def on_ended(self, link: Link, code: grpc.StatusCode, details: str | None) -> None:
        with self.lock:
            self._fleet.retire(link, cause_of_failure(details))
            calls = [call for call in self._calls.values() if call.link is link and not link.travels_alone(call)]
            if code != StatusCode.OK:
                message = f"the connection to {link.endpoint.address} was lost ({details}); the call may have run"
                self.fail([call for call in calls if call.sent], StatusCode.UNAVAILABLE, message)
            self._place_again([call for call in calls if call.link])
        self._wake()

    def on_spent(self, link: Link) -> None:
        with self.lock:
            self._links.remove(link)

    def _connect(self, endpoint: Endpoint) -> Link:
        self._links.add(link := Link(endpoint, self))
        return link

    def _wake(self) -> None:
        self.soon(lambda: None)

    def _place(self, calls: list[Call]) -> None:
        if not calls:
            return
        fleet = self._fleet
        if not fleet.open:
            if not self._unassigned:
                fleet.new_round()
                self._wake()
            self._unassigned.update((call.id, call) for call in calls)
            return
        fleet.connect()
        if len(fleet.open) == 1:
            fleet.open[0].send(calls)
            return
        share = min(_SHARE, math.ceil(len(calls) / len(fleet.open)))
        for start in range(0, len(calls), share):
            fleet.pick().send(calls[start : start + share])

    def _place_again(self, calls: list[Call]) -> None:
        for call in calls:
            call.sent = False
            self._take_back(call)
        self._place(calls)

    def _take_back(self, call: Call) -> None:
        if call.link:
            call.link.outstanding -= 1
            call.link = None

    def fail(self, calls: list[Call], code: grpc.StatusCode, message: str) -> None:
        """Ends outstanding calls. Call it with the lock."""
        for call in calls:
            if call.link:
                call.link.cancel(call)
            self._take_back(call)
            del self._calls[call.id]
            self._unassigned.pop(call.id, None)
            call.outcome = error_of(code, message)
        if calls:
            self.soon(partial(_report, calls))

    def _keep_time(self) -> None:
        while True:
            with self.lock:
                if self._closed and self._chores.empty():
                    self._running = False
                    return
                due = min(self._expire(), self._seek_server())
            with suppress(Empty):
                self._chores.get(timeout=min(max(due - time.monotonic(), 0), 3600))()

    def _seek_server(self) -> float:
        if not self._unassigned:
            return math.inf
        if not self._wait_for_server and (failure := self._fleet.failure()):
            self.fail(list(self._unassigned.values()), StatusCode.UNAVAILABLE, failure)
            return math.inf
        return self._fleet.connect()

    def _expire(self) -> float:
        now = time.monotonic()
        if self._next_expiry <= now:
            late = [call for call in self._calls.values() if call.request.deadline <= now]
            unplaced, placed = [call for call in late if not call.link], [call for call in late if call.link]
            self.fail(unplaced, StatusCode.DEADLINE_EXCEEDED, "the deadline passed before a server was reached")
            self.fail(placed, StatusCode.DEADLINE_EXCEEDED, "the deadline passed")
            soonest = min((call.request.deadline for call in self._calls.values()), default=math.inf)
            # One pass over all calls serves in place of a timer each; spacing the passes keeps their cost small.
            self._next_expiry = max(soonest, now + 10 * (time.monotonic() - now))
        return self._next_expiry


def _report(ended: list[Call]) -> None:
    for request, calls in groupby(ended, attrgetter("request")):
        try:
            request.done(list(calls))
        except BaseException:
            logging.getLogger("drpc").exception("a call's callback failed")
