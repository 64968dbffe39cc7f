"""The days on which an answer has rows, and which periods of them can fairly be compared."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from sqlglot import exp

from agent_ama.analysis.drivers.calendar import GRAINS, Span, around
from agent_ama.analysis.drivers.fields import Fields, Source
from agent_ama.analysis.drivers.queries import run
from agent_ama.events import Row
from agent_ama.periods import DAY
from agent_ama.sources.query import conjuncts
from agent_ama.support.text import spoken

MAX_DAYS = 40_000
UNLIKELY = 0.03
_SIDE_DATES = re.compile(r"birth|\b(dob|born|hired?|founded|expir\w*|updated?|modified|due)\b")


def date_column(fields: Fields) -> tuple[Source, str] | None:
    """The one that the answer groups by, else filters by, else the first of its nearest table."""
    subject = fields.subject
    dates = [
        (source, column)
        for source in fields.sources
        for column in source.columns
        if fields.held(source.table, column).kind == "date"
    ]
    tests = (*conjuncts(subject.select.args.get("where")), *(t for _, t in subject.columns))
    for node in (*subject.keys, *tests):
        stored = fields.stored_in(node)
        if found := next(((s, c) for s, c in dates if {(s.table.name, c)} == stored), None):
            return found
    measured = {table for table, _ in fields.stored_in(subject.figure)}
    dates.sort(key=lambda one: one[0].table.name not in measured)
    return next(((s, c) for s, c in dates if not _SIDE_DATES.search(spoken(c))), None)


class _Day(NamedTuple):
    """`is_in` is whether its rows pass the filter on dates. `label` is their group."""

    day: date | None
    is_in: bool
    label: Row
    rows: int


class Timeline:
    """A filter that is one stretch of dates is taken off the query, and kept as `window`.

    The periods before that stretch are needed to tell what is usual. Any other filter stays.
    """

    def __init__(self, fields: Fields, source: Source, column: str) -> None:
        self.fields, self.sql, self.name = fields, source.sql(column), spoken(column)
        self.ref = (source.table.name, column)
        self._held = fields.held(source.table, column)
        select = fields.subject.select
        terms = conjuncts(select.args.get("where"))
        own = [term for term in terms if fields.stored_in(term) == {self.ref}]
        self.keys = [key for key in fields.subject.keys if fields.stored_in(key) == {self.ref}]
        others = [term for term in terms if not any(term is one for one in own)]
        select.set("where", exp.Where(this=exp.and_(*others)) if others else None)
        rows = self._daily(own)
        self.undated = sum(one.rows for one in rows if one.is_in and not one.day)
        self._labels = [(one.day, one.label) for one in rows if one.is_in and one.day]
        self.shown = sorted({day for day, _ in self._labels})
        left_out = {one.day for one in rows if one.day and not one.is_in}
        self.window: Span | None = None
        if own and self.shown:
            self.window = Span(self.shown[0], self.shown[-1])
            if any(map(self.window.holds, left_out)):
                self.window, left_out = None, set()
                select.where(*own, copy=False)
        self._left_out = left_out
        self._rows: Counter[date] = Counter()
        for one in rows:
            if one.day and (one.is_in or self.window):
                self._rows[one.day] += one.rows
        self.days = sorted(self._rows)

    def _daily(self, tests: Sequence[exp.Expr]) -> list[_Day]:
        fields = self.fields
        is_text = fields.database.dialect == "sqlite"
        day = f"SUBSTR({self.sql}, 1, 10)" if is_text else f"CAST({self.sql} AS DATE)"
        flag = exp.case().when(exp.and_(*tests), "1").else_("0") if tests else exp.Literal.number(1)
        keys = [day, *map(fields.expose, (flag, *self.keys))]
        rows = fields.rows([f"{key} AS k{n}" for n, key in enumerate(keys)], [])
        names = ", ".join(f"k{n}" for n in range(len(keys)))
        sql = f"SELECT {names}, COUNT(*) FROM ({rows}) u GROUP BY {names} ORDER BY k0 DESC"
        found = run(fields.database, sql, "Looking at the dates", MAX_DAYS).rows
        return [_Day(_day(row[0]), bool(row[1]), row[2:-1], int(row[-1] or 0)) for row in found]

    @cached_property
    def extent(self) -> Span:
        """Of the whole column, whatever the filters; but not of a few stray dates in the future."""
        ends = [day for text in self._held.date_range or () if (day := _day(text))]
        first, last, today = min([*ends, self.days[0]]), max([*ends, self.days[-1]]), date.today()
        ahead = sum(count for day, count in self._rows.items() if day > today)
        if last > today and ahead < 0.02 * self._rows.total():
            last = max(day for day in self.days if day <= today)
        return Span(first, last)

    def periods(self) -> list[Span]:
        """Those that the answer is grouped by, if it is by any, in order."""
        days: dict[Row, list[date]] = defaultdict(list)
        for day, label in self._labels if self.keys else ():
            days[label].append(day)
        spans = sorted(Span(min(some), max(some)) for some in days.values())
        if not spans or any(a.last >= b.first for a, b in pairwise(spans)):
            return []
        for grain in self.grains:
            periods = [around(span.first, grain) for span in spans]
            fits = all(p.holds(span.last) for p, span in zip(periods, spans, strict=True))
            # A week's number starts again at the new year, which cuts one week in two.
            if fits and len(set(periods)) >= (0.6 if "week" in grain else 1) * len(periods):
                return self.by(grain)
        return spans

    @property
    def is_monthly(self) -> bool:
        """Figures for whole months, each dated one day of its month."""
        return len({(d.year, d.month) for d in self._seen}) == len(self._seen) and (
            all(1 in (day.day, (day + DAY).day) for day in self._seen)
            or len({day.day for day in self._seen}) == 1
        )

    @property
    def grains(self) -> Sequence[str]:
        return GRAINS[3:] if self.is_monthly else GRAINS

    def by(self, grain: str) -> list[Span]:
        return sorted({around(day, grain) for day in self.shown if day <= self.extent.last})

    def has_rows(self, span: Span) -> bool:
        return any(map(span.holds, self.days))

    def is_cut(self, span: Span) -> bool:
        """Whether the answer's filter leaves out some of its rows."""
        return any(map(span.holds, self._left_out))

    def is_unfinished(self, span: Span) -> bool:
        if span.holds(today := date.today()) and self.extent.last == today:
            return self._usual_gap == 1
        return self._matters(Span(self.extent.last + DAY, span.last), span)

    def starts_late(self, span: Span) -> bool:
        return self._matters(Span(span.first, self.extent.first - DAY), span)

    def is_whole(self, span: Span) -> bool:
        return not (self.is_unfinished(span) or self.starts_late(span))

    def _matters(self, missing: Span, span: Span) -> bool:
        """Whether rows would be expected on these days, which lie outside the data."""
        if missing.days <= 0.02 * span.days:
            return False
        days = (missing.first + n * DAY for n in range(missing.days))
        all_quiet = math.prod(1 - self._busy_share[day.weekday()] for day in days)
        return missing.days > self._usual_gap or all_quiet < UNLIKELY

    @cached_property
    def _seen(self) -> list[date]:
        return sorted({*self.days, *filter(None, map(_day, self._held.texts))})

    @cached_property
    def _usual_gap(self) -> int:
        gaps = sorted((later - earlier).days for earlier, later in pairwise(self._seen))
        return gaps[int(0.99 * len(gaps))] if gaps else 0

    @cached_property
    def _busy_share(self) -> list[float]:
        """For each day of the week, how often it has rows."""
        weeks = max(((self.days[-1] - self.days[0]).days + 1) / 7, 2)
        times = Counter(day.weekday() for day in self.days)
        return [min(times[weekday] / weeks, 1) for weekday in range(7)]


def _day(cell: object) -> date | None:
    with suppress(ValueError):
        day = date.fromisoformat(str(cell)[:10])
        return day if 1 < day.year < 9999 else None
    return None
