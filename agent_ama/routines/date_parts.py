"""The period that tests on parts of a date pick out, as in `year = 2026 AND month = 12`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from sqlglot import exp

from agent_ama.periods import DAY, written
from agent_ama.sources.query import Query
from agent_ama.support.text import spoken
from agent_ama.wording import dates

_FORMS = {
    "year": "%Y", "quarter": "%q", "month": "%m", "month name": "%m", "week": "%V",
    "week (from the first Monday)": "%W", "year and week (from the first Monday)": "%Y-%W",
    "day of the month": "%d", "month and day": "%m-%d",
}  # fmt: skip
# These mean the same beside any other part, and with any test.
_SELF_CONTAINED = {"%Y", "%m-%d", "%Y-%W", "%Y-Q%q", "%Y Q%q", "%YQ%q", "%G-W%V"}
Joined = tuple[tuple[date, date], dict[int, str], str]
"""The first day and the day after the last, each literal's form, and the test."""


@dataclass(frozen=True)
class Part:
    position: int
    node: exp.Literal
    form: str
    test: str


def _is_a_part(column: str) -> bool:
    return spoken(column).split()[-1] in ("year", "quarter", "month", "week")


def part_form(query: Query, compared: exp.Expr, literal: exp.Literal) -> str:
    """How the literal writes the part of a date that it is compared with, if that is one."""
    node, text = query.source(compared), literal.name
    if quarter := re.fullmatch(r"(?:19|20)\d\d([- ]?Q)[1-4]", text):
        return f"%Y{quarter[1]}%q"
    if re.fullmatch(r"(19|20)\d\d-W\d\d", text):
        return "%G-W%V"
    while isinstance(node, exp.Cast | exp.Paren) and not dates.part(node):
        node = query.source(node.this)
    if isinstance(node, exp.Column):
        is_whole = re.match(r"\d{4}\D?\d\d", text)  # A column of months may hold 2026-12.
        name = spoken(node.name).split()[-1] if _is_a_part(node.name) and not is_whole else ""
    else:
        name = "week" if isinstance(node, exp.WeekOfYear) else (dates.part(node) or ("",))[0]
    form = "%U" if query.dialect == "mysql" and isinstance(node, exp.Week) else _FORMS.get(name, "")
    if form == "%m" and text.isalpha():
        return "%b" if len(text) == 3 and name != "month name" else "%B"
    if form == "%q":
        return re.sub(r"\d", form, text)
    is_padded = literal.is_string and len(text) > 1
    return f"%-{form[1]}" if len(form) == 2 and form != "%Y" and not is_padded else form


def periods_in(parts: Sequence[Part], today: date) -> Iterator[Joined]:
    """Nothing is given if they make no period that could be written in the same way again."""
    forms, tests = [part.form for part in parts], {part.test for part in parts}
    stand_alone = _SELF_CONTAINED.issuperset(forms)
    if stand_alone and parts[1:]:
        for part in parts:
            yield from periods_in([part], today)
        return
    is_one_date = isinstance(parts[0].node.parent, exp.DateFromParts)
    if len(set(forms)) < len(forms) or not (tests == {"eq"} or stand_alone or is_one_date):
        return
    years = [part.node.name[:4] for part in parts if re.match("%[YG]", part.form)]
    if not all(re.fullmatch(r"(19|20)\d\d", year) for year in years):
        return
    if {"%V", "%-V"} & set(forms):  # A week belongs to the year that holds most of it.
        forms = [form.replace("%Y", "%G") for form in forms]
    pairs = list(zip(parts, forms, strict=True))

    def fits(day: date) -> bool:
        return all(written(day, form) == part.node.name for part, form in pairs)

    latest = date(int(years[0]) + 1, 1, 7) if years else today
    if not (last := next(filter(fits, (latest - n * DAY for n in range(380))), None)):
        return
    first, after = last, last + DAY
    while fits(first - DAY):
        first -= DAY
    while fits(after):
        after += DAY
    positions = {part.position: form for part, form in pairs}
    yield (first, after), positions, "" if forms == ["%m-%d"] else tests.pop()
