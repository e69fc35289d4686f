"""A call, as a worker holds it, and its reply."""

import json
import logging
import time
import traceback
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from grpc import StatusCode

from drpc._errors import DrpcError, InvalidArgumentError
from drpc._rows import Rows, plain, write_rows
from drpc.v1.worker_pb2 import WorkerCall as Entry
from drpc.v1.worker_pb2 import WorkerReply

if TYPE_CHECKING:
    from drpc._worker.session import Session

# A WorkerReply's id, code, output and kind.
Answer = tuple[int, int, bytes, WorkerReply.Kind]

TEXT = WorkerReply.KIND_TEXT
_to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=plain).encode

log = logging.getLogger("drpc")
running: ContextVar["WorkerCall"] = ContextVar("drpc call")


class WorkerCall:
    """What a function may ask about the call that it is serving."""

    __slots__ = (
        "_deadline",
        "_request_id",
        "_traceparent",
        "args",
        "cancelled",
        "id",
        "interrupt",
        "session",
        "typed_rows",
    )

    def __init__(self, session: "Session", entry: Entry, arrived: float) -> None:
        self.session = session
        self.id = entry.id
        self.args: Any = None
        self.typed_rows = entry.typed_rows
        self._deadline = arrived + entry.timeout_us / 1e6
        self._request_id = entry.request_id
        self._traceparent = entry.traceparent
        self.cancelled = False
        """Whether the caller has gone or the deadline has passed, so that the reply will be thrown away."""
        self.interrupt: Any = None

    @property
    def request_id(self) -> str:
        """What the server's logs and console know the call by."""
        return f"{self._request_id:016x}"

    @property
    def traceparent(self) -> str | None:
        """The caller's W3C traceparent, if it gave a valid one."""
        return self._traceparent.decode() or None

    def time_remaining(self) -> float:
        """Seconds until the deadline."""
        return max(self._deadline - time.monotonic(), 0)


def current_call() -> WorkerCall:
    """The call that this function is serving. A batch function has none."""
    try:
        return running.get()
    except LookupError:
        raise RuntimeError("no single call is being served here") from None


def answer_of(call: WorkerCall, result: Any) -> Answer:
    """The answer that gives the caller a function's result, or the exception that stands in its place."""
    try:
        if isinstance(result, str):
            return call.id, 0, result.encode(), TEXT
        if isinstance(result, BaseException):
            return _failure(call, result)
        if isinstance(result, bytes | bytearray | memoryview):
            return call.id, 0, bytes(result), WorkerReply.KIND_BINARY
        if isinstance(result, Rows):
            if any(len(row) != len(result.fields) for row in result):
                raise ValueError(f"each row needs a value for each of the fields {list(result.fields)}")
            if call.typed_rows:
                return call.id, 0, write_rows(result).SerializeToString(), WorkerReply.KIND_ROWS
        return call.id, 0, _to_json(result).encode(), TEXT
    except Exception as error:
        return _failure(call, InvalidArgumentError(f"the function's result cannot be sent: {error}"))


def _failure(call: WorkerCall, error: BaseException) -> Answer:
    if isinstance(error, DrpcError) and error.code != StatusCode.OK:
        code, text = error.code, str(error)
    else:
        code, text = StatusCode.INVALID_ARGUMENT, "".join(traceback.format_exception_only(error)).strip()
        if error.__traceback__ and not call.cancelled:
            log.error("a function failed, in request %s", call.request_id, exc_info=error)
    return call.id, code.value[0], text.encode(errors="backslashreplace"), TEXT
