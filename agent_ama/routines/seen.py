"""What is kept of a result for the next run: its figures, and the names of its rows."""

import hashlib
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property

from agent_ama.conversation import Seen, SeenRow, Turn
from agent_ama.events import Answer, Cell, Result, Row
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.periods import period_in
from agent_ama.meaning.total_rows import total_rows
from agent_ama.privacy.redaction import Redactor
from agent_ama.profile.profiler import Profile
from agent_ama.routines.period_notes import days_compared, is_as_of_a_day
from agent_ama.sources.limits import PROBE
from agent_ama.sources.query import Query
from agent_ama.support.text import shorten
from agent_ama.wording.cells import is_number
from agent_ama.wording.sentences.result_words import ResultWords

MAX_FIGURES = 8
MAX_FIGURES_OF_A_ROW = 2
MAX_ROWS = 1_000
MAX_NAME_CHARACTERS = 60


class Reading:
    """One result of an answer, as it can be set against another run's.

    `figures` are positions in it, the main one first. `seen` is None if nothing may be kept.
    """

    def __init__(self, turn: Turn, result: Result, profile: Profile, end: date | None) -> None:
        database = profile.database
        self._profile, self._result, self._wording = profile, result, turn.answer.wording
        query = Query.parse(result.source or "", profile.schema, database.dialect)
        self._query, self.words = query, ResultWords(result, query, ())
        self.fields = self.words.fields
        self.names = [self._name_of(at) for at in range(len(self.fields))]
        self.is_a_forecast = bool(turn.answer.analysis)
        most = 1 if self.is_a_forecast else MAX_FIGURES  # Not the ends of its range.
        self.figures = sorted(self.words.figures, key=self._unimportance)[:most]
        self._end, self._timing = end, turn.timings.get(result.sql or "")
        self.seen = self._seen()
        if self.seen and not (self.seen.period or self.is_a_forecast):
            period, first, days = days_compared(result.sql or "", self._timing, end, database)
            self.seen = replace(self.seen, period=period, first=first, days=days)

    def _name_of(self, at: int) -> str:
        """`sales_2026` becomes `sales_2027`, and a column of `SELECT *` may move."""
        field = self.fields[at]
        is_stored = field.operation == "stored" and not re.search(r"\d", field.name)
        return field.name.lower() if is_stored else f"#{at}"

    def _unimportance(self, at: int) -> tuple[float, bool]:
        """What the sentence speaks of first leads, or else what the rows are ranked by."""
        said = re.search(
            rf"{{[^{{}}]*(?<!\w){re.escape(self.fields[at].name)}(?!\w)", self._wording
        )
        ranking = self.words.shape.ranking
        return said.end() if said else math.inf, not (ranking and ranking.position == at)

    @cached_property
    def _naming(self) -> list[int]:
        """Not an as-of date beside some totals."""
        naming, fields = self.words.naming, self.fields
        is_a_caption = all(fields[at].role == "period" and not fields[at].is_key for at in naming)
        is_one_row = self._result.total_rows == 1 and self.figures
        return [] if is_a_caption and is_one_row else naming

    @cached_property
    def _keys(self) -> list[int]:
        """All that the rows are grouped by, or a record's own id."""
        model = model_of(self._profile)
        groups = [at for at, field in enumerate(self.fields) if field.is_key]
        ids = (
            at
            for at, field in enumerate(self.fields)
            if field.operation == "stored" and len(field.origins) == 1
            if model.table(field.origins[0][0]).key == field.origins[0][1]
            if len({row[at] for row in self.words.rows}) == len(self.words.rows)
        )
        return groups or [*ids][:1] or self._naming

    @property
    def is_in_time(self) -> bool:
        """Not by hour or weekday, which come round again."""
        grains = (self.fields[at].grain for at in self._naming if self.fields[at].role == "period")
        return any(
            grain and not re.match("hour|weekday|day (number|of)", grain) for grain in grains
        )

    @property
    def is_of_the_past(self) -> bool:
        """Whether it ends on a day that stays."""
        spans = self._timing.spans if self._timing else ()
        return bool(spans) and all(span.after and not span.moves for span in spans)

    @property
    def _has_a_whole(self) -> bool:
        """This year and last year have no total that anyone asked for. The days of a week have."""
        timing = self._timing
        spans = [
            one for one in (timing.spans if timing else ()) if one.first and not one.is_a_reference
        ]
        if self.is_in_time:
            return len(spans) == 1 and not self.is_a_forecast
        is_by_a_formula = any(self.fields[at].operation != "stored" for at in self._naming)
        return not (is_by_a_formula and spans[1:] and timing and not is_as_of_a_day(timing))

    @property
    def latest_name(self) -> str:
        """Of the period that matters most, if the rows are nothing but periods."""
        if not (self.is_in_time and all(self.fields[at].role == "period" for at in self._naming)):
            return ""
        dated = (row for row in self.words.rows if None not in (row[at] for at in self._naming))
        rows = sorted(dated, key=lambda row: [str(row[at]).zfill(4) for at in self._naming])
        return self._row(rows[0 if self.is_a_forecast else -1]).name if rows else ""

    def _seen(self) -> Seen | None:
        result, rows = self._result, self.words.rows
        keys = sorted({*self._naming, *self._keys}) if self._naming else []
        if not self._may_be_kept(result, keys):
            return None
        columns = tuple(self.names[at] for at in self.figures)
        is_one_period = all(self.fields[at].role == "period" for at in keys)
        if result.total_rows == 1 and is_one_period and self.figures and not result.code:
            return self._of_one_period(Seen((), columns, self._figures(rows[0], self.figures)))
        if result.total_rows == 1 and not keys:
            return Seen((), columns, self._figures(rows[0], self.figures))
        totals, shape = total_rows(self.words.shape, rows), self.words.shape
        own = [row for n, row in enumerate(rows) if n not in totals]
        is_complete = not (shape.is_cut or result.rows_cut) and len(own) <= MAX_ROWS
        count = (
            None if shape.is_cut or result.total_rows is None else result.total_rows - len(totals)
        )
        seen = Seen(
            tuple(self.names[at] for at in keys),
            columns,
            tuple(
                self._total(at, own) if is_complete and self._has_a_whole else None
                for at in self.figures
            ),
            tuple(map(self._row, own[:MAX_ROWS])) if keys and not result.rows_cut else (),
            count,
            is_complete and bool(keys),
        )
        return self._with_the_rest(seen, keys) if shape.is_cut and seen.rows else seen

    def _may_be_kept(self, result: Result, keys: Sequence[int]) -> bool:
        shown = Redactor().rows(result, self._profile)
        pairs = zip(result.rows, shown.rows, strict=True) if shown else ()
        is_hidden = any(a[at] != b[at] for a, b in pairs for at in (*keys, *self.figures))
        return bool(shown) and not is_hidden

    def _with_the_rest(self, seen: Seen, keys: Sequence[int]) -> Seen:
        """What moves most is seldom among the top few both times, so the others are kept too."""
        shape, query, database = self.words.shape, self._query, self._profile.database
        is_a_top = shape.ranking and shape.ranking.position in self.figures and not shape.skipped
        if not (query and is_a_top) or shape.are_records or shape.has_totals or self.is_in_time:
            return seen
        if self._result.code or not query.tree.args.get("limit"):
            return seen
        uncut = query.tree.copy()
        uncut.set("limit", None)
        found = database.probe(uncut.sql(query.dialect), replace(PROBE, max_rows=MAX_ROWS))
        rows = found.rows if found and not found.rows_cut else ()
        if not self._may_be_kept(replace(self._result, rows=rows), keys):
            rows = ()
        shown = {row.key for row in seen.rows}
        rest = (row for row in map(self._row, rows) if row.key not in shown)
        return replace(seen, rows=(*seen.rows, *rest), top=len(seen.rows))

    def _of_one_period(self, seen: Seen) -> Seen:
        """The latest month may be November in one run, and a part of December in the next."""
        if not self._naming:
            return seen
        row, at = self.words.rows[0], self._naming[0]
        seen = replace(seen, period=self.words.who(row))
        if self._naming[1:] or not (period := period_in(self.fields[at], row[at])):
            return seen
        last = (
            min(period.last, self._end) if self._end and self._end >= period.first else period.last
        )
        return replace(seen, first=period.first, days=(last - period.first).days + 1)

    def _total(self, at: int, rows: Sequence[Row]) -> float | None:
        numbers = (cell for row in rows if is_number(cell := row[at]))
        return (
            _rounded(math.fsum(numbers))
            if self.fields[at].adds_up and not self.fields[at].has("share")
            else None
        )

    def _row(self, row: Row) -> SeenRow:
        key = repr([_as_a_key(row[at]) for at in self._keys]).encode(errors="replace")
        name = self.words.who(row, is_bare=True)
        return SeenRow(
            shorten(name, MAX_NAME_CHARACTERS),
            hashlib.sha256(key).hexdigest()[:12],
            self._figures(row, self.figures[:MAX_FIGURES_OF_A_ROW]),
        )

    def _figures(self, row: Row, positions: Sequence[int]) -> tuple[float | None, ...]:
        """The total of no rows is blank, and is nothing."""
        cells = (
            0 if row[at] is None and self.fields[at].operation == "sum" else row[at]
            for at in positions
        )
        return tuple(_rounded(cell) if is_number(cell) else None for cell in cells)


def _as_a_key(cell: Cell) -> str:
    """One week's file may give a code as a number, and the next as text."""
    return str(cell).strip().removesuffix(".0")


def _rounded(number: float) -> float:
    """An engine that adds up in parallel gets other last digits each time."""
    if isinstance(number, int):
        return number
    rounded = float(f"{number:.13g}")
    return int(rounded) if rounded.is_integer() else rounded


def results_of(answer: Answer) -> list[Result]:
    """Those that can be compared. Of the analyses, the others tell what changed themselves."""
    if not answer.analysis:
        return [one.result for one in answer.evidence]
    is_a_forecast = answer.analysis.name == "forecast" and answer.result and answer.result.code
    return [answer.result] if answer.result and is_a_forecast else []
