"""A result as its reader knows it: by the query's own names, and by the days that it covers."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from agent_ama.analysis.days_covered import DaysCovered, days_covered
from agent_ama.events import Result
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.meaning.nouns import RECORD
from agent_ama.shape import Field, Filter, Shape
from agent_ama.support.text import stems
from agent_ama.vocabulary.calendar import DAY, Period, day_in, period_around
from agent_ama.wording.aliases import with_aliases
from agent_ama.wording.sentences.filters import MATCHING
from agent_ama.wording.sentences.result_words import ResultWords

NEARLY = 3 * DAY
NEARLY_ALL = 0.95
DATE_OF_A_SALE = "date invoice sale billing"
_COVERED: WeakKeyDictionary[DataFacts, dict[str, DaysCovered | None]] = WeakKeyDictionary()


def covered_by(result: Result, facts: DataFacts) -> DaysCovered | None:
    known, sql = _COVERED.setdefault(facts, {}), result.source or ""
    if sql not in known:
        query = facts.query(result)
        names = [table.name for table in query.tables()] if query else []
        known[sql] = days_covered(query, facts.model(*names).profile) if query and names else None
    return known[sql]


def retold(result: Result, facts: DataFacts) -> Result:
    result, query = facts.described(result), facts.query(result)
    if not (query and result.shape) or result.code:
        return result
    shape = with_aliases(result.shape, query)
    if (days := covered_by(result, facts)) and days.tests and days.is_unbroken:
        shape = _with_its_period(shape, days, ResultWords(result, query, ()))
    if days:
        filters = (_undated(one, shape.noun, days, facts) for one in shape.filters)
        shape = replace(shape, filters=tuple(filters))
    return replace(result, shape=shape)


def _undated(one: Filter, noun: str, days: DaysCovered, facts: DataFacts) -> Filter:
    """A table's only date needs no naming: "for records paid in 2019" is just "in 2019"."""
    if not (one.test == "during" and one.field and {*one.field.origins} == days.refs):
        return one
    if noun not in ("", RECORD) and not stems(one.field.subject) <= stems(DATE_OF_A_SALE):
        return one  # Employees hired in 2019 are not the employees of 2019.
    table = one.field.origins[0][0]
    is_the_only_one = len(facts.model(table).table(table).dates) == 1
    return replace(one, field=replace(one.field, subject="date")) if is_the_only_one else one


def _with_its_period(shape: Shape, days: DaysCovered, told: ResultWords) -> Shape:
    """In place of a test that only the engine can read, or one for more than the data holds."""

    def is_of_time(one: Filter) -> bool:
        origins = {*one.field.origins} if one.field else set()
        return days.are_all or one.sql in days.tests or bool(origins and origins <= days.refs)

    own = [one for one in told.filters if is_of_time(one)]
    said = told.words(own)
    if len(own) == 1 and own[0].test == "during":
        period = _within_the_data(own[0], days.held)
        dated = own[0].field
    else:
        is_unclear = said == MATCHING or any(one.startswith("where ") for one in said.phrases)
        period = _whole(days.picked) if is_unclear or days.is_by_months or not own else None
        dated = None
    if not period:
        return shape
    dated = dated or Field("", "period", "stored", "date", tuple(sorted(days.refs)))
    during = Filter("during", dated, (str(period.first), str(period.last)))
    return replace(shape, filters=(*(one for one in shape.filters if one not in own), during))


def _within_the_data(during: Filter, held: Period) -> Period | None:
    """None unless the data lacks a good part of it, as of a year that is half over."""
    first, last = map(day_in, during.values)
    if not (first and last):
        return None
    part = Period(max(first, held.first), min(last, held.last))
    asked = Period(first, last).days
    return part if 0 < part.days < min(NEARLY_ALL * asked, asked - NEARLY.days) else None


def _whole(days: Period) -> Period:
    """A month may have had no business on its first or last day."""
    first, last = period_around(days.first, "month").first, period_around(days.last, "month").last
    return Period(first, last) if max(days.first - first, last - days.last) <= NEARLY else days
