"""The W3C trace that calls are part of."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from drpc._worker.call import running

# No valid one is longer, and a server passes over those that are.
_LONGEST_TRACEPARENT = 512

_chosen: ContextVar[bytes | None] = ContextVar("drpc traceparent", default=None)


@contextmanager
def trace(traceparent: str | None) -> Iterator[None]:
    """The calls that this thread or task starts in the block carry the traceparent. Servers ignore an invalid one.

    Outside such a block, the calls that a worker's function starts carry that of the call which it is serving.
    """
    token = _chosen.set((traceparent or "").encode(errors="replace")[: _LONGEST_TRACEPARENT + 1])
    try:
        yield
    finally:
        _chosen.reset(token)


def current_traceparent() -> bytes:
    if (chosen := _chosen.get()) is not None:
        return chosen
    call = running.get(None)
    return call.traceparent.encode() if call and call.traceparent else b""
