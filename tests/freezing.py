"""Stopping a server's process in its tracks, as a hung machine would."""

import os
import signal
from contextlib import contextmanager


def freeze(server):
    """Returns once all its threads have stopped, which the signal alone does not promise."""
    server.process.send_signal(signal.SIGSTOP)
    os.waitpid(server.process.pid, os.WUNTRACED)


def thaw(server):
    server.process.send_signal(signal.SIGCONT)


@contextmanager
def frozen(server):
    freeze(server)
    try:
        yield
    finally:
        thaw(server)
