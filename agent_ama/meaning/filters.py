"""A query's conditions as filters: which field is tested, how, and against what."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date

from sqlglot import exp

from agent_ama.events import Cell
from agent_ama.meaning.columns import NO, YES
from agent_ama.meaning.date_parts import is_today
from agent_ama.meaning.periods import period_in
from agent_ama.shape import Field, Filter, Test
from agent_ama.sources.read_only import Database
from agent_ama.vocabulary.calendar import DAY, day_in, iso_period
from agent_ama.vocabulary.period_names import PeriodName

Read = Callable[[exp.Expr], Field]
_TESTS: dict[type[exp.Expr], Test] = {
    exp.EQ: "is", exp.NEQ: "is not", exp.GT: "over", exp.GTE: "at least", exp.LT: "under",
    exp.LTE: "at most",
}  # fmt: skip
_MIRRORED: dict[Test, Test] = {"over": "under", "at least": "at most"}
_MIRRORED |= {other: test for test, other in _MIRRORED.items()}
_OPPOSITES: dict[Test, Test] = {
    "is": "is not", "blank": "filled", "yes": "no", "has some": "has none", "over": "at most",
    "under": "at least",
}  # fmt: skip
_OPPOSITES |= {other: test for test, other in _OPPOSITES.items()}
_PATTERNS: dict[tuple[bool, bool], Test] = {
    (True, True): "contains", (False, True): "starts with", (True, False): "ends with",
    (False, False): "is",
}  # fmt: skip
OTHER = Filter("other")


def filters_in(terms: Sequence[exp.Expr], read: Read, database: Database) -> tuple[Filter, ...]:
    """One for each term, except that all which bound the same date become one period."""
    found = [replace(_filter(term, read), sql=term.sql(database.dialect)) for term in terms]
    dated = (_counted_from_today(*pair, database) for pair in zip(found, terms, strict=True))
    return _with_periods_merged(list(dated))


def _counted_from_today(one: Filter, term: exp.Expr, database: Database) -> Filter:
    """The engine is asked which day "the start of last month" is, however that was written."""
    bound = term.args.get("expression")
    is_of_days = one.field and one.field.role == "period" and one.field.grain in ("", "day")
    if not (bound and is_of_days and one.other and one.test in _MIRRORED):
        return one
    if (
        bound.find(exp.Column)
        or not any(map(is_today, bound.walk()))
        or one.other.subject == "today"
    ):
        return one
    found = database.probe(f"SELECT {bound.sql(database.dialect)}")
    moment = str(found.rows[0][0]) if found else ""
    is_a_day = day_in(moment) and not moment[10:19].strip(" T0:")
    return replace(one, other=None, values=(moment[:10],)) if is_a_day else one


def constant(node: exp.Expr) -> Cell:
    """The value of a number, a text or a date that is written out. None for anything else."""
    node = node.unnest()
    if isinstance(node, exp.Boolean):
        return str(node.this).lower()
    if node.is_number:
        return int(node.to_py()) if node.is_int else float(node.to_py())
    is_typed = isinstance(node, exp.Cast | exp.Date | exp.TsOrDsToDate | exp.Lower | exp.Upper)
    if is_typed and node.this and not node.expressions and not node.args.get("zone"):
        return constant(node.this)
    return node.name if node.is_string else None


def _filter(term: exp.Expr, read: Read) -> Filter:
    term = term.unnest() if isinstance(term, exp.Paren) else term
    found = _filter(term.this, read) if isinstance(term, exp.Not) else _affirmed(term, read)
    if isinstance(term, exp.Not) or term.args.get("negate"):
        return replace(found, test=_OPPOSITES.get(found.test, "other"))
    return found


def _affirmed(term: exp.Expr, read: Read) -> Filter:
    if isinstance(term, exp.Or):
        return _either([_filter(part, read) for part in term.flatten()])
    if isinstance(term, exp.Exists) or (isinstance(term, exp.In) and term.args.get("query")):
        return Filter("has some", read(term))
    if isinstance(term, exp.In):
        return _tested("is", read(term.this), term.expressions)
    if isinstance(term, exp.Between):
        return _tested("between", read(term.this), [term.args["low"], term.args["high"]])
    if isinstance(term, exp.Is) and isinstance(term.expression, exp.Null):
        return Filter("blank", read(term.this))
    if isinstance(term, exp.Like | exp.ILike):
        return _pattern(read(term.this), constant(term.expression))
    if type(term) in _TESTS or isinstance(term, exp.Is):
        return _comparison(_TESTS.get(type(term), "is"), term.this, term.expression, read)
    return Filter("yes", read(term)) if isinstance(term, exp.Column) else OTHER


def _either(options: Sequence[Filter]) -> Filter:
    """`a = 1 OR a = 2` is `a IN (1, 2)`."""
    if any(one.test != "is" or one.other or one.field != options[0].field for one in options):
        return OTHER
    return replace(options[0], values=tuple(value for one in options for value in one.values))


def _comparison(test: Test, left: exp.Expr, right: exp.Expr, read: Read) -> Filter:
    if constant(left) is not None:
        test, left, right = _MIRRORED.get(test, test), right, left
    if constant(right) is None:
        return Filter(test, read(left), other=read(right))
    return _tested(test, read(left), [right])


def _tested(test: Test, field: Field, constants: Sequence[exp.Expr]) -> Filter:
    values = tuple(map(constant, constants))
    if not values or None in values:
        return OTHER
    answer = str(values[0]).lower()
    if field.role == "flag" and test in ("is", "is not") and not values[1:] and answer in YES | NO:
        return Filter("yes" if (answer in YES) == (test == "is") else "no", field)
    return Filter(test, field, values)


def _pattern(field: Field, pattern: Cell) -> Filter:
    parts = re.fullmatch(r"(%?)([^%_\\]+)(%?)", pattern) if isinstance(pattern, str) else None
    if not parts:
        return OTHER
    test = _PATTERNS[bool(parts[1]), bool(parts[3])]
    if field.role == "period" and test == "starts with" and iso_period(parts[2].rstrip("-")):
        return Filter("is", replace(field, grain=""), (parts[2].rstrip("-"),))
    return Filter(test, field, (parts[2],))


def _with_periods_merged(filters: Sequence[Filter]) -> tuple[Filter, ...]:
    """`year(d) = 2013 AND quarter(d) = 1` is one period, and so is `d >= a AND d < b`."""
    merged: list[Filter] = []
    for one in map(_as_days, filters):
        for at, earlier in enumerate(merged):
            if both := _narrowed(earlier, one) or _narrowed(one, earlier):
                merged[at] = both
                break
        else:
            merged.append(one)
    return tuple(merged)


def _as_days(one: Filter) -> Filter:
    """A test of a date against periods that are written out, as the days that pass it."""
    if not (one.field and one.field.role == "period" and one.values):
        return one
    has_a_time = any(str(value)[11:].strip("0:.") not in ("", "23:59:59") for value in one.values)
    periods = [period for value in one.values if (period := period_in(one.field, value))]
    if has_a_time or len(periods) < len(one.values) or (one.test == "is" and periods[1:]):
        return one
    first, last = periods[0].first, periods[-1].last
    ends: dict[Test, tuple[date | None, date | None]] = {
        "is": (first, last),
        "between": (first, last),
        "at least": (first, None),
        "over": (last + DAY, None),
        "at most": (None, last),
        "under": (None, first - DAY),
    }
    if one.test not in ends:
        return one
    return replace(
        one, test="during", values=tuple(str(day) if day else None for day in ends[one.test])
    )


def _narrowed(days: Filter, other: Filter) -> Filter | None:
    if not (days.test == "during" and days.field and other.field):
        return None
    if days.field.origins != other.field.origins:
        return None
    if other.test == "during":
        firsts, lasts = (
            [str(v) for v in pair if v] for pair in zip(days.values, other.values, strict=True)
        )
        return replace(days, values=(max(firsts, default=None), min(lasts, default=None)))
    months = {"month number": 1, "quarter number": 3}.get(other.field.grain.partition(" from")[0])
    number = str(other.values[0]) if other.test == "is" and len(other.values) == 1 else ""
    first, last = (date.fromisoformat(str(day or date.min)) for day in days.values)
    if not (months and number.isdecimal() and 0 < int(number) * months <= 12):
        return None
    if not 364 <= (last - first).days <= 365 or first.day != 1:
        return None
    name = PeriodName(month=(int(number) - 1) * months + 1, length=months)
    period = name.resolve(last, first.month)
    return replace(days, values=(str(period.first), str(period.last)))
