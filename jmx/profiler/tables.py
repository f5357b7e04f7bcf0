"""Sums the events of a trace by name."""

from __future__ import annotations

import collections
from collections.abc import Iterable
from typing import Any

from jmx.base import MXNetValueError

#: By section, then by name: the count, and the times in milliseconds.
Totals = dict[str, dict[str, dict[str, float]]]
_COLUMNS = ("Count", "Total", "Min", "Max", "Avg")


def totals_of(events: Iterable[dict[str, Any]], sort_by: str, ascending: bool) -> Totals:
    if (column := sort_by.capitalize()) not in _COLUMNS:
        raise MXNetValueError(f"sort_by must be one of {', '.join(_COLUMNS).lower()}, not {sort_by!r}")
    times = collections.defaultdict(list)
    for event in events:
        notes = event.get("args", {})
        if section := notes.get("section", "hlo_op" in notes and "XLA"):
            times[section, event["name"]].append(event.get("dur", 0) / 1000)
    rows = {
        key: dict(zip(_COLUMNS, (len(ms), sum(ms), min(ms), max(ms), sum(ms) / len(ms))))
        for key, ms in times.items()
    }
    totals: Totals = {section: {} for section, _ in sorted(rows)}
    for (section, name), row in sorted(rows.items(), key=lambda item: item[1][column], reverse=not ascending):
        totals[section][name] = row
    return totals


def as_table(totals: Totals) -> str:
    lines = []
    for section, rows in totals.items():
        width = max(map(len, [section, *rows]))
        lines.append(f"{section:{width}}{'Count':>9}" + "".join(f"{f'{c} (ms)':>13}" for c in _COLUMNS[1:]))
        for name, row in rows.items():
            lines.append(f"{name:{width}}{row['Count']:9}" + "".join(f"{row[c]:13.4f}" for c in _COLUMNS[1:]))
        lines.append("")
    return "\n".join(lines)
