"""Words for a filter on a date."""

import re
from datetime import date

from agent_ama.shape import Field, Filter
from agent_ama.support.text import listed, stems
from agent_ama.vocabulary.calendar import Period, period_around, period_between, spelt
from agent_ama.wording.cells import say

_VERBS = {"hire": "hired", "ship": "shipped", "close": "closed", "signup": "that signed up",
          "arrival": "arriving", "start": "starting", "end": "ending", "termination": "who left",
          "birth": "born", "due": "due", "payment": "paid", "delivery": "delivered"}  # fmt: skip
_OF_ANY_DATE = re.compile(r" ?(date$|\b(date|at|on|time|timestamp|day|month|year|of)\b)")


def is_of_time(one: Filter) -> bool:
    is_a_period = one.field is not None and one.field.role == "period"
    return is_a_period and bool(one.values) and one.test not in ("contains", "starts with")


def phrase(one: Filter, field: Field, noun: str, year_starts: int) -> str:
    """A date that is not plainly the record's own is named: "settled in 2013"."""
    when = _days(one, year_starts) if one.test == "during" else _in_a_cycle(one, field)
    return _of_its_event(when, field, noun)


def of_the_present(one: Filter, field: Field, other: Field, noun: str) -> str:
    """ "This year", for `YEAR(day) = YEAR(CURRENT_DATE)`. Empty for any other match of periods."""
    unit = field.grain.partition(" from ")[0]
    word = {"today": "this", "today − 1": "last" if unit == "year" else ""}.get(other.subject)
    is_plain = word and one.test == "is" and unit in ("year", "quarter", "month", "week")
    return _of_its_event(f"{word} {unit}", field, noun) if is_plain else ""


def is_its_own(field: Field, noun: str) -> bool:
    """As the invoice date is an invoice's, and its due date is not."""
    return stems(_OF_ANY_DATE.sub("", field.subject)) <= stems(f"{noun} order created transaction")


def _of_its_event(when: str, field: Field, noun: str) -> str:
    event = _OF_ANY_DATE.sub("", field.subject).strip()
    if not when or is_its_own(field, noun):
        return when
    if verb := _VERBS.get(event) or (event if event.endswith("ed") else ""):
        return f"{verb} {when}"
    return f"with {field.subject} {when}"


def event_of(field: Field, noun: str) -> str:
    """What happened in these periods, if it was not the record itself: " hired"."""
    said = _of_its_event("in", field, noun)
    return "" if said == "in" or said.startswith("with ") else f" {said.removesuffix(' in')}"


def after_its_noun(said: str, noun: str) -> str:
    """Less a verb that the noun has said: "hires in 2018", and not "hires hired in 2018"."""
    name = noun.rpartition(" ")[2]
    verbs = (v for v in _VERBS.values() if name.startswith(v.removeprefix("that ")[:4]))
    verb = next((v for v in verbs if f"{said} ".startswith(f"{v} ")), "")
    return said.removeprefix(verb).strip()


def during(period: Period) -> str:
    if period.grain:
        return f"in {period.short_name if period.noun == 'year' else period.name}"
    return f"{'on' if period.days == 1 else 'from'} {_by_its_ends(period)}"


def _by_its_ends(period: Period) -> str:
    """Whole years or months need no days: "2006 to 2018", "January to June 2024"."""
    for grain in ("year", "month"):
        first, last = period_around(period.first, grain), period_around(period.last, grain)
        if first != last and (first.first, last.last) == (period.first, period.last):
            return f"{first.name.removesuffix(f' {last.first.year}')} to {last.name}"
    return period.name


def _days(one: Filter, year_starts: int) -> str:
    first, last = (date.fromisoformat(str(day)) if day else None for day in one.values)
    if first and last:
        return during(period_between(first, last, year_starts))
    if first:
        return f"from {first.year if (first.month, first.day) == (1, 1) else spelt(first)} on"
    return f"up to {spelt(last)}" if last else ""


def _in_a_cycle(one: Filter, field: Field) -> str:
    values = [say(field, value) for value in one.values]
    if field.grain.startswith("weekday"):
        is_after_friday = field.grain.endswith("Monday 1") and (one.test, *one.values) == (
            "over",
            5,
        )
        if is_after_friday or (one.test == "is" and {*values} == {"Saturday", "Sunday"}):
            return "on weekends"
        return f"on a {listed(values, 'or')}" if one.test == "is" else ""
    if not field.grain.startswith(("month", "quarter", "year")):
        return ""
    if one.test == "between":
        return f"from {values[0]} to {values[1]}"
    return f"in {listed(values, 'or')}" if one.test == "is" else ""
