"""One call, and a run of many."""

import itertools
import math
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from typing_extensions import TypeVar

from drpc._errors import BinaryReplyError, DrpcError, error_of
from drpc._rows import Rows, read_rows
from drpc._trace import current_traceparent
from drpc.v1.drpc_pb2 import StreamReply

if TYPE_CHECKING:
    from drpc._client.link import Link
    from drpc._client.router import Router

Args = str | bytes
Reply = TypeVar("Reply", bound=str | bytes | Rows, default=str)

# The type of `returns` when it is left out, which a checker cannot match with a type variable.
TEXT: Any = str

_ids = itertools.count(1)


class Request:
    """What the calls of one `execute` or `execute_many` share.

    `done` is given calls that have their outcome, each exactly once, on any thread. It must not block.
    """

    __slots__ = ("deadline", "done", "function", "returns", "traceparent")

    def __init__(
        self, function: str, returns: type, timeout: float | None, done: Callable[[list["Call"]], object]
    ) -> None:
        if returns not in (str, bytes, Rows):
            raise TypeError(f"`returns` is str, bytes or drpc.Rows, not {returns!r}")
        if timeout is not None and math.isnan(timeout):
            raise ValueError("the timeout is not a number")
        self.function = str.encode(function)
        self.returns = returns
        self.deadline = math.inf if timeout is None else time.monotonic() + min(timeout, 1e9)
        self.done = done
        self.traceparent = current_traceparent()


@dataclass
class Detour:
    """What is known of a call that its first server did not answer."""

    # A server that has gone silent with it, and whose answer still counts.
    origin: "Link | None" = None
    # The servers that would not begin it, and why.
    declined: dict[str, DrpcError] = field(default_factory=dict)
    # An error for each server that was lost when the call may have run there.
    losses: list[DrpcError] = field(default_factory=list)


class Call:
    __slots__ = ("alone", "args", "binary", "detour", "id", "link", "outcome", "request", "sent")

    outcome: Any  # The reply, or a DrpcError.

    def __init__(self, request: Request, args: Args) -> None:
        if isinstance(args, str):
            self.args, self.binary = args.encode(), False
        elif isinstance(args, bytes | bytearray | memoryview):
            self.args, self.binary = bytes(args), True
        else:
            raise TypeError(f"an argument is str or bytes, not {type(args).__name__}")
        self.request = request
        self.id = next(_ids)
        self.link: Link | None = None
        self.sent = False
        # Whether it has an RPC of its own on that link.
        self.alone = False
        self.detour: Detour | None = None

    def divert(self) -> Detour:
        self.detour = self.detour or Detour()
        return self.detour

    def origin(self) -> "Link | None":
        return self.detour.origin if self.detour else None

    def result(self) -> Any:
        if isinstance(self.outcome, DrpcError):
            raise self.outcome
        return self.outcome


def outcome_of(reply: StreamReply, returns: type) -> Any:
    if reply.code:
        return error_of(reply.code, reply.message, reply.request_id)
    if reply.HasField("rows"):
        return read_rows(reply.rows)
    output = reply.data or reply.result
    if returns is Rows:
        return Rows(["result"], [[b"" if reply.HasField("data") and not output else output]])
    if isinstance(output, str):
        return output if returns is str else output.encode()
    try:
        return output.decode() if returns is str else output
    except UnicodeDecodeError:
        error = BinaryReplyError("the reply is not UTF-8 text; ask for it with returns=bytes")
        error.data = output
        return error


class Many:
    """The calls of one `execute_many`. Only a window of them is under way, so that no number fills a server's queue."""

    WINDOW_CALLS = 4096
    WINDOW_BYTES = 32 << 20

    def __init__(self, router: "Router", *, keep_going: bool, done: Callable[[], object]) -> None:
        self._router = router
        self._keep_going = keep_going
        self._done = done
        self._lock = threading.Lock()
        self._calls: list[Call] = []
        self._begun = self._ended = self._bytes = 0
        self._over = False
        self._error: DrpcError | None = None

    def start(self, function: str, args: Iterable[Args], returns: type, timeout: float | None) -> None:
        if isinstance(args, Args):
            raise TypeError("execute_many takes a list of arguments, not one")
        request = Request(function, returns, timeout, self._advance)
        self._calls = [Call(request, one) for one in args]
        self._advance([])

    def cancel(self) -> None:
        """Stops whatever is under way."""
        with self._lock:
            self._over = True
            begun = self._calls[: self._begun] if self._ended < self._begun else []
        self._router.cancel(begun)

    def results(self) -> list[Any]:
        calls, self._calls = self._calls, []
        if self._error:
            raise self._error
        return [call.outcome for call in calls]

    def _advance(self, ended: list[Call]) -> None:
        with self._lock:
            self._ended += len(ended)
            if self._over:
                return
            for call in ended:
                self._bytes -= len(call.args)
                if isinstance(call.outcome, DrpcError) and not self._keep_going:
                    self._error = self._error or call.outcome
            self._over = self._error is not None or self._ended == len(self._calls)
            if self._over:
                self._done()
                return
            first = self._begun
            for call in self._calls[first : self._ended + self.WINDOW_CALLS]:
                if self._bytes >= self.WINDOW_BYTES:
                    break
                self._bytes += len(call.args)
                self._begun += 1
            self._router.add(self._calls[first : self._begun])
