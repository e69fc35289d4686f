"""Takes each call to a server, and its outcome back.

A call that may have begun is sent on as a repeat, and the next server, which knows the function, decides whether it
may run.
"""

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
from drpc._client.link import DEAD_TICKS, SILENT_TICKS, TICK_SECONDS, Link
from drpc._endpoint import Endpoint, cause_of_failure
from drpc._errors import DrpcError, error_of
from drpc.v1.drpc_pb2 import StreamReply

# How many of the calls that arrive together go to one server before the next is picked.
_SHARE = 64
# It may be the call that kills them.
_MOST_LOSSES = 3


class Router:
    """Safe for any thread. Its own thread, which starts with the first call, keeps time and reports failures."""

    def __init__(self, endpoints: list[Endpoint], *, wait_for_server: bool) -> None:
        self.lock = threading.Lock()
        self._wait_for_server = wait_for_server
        self._fleet = Fleet(endpoints, self._connect, self._wake)
        self._links: set[Link] = set()
        self._calls: dict[int, Call] = {}
        self._unassigned: dict[int, Call] = {}
        # Calls that not every server will do for, and that wait for none that is down.
        self._diverted: dict[int, Call] = {}
        self._next_expiry = self._next_tick = math.inf
        self._chores: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._pid = 0
        self._closed = self._running = False

    @property
    def several(self) -> bool:
        return self._fleet.several

    def add(self, calls: list[Call], *, waits: bool = False) -> Link | None:
        """Takes calls of one request. Their `done` does not run before this returns, unless on another thread.

        A caller that `waits` for the client's only call may be given a link, on which it must `carry` the call itself.
        That spares it four changes of thread. With several servers it could not be freed from one that went silent.
        """
        if self._pid not in (0, os.getpid()):
            raise RuntimeError("this client was in use before the process forked; make a new one in each process")
        if not calls:
            return None
        own_link = None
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
            elif waits and self._may_go_alone() and self._fleet.usable[0].reserve(calls[0]):
                own_link = self._fleet.usable[0]
            else:
                self._place(calls)
            if deadline < self._next_expiry:
                self._next_expiry = deadline
                self._wake()
        return own_link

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
            self._welcome(link)

    def on_replies(self, link: Link, replies: Iterable[StreamReply]) -> None:
        ended, refused = [], []
        with self.lock:
            if link.quiet_ticks >= SILENT_TICKS:
                self._welcome(link)
            link.quiet_ticks = 0
            calls = self._calls
            for reply in replies:
                call = calls.get(reply.id)
                if call is None or (call.link is not link and call.origin() is not link):
                    continue
                if (text := reply.result) and call.request.returns is str:
                    call.outcome = text
                elif reply.send_elsewhere or reply.not_begun:
                    if reply.send_elsewhere:
                        self._fleet.retire(link, "")
                    else:
                        declined = error_of(reply.code, reply.message, reply.request_id)
                        call.divert().declined[link.endpoint.address] = declined
                    refused.append(call)
                    continue
                else:
                    call.outcome = outcome_of(reply, call.request.returns)
                del calls[call.id]
                if call.detour:
                    self._withdraw(call, but=link)
                ended.append(call)
            link.outstanding -= len(ended)
            if refused:
                self._lose(link, refused, None)
        _report(ended)

    def on_lost(self, link: Link, call_id: int, details: str) -> None:
        """A call that travels alone was cut off."""
        with self.lock:
            if (call := self._calls.get(call_id)) and link in (call.link, call.origin()):
                self._lose(link, [call], details)

    def on_ended(self, link: Link, code: grpc.StatusCode, details: str | None) -> None:
        with self.lock:
            self._fleet.retire(link, cause_of_failure(details))
            calls = [call for call in self._calls_at(link) if not call.alone]
            self._lose(link, calls, None if code == StatusCode.OK else str(details))
        self._wake()

    def on_spent(self, link: Link) -> None:
        with self.lock:
            self._links.remove(link)

    def _may_go_alone(self) -> bool:
        """Only the stream says for certain which calls a server that shuts down has not begun."""
        return len(self._calls) == 1 and not self._wait_for_server and self._fleet.settled()

    def _connect(self, endpoint: Endpoint) -> Link:
        self._links.add(link := Link(endpoint, self))
        return link

    def _wake(self) -> None:
        self.soon(lambda: None)

    def _welcome(self, link: Link) -> None:
        link.quiet_ticks = 0
        self._fleet.admit(link)
        if self._fleet.usable:
            waiting, self._unassigned = self._unassigned, {}
            self._place(list(waiting.values()))
        self._place_diverted()

    def _place(self, calls: list[Call]) -> None:
        if not calls:
            return
        fleet = self._fleet
        if fleet.usable:
            fleet.connect()
        if fleet.several and self._next_tick == math.inf:
            self._next_tick = time.monotonic() + TICK_SECONDS
            self._wake()
        if not fleet.usable:
            if not self._unassigned:
                fleet.new_round()
                self._wake()
            self._unassigned.update((call.id, call) for call in calls)
        elif len(fleet.usable) == 1:
            fleet.usable[0].send(calls)
        else:
            share = min(_SHARE, math.ceil(len(calls) / len(fleet.usable)))
            for start in range(0, len(calls), share):
                (fleet.pick() or fleet.usable[0]).send(calls[start : start + share])

    def _calls_at(self, link: Link) -> list[Call]:
        return [call for call in self._calls.values() if link in (call.link, call.origin())]

    def _lose(self, link: Link, calls: list[Call], cause: str | None) -> None:
        """The calls will get no answer on that link. Without a cause, they were not begun there."""
        unplaced = []
        for call in calls:
            if cause is not None and (call.sent or call.link is not link):
                message = f"the connection to {link.endpoint.address} was lost ({cause}); the call may have run"
                call.divert().losses.append(error_of(StatusCode.UNAVAILABLE, message))
            if call.link is not link:
                call.divert().origin = None
                link.outstanding -= 1
            elif call.detour and len(call.detour.losses) >= _MOST_LOSSES:
                self._end([call], lambda call: call.divert().losses[0])
            else:
                unplaced.append(call)
        self._place_again(link, unplaced)

    def _place_again(self, link: Link, calls: list[Call]) -> None:
        link.outstanding -= len(calls)
        for call in calls:
            call.link, call.sent = None, False
            if call.detour and (call.detour.origin or call.detour.declined):
                self._diverted[call.id] = call
        self._place([call for call in calls if call.id not in self._diverted])
        self._place_diverted()

    def _place_diverted(self) -> None:
        if not self._diverted:
            return
        self._fleet.connect()
        diverted, self._diverted = self._diverted, {}
        for call in diverted.values():
            detour = call.divert()
            link = self._fleet.pick(detour.declined)
            if not link and self._fleet.expects(detour.declined):
                self._diverted[call.id] = call
            elif link and link is not detour.origin:
                link.send([call])
            elif detour.origin:
                call.link, call.sent, detour.origin, detour.declined = detour.origin, True, None, {}
            elif detour.declined:
                self._end([call], lambda call: [*call.divert().losses, *call.divert().declined.values()][0])
            else:
                self._place([call])

    def _withdraw(self, call: Call, but: Link | None = None) -> None:
        """Takes it back from wherever it is or waits, except from the link that has answered it."""
        for link in (call.link, call.origin()):
            if link and link is not but:
                link.cancel(call)
                link.outstanding -= 1
        call.link = call.detour = None
        self._unassigned.pop(call.id, None)
        self._diverted.pop(call.id, None)

    def fail(self, calls: list[Call], code: grpc.StatusCode, message: str) -> None:
        """Ends outstanding calls. Call it with the lock."""
        self._end(calls, lambda _: error_of(code, message))

    def _end(self, calls: list[Call], error: Callable[[Call], DrpcError]) -> None:
        for call in calls:
            call.outcome = error(call)
            self._withdraw(call)
            del self._calls[call.id]
        if calls:
            self.soon(partial(_report, calls))

    def _keep_time(self) -> None:
        while True:
            with self.lock:
                if self._closed and self._chores.empty():
                    self._running = False
                    return
                self._watch()
                self._place_diverted()
                due = min(self._expire(), self._seek_server(), self._next_tick)
            with suppress(Empty):
                self._chores.get(timeout=min(max(due - time.monotonic(), 0), 3600))()

    def _watch(self) -> None:
        """Counts ticks, so that time in which this process stood still is not held against a server."""
        if time.monotonic() < self._next_tick:
            return
        self._next_tick = time.monotonic() + TICK_SECONDS if self._calls else math.inf
        if self._calls:
            self._fleet.connect()
        for link in list(self._links):
            ticks = link.tick()
            if ticks == DEAD_TICKS or not (link.outstanding or self._fleet.lists(link)):
                self._fleet.retire(link, "it does not answer")
                self._lose(link, self._calls_at(link), "it has stopped answering")
                self.soon(link.abort)
            elif ticks == SILENT_TICKS:
                self._fleet.shun(link)
                calls = [call for call in self._calls.values() if call.link is link]
                for call in calls:
                    if call.sent and not call.origin():
                        call.divert().origin = link
                        link.outstanding += 1
                self._place_again(link, calls)

    def _seek_server(self) -> float:
        if not self._unassigned:
            return math.inf
        due = self._fleet.connect()
        if self._wait_for_server or not (failure := self._fleet.failure()):
            return due
        unreached = partial(error_of, StatusCode.UNAVAILABLE, failure)
        self._end(list(self._unassigned.values()), lambda call: next(iter(call.divert().losses), None) or unreached())
        return math.inf

    def _expire(self) -> float:
        now = time.monotonic()
        if self._next_expiry <= now:
            late = [call for call in self._calls.values() if call.request.deadline <= now]
            unplaced = [call for call in late if not (call.link or call.detour)]
            placed = [call for call in late if call.link or call.detour]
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
