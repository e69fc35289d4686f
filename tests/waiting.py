"""Waiting for what other processes do, and keeping them busy meanwhile."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

PATIENCE = 120


def until(condition, describe=lambda: ""):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    pause = 0.002
    while not (value := condition()):
        assert time.monotonic() < deadline, f"it never came to pass: {describe()}"
        time.sleep(pause := min(2 * pause, 0.05))
    return value


def until_equal(ask, expected):
    until(lambda: ask() == expected, lambda: f"{ask()!r} is not {expected!r}")


@contextmanager
def repeating(*steps):
    """Runs each step again and again, on a thread of its own, and raises what they raised. Gives their futures."""
    over = threading.Event()

    def repeat(step):
        while not over.is_set():
            step()

    with ThreadPoolExecutor(len(steps)) as pool:
        loops = [pool.submit(repeat, step) for step in steps]
        try:
            yield loops
        finally:
            over.set()
    for loop in loops:
        loop.result()
