"""Find the periods that a query spells out, however it writes them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date

from sqlglot import exp

from agent_ama.knowledge.moving import days_of, literals_of
from agent_ama.periods import DAY, MONTHS_IN, Edge, Slot, Span, Unit, add_months, written
from agent_ama.sources.query import Query
from agent_ama.support.text import spoken
from agent_ama.wording import dates
from agent_ama.wording.describer import Describer

_WRAPPERS = (exp.Cast, exp.Paren, exp.Date, exp.TsOrDsToDate, exp.TimeStrToTime, exp.Timestamp,
             exp.StrToTime, exp.StrToDate, exp.DateFromParts, exp.Anonymous)  # fmt: skip
_ISO = re.compile(
    r"(?:19|20)\d\d(?:([-/]?)(\d\d)(?:\1(\d\d))?)?(?P<rest>[ T][\d:.+Z-]*|-?%|-__%?)?"
)
_MIRRORED = {"gt": "lt", "gte": "lte", "lt": "gt", "lte": "gte"}
_PART_FORMS = {
    "year": "%Y", "quarter": "%q", "month": "%m", "month name": "%B", "week": "%V",
    "week (from the first Monday)": "%W", "year and week (from the first Monday)": "%Y-%W",
    "day of the month": "%d", "month and day": "%m-%d",
}  # fmt: skip
_UNIT_OF_LENGTH: dict[range, Unit] = {
    range(2, 8): "week", range(28, 32): "month", range(89, 93): "quarter", range(365, 367): "year",
}  # fmt: skip


@dataclass
class Found:
    """`grains` hold the finest unit that each span's literals can be moved by.

    `column` is the stored column that they filter. Some dates may be `is_unread`.
    """

    grains: dict[Span, Unit] = field(default_factory=dict)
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


def periods_of(query: Query, today: date) -> Found:
    found, describer = Found(), Describer(query)
    literals = literals_of(query)
    values: dict[object, list[_Value]] = defaultdict(list)
    parts: dict[int, list[tuple[int, exp.Literal, str, str]]] = defaultdict(list)
    for position, node in enumerate(literals):
        test, other = _comparison(node)
        group = id(_conjunction(node))
        part = _part_form(query, other) if other else ""
        is_dated = bool(other and (part or _is_dated(query, describer, other)))
        if isinstance(node.parent, exp.DateFromParts):
            if not node.parent.find(exp.Column, exp.CurrentDate, exp.Query):
                form = {"year": "%Y", "month": "%-m", "day": "%-d"}[node.arg_key or ""]
                parts[id(node.parent)].append((position, node, form, test or "eq"))
        elif part:
            is_padded = node.is_string and len(node.name) > 1
            form = part if is_padded or part in ("%Y", "%q", "%B") else f"%-{part[1:]}"
            parts[group].append((position, node, form, test))
        elif (value := _iso(position, node, test)) and _is_a_date(node, is_dated):
            values[group, other and other.sql()].append(_widened(value, query, other))
        else:
            found.is_unread |= is_dated and bool(re.search(r"\d{4}", node.name))
            continue
        columns = other.find_all(exp.Column) if other else ()
        refs = [ref for column in columns if (ref := query.stored_column(column))]
        found.column = found.column or next(iter(refs), None)
    for group, members in parts.items():
        joined = list(_joined(members, today))
        found.is_unread |= not joined
        is_one_date = isinstance(members[0][1].parent, exp.DateFromParts)
        other = _comparison(members[0][1])[1]
        key = (id(_conjunction(members[0][1])), other and other.sql()) if is_one_date else group
        values[key] += joined
    for bounds in values.values():
        found.grains |= _spans(bounds)
    found.column = found.column or next(date_columns(query), None)
    # A month with no year of its own cannot follow a year that is tested elsewhere.
    has_year = {any("%Y" in form for _, _, form, _ in members) for members in parts.values()}
    is_to_date = any(form == "%m-%d" for members in parts.values() for _, _, form, _ in members)
    found.is_unread |= len(has_year) > 1 and not is_to_date
    return found


def date_columns(query: Query) -> Iterator[tuple[str, str]]:
    describer = Describer(query)
    for column in query.tree.find_all(exp.Column):
        is_read_as_one = column.parent and dates.part(column.parent)
        if (ref := query.stored_column(column)) and (
            is_read_as_one or dates.is_date(describer, column)
        ):
            yield ref


def _comparison(node: exp.Expr) -> tuple[str, exp.Expr | None]:
    """How something is compared with this literal, and what."""
    while isinstance(node.parent, _WRAPPERS) and not node.parent.find(exp.Column):
        arguments = [a for a in node.parent.iter_expressions() if isinstance(a, exp.Literal)]
        is_shifted = any(re.search(r"(?i)day|month|year", a.name) for a in arguments)
        if is_shifted:
            return "", None
        node = node.parent
    test = node.parent
    if isinstance(test, exp.Between) and node is not test.this:
        return "gte" if node.arg_key == "low" else "lte", test.this
    if isinstance(test, exp.In | exp.Like | exp.ILike) and node is not test.this:
        return "in" if isinstance(test, exp.In) else "eq", test.this
    if isinstance(test, exp.If) and node is test.this and isinstance(test.parent, exp.Case):
        return "eq", test.parent.this
    if isinstance(test, exp.EQ | exp.NEQ | exp.GT | exp.GTE | exp.LT | exp.LTE):
        if node is test.this:
            return _MIRRORED.get(test.key, "eq"), test.expression
        return test.key if test.key in _MIRRORED else "eq", test.this
    return "", None


def _conjunction(node: exp.Expr) -> exp.Expr:
    whole = node.find_ancestor(exp.Predicate) or node
    while isinstance(whole.parent, exp.And | exp.Paren):
        whole = whole.parent
    return whole


def _part_form(query: Query, node: exp.Expr) -> str:
    """The strftime code of the part of a date that it is."""
    node = query.source(node)
    while isinstance(node, exp.Cast | exp.Paren) and not dates.part(node):
        node = query.source(node.this)
    if isinstance(node, exp.Column):
        name = spoken(node.name).split()[-1]
        return _PART_FORMS.get(name, "") if name in ("year", "quarter") else ""
    name = "week" if isinstance(node, exp.WeekOfYear) else (dates.part(node) or [""])[0]
    is_from_sunday = name == "week" and query.dialect == "mysql" and isinstance(node, exp.Week)
    return "%U" if is_from_sunday else _PART_FORMS.get(str(name), "")


def _is_dated(query: Query, describer: Describer, node: exp.Expr) -> bool:
    node = query.source(node)
    return dates.is_period(describer, node) or any(
        dates.is_date(describer, column)
        or re.search(r"\b(month|period|week)$", spoken(column.name))
        for column in node.find_all(exp.Column)
    )


def _is_a_date(node: exp.Literal, is_dated: bool) -> bool:
    """Not an amount or a code such as 2026, nor a label."""
    if re.match(r"\d{4}-\d\d-\d\d", node.name):
        return True
    return is_dated or bool(re.match(r"\d{4}-\d\d", node.name) and _comparison(node)[1])


def _iso(position: int, node: exp.Literal, test: str) -> _Value | None:
    if not (iso := _ISO.fullmatch(node.name)):
        return None
    rest = iso["rest"] or ""
    if not (days := days_of(node.name.removesuffix(rest))):
        return None
    codes = ["%Y", "%m", "%d"][: 1 + bool(iso[2]) + bool(iso[3])]
    if test == "lt" and rest[1:3] == "23":
        test = "lte"
    return _Value(*days, {position: (iso[1] or "").join(codes) + rest.replace("%", "%%")}, test)


def _widened(value: _Value, query: Query, other: exp.Expr | None) -> _Value:
    """Beside a date that is cut down to its week or month, a day stands for all of that."""
    cut = query.source(other).find(exp.DateTrunc, exp.TimestampTrunc) if other else None
    unit = cut.text("unit").lower() if cut and value.grain == "day" else ""
    if unit in MONTHS_IN and value.first.day == 1 and value.test in ("eq", "in"):
        return replace(value, after=add_months(value.first, MONTHS_IN[unit]))
    is_a_week = unit == "week" and value.test in ("eq", "in")
    return replace(value, after=value.first + 7 * DAY) if is_a_week else value


def _joined(members: list[tuple[int, exp.Literal, str, str]], today: date) -> Iterator[_Value]:
    """`year = 2026 AND month = 12` is one month. Nothing is given if they make no one period."""
    forms = [form for _, _, form, _ in members]
    if len(members) > 1 and set(forms) <= {"%Y", "%m-%d", "%Y-%W"}:
        for member in members:
            yield from _joined([member], today)
        return
    tests = {test for _, _, _, test in members}
    is_one_date = isinstance(members[0][1].parent, exp.DateFromParts)
    if len(set(forms)) < len(forms) or (members[1:] and tests != {"eq"} and not is_one_date):
        return
    if members[1:] == [] and tests != {"eq"} and forms[0] not in ("%Y", "%m-%d", "%Y-%W"):
        return
    if {"%V", "%-V"} & set(forms):  # A week belongs to the year that holds most of it.
        forms = [form.replace("%Y", "%G") for form in forms]
    years = [node.name[:4] for _, node, form, _ in members if "%Y" in form]
    if not all(re.fullmatch(r"(19|20)\d\d", year) for year in years):
        return

    def fits(day: date) -> bool:
        pairs = zip(members, forms, strict=True)
        return all(written(day, form) == member[1].name for member, form in pairs)

    latest = date(int(years[0]) + 1, 1, 7) if years else today
    if not (last := next(filter(fits, (latest - n * DAY for n in range(380))), None)):
        return
    first, after = last, last + DAY
    while fits(first - DAY):
        first -= DAY
    while fits(after):
        after += DAY
    positions = {member[0]: form for member, form in zip(members, forms, strict=True)}
    yield _Value(first, after, positions, "eq" if forms == ["%m-%d"] else tests.pop())


def _spans(values: list[_Value]) -> dict[Span, Unit]:
    """A lower and an upper bound of one thing make one span."""
    lows = [value for value in values if value.test in ("gt", "gte")]
    highs = [value for value in values if value.test in ("lt", "lte")]
    spans = {
        Span(Edge(value.first), Edge(value.after), _slots(value, value.first)): value.grain
        for value in values
        if value not in lows + highs
    }
    while lows or highs:
        low, high = (bounds.pop() if bounds else None for bounds in (lows, highs))
        first = Edge(low.after if low.test == "gt" else low.first) if low else None
        after = Edge(high.after if high.test == "lte" else high.first) if high else None
        slots = _slots(low, first.day) if low and first else ()
        slots += _slots(high, after.day, is_at_the_end=True) if high and after else ()
        spans[Span(first, after, slots)] = next(filter(None, (low, high))).grain
    return spans


def _slots(value: _Value, edge: date, *, is_at_the_end: bool = False) -> tuple[Slot, ...]:
    days = 0 if edge == value.first else -1
    return tuple(
        Slot(position, form, is_at_the_end, days) for position, form in value.forms.items()
    )
