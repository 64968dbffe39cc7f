"""The days on which an answer has rows, and which periods of them can fairly be compared."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from sqlglot import exp

from agent_ama.analysis.drivers.dating import Dating
from agent_ama.analysis.drivers.fields import Fields
from agent_ama.analysis.drivers.measure import ONE, one_if
from agent_ama.analysis.queries import run
from agent_ama.events import Row
from agent_ama.profile.coverage import Rhythm
from agent_ama.profile.date_ranges import are_strays
from agent_ama.sources.query import conjuncts
from agent_ama.vocabulary.calendar import DAY, Period, day_in, from_month, period_around, spelt

MAX_DAYS = 40_000
FEW_ROWS, MIN_WEEKS = 0.6, 8
_FISCAL_YEARS = tuple(from_month("year", month) for month in range(2, 13))
GRAINS = ("day", "week", "week from Sunday", "month", "quarter", "year", *_FISCAL_YEARS)


class _Day(NamedTuple):
    """`is_in` is whether its rows pass the filter on dates. `label` is their group."""

    day: date | None
    is_in: bool
    label: Row
    rows: int


class Timeline:
    """`keys` are those of the answer's groups that may be periods.

    `window` is set if the answer's filter on dates is one stretch of them. That filter can be
    lifted, since the periods before the stretch tell what is usual. Any other filter stays.
    """

    def __init__(self, fields: Fields, dating: Dating, keys: Sequence[exp.Expr]) -> None:
        self.fields, self.sql, self.name = fields, dating.sql, dating.name
        self.refs, self.keys = dating.refs, keys
        self._ref = dating.source.table.name, dating.columns[-1]
        self._held = fields.held(dating.source.table, dating.columns[-1])
        own, self._undated_filter = self._split_filter()
        rows = self._daily_without(own)
        undated = [one for one in rows if one.is_in and not one.day]
        self._has_labels_undated = any(any(one.label) for one in undated)
        self.undated = sum(one.rows for one in undated)
        self._labels = [(one.day, one.label) for one in rows if one.is_in and one.day]
        self.shown = sorted({day for day, _ in self._labels})
        self._left_out = {one.day for one in rows if one.day and not one.is_in}
        self.window = Period(self.shown[0], self.shown[-1]) if own and self.shown else None
        if self.window and any(map(self.window.holds, self._left_out)):
            self.window, self._left_out = None, set()
        self._rows = self._rows_by_day(rows)
        self.days = sorted(self._rows)
        self._keep_groups_shown()

    def _split_filter(self) -> tuple[list[exp.Expr], exp.Where | None]:
        """The tests of this column alone, and the filter without them."""
        terms = list(conjuncts(self.fields.subject.select.args.get("where")))
        own = [term for term in terms if set() < self.fields.stored_in(term) <= self.refs]
        others = [term for term in terms if not any(term is one for one in own)]
        return own, exp.Where(this=exp.and_(*others)) if others else None

    def _daily_without(self, tests: Sequence[exp.Expr]) -> list[_Day]:
        """With the days that these tests would leave out."""
        select = self.fields.subject.select
        where = select.args.get("where")
        select.set("where", self._undated_filter)
        rows = self._daily(tests)
        select.set("where", where)
        return rows

    def _rows_by_day(self, rows: Sequence[_Day]) -> Counter[date]:
        counts: Counter[date] = Counter()
        for one in rows:
            if one.day and (one.is_in or self.window):
                counts[one.day] += one.rows
        return counts

    def _keep_groups_shown(self) -> None:
        """An answer with a limit may show only some of its periods."""
        groups = self.fields.subject.groups_shown(self.keys) or ()
        if kept := [(day, label) for day, label in self._labels if label in groups]:
            self._labels, self.shown = kept, sorted({day for day, _ in kept})

    def lift_filter(self) -> None:
        if self.window:
            self.fields.subject.select.set("where", self._undated_filter)

    @contextmanager
    def filter_lifted(self) -> Iterator[None]:
        where = self.fields.subject.select.args.get("where")
        self.lift_filter()
        yield
        self.fields.subject.select.set("where", where)

    def _daily(self, tests: Sequence[exp.Expr]) -> list[_Day]:
        fields = self.fields
        is_text = fields.database.dialect == "sqlite"
        day = f"SUBSTR({self.sql}, 1, 10)" if is_text else f"CAST({self.sql} AS DATE)"
        flag = one_if(exp.and_(*tests)) if tests else ONE
        keys = [day, *map(fields.expose, (flag, *self.keys))]
        # A day on which an average's column is always blank has no figure.
        counted = fields.subject.measure.bottom if fields.subject.figure.find(exp.Avg) else None
        filled = [f"{fields.expose(counted.value)} > 0"] if counted else []
        rows = fields.rows([f"{key} AS k{n}" for n, key in enumerate(keys)], filled)
        names = ", ".join(f"k{n}" for n in range(len(keys)))
        sql = f"SELECT {names}, COUNT(*) FROM ({rows}) u GROUP BY {names} ORDER BY k0 DESC"
        found = run(fields.database, sql, "Looking at the dates", MAX_DAYS).rows
        return [_Day(day_in(row[0]), bool(row[1]), row[2:-1], int(row[-1] or 0)) for row in found]

    @cached_property
    def extent(self) -> Period:
        """Of the whole column, whatever the filters; but not of a few stray dates in the future."""
        ends = [day for text in self._held.date_range or () if (day := day_in(text))]
        first, last, today = min([*ends, self.days[0]]), max([*ends, self.days[-1]]), date.today()
        past = [day for day in self.days if day <= today]
        others = sum(self._rows[day] for day in past)
        ahead = max(self._rows.total() - others, 1)
        if last > today and past and are_strays(ahead, last, others, first, past[-1]):
            last = past[-1]
        return Period(first, last)

    @property
    def last_day(self) -> date:
        """Where the data ends, or the answer's filter on dates if that is sooner."""
        return min(self.extent.last, (self.window or self.extent).last)

    @cached_property
    def labelled(self) -> dict[Row, Period]:
        """The answer's groups, if each is one stretch of whole days."""
        days: dict[Row, list[date]] = defaultdict(list)
        for day, label in self._labels if self.keys and not self._has_labels_undated else ():
            days[label].append(day)
        spans = {label: Period(min(some), max(some)) for label, some in days.items()}
        if any(a.last >= b.first for a, b in pairwise(sorted(spans.values()))):
            return {}
        for grain in self.grains:
            periods = {label: period_around(span.first, grain) for label, span in spans.items()}
            fits = all(periods[label].holds(span.last) for label, span in spans.items())
            # A week's number starts again at the new year, which cuts one week in two.
            if fits and len({*periods.values()}) >= (0.6 if "week" in grain else 1) * len(periods):
                return periods
        return spans

    def periods(self) -> list[Period]:
        return sorted({one for one in self.labelled.values() if one.first <= self.extent.last})

    @property
    def is_monthly(self) -> bool:
        """Figures for whole months, each dated one day of its month."""
        return len({(d.year, d.month) for d in self._seen}) == len(self._seen) and (
            all(1 in (day.day, (day + DAY).day) for day in self._seen)
            or len({day.day for day in self._seen}) == 1
        )

    @property
    def has_totals(self) -> bool:
        """Whether each row sums up a week or a month, as rows with no id and such dates do."""
        is_weekly = len(self._seen) > MIN_WEEKS and len({day.weekday() for day in self._seen}) == 1
        return (self.is_monthly or is_weekly) and not self.fields.model.table(self._ref[0]).key

    @property
    def grains(self) -> Sequence[str]:
        """Finest first, and none finer than the dates themselves: those may stand for quarters."""
        own = self.fields.model.column(self._ref).grain
        finest = own if own in ("quarter", "year") else "month" if self.is_monthly else "day"
        told = [self.as_told(grain) for grain in GRAINS[GRAINS.index(finest) :]]
        return list(dict.fromkeys([*told, *GRAINS[GRAINS.index(finest) :]]))

    def as_told(self, grain: str) -> str:
        """Years and quarters start where the user has said that they do."""
        return (
            grain if " " in grain else from_month(grain, self.fields.model.corrections.year_starts)
        )

    def by(self, grain: str) -> list[Period]:
        return sorted(
            {
                period_around(day, self.as_told(grain))
                for day in self.shown
                if day <= self.extent.last
            }
        )

    def busy_days(self, span: Period) -> list[int]:
        """The number of rows on each of its days that has any."""
        return [rows for day, rows in self._rows.items() if span.holds(day)]

    def days_cut(self, span: Period) -> int:
        """How many of its days with rows the answer's filter leaves out."""
        return sum(map(span.holds, self._left_out))

    def is_unfinished(self, span: Period) -> bool:
        is_today = span.holds(self.extent.last) and self.extent.last == date.today()
        if is_today and not self.is_monthly:  # More may yet come, even on its last day.
            return True
        return self._rhythm.would_miss(Period(self.extent.last + DAY, span.last), span)

    def starts_late(self, span: Period) -> bool:
        return self._rhythm.would_miss(Period(span.first, self.extent.first - DAY), span)

    def is_whole(self, span: Period) -> bool:
        return not (self.is_unfinished(span) or self.starts_late(span) or self.is_thin(span))

    def is_thin(self, span: Period) -> bool:
        """Where rows have only a month, their number is the one sign that the last is not over."""
        if not (self.is_monthly and span.holds(self.days[-1]) and self.days[2:]):
            return False
        *earlier, last = (self._rows[day] for day in self.days[-13:])
        return last < FEW_ROWS * min(earlier)

    def ends_early(self, span: Period) -> str:
        """What must be said of a period that is taken as whole, though it lacks a day or so."""
        last = self.extent.last
        is_short = not self.is_monthly and span.first <= last < span.last and self.is_whole(span)
        return f"The data ends on {spelt(last)}; {span.name} is taken as whole." * is_short

    @cached_property
    def _seen(self) -> list[date]:
        return sorted({*self.days, *filter(None, map(day_in, self._held.texts))})

    @cached_property
    def _rhythm(self) -> Rhythm:
        return Rhythm(self._seen)
