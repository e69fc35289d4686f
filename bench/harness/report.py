"""Comparisons as a Markdown table, a chart and JSON."""

import json
from collections.abc import Mapping
from math import log2
from statistics import median

from harness.results import Comparison

Report = Mapping[str, list[Comparison]]

# The chart runs from 1/4 to about 2,000.
LEAST_RATIO, STEPS_A_DOUBLING, BAR_WIDTH = 0.25, 3, 40


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def cells(row: Comparison) -> list[str]:
    unit = row.metric.unit
    return [
        row.work,
        f"{number(median(row.ours))} {unit}",
        row.peer,
        f"{number(median(row.theirs))} {unit}" if row.theirs else "not run" if row.peer else "",
        "" if row.ratio is None else f"{number(row.ratio)} ×",
        f"at most {number(row.limit)} {unit}" if row.limit is not None else f"{number(row.goal)} ×" if row.goal else "",
        {True: "yes", False: "**no**", None: ""}[row.holds],
    ]


def as_markdown(report: Report) -> str:
    lines = [
        ["Work", "drpc", "Beside", "Its figure", "Ratio", "Goal", "Holds"],
        ["---", "--:", "---", "--:", "--:", "--:", "---"],
        *(cells(row) for rows in report.values() for row in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def bar(row: Comparison) -> str:
    """Each doubling of the ratio is as long as any other. `|` marks the goal."""

    def place(ratio: float) -> int:
        return min(max(round(STEPS_A_DOUBLING * log2(ratio / LEAST_RATIO)), 1), BAR_WIDTH - 1)

    drawn = list(("█" * place(row.ratio or 0)).ljust(BAR_WIDTH))
    if row.limit is None:
        drawn[place(row.goal) - 1] = "|"
    return "".join(drawn)


def as_chart(report: Report) -> str:
    rows = [row for rows in report.values() for row in rows if row.ratio]
    lines = [f"{bar(row)}{number(row.ratio or 0):>7} × {row.peer}: {row.work}, {row.metric.unit}" for row in rows]
    return "\n".join(["```", *lines, "```"]) if lines else ""


def as_json(report: Report) -> str:
    records = [
        {
            "workload": workload,
            "work": row.work,
            "unit": row.metric.unit,
            "ours": row.ours,
            "peer": row.peer,
            "theirs": row.theirs,
            "ratio": row.ratio,
            "goal": {"ratio": row.goal} if row.limit is None else {"limit": row.limit},
            "holds": row.holds,
        }
        for workload, rows in report.items()
        for row in rows
    ]
    return json.dumps(records, indent=2, ensure_ascii=False)
