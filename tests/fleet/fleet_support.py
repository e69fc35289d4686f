"""What the tests of several servers do to them."""

import os
import signal

TOKEN = "a-token-that-is-long-enough"


def listed(servers):
    return ",".join(server.address for server in servers)


def freeze(server):
    server.process.send_signal(signal.SIGSTOP)
    os.waitpid(server.process.pid, os.WUNTRACED)


def thaw(server):
    server.process.send_signal(signal.SIGCONT)
