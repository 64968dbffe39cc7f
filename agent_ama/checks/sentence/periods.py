"""Find the periods and times of day in a text, and the rows and columns that are of each."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from agent_ama.checks.sentence.mentions import Mention
from agent_ama.checks.sentence.tables import Rows, Table, periods_of
from agent_ama.profile.profiler import Profile
from agent_ama.shape import Filter
from agent_ama.vocabulary.period_names import PeriodName, parse_period, periods_in

_FIRST, _LAST = PeriodName(1, 1, 1), PeriodName(9999, 12, 31)
_TO = re.compile(r"(?i) ?(to|through|until|till|[-–]|bis( zum)?|au?|à|al|hasta) ?(the )?")
_A_BASELINE = re.compile(
    r"(?i)\b(since|from|after|before|until|(?<!ed )by|as (of|at)|over|seit|ab|depuis|"
    r"desde)( the \w+ of)? $|比$"
)
_HOUR = r"(?P<hour>[01]?\d|2[0-4])"
_CLOCK = re.compile(
    rf"(?i)(?<![\d.,]){_HOUR}(?:(?::\d\d){{0,2}} ?(?P<half>[ap])\.?m\b|(?::\d\d){{1,2}}|"
    rf" o['’]clock| Uhr"
    r"|(?=(?: to | and | ?[-–] ?)\d\d?(?::\d\d)? ?[ap]\.?m\b))"
)


def period_mentions(text: str, tables: Sequence[Table], *, is_english: bool) -> list[Mention]:
    """ "January to March" is one mention. "Since March" is not sure to be about March's row."""
    found: list[Mention] = []
    for start, end, period in periods_in(text, is_english=is_english):
        if re.fullmatch(r"May (I|we|be)\b.*", text[start:], re.DOTALL):
            continue
        second_year = re.match(r"(?<![a-z])[/–-]\d\d\b(?![.,]\d|%)", text[end:])
        mention = mention_of(tables, start, end + (second_year.end() if second_year else 0), period)
        last = found[-1] if found else None
        if last and last.period and not last.parts and _is_a_range(text, last, mention):
            first = last.period._replace(year=last.period.year or period.year)
            whole = mention_of(tables, last.start, mention.end, first, period)
            ends = (mention_of(tables, last.start, last.end, first), mention)
            found[-1] = replace(whole, parts=ends, is_range=True)
            continue
        is_compared_with = text[:start].endswith(" on ") and not (period.day or period.weekday)
        is_a_baseline = is_compared_with or bool(_A_BASELINE.search(text[:start]))
        found.append(replace(mention, is_sure=not is_a_baseline))
    return found


def _is_a_range(text: str, first: Mention, last: Mention) -> bool:
    between = text[first.end : last.start]
    is_between = re.search(r"(?i)\b(between|zwischen|entre) $", text[: first.start])
    is_joined = _TO.fullmatch(between) or (
        is_between and between in (" and ", " und ", " et ", " y ")
    )
    return bool(is_joined) and first.dimension == last.dimension


def mention_of(
    tables: Sequence[Table], start: int, end: int, first: PeriodName, last: PeriodName | None = None
) -> Mention:
    def holds(period: PeriodName) -> bool:
        if last and first.weekday:
            return (period.weekday - first.weekday) % 7 <= (last.weekday - first.weekday) % 7
        return period.is_between(first, last) if last else period.agrees(first)

    def is_left_out(filters: Iterable[Filter]) -> bool:
        return not any(_may_pass(period, filters) for period in (first, last or first))

    rows, rules_out = {}, set()
    for table in tables:
        if any(period.shares_a_part(first) for period in table.periods.values()):
            rows[table] = frozenset(row for row, period in table.periods.items() if holds(period))
        if is_left_out(table.shape.filters) and not last:
            rows[table] = Rows()
        for column in table.columns:
            if any(map(periods_of, column.field.filters)):
                rules_out |= {column} if is_left_out(column.field.filters) else set()
            elif column.period and column.period.shares_a_part(first) and not holds(column.period):
                rules_out.add(column)
    dimension = "period" if first.month else "year" if first.year else "weekday"
    return Mention(start, end, dimension, rows, frozenset(rules_out), period=first)


def _may_pass(period: PeriodName, filters: Iterable[Filter]) -> bool:
    """Whether any day of the period gets through the filters on one of the dates."""
    passes = []
    for one in filters:
        periods = periods_of(one)
        if one.test == "during":
            first, last = periods[0] or _FIRST, periods[-1] or _LAST
            is_comparable = period.year or (period.month and first.year == last.year)
            passes += [period.is_between(first, last)] if is_comparable else []
        else:
            passes += [own.agrees(period) for own in periods if own and own.shares_a_part(period)]
    return any(passes) or not passes


def hour_mentions(text: str, tables: Sequence[Table]) -> Iterator[Mention]:
    """The hour that ends at 13:00 may also be called by that time, so a span is not sure."""
    for found in _CLOCK.finditer(text):
        hour, half = int(found["hour"]), (found["half"] or "").lower()
        hour = hour % 12 + 12 * (half == "p") if half else hour
        rows = {
            table: labels.rows.get(str(hour)) or labels.rows.get(f"{hour:02}", Rows())
            for table in tables
            for labels in table.labels
            if labels.field.grain == "hour number"
        }
        around = text[max(found.start() - 8, 0) : found.end() + 5]
        is_in_a_span = re.search(r"\b(to|between|from|after|before|until|by)\b|[-–]", around)
        yield Mention(*found.span(), "hour", rows, is_sure=not is_in_a_span)


def date_ranges(profile: Profile, table: Table | None = None) -> list[list[PeriodName]]:
    """The first and last day of each column of dates: in the data, or in what a query read."""
    query = table.run.query if table else None
    read = query.tables() if query else () if table else profile.schema.tables
    held = (profile.column((one.name, column.name)) for one in read for column in one.columns)
    return [list(filter(None, map(parse_period, c.date_range))) for c in held if c.date_range]


def _may_narrow_the_days(one: Filter) -> bool:
    return one.test != "during" and (not one.field or one.field.role == "period")


def is_only_part_of(period: PeriodName, table: Table, profile: Profile) -> bool:
    """As 2023 is of a total over all years, and March of one over a whole year."""
    has_its_own = table.periods or table.labels or any(column.period for column in table.columns)
    if has_its_own or period.day or table.result.code:
        return False
    if not table.shape.filters and not any(column.field.filters for column in table.columns):
        spans = date_ranges(profile, table) if "where" not in str(table.run.sql).lower() else []
    else:
        days = (periods_of(one) for one in table.shape.filters if one.test == "during")
        is_all = not any(map(_may_narrow_the_days, table.shape.filters))
        spans = [list(filter(None, ends)) for ends in days if period.month and is_all]
    return bool(spans) and not any(all(map(period.agrees, ends)) for ends in spans)
