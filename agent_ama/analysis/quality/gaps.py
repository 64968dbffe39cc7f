"""Stretches of time with no rows, longer than the table's own rhythm explains."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import pairwise
from math import gcd
from statistics import median

from agent_ama.analysis.quality.scan import EXAMPLES, Fault, Scan
from agent_ama.support.text import counted, listed
from agent_ama.vocabulary.calendar import spelt

MIN_PERIODS = 8
MAX_CHANCE = 0.002
MAX_GAPS = 100
BUSY_ROWS = 12
LONGEST_HOLIDAY = 2
_NEARBY = 20
_WEEK = 7


def gaps(scan: Scan, name: str, day_sql: str, counts: Mapping[date, int]) -> Iterator[Fault]:
    if not (found := _gaps(counts)):
        return
    found = sorted(found, key=lambda gap: gap[0] - gap[1])[:MAX_GAPS]
    named = [f"between {spelt(before)} and {spelt(after)}" for before, after in found]
    said = f"with no rows {listed(named, 'or')}"
    if len(named) > EXAMPLES:
        said = f"the longest with no rows {named[0]}"
    edges = sorted({day.isoformat() for gap in found for day in gap})
    fault = scan.fault(
        f"Gaps in {name}",
        scan.rows_where(f"{day_sql} {scan.among(edges)}", scan.quote(name)),
        f"The rows on either side of each unusually long gap in {name}: {'; '.join(named)}",
        [name],
        lambda _: f"{name} has {counted(len(found), 'gap')}, {said}.",
    )
    share = sum((after - before).days for before, after in found) / (max(counts) - min(counts)).days
    yield replace(fault, lost=share)


def _gaps(counts: Mapping[date, int]) -> list[tuple[date, date]]:
    """The days on either side of each."""
    days = sorted(counts)
    if len(days) < MIN_PERIODS:
        return []
    steps, least = _steps(days)
    rows = [counts[day] for day in days]
    usual = median(rows)
    is_regular = steps.count(1) >= 0.8 * len(steps) and rows.count(int(usual)) >= 0.8 * len(rows)
    found = []
    for at, step in enumerate(steps):
        if step <= least or _is_the_year_end(days[at], days[at + 1]):
            continue
        start, end = max(0, at - _NEARBY), at + 1 + _NEARBY
        is_full = is_regular or median(rows[start:end]) >= BUSY_ROWS
        if not is_full and len(steps) < _NEARBY:
            continue  # Too few dates to show a rhythm.
        before, after = steps[start:at], steps[at + 1 : end]
        # A business may have been quieter on one side, so the gap must be odd for both.
        sides = [side for side in (before, after) if len(side) >= _NEARBY / 2]
        shares = (_share_empty(s, is_full) for s in (*sides, steps[:at] + steps[at + 1 :]))
        if all(len(steps) * empty ** (step - 1) < MAX_CHANCE for empty in shares):
            found.append((days[at], days[at + 1]))
    return found


def _steps(days: Sequence[date]) -> tuple[list[int], int]:
    """From each day to the next, in months or in working days; and a step too short to matter."""
    months = [12 * day.year + day.month for day in days]
    if len(set(months)) == len(months):
        places, least = months, 1
    else:
        seen = Counter(day.weekday() for day in days)
        worked = sorted(weekday for weekday, n in seen.items() if n > max(seen.values()) / 4)
        places = [
            (day.toordinal() - 1) // _WEEK * len(worked) + sum(w <= day.weekday() for w in worked)
            for day in days
        ]
        least = 1 + LONGEST_HOLIDAY if 1 < len(worked) < _WEEK else 1
    steps = [max(1, later - earlier) for earlier, later in pairwise(places)]
    unit = gcd(*steps)
    return [step // unit for step in steps], least


def _share_empty(steps: Sequence[int], is_full: bool) -> float:
    """The chance that a period has no rows, judged so that other long gaps do not raise it."""
    if (long := sorted(steps)[len(steps) * 3 // 4]) > 2:
        return float(0.25 ** (1 / long))
    if is_full:
        return steps.count(2) / len(steps)
    return (sum(step > 1 for step in steps) + 1) / (len(steps) + 2)


def _is_the_year_end(before: date, after: date) -> bool:
    """Many businesses close between Christmas and New Year."""
    last = after - timedelta(1)
    is_closed = [
        (day.month, day.day) >= (12, 21) or day.timetuple().tm_yday <= 4
        for day in (before + timedelta(1), last)
    ]
    return (after - before).days <= 2 * _WEEK and all(is_closed)
