"""One connection to a server, with its stream of calls."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import grpc

from drpc._client.call import Call
from drpc._endpoint import HASTY_CONNECTING, Endpoint, never_connected
from drpc._rows import Rows
from drpc.v1.drpc_pb2 import CallBatch, ReplyBatch, StreamCall, StreamReply

if TYPE_CHECKING:
    from drpc._client.router import Router

# A call of this size travels alone, and a message is closed once it has reached it.
BATCH_BYTES = 64 << 10
# Several smaller messages let the server work on one while the next is written.
_BATCH_CALLS = 512
# One of several servers that has been quiet for this many ticks is pinged, passed over, and given up.
TICK_SECONDS = 0.25
_PING_TICKS, SILENT_TICKS, DEAD_TICKS = 2, 6, 40


class Link:
    """Has a thread that reads, and gRPC's that writes. The router's lock guards its state."""

    def __init__(self, endpoint: Endpoint, router: "Router") -> None:
        self.endpoint = endpoint
        self.opened = False
        self.max_args_bytes = 0
        self.outstanding = 0
        self.quiet_ticks = 0
        self._router = router
        self._ping = False
        self._unsent: deque[Call] = deque()
        self._cancel_ids: list[int] = []
        self._alone: dict[int, grpc.Future[StreamReply] | None] = {}
        self._has_work = threading.Condition(router.lock)
        self._writer_waits = False
        self._ended = False
        self._channel = endpoint.connect(HASTY_CONNECTING if router.several else None)
        # On the wire, a StreamCall with no id is an ExecuteRequest, and an ExecuteResponse is a StreamReply.
        self._execute = self._channel.unary_unary(
            "/drpc.v1.Drpc/Execute", StreamCall.SerializeToString, StreamReply.FromString
        )
        threading.Thread(target=self._read, name=f"drpc {endpoint.address}", daemon=True).start()

    @property
    def silent(self) -> bool:
        return self.quiet_ticks >= SILENT_TICKS

    def tick(self) -> int:
        self.quiet_ticks += 1
        if self.quiet_ticks == _PING_TICKS:
            self._ping = True
            self._wake_writer()
        elif self.quiet_ticks == SILENT_TICKS:
            self._unsent.clear()
        return self.quiet_ticks

    def send(self, calls: list[Call]) -> None:
        self.outstanding += len(calls)
        for call in calls:
            size = len(call.args)
            call.link, call.alone = self, size >= BATCH_BYTES
            if size > self.max_args_bytes:
                # The server could refuse it only after receiving all of it.
                message = f"the argument is {size} bytes, over the limit of {self.max_args_bytes} (max-args-bytes)"
                self._router.fail([call], grpc.StatusCode.RESOURCE_EXHAUSTED, message)
            elif call.alone:
                self._send_alone(call)
            else:
                self._unsent.append(call)
        self._wake_writer()

    def reserve(self, call: Call) -> bool:
        """Takes a call that its own thread will `carry`, unless it is too large for the server."""
        if len(call.args) > self.max_args_bytes:
            return False
        self.outstanding += 1
        call.link, call.alone, call.sent = self, True, True
        self._alone[call.id] = None
        return True

    def carry(self, call: Call) -> None:
        """Call it without the lock. It ends with the call's deadline, with `abort`, or with a signal's exception."""
        try:
            try:
                reply = self._execute(_describe(call, StreamCall(), False), _time_left(call), self.endpoint.metadata)
            finally:
                self._forget(call.id)
        except grpc.RpcError as error:
            self._on_lone_failure(call.id, error)
        except ValueError as closed:
            self._router.on_lost(self, call.id, str(closed))
        else:
            reply.id = call.id
            self._router.on_replies(self, [reply])

    def cancel(self, call: Call) -> None:
        if call.id in self._alone:
            if future := self._alone[call.id]:
                self._router.soon(future.cancel)
        elif call.sent or call.link is not self:
            self._cancel_ids.append(call.id)
            self._wake_writer()

    def abort(self) -> None:
        """Ends every RPC. Call it without the lock."""
        self._channel.close()

    def _wake_writer(self) -> None:
        if self._writer_waits:
            self._writer_waits = False
            self._has_work.notify()

    def _batches(self) -> Iterator[bytes]:
        while True:
            batch = CallBatch()
            with self._has_work:
                while not (self._unsent or self._cancel_ids or self._ping or self._ended):
                    self._writer_waits = True
                    self._has_work.wait()
                if self._ended:
                    return
                self._fill(batch)
            yield batch.SerializeToString()

    def _fill(self, batch: CallBatch) -> None:
        batch.cancel_ids.extend(self._cancel_ids)
        self._cancel_ids.clear()
        batch.ping, self._ping, several = self._ping, False, self._router.several
        add, take, now, size = batch.calls.add, self._unsent.popleft, time.monotonic(), 0
        for _ in range(min(len(self._unsent), _BATCH_CALLS)):
            call = take()
            if call.link is not self:
                continue
            entry = _describe(call, add(), several)
            entry.id = call.id
            if (deadline := call.request.deadline) != math.inf:
                entry.timeout_us = max(1, math.ceil((deadline - now) * 1e6))
            if (size := size + len(call.args)) >= BATCH_BYTES:
                return

    def _read(self) -> None:
        try:
            rpc: Any = self._channel.stream_stream("/drpc.v1.Drpc/ExecuteStream", None, ReplyBatch.FromString)
            stream = rpc(self._batches(), metadata=self.endpoint.metadata)
            if limit := dict(stream.initial_metadata() or ()).get("drpc-max-args-bytes"):
                self.max_args_bytes = int(limit)
                self._router.on_opened(self)
            for batch in stream:
                self._router.on_replies(self, batch.replies)
            code, details = grpc.StatusCode.OK, None
        except grpc.RpcError as error:
            code, details = error.code(), error.details()
        except Exception as error:  # gRPC raises ValueError if the channel is already closed.
            code, details = grpc.StatusCode.INTERNAL, str(error)
        with self._has_work:
            self._ended = True
            self._has_work.notify()
        self._router.on_ended(self, code, details)
        with self._has_work:
            self._has_work.wait_for(lambda: not self._alone)
        self._router.on_spent(self)
        self.abort()

    def _send_alone(self, call: Call) -> None:
        if call.id in self._alone:
            call.sent = True
            return
        request = _describe(call, StreamCall(), self._router.several)
        future = self._execute.future(request, _time_left(call), self.endpoint.metadata)
        self._alone[call.id] = future
        # The callback needs the lock, and would run on this thread if the RPC had already ended.
        self._router.soon(partial(future.add_done_callback, partial(self._on_lone_reply, call.id)))

    def _forget(self, call_id: int) -> None:
        with self._has_work:
            del self._alone[call_id]
            if self._ended:
                self._has_work.notify_all()

    def _on_lone_reply(self, call_id: int, future: Any) -> None:
        self._forget(call_id)
        if future.code() != grpc.StatusCode.OK:
            self._on_lone_failure(call_id, future)
            return
        reply = future.result()
        reply.id = call_id
        self._router.on_replies(self, [reply])

    def _on_lone_failure(self, call_id: int, rpc: Any) -> None:
        code, message, trailers = rpc.code(), rpc.details(), dict(rpc.trailing_metadata() or ())
        answered = "drpc-begun" in trailers
        unsent = not answered and never_connected(rpc)
        if code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED) and not (unsent or answered):
            self._router.on_lost(self, call_id, message)
            return
        if code == grpc.StatusCode.DEADLINE_EXCEEDED and not answered:
            message = "the deadline passed"
        reply = StreamReply(id=call_id, code=code.value[0], message=message, request_id=trailers.get("x-request-id"))
        reply.send_elsewhere = unsent or "drpc-send-elsewhere" in trailers
        reply.not_begun = trailers.get("drpc-begun") == "no"
        self._router.on_replies(self, [reply])


def _time_left(call: Call) -> float | None:
    return None if call.request.deadline == math.inf else call.request.deadline - time.monotonic()


def _describe(call: Call, entry: StreamCall, several: bool) -> StreamCall:
    call.sent = True
    request = call.request
    entry.function = request.function
    if call.binary:
        entry.data = call.args
    else:
        entry.args = call.args
    if request.returns is Rows:
        entry.typed_rows = True
    if request.traceparent:
        entry.traceparent = request.traceparent
    if several:
        entry.one_of_several = True
    if (detour := call.detour) and (detour.origin or detour.losses):
        entry.repeat = True
    return entry
