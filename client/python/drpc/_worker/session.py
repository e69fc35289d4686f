"""One stream between a worker and a server."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import grpc

from drpc._endpoint import Endpoint
from drpc._errors import CancelledError, DrpcError, InvalidArgumentError, ResourceExhaustedError, error_of
from drpc._worker.call import Answer, WorkerCall, answer_of
from drpc._worker.counters import take_gains
from drpc._worker.functions import Runner
from drpc.v1 import worker_pb2
from drpc.v1.worker_pb2 import FromWorker, ToWorker, WorkerHello, WorkerReply

_MESSAGE_BYTES = 1 << 20


class Session:
    """`run` reads the stream and gRPC's thread writes it, so neither waits for a function.

    There is no lock. Whichever thread pops a call from `_waiting` owns it, and owes its one answer.
    """

    def __init__(self, endpoint: Endpoint, hello: WorkerHello, runners: list[Runner]) -> None:
        self._endpoint = endpoint
        self._hello = hello
        self._runners = runners
        self._channel = endpoint.connect()
        self._waiting: dict[int, WorkerCall] = {}
        self._unanswered: dict[int, WorkerCall] = {}
        # Answers, parts of messages, and None to close our side.
        self._outbox: SimpleQueue[Answer | FromWorker | None] = SimpleQueue()
        self._heartbeat_seconds = 0.25
        self._max_reply_bytes = 0
        self._welcomed = self._drained = False
        self.answer: Callable[[Answer], None] = self._outbox.put

    def run(self, on_welcome: Callable[[], object]) -> DrpcError | None:
        """Serves until the stream ends, and returns why unless it ended well."""
        try:
            rpc = self._channel.stream_stream(
                "/drpc.v1.Worker/Attach", FromWorker.SerializeToString, ToWorker.FromString
            )
            for message in rpc(self._messages(), metadata=self._endpoint.metadata):
                if message.HasField("welcome"):
                    self._heartbeat_seconds = message.welcome.heartbeat_ms / 2000
                    self._max_reply_bytes = message.welcome.max_reply_bytes
                    self._welcomed = True
                    on_welcome()
                self._receive(message)
        except grpc.RpcError as error:
            return error_of(error.code(), error.details())
        except ValueError as error:  # The channel was closed before the RPC began.
            return CancelledError(str(error))
        finally:
            self._outbox.put(None)
            for call_id in list(self._unanswered):
                self._cancel(call_id)
            self.abort()
        return None

    def drain(self) -> None:
        """Asks for no more calls. `run` returns once those that it has are answered."""
        if self._welcomed:
            self._outbox.put(FromWorker(draining=True))
        else:
            self.abort()

    def abort(self) -> None:
        self._channel.close()

    def begin(self, call: WorkerCall) -> bool:
        """Whether the call is still wanted. If so, the caller must answer it."""
        return self._waiting.pop(call.id, None) is not None

    def _receive(self, message: ToWorker) -> None:
        now = time.monotonic()
        arrived: defaultdict[Runner, list[WorkerCall]] = defaultdict(list)
        for entry in message.calls:
            call, runner = WorkerCall(self, entry, now), self._runners[entry.function]
            self._unanswered[call.id] = call
            try:
                call.args = _argument(entry, runner.takes)
            except UnicodeDecodeError:
                self.answer(answer_of(call, InvalidArgumentError("the function takes text, and this is not UTF-8")))
                continue
            self._waiting[call.id] = call
            arrived[runner].append(call)
        for runner, calls in arrived.items():
            runner.take(calls)
        for call_id in message.cancel_ids:
            self._cancel(call_id)
        if message.give_back:
            unbegun = [call_id for call_id in list(self._waiting) if self._waiting.pop(call_id, None)]
            for call_id in unbegun:
                del self._unanswered[call_id]
            self._outbox.put(FromWorker(replies=[WorkerReply(id=call_id, not_begun=True) for call_id in unbegun]))
        if message.drained:
            self._drained = True
            self._outbox.put(None)

    def _cancel(self, call_id: int) -> None:
        if call := self._unanswered.get(call_id):
            call.cancelled = True
            if self.begin(call):
                call.args = None
                self.answer(answer_of(call, CancelledError("the call was cancelled")))
            elif interrupt := call.interrupt:
                interrupt()

    def _messages(self) -> Iterator[FromWorker]:
        yield FromWorker(hello=self._hello)
        report_due = 0.0
        while True:
            message = FromWorker()
            with suppress(Empty):
                if (first := self._outbox.get(timeout=self._heartbeat_seconds)) is None:
                    break
                self._fill(message, first)
            if self._welcomed and (now := time.monotonic()) >= report_due:
                report_due = now + self._heartbeat_seconds
                take_gains(message.report)
            yield message
        # A stream that has broken would lose them.
        if self._drained:
            take_gains(message.report)
            yield message

    def _fill(self, message: FromWorker, item: Answer | FromWorker | None) -> None:
        add, outbox, size = message.replies.add, self._outbox, 0
        while True:
            if isinstance(item, tuple):
                call = self._unanswered.pop(item[0])
                if not item[1] and len(item[2]) > self._max_reply_bytes:
                    cause = f"the reply is {len(item[2])} bytes, over the limit of {self._max_reply_bytes}"
                    item = answer_of(call, ResourceExhaustedError(f"{cause} (max-reply-bytes)"))
                reply = add()
                reply.id, code, reply.output, kind = item
                if code or kind:
                    reply.code, reply.kind = code, kind
                size += len(item[2])
            elif item is None:
                outbox.put(None)
                return
            else:
                message.MergeFrom(item)
            if size >= _MESSAGE_BYTES or outbox.empty():
                return
            item = outbox.get()


def _argument(entry: worker_pb2.WorkerCall, takes: type | None) -> Any:
    return entry.args if takes is bytes or (takes is None and entry.binary) else entry.args.decode()
