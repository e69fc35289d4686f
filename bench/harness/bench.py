"""What the workloads of one run share: its settings, its inputs and its long-lived servers."""

import tempfile
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from copy import copy
from pathlib import Path
from typing import TypeVar, cast

from harness.processes import PEERS, output
from harness.results import Sample, Samples, Side

T = TypeVar("T")


class Bench:
    def __init__(self, stack: ExitStack, *, seconds: float, repetitions: int, with_java: bool) -> None:
        self.seconds = seconds
        self.with_java = with_java
        self._repetitions = repetitions
        self._stack = stack
        self._scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="drpc-bench-")))
        self._shared: dict[object, object] = {}

    def lasting(self, seconds: float) -> "Bench":
        """The same run, with repetitions of another length."""
        brief = copy(self)
        brief.seconds = seconds
        return brief

    def new_folder(self) -> Path:
        """An empty folder that lasts until the run ends."""
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def input(self, name: str) -> Path:
        return Path(output(PEERS / "data" / "run", name))

    def shared(self, start: Callable[["Bench"], AbstractContextManager[T]]) -> T:
        """The server that `start` gives, started on first use and stopped when the run ends."""
        if start not in self._shared:
            self._shared[start] = self._stack.enter_context(start(self))
        return cast(T, self._shared[start])

    def measure(self, sides: Mapping[str, Side | None]) -> Samples:
        """Runs the sides in turn, so that a change in the machine's speed falls on all alike. None leaves one out."""
        samples: dict[str, list[Sample]] = {name: [] for name in sides}
        for _ in range(self._repetitions):
            for name, side in sides.items():
                if side:
                    samples[name].append(side())
        return Samples(samples)
