"""Users' own counters, which go to a server with the heartbeats."""

import operator
import threading

from drpc.v1.monitor_pb2 import Report

# As on a server, which sums the counters of many processes and so checks this again.
_MOST_NAMES = 100
_LONGEST_NAME = 100
_OTHER = "(other)"

_lock = threading.Lock()
_names: set[str] = set()
_gains: dict[str, int] = {}


def counter(name: str, amount: int = 1) -> None:
    """Adds to a counter in the server's metrics. Names after the first 100 count as "(other)"."""
    if not 0 < len(str.encode(name)) <= _LONGEST_NAME:
        raise ValueError(f"a counter's name is 1 to {_LONGEST_NAME} bytes of UTF-8, and not {name[:200]!r}")
    if (amount := operator.index(amount)) < 0:
        raise ValueError("a counter only grows")
    with _lock:
        if len(_names) < _MOST_NAMES:
            _names.add(name)
        key = name if name in _names else _OTHER
        _gains[key] = _gains.get(key, 0) + amount


def take_gains(report: Report) -> None:
    """Moves what has been counted since the last time into the report."""
    with _lock:
        for name, amount in _gains.items():
            report.counters.add(name=name, value=amount % 2**64)
        _gains.clear()
