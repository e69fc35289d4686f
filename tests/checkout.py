"""Where the checkout and its programs are, and the `drpc` command."""

import os
import subprocess
from pathlib import Path

from waiting import PATIENCE

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(os.environ.get("DRPC_BIN_DIR", ROOT / "build/bin"))
WORDS = ROOT / "examples/word-count/topology.yaml"


def command(*args, stdin="", env=None, program="drpc"):
    """Gives the finished process, with its output as text unless the input is bytes."""
    words, text = [BIN / program, *map(str, args)], isinstance(stdin, str)
    return subprocess.run(words, input=stdin, env=env, capture_output=True, text=text, timeout=PATIENCE, check=False)


def succeed(*args, **options):
    """Gives what the command printed, less the last line's end."""
    done = command(*args, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.rstrip("\n")
