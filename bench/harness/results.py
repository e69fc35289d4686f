"""Samples, and the comparisons that are drawn from them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import median

from harness.processes import BenchError


@dataclass(frozen=True)
class Metric:
    unit: str
    higher_is_better: bool = False


RATE = Metric("calls/s", higher_is_better=True)
MICROSECONDS = Metric("µs")
MILLISECONDS = Metric("ms")
MEGABYTES = Metric("MB")
PROCESSOR = Metric("% of a core")


@dataclass(frozen=True)
class Sample:
    """One repetition of one side. The answer is None only for a floor, which does other work and checks its own."""

    answer: str | None
    figures: Mapping[Metric, float]


Side = Callable[[], Sample]


def timed(answer: str | None, microseconds: float) -> Sample:
    return Sample(answer, {MICROSECONDS: microseconds, MILLISECONDS: microseconds / 1000})


@dataclass(frozen=True)
class Comparison:
    """A row of the report. Its goal is a least ratio or, if `limit` is set, the most that our own figure may be."""

    work: str
    metric: Metric
    ours: list[float]
    peer: str
    theirs: list[float]  # Empty if the peer was left out.
    goal: float
    limit: float | None = None

    @property
    def ratio(self) -> float | None:
        """How many times better than the peer's median ours is."""
        if not self.theirs:
            return None
        ours, theirs = median(self.ours), median(self.theirs)
        better, worse = (ours, theirs) if self.metric.higher_is_better else (theirs, ours)
        return better / worse if worse else None

    @property
    def holds(self) -> bool | None:
        if self.limit is not None:
            return median(self.ours) <= self.limit
        return None if self.ratio is None else self.ratio >= self.goal


class Samples:
    """Every repetition of every side of one piece of work. Refuses samples whose answers differ."""

    def __init__(self, sides: Mapping[str, list[Sample]]) -> None:
        answers = {(name, s.answer) for name, samples in sides.items() for s in samples if s.answer is not None}
        if len({answer for _, answer in answers}) != 1:
            raise BenchError(f"the answers differ: {sorted(answers)}")
        self._sides = sides

    def figures(self, side: str, metric: Metric) -> list[float]:
        return [sample.figures[metric] for sample in self._sides[side]]

    def compare(
        self, work: str, metric: Metric, ours: str, peer: str, goal: float = 2, limit: float | None = None
    ) -> Comparison:
        """Where a workload sets no other goal, it is to be twice as good as the peer."""
        return Comparison(work, metric, self.figures(ours, metric), peer, self.figures(peer, metric), goal, limit)
