"""What the tests of several servers do to them."""

import os
import signal
import subprocess
from pathlib import Path

from waiting import PATIENCE

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("DRPC_BIN_DIR", ROOT / "build/bin"))
TOKEN = "a-token-that-is-long-enough"


def listed(servers):
    return ",".join(server.address for server in servers)


def freeze(server):
    server.process.send_signal(signal.SIGSTOP)
    os.waitpid(server.process.pid, os.WUNTRACED)


def thaw(server):
    server.process.send_signal(signal.SIGCONT)


def command(*args, stdin="", env=None):
    words = [BIN / "drpc", *map(str, args)]
    return subprocess.run(words, input=stdin, env=env, capture_output=True, text=True, timeout=PATIENCE, check=False)


def succeed(*args, **options):
    done = command(*args, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.rstrip("\n")
