"""The fairest comparison that a series of periods allows."""

import math
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace

from agent_ama.events import Move
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.meaning.periods import period_in
from agent_ama.outputs.retelling import DATE_OF_A_SALE, NEARLY, covered_by
from agent_ama.shape import Field
from agent_ama.support.text import pluralised, stems
from agent_ama.vocabulary.calendar import MONTHS_IN, Period, day_in, period_between
from agent_ama.vocabulary.names import name_hints
from agent_ama.wording.cells import is_number, say_roughly
from agent_ama.wording.sentences.figures import is_plural
from agent_ama.wording.sentences.result_words import ResultWords

MAX_PERIODS_OF_A_PAIR = 3
MANY_TIMES = 5
_ANY_DATE = f"{DATE_OF_A_SALE} day time timestamp at on order created transaction payment paid"
_PERCENT = Field("", "figure", unit="percent")


@dataclass(frozen=True)
class Trend:
    """A figure in the latest whole stretch of time, `now`, against one `before`.

    It `is_telling` unless it is just the last step of a long series, which may be the season's.
    """

    move: Move
    now: str
    before: str
    is_telling: bool = True


def whole_periods(told: ResultWords, at: int, facts: DataFacts) -> dict[Period, float]:
    """A figure's values in time order, less any of a period that the data covers only in part."""
    if len(told.naming) != 1 or told.result.rows_cut or told.shape.has_totals:
        return {}
    key = told.fields[position := told.naming[0]]
    if key.role != "period" or not told.are_distinct or told.shape.are_records:
        return {}
    found = {
        period: float(cell)
        for row in told.rows
        if (period := period_in(key, row[position])) and is_number(cell := row[at])
    }
    parts = set()
    if found and (query := facts.query(told.result)):
        own = facts.dates_among(key.origins) or facts.dates_behind(key.origins)
        for ref in own or facts.dates_in(query)[:1]:
            for span in facts.spans_in(query, ref, [position]) or (None,):
                cuts = facts.partial_periods(ref, span)
                parts |= {(cut.period.first, cut.period.last) for cut in cuts}
        if (days := covered_by(told.result, facts)) and days.is_by_months:
            ends = days.picked.first, days.picked.last
            parts |= {(p.first, p.last) for p in found if p.first < ends[0] or p.last > ends[1]}
    return {one: found[one] for one in sorted(found) if (one.first, one.last) not in parts}


def trend_of(told: ResultWords, at: int, values: Mapping[Period, float]) -> Trend | None:
    """A year against the year before; or else like against like; or else the last two periods."""
    field, ranking = told.fields[at], told.shape.ranking
    are_picked = told.group_filters or (
        told.shape.is_cut and not (ranking and ranking.position in told.naming)
    )
    is_worked_along = field.rise or field.has("change", "running", "previous", "rank", "overall")
    if len(values) < 2 or are_picked or is_worked_along:
        return None

    def move(before: float, now: float) -> Move:
        return Move(field.name, field, before, now)

    last = max(values)
    if last.noun in ("month", "quarter"):
        count, periods = 12 // MONTHS_IN[last.noun], [last]
        while len(periods) < 2 * count:
            periods.append(periods[-1].previous())
        if field.adds_up and all(one in values for one in periods):
            years = periods[count:], periods[:count]
            before, now = (sum(values[one] for one in year) for year in years)
            year = period_between(periods[count - 1].first, last.last, told.shape.year_starts)
            if year.grain:
                return Trend(move(before, now), year.short_name, year.previous().short_name)
            return Trend(move(before, now), f"the year to {last.name}", "the year before")
        if (like := periods[count]) in values:
            return Trend(
                move(values[like], values[last]), name_of(last), name_of(like), is_telling=False
            )
    is_short = len(values) <= MAX_PERIODS_OF_A_PAIR
    earlier = sorted(values)[-2]
    if not is_short and earlier != last.previous():
        return None
    is_telling = is_short or last.noun == "year"
    return Trend(move(values[earlier], values[last]), name_of(last), name_of(earlier), is_telling)


def extremes(told: ResultWords, at: int, values: Mapping[Period, float]) -> str:
    """A sentence for a series whose lowest figure is only that of a part period, or whose total
    lacks the rows with no date. Else empty."""
    lowest = min(cell for row in told.rows if is_number(cell := row[at]))
    key = told.fields[told.naming[0]] if told.naming else None
    lacks_some = any(
        one.test == "filled" and one.field and key and one.field.origins == key.origins
        for one in told.filters
    )
    if len(values) < MAX_PERIODS_OF_A_PAIR or (lowest in values.values() and not lacks_some):
        return ""
    high, low = (
        f"{say_roughly(told.fields[at], values[end])} {when(end)}"
        for end in (max(values, key=values.__getitem__), min(values, key=values.__getitem__))
    )
    name, whole = name_in_time(told, at), pluralised(min(values).noun)
    adds_up = told.fields[at].operation in ("sum", "count") and told.shape.can_total(at)
    if lacks_some or not adds_up:
        return f"Among whole {whole}, the {name} had a high of {high} and a low of {low}."
    total = sum(cell for row in told.rows if is_number(cell := row[at]))
    return (
        f"In all, the {name} came to {say_roughly(told.fields[at], total)}. "
        f"Among whole {whole}, the high was {high} and the low {low}."
    )


def when(period: Period) -> str:
    return f"{'on' if period.days == 1 else 'in'} {name_of(period)}"


def side_by_side(told: ResultWords, facts: DataFacts) -> list[tuple[int, Period, int]]:
    """Columns that give one figure for two like periods: the earlier, its period, and the later."""

    def period_of(at: int) -> Period | None:
        filters = told.fields[at].filters
        if len(filters) != 1 or filters[0].test != "during" or not (date := filters[0].field):
            return None
        first, last = map(day_in, filters[0].values)
        span = facts.span(date.origins[0]) if date.origins else None
        if not (first and last and span) or max(span.first - first, last - span.last) > NEARLY:
            return None
        return period_between(first, last, told.shape.year_starts)

    alike: dict[object, list[tuple[Period, int]]] = {}
    for at in told.figures:
        if period := period_of(at):
            field = told.fields[at]
            alike.setdefault((field.operation, field.origins), []).append((period, at))
    pairs = (sorted(columns)[-2:] for columns in alike.values() if columns[1:])
    return [
        (earlier, then, later)
        for (then, earlier), (now, later) in pairs
        if abs(now.days - then.days) <= NEARLY.days and then.last < now.first
    ]


def name_in_time(told: ResultWords, at: int, *, is_dated: bool = False) -> str:
    """Fees by their start date are not the fees of that month, so such a date is named.

    One that `is_dated` is said of whole periods, and so needs no word of the dates picked.
    """
    key = told.fields[told.naming[0]]
    dated = copy(told)  # Whatever is in some period has a date.
    needless = ("filled", "during") if is_dated else ("filled",)
    dated.filters = [
        one
        for one in told.filters
        if not (one.test in needless and one.field and {*key.origins} & {*one.field.origins})
    ]
    name = plain_name(dated, at)
    if name.startswith("number of ") or len(key.origins) != 1:  # "Employees hired" says it.
        return name
    hints = name_hints(key.origins[0][1])
    is_plain = stems(hints.plain) <= stems(f"{told.noun} {name} {_ANY_DATE}")
    return name if is_plain or not hints.is_date else f"{name} by {hints.plain}"


def plain_name(told: ResultWords, at: int) -> str:
    """With all its filters: "sales for Furniture"."""
    name, whole = told.name(told.fields[at]), told.figure_of(told.fields[at])
    return bare_total(name) + whole.removeprefix(name) if whole.startswith(name) else whole


def bare_total(name: str) -> str:
    """ "Sales" are a total anyway. A "price" is not."""
    bare = name.removeprefix("total ")
    hints = name_hints(bare)
    is_one_anyway = hints.is_flow or hints.is_count or hints.is_quantity or is_plural(bare)
    return bare if is_one_anyway and not (hints.is_price or bare.startswith("value")) else name


def change_in(move: Move) -> str:
    """As in "up 20.4%", "down 1.2 points" or "unchanged"."""
    if math.isclose(move.before, move.now):
        return "unchanged"
    if move.percent is not None and move.now >= MANY_TIMES * move.before:
        size = f"{move.now / move.before:,.0f}-fold"
    elif move.percent is not None:
        size = say_roughly(_PERCENT, abs(move.percent))
    else:
        size = say_roughly(replace(move.field, operation="sum"), abs(move.change))
        size = size.replace("%", " point" if size == "1%" else " points")
    return f"{'up' if move.change > 0 else 'down'} {size}"


def name_of(period: Period) -> str:
    return period.short_name if period.noun == "year" else period.name
