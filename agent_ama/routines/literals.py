"""Find the periods that a query spells out, however it writes them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date

from sqlglot import exp

from agent_ama.knowledge.moving import literals_of
from agent_ama.meaning.date_parts import part_of
from agent_ama.profile.date_ranges import date_range
from agent_ama.routines.date_parts import FormReader, Part, periods_in
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.support.text import spoken
from agent_ama.timing import Edge, MovingPeriod, Slot, Unit, has_a_year
from agent_ama.vocabulary.calendar import DAY, MONTHS_IN, add_months, iso_period
from agent_ama.wording import dates
from agent_ama.wording.describer import Describer

_WRAPPERS = (exp.Cast, exp.Paren, exp.Date, exp.TsOrDsToDate, exp.TimeStrToTime, exp.Timestamp,
             exp.StrToTime, exp.StrToDate, exp.DateFromParts)  # fmt: skip
_ISO = re.compile(
    r"(?:19|20)\d\d(?:([-/]?)(\d\d)(?:\1(\d\d))?)?(?P<rest>[ T][\d:.+Z-]*|-?[%*]|-__%?)?"
)
_YEAR_OR_EPOCH = re.compile(r"(?<!\d)(19|20)\d\d|^1\d{9}")
_MIRRORED = {"gt": "lt", "gte": "lte", "lt": "gt", "lte": "gte"}
_UNIT_OF_LENGTH: dict[range, Unit] = {
    range(2, 8): "week", range(28, 32): "month", range(89, 93): "quarter", range(365, 367): "year",
}  # fmt: skip


@dataclass
class Found:
    """`grains` hold the finest unit that each span's literals can be moved by.

    `column` is the stored column that they filter. Some dates may be `is_unread`.
    """

    grains: dict[MovingPeriod, Unit] = field(default_factory=dict)
    column: tuple[str, str] | None = None
    is_unread: bool = False


@dataclass(frozen=True)
class _Value:
    """Literals that together stand for the days from `first` up to `after`."""

    first: date
    after: date
    forms: dict[int, str]
    test: str

    @property
    def grain(self) -> Unit:
        length = (self.after - self.first).days
        return next((unit for days, unit in _UNIT_OF_LENGTH.items() if length in days), "day")


def periods_of(query: Query, today: date, database: Database) -> Found:
    literals = _Literals(query, database)
    literals.join_parts(today)
    grains: dict[MovingPeriod, Unit] = {}
    for bounds in literals.values.values():
        grains |= _spans(bounds)
    column = literals.column or next(date_columns(query), None)
    if column and spoken(column[1]).endswith("year") and set(grains.values()) != {"year"}:
        column = None  # A column of years does not tell which month the data ends in.
    return Found(grains, column, literals.is_unread)


class _Literals:
    """Those that are dates, and those that are parts of one, grouped by their conditions."""

    def __init__(self, query: Query, database: Database) -> None:
        self._query, self._database = query, database
        self._describer, self._reader = Describer(query), FormReader(query, database)
        self._parts: dict[int, list[Part]] = defaultdict(list)
        self.values: dict[object, list[_Value]] = defaultdict(list)
        self.column: tuple[str, str] | None = None
        self.is_unread = False
        for position, node in enumerate(literals_of(query)):
            self._read(position, node)

    def _read(self, position: int, node: exp.Literal) -> None:
        query, (test, other) = self._query, _comparison(node)
        whole = other or node.find_ancestor(exp.Predicate)
        columns = whole.find_all(exp.Column) if whole else ()
        ref = next(filter(None, map(query.stored_column, columns)), None)
        is_dated = bool(whole and _is_dated(query, self._describer, whole))
        form = self._reader.form_beside(other, node) if other else ""
        if isinstance(node.parent, exp.DateFromParts):
            if not node.parent.find(exp.Column, exp.CurrentDate, exp.Query):
                form = {"year": "%Y", "month": "%-m", "day": "%-d"}[node.arg_key or ""]
                self._parts[id(node.parent)].append(Part(position, node, form, test))
        elif _is_a_part(form):
            self._parts[id(_conjunction(node))].append(Part(position, node, form, test))
        elif (value := _iso(position, node, test)) and (
            re.match(r"\d{4}-\d\d-\d\d", node.name)  # Not an amount or a code such as 2026.
            or (other and (is_dated or self._is_text_beside_dates(node, ref)))
        ):
            if widened := _widened(value, query.source(other)) if other else value:
                self._bounds(node, other).append(widened)
            self.is_unread |= not widened
        else:
            self.is_unread |= is_dated and bool(_YEAR_OR_EPOCH.search(node.name))
            return
        self.column = self.column or ref

    def _is_text_beside_dates(self, node: exp.Literal, ref: tuple[str, str] | None) -> bool:
        return bool(node.is_string and ref and date_range(ref, self._database))

    def _bounds(self, node: exp.Expr, other: exp.Expr | None) -> list[_Value]:
        """The values that the same conjunction compares with the same thing."""
        return self.values[id(_conjunction(node)), other and other.sql()]

    def join_parts(self, today: date) -> None:
        """Make values of the parts, as of `year = 2026 AND month = 3`."""
        for members in self._parts.values():
            node = members[0].node
            other = _comparison(node)[1] if isinstance(node.parent, exp.DateFromParts) else None
            joined = [_Value(*days, form, test) for days, form, test in periods_in(members, today)]
            self._bounds(node, other).extend(joined)
            self.is_unread |= not joined
        # A month with no year of its own cannot follow a year that is tested elsewhere.
        written = ["".join(part.form for part in members) for members in self._parts.values()]
        self.is_unread |= len({has_a_year(form) for form in written if form != "%m-%d"}) > 1


def _is_a_part(form: str) -> bool:
    """Not a month, day or moment in ISO's order, nor a weekday or an hour, which is no period."""
    if re.match(r"%Y([-/]?)%m(\1(%d|01)|$)", form):
        return False
    return bool(re.search(r"%-?(\d[wy]|\?w|[YqmdbB])", form))


def date_columns(query: Query) -> Iterator[tuple[str, str]]:
    describer = Describer(query)
    for column in query.tree.find_all(exp.Column):
        is_read_as_one = column.parent and part_of(column.parent)
        if (ref := query.stored_column(column)) and (
            is_read_as_one or dates.is_date(describer, column)
        ):
            yield ref


def _comparison(node: exp.Expr) -> tuple[str, exp.Expr | None]:
    """How something is compared with this literal, and what."""
    while (call := node.parent) and _only_converts(call):
        node = call
    test = node.parent
    if isinstance(test, exp.Between) and node is not test.this:
        return "gte" if node.arg_key == "low" else "lte", test.this
    if isinstance(test, exp.In | exp.Like | exp.ILike | exp.Glob) and node is not test.this:
        return "in" if isinstance(test, exp.In) else "eq", test.this
    if isinstance(test, exp.If) and node is test.this and isinstance(test.parent, exp.Case):
        return "eq", test.parent.this
    if isinstance(test, exp.EQ | exp.NEQ | exp.GT | exp.GTE | exp.LT | exp.LTE):
        if node is test.this:
            return _MIRRORED.get(test.key, "eq"), test.expression
        return test.key if test.key in _MIRRORED else "eq", test.this
    return "", None


def _only_converts(call: exp.Expr) -> bool:
    is_known = isinstance(call, _WRAPPERS) or (
        isinstance(call, exp.Anonymous) and call.name.lower() in ("date", "datetime", "julianday")
    )
    texts = (part.name for part in call.iter_expressions() if part.is_string)
    is_shifted = any(re.search(r"(?i)day|month|year", text) for text in texts)
    return is_known and not is_shifted and not call.find(exp.Column)


def _conjunction(node: exp.Expr) -> exp.Expr:
    whole = node.find_ancestor(exp.Predicate) or node
    while isinstance(whole.parent, exp.And | exp.Paren):
        whole = whole.parent
    return whole


def _is_dated(query: Query, describer: Describer, node: exp.Expr) -> bool:
    node = query.source(node)
    return dates.is_period(describer, node) or any(
        dates.is_date(describer, column)
        or re.search(r"\b(year|month|period|week|quarter)$", spoken(column.name))
        for column in node.find_all(exp.Column)
    )


def _iso(position: int, node: exp.Literal, test: str) -> _Value | None:
    if not (iso := _ISO.fullmatch(node.name)):
        return None
    rest = iso["rest"] or ""
    if not (days := iso_period(node.name.removesuffix(rest))):
        return None
    codes = ["%Y", "%m", "%d"][: 1 + bool(iso[2]) + bool(iso[3])]
    if test == "lt" and rest[1:3] == "23":
        test = "lte"
    form = (iso[1] or "").join(codes) + rest.replace("%", "%%")
    return _Value(days.first, days.last + DAY, {position: form}, test)


def _widened(value: _Value, compared: exp.Expr) -> _Value | None:
    """Beside a date that is cut down to its week or month, a day stands for all of that.

    None if it stands for a week, and which one is not known.
    """
    if value.grain != "day":
        return value
    cut = compared.find(exp.DateTrunc, exp.TimestampTrunc)
    unit = cut.text("unit").lower() if cut else ""
    if unit in MONTHS_IN and value.first.day == 1 and value.test in ("eq", "in"):
        return replace(value, after=add_months(value.first, MONTHS_IN[unit]))
    if unit == "week":
        weekday = 0 if cut is _uncast(compared) else value.first.weekday()
    elif not re.search(r"(?i)weekday|day_?of_?week|\bdow\b|isodow|'%[wu]'", compared.sql()):
        return value
    elif (weekday := _start_of_week(_uncast(compared))) < 0:
        return None
    takes_the_week = value.test in ("eq", "in", "lte", "gt") and value.first.weekday() == weekday
    return replace(value, after=value.first + 7 * DAY) if takes_the_week else value


def _uncast(node: exp.Expr) -> exp.Expr:
    while isinstance(node, exp.Cast | exp.Paren | exp.TsOrDsToDate):
        node = node.this
    return node


def _start_of_week(node: exp.Expr) -> int:
    """The weekday that it takes a date back to, as SQLite and MySQL write that; or else -1."""
    modifiers = [one.name.lower() for one in node.expressions[1:] if one.is_string]
    if found := re.fullmatch(r"-6 days weekday (\d)|weekday (\d) -6 days", " ".join(modifiers)):
        return (int(found[1]) - 1 if found[1] else int(found[2])) % 7
    back = node.expression if isinstance(node, exp.DateSub | exp.Sub) else None
    days = back.this if isinstance(back, exp.Interval) else back
    return 0 if isinstance(days, exp.Anonymous) and days.name.lower() == "weekday" else -1


def _spans(values: list[_Value]) -> dict[MovingPeriod, Unit]:
    """A lower and an upper bound of one thing make one span."""
    lows = [value for value in values if value.test in ("gt", "gte")]
    highs = [value for value in values if value.test in ("lt", "lte")]
    spans = {
        MovingPeriod(
            Edge(value.first), Edge(value.after), _slots(value, value.first), not value.test
        ): value.grain
        for value in values
        if value not in lows + highs
    }
    while lows or highs:
        low, high = (bounds.pop() if bounds else None for bounds in (lows, highs))
        first = Edge(low.after if low.test == "gt" else low.first) if low else None
        after = Edge(high.after if high.test == "lte" else high.first) if high else None
        slots = _slots(low, first.day) if low and first else ()
        slots += _slots(high, after.day, is_at_the_end=True) if high and after else ()
        spans[MovingPeriod(first, after, slots)] = next(filter(None, (low, high))).grain
    return spans


def _slots(value: _Value, edge: date, *, is_at_the_end: bool = False) -> tuple[Slot, ...]:
    days = 0 if edge == value.first else -1
    return tuple(
        Slot(position, form, is_at_the_end, days) for position, form in value.forms.items()
    )
