"""The period that tests on parts of a date pick out, as in `year = 2026 AND month = 12`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from sqlglot import exp

from agent_ama.knowledge.date_forms import UNREAD_WEEK, call_form
from agent_ama.meaning.date_parts import part_of
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.support.text import spoken
from agent_ama.timing import days_written, has_a_week, has_a_year, week_of
from agent_ama.vocabulary.calendar import DAY

_FORMS = {"quarter": "%q", "month name": "%B", "day of the month": "%-d"}
_STORED = {"year": "%Y", "quarter": "%q", "month": "%m"}
_WEEKS = re.compile(r"(week|\bwk)( (no|num|number|key|id|of year))?$")
# As text or as numbers these sort by time, so they mean the same with any test.
_IN_ORDER = re.compile(r"[^%]*(%Y[^%]*(%(q|m|[0145]w))?|%(\d)y[^%]*(%\4w)?)|%m-%d")
Joined = tuple[tuple[date, date], dict[int, str], str]
"""The first day and the day after the last, each literal's form, and the test."""


@dataclass(frozen=True)
class Part:
    position: int
    node: exp.Literal
    form: str
    test: str


class FormReader:
    """How the expressions of one query write dates. Empty for one that does not."""

    def __init__(self, query: Query, database: Database) -> None:
        self._query, self._database = query, database

    @cached_property
    def _usual_mode(self) -> int | None:
        """A MySQL server has a setting for it. No two modes number these days alike."""
        days = [date(year, 1, 1) for year in range(2020, 2027)]
        found = self._database.probe("SELECT " + ", ".join(f"WEEK('{day}')" for day in days))
        weeks = list(found.rows[0]) if found else []
        return next((m for m in range(8) if weeks == [week_of(d, m)[1] for d in days]), None)

    def form_beside(self, compared: exp.Expr, literal: exp.Literal) -> str:
        """The form of a literal that is compared with this."""
        node = self._unwrapped(compared)
        if isinstance(node, exp.Column):
            return _stored_form(node, literal)
        form = self._form(node) or self._unread(node)
        if not literal.is_string:
            return _without_a_zero(form)
        # An engine takes '05' for the number 5.
        return form.replace("-", "", 1) if form[:2] == "%-" and literal.name[:1] == "0" else form

    def _unwrapped(self, node: exp.Expr) -> exp.Expr:
        node = self._query.source(node)
        while isinstance(node, exp.Cast | exp.Paren) and not part_of(node):
            node = self._query.source(node.this)
        return node

    def _call(self, node: exp.Expr) -> str:
        if call := call_form(node, self._query.dialect, lambda: self._usual_mode):
            return call[0]
        return _FORMS.get((part_of(node) or ("",))[0], "")

    def _form(self, given: exp.Expr) -> str:
        node = self._unwrapped(given)
        if form := self._call(node):
            is_a_number = isinstance(given, exp.Cast) and given.is_type(*exp.DataType.NUMERIC_TYPES)
            return _without_a_zero(form) if is_a_number else form
        if isinstance(node, exp.DPipe | exp.Concat):
            pieces = node.expressions or [node.this, node.expression]
            forms = [one.name if one.is_string else self._form(one) for one in pieces]
            return "".join(forms) if all(forms) and "%" in "".join(forms) else ""
        if isinstance(node, exp.Pad):
            is_two_digits = (node.text("expression"), node.text("fill_pattern")) == ("2", "0")
            return _with_a_zero(self._form(node.this)) if is_two_digits else ""
        if isinstance(node, exp.Add) and isinstance(product := node.this.unnest(), exp.Mul):
            year, rest = self._form(product.this), _with_a_zero(self._form(node.expression))
            return year + rest if year and rest and product.expression.name == "100" else ""
        return ""

    def _unread(self, node: exp.Expr) -> str:
        """Whatever else is made of a week must not pass for the month that it looks like."""
        forms = (self._call(self._query.source(one)) for one in node.walk())
        return UNREAD_WEEK if any(has_a_week(f) or UNREAD_WEEK in f for f in forms) else ""


def _without_a_zero(form: str) -> str:
    return re.sub(r"^%(?=(m|d|\dw)$)", "%-", form)


def _with_a_zero(form: str) -> str:
    return form.replace("%-", "%") if re.fullmatch(r"%-?(m|d|\dw)", form) else ""


def _stored_form(column: exp.Column, literal: exp.Literal) -> str:
    """Here the literal shows how the data is written. Nothing shows how its weeks are counted."""
    text, words = literal.name, spoken(column.name).split()
    is_a_day = re.match(r"\d{4}\D?\d\d\D?\d\d", text)
    is_of_weeks = _WEEKS.search(spoken(column.name)) or re.fullmatch(r"\d{4}-?W\d\d?", text)
    if is_of_weeks and text[-1:].isdigit() and not is_a_day:
        return UNREAD_WEEK
    if quarter := re.fullmatch(r"(?:19|20)\d\d([- ]?Q)[1-4]", text):
        return f"%Y{quarter[1]}%q"
    if re.match(r"\d{4}\D?\d\d", text):  # A column of months may hold 2026-12.
        return ""
    form = _STORED.get(words[-1], "")
    if form == "%m" and text.isalpha():
        return "%b" if len(text) == 3 else "%B"
    if form == "%q":
        return re.sub(r"\d", form, text)
    return form if literal.is_string and len(text) > 1 else _without_a_zero(form)


def periods_in(parts: Sequence[Part], today: date) -> Iterator[Joined]:
    """Nothing is given if they make no period that could be written in the same way again."""
    forms, tests = [part.form for part in parts], {part.test for part in parts}
    in_order = all(map(_IN_ORDER.fullmatch, forms))
    are_listed = tests == {"in"} and all(map(has_a_year, forms))
    if (in_order or are_listed) and parts[1:]:
        found = [one for part in parts for one in periods_in([part], today)]
        yield from found if len(found) == len(parts) else ()
        return
    is_one_date = isinstance(parts[0].node.parent, exp.DateFromParts)
    is_readable = tests == {"eq"} or in_order or are_listed or is_one_date
    if not is_readable or len(set(forms)) < len(forms) or "%?" in "".join(forms):
        return
    if days := _days(parts, today):
        positions = {part.position: part.form for part in parts}
        yield (days[0], days[-1] + DAY), positions, "" if forms == ["%m-%d"] else tests.pop()


def _days(parts: Sequence[Part], today: date) -> list[date]:
    """Those that pass every test, if they follow each other; with no year, the latest such."""
    texts = [(part.form, part.node.name) for part in parts]
    years = [re.search(r"(19|20)\d\d", text) for form, text in texts if has_a_year(form)]
    if not all(years):
        return []
    if years and years[0]:
        days = days_written(texts, date(int(years[0][0]), 7, 2), 190)
    elif past := days_written(texts, today - 190 * DAY, 190):
        days = days_written(texts, past[-1], 100)
    else:
        return []
    is_unbroken = days and (days[-1] - days[0]).days + 1 == len(days)
    # A week that a new year cuts short would move on as those few days.
    is_cut_short = any(has_a_week(form) for form, _ in texts) and len(days) != 7
    return days if is_unbroken and not is_cut_short else []
