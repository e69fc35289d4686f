"""The programs that a benchmark starts."""

import ctypes
import json
import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / "build" / "bin"
TOPOLOGIES = ROOT / "bench" / "harness" / "workloads" / "topologies"
PEERS = ROOT / "bench" / "peers"

# Long enough for a peer to fetch and build itself on first use.
PATIENCE_SECONDS = 600

Argument = str | float | Path


class BenchError(Exception):
    """A measurement that cannot be trusted: a program failed, or answers differ."""


def output(*command: Argument, env: Mapping[str, str] | None = None) -> str:
    """What a program prints, without the last newline."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words, env={**os.environ, **(env or {})}, capture_output=True, text=True, timeout=PATIENCE_SECONDS, check=False
    )
    if done.returncode:
        raise BenchError(f"{' '.join(words)} exited with {done.returncode}: {done.stderr[-2000:]}")
    return done.stdout.removesuffix("\n")


def json_output(*command: Argument, env: Mapping[str, str] | None = None) -> dict[str, Any]:
    return dict(json.loads(output(*command, env=env)))


def processor_seconds(pid: int) -> float:
    clock = ctypes.c_int()
    if failure := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise OSError(failure, os.strerror(failure))
    return time.clock_gettime(clock.value)


class Process:
    """A program that runs beside the harness until the `with` block ends. Its standard error goes to `log`."""

    def __init__(self, *command: Argument, log: Path, env: Mapping[str, str] | None = None) -> None:
        self._name = " ".join(str(word) for word in command)
        self._log = log
        with log.open("wb") as errors:
            self._child = subprocess.Popen(
                [str(word) for word in command],
                env={**os.environ, **(env or {})},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self._child.kill()
        self._child.communicate()

    def read_line(self) -> str:
        assert self._child.stdout
        watchdog = threading.Timer(PATIENCE_SECONDS, self._child.kill)
        watchdog.start()
        try:
            line: str = self._child.stdout.readline()
        finally:
            watchdog.cancel()
        if not line:
            raise BenchError(f"{self._name} ended: {self._log.read_text(errors='replace')[-2000:]}")
        return line

    def ask(self, line: str) -> str:
        print(line, file=self._child.stdin, flush=True)
        return self.read_line()

    def suspend(self) -> None:
        self._child.send_signal(signal.SIGSTOP)

    @contextmanager
    def resumed(self) -> Iterator[None]:
        self._child.send_signal(signal.SIGCONT)
        try:
            yield
        finally:
            self.suspend()

    def resident_bytes(self) -> int:
        pages = Path(f"/proc/{self._child.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE")

    def processor_seconds(self) -> float:
        return processor_seconds(self._child.pid)

    def pin(self, core: int) -> None:
        """Keeps all its threads on one core."""
        for thread in Path(f"/proc/{self._child.pid}/task").iterdir():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread.name), {core})
