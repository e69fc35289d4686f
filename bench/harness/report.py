"""Comparisons as a Markdown table and as JSON."""

import json
from collections.abc import Mapping
from statistics import median

from harness.results import Comparison

Report = Mapping[str, list[Comparison]]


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
