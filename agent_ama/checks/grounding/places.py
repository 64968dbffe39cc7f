"""Mentions of several rows at once: lists, ranges, "the top three" and "the rest"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent_ama.checks.grounding.clauses import AND, FIGURE, NAME
from agent_ama.checks.grounding.figures import Figure
from agent_ama.checks.grounding.mentions import Mention, period_mention
from agent_ama.checks.grounding.tables import ResultTable

_LIST_GAP = re.compile(
    rf"(?:\s*\([^()]*\))?(?:(?P<and>,?\s+(?:{AND}|&)\s+|[和与及と])|,\s+|、)"
    r"(?:(?:the|in|die|de[rn]|l[ae]s?|el|los) |l['’])?"
)
_RANGE_GAP = re.compile(r"\s*(to|through|until|till|[-–]|bis|à|au?|al|hasta|至|到)\s*")
_BETWEEN = re.compile(r"(?i)\b(between|zwischen|entre)\s+$")
_HIGH = "top|largest|biggest|highest|best|leading|größten|principa(?:ux|les)|前"
_PLACE_BEFORE = re.compile(rf"(?i)(?<![a-z])({_HIGH}|bottom|first|last|other|remaining)[ -]?$")
_PLACE_AFTER = re.compile(rf"(?i) ({_HIGH}|smallest|lowest)\b")
_THE_REST = re.compile(r"(?i)\bthe (rest|others)\b|\b(every|all|any) other\b|(?<=\bno )other\b")
_TOGETHER = re.compile(
    r"(?i)(?<=[,;.] )[^,;.]{0,40}?"
    r"\b(together|combined|between them|zusammen|ensemble|junt[oa]s|à (?:eux|elles) \w+|"
    r"entre amb[oa]s|insieme)\b[^,;.\d]*"
)


def places_in(
    text: str, figures: Sequence[Figure], tables: Sequence[ResultTable], names: Sequence[Mention]
) -> Iterator[Mention]:
    table = next((table for table in reversed(tables) if len(table.rows) > 1), None)
    if not table:
        return
    dimension = next(iter(table.labels), "year" if _is_yearly(table) else "period")
    named = frozenset().union(*(name.rows.get(table, ()) for name in names))
    rest = [row for row in table.shown if row not in named]
    for figure in figures:
        before = _PLACE_BEFORE.search(text[: figure.start])
        after = _PLACE_AFTER.match(text, figure.end)
        found = before or after
        if not found or figure.is_percent or figure.value not in range(1, len(table.shown) + 1):
            continue
        word, count = found[1].lower(), int(figure.value)
        unit = re.match(r" (day|week|month|quarter|year)s?\b", text[figure.end :])
        if word in ("other", "remaining"):
            rows = rest if count == len(rest) else []
        elif unit and not any(unit[1] in column.lower() for column in table.result.columns):
            rows = []
        else:
            rows = _in_order(table, word)[:count]
        if rows:
            start, end = min(found.start(), figure.start), max(found.end(), figure.end)
            yield Mention(start, end, dimension, {table: frozenset(rows)})
    for found in _THE_REST.finditer(text) if named else ():
        yield Mention(*found.span(), dimension, {table: frozenset(rest)})
    for found in _TOGETHER.finditer(text):
        earlier = {row for n in names if n.end < found.start() for row in n.rows.get(table, ())}
        if len(earlier) > 1 and not re.search(rf"{NAME}|(?i:{_HIGH})|\d\b(?![%.,\d])", found[0]):
            yield Mention(*found.span(1), dimension, {table: frozenset(earlier)})


def _is_yearly(table: ResultTable) -> bool:
    return not any(period.month for period in table.row_periods)


def _in_order(table: ResultTable, word: str) -> list[int]:
    rows = list(table.shown)
    if word in ("first", "last"):
        if table.row_periods:
            rows.sort(key=lambda row: table.periods[row])
        return rows if word == "first" else rows[::-1]
    measure = table.ranking or next(iter(table.quantities), None)
    if measure and table.is_whole:
        is_high = bool(re.fullmatch(_HIGH, word))
        return sorted(measure.values, key=measure.values.__getitem__, reverse=is_high)
    return rows


def joined(text: str, mentions: Sequence[Mention], tables: Sequence[ResultTable]) -> list[Mention]:
    """With "A, B and C" as one mention, and "January to April" as another."""
    found: list[Mention] = []
    index = 0
    while index < len(mentions):
        last = _end_of_list(text, mentions, index)
        span = _range(text, mentions[index : index + 2], tables)
        if span:
            found.append(span)
        else:
            found.append(_union(mentions[index : last + 1]) if last > index else mentions[index])
        index += len(found[-1].members)
    return found


def _range(text: str, ends: Sequence[Mention], tables: Sequence[ResultTable]) -> Mention | None:
    first, last = ends[0], ends[-1]
    if first is last or not (first.period and last.period) or first.dimension != last.dimension:
        return None
    gap = text[first.end : last.start]
    is_between = _BETWEEN.search(text[: first.start]) and _LIST_GAP.fullmatch(gap)
    # In "from 5 in May to June's 6" the second month has a figure of its own.
    if not (is_between or _RANGE_GAP.fullmatch(gap)) or re.match(r"['’]s", text[last.end :]):
        return None
    span = period_mention(tables, first.start, last.end, first.period, last.period)
    return replace(span, parts=(first, last), is_range=True)


def _end_of_list(text: str, mentions: Sequence[Mention], index: int) -> int:
    for last in range(index + 1, len(mentions)):
        gap = _LIST_GAP.fullmatch(text[mentions[last - 1].end : mentions[last].start])
        if not gap or mentions[last].dimension != mentions[index].dimension:
            break
        if gap["and"]:
            # In "5 in Peru and Chile has 6", each belongs to its own figure.
            before = re.search(rf"{FIGURE}[^,;:.()]*$", text[: mentions[index].start])
            after = re.match(rf"[^,;:.()]*{FIGURE}", text[mentions[last].end :])
            return index if before and after else last
    return index


def _union(parts: Sequence[Mention]) -> Mention:
    rows = {
        table: frozenset().union(*(part.rows.get(table, ()) for part in parts))
        for part in parts
        for table in part.rows
    }
    columns = frozenset().union(*(part.columns for part in parts))
    others = frozenset().union(*(part.other_columns for part in parts)) - columns
    start, end = parts[0].start, parts[-1].end
    return Mention(start, end, parts[0].dimension, rows, columns, others, parts=tuple(parts))
