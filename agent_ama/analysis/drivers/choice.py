"""What to compare: the periods, groups or columns that the user named, or the likeliest."""

import re
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from sqlglot import exp

from agent_ama.analysis.drivers.dating import Dating
from agent_ama.analysis.drivers.dimensions import Dimension
from agent_ama.analysis.drivers.fields import Fields
from agent_ama.analysis.drivers.measure import one_if
from agent_ama.analysis.drivers.periods import between, latest_periods, named_periods
from agent_ama.analysis.drivers.sides import MAX_EARLIER_PERIODS, Side, Sides
from agent_ama.analysis.drivers.subject import refusal
from agent_ama.analysis.drivers.timeline import FEW_ROWS, Timeline
from agent_ama.analysis.queries import equals, run, shown
from agent_ama.errors import AmaError
from agent_ama.events import Row
from agent_ama.support.text import fold, listed, shorten, spoken
from agent_ama.vocabulary.calendar import Period
from agent_ama.vocabulary.period_names import only_periods, parse_period
from agent_ama.wording.phrase import capitalised

MAX_GROUPS = 5_000
_PERIOD_NAME = re.compile(r"\b(year|yr|fy|quarter|month|week|period)\b")
_BETWEEN = re.compile(r"(?i),|vs\.?|versus|against|and|to|with")
_UNIT = re.compile(r"(?i)(?:by |last |(this ))?(day|week|month|quarter|year)s?")
Group = tuple[Side, int]


def choose_sides(
    fields: Fields,
    timeline: Callable[[], Timeline] | None,
    dimensions: Sequence[Dimension],
    said: str,
) -> Sides:
    """`timeline` is given if the rows have a date."""
    named, unit = only_periods(said), _UNIT.fullmatch(said)
    times, keys = periods_and_groups(fields)
    if sides := _of_columns(fields, said):
        return sides

    if timeline and unit:
        return latest_periods(timeline(), unit[2].lower(), so_far=bool(unit[1]))
    if times and timeline and (labelled := timeline().labelled):
        if sides := _as_the_answer_shows(timeline(), labelled, said):
            return sides
    elif times and (sides := _of_labels(fields, times, "" if unit else said)):
        return sides
    may_be_groups = not (named and timeline) and (said or not times)
    if may_be_groups and (sides := _of_groups(fields, keys, dimensions, said)):
        return sides
    if timeline and not said:
        return latest_periods(timeline())
    if timeline and 0 < len(named) < 3:
        return named_periods(timeline(), named, "week" in said)
    raise _no_sides(said)


def timeline_of(fields: Fields, dating: Dating) -> Timeline:
    if not (found := Timeline(fields, dating, periods_and_groups(fields)[0])).shown:
        raise refusal("it has no rows with a date")
    return found


def periods_and_groups(fields: Fields) -> tuple[list[exp.Expr], list[exp.Expr]]:
    """The answer's keys, of each kind."""
    keys = fields.subject.keys
    times = [key for key in keys if _is_a_period(fields, key)]
    return times, [key for key in keys if not any(key is one for one in times)]


def _no_sides(said: str) -> AmaError:
    if not said:
        return refusal("its rows have no date", "Name two groups, as in /drivers North South.")
    return AmaError(
        f"I cannot find two periods or groups in '{shorten(said, 80)}'. Name them as the "
        "answer shows them, as in /drivers 2024-05 2024-06, or /drivers North South."
    )


def _as_the_answer_shows(
    timeline: Timeline, labelled: Mapping[Row, Period], said: str
) -> Sides | None:
    """Its own labels come first, since 2024-02 may be a week."""
    spans = {fold(" ".join(map(shown, label))): span for label, span in labelled.items()}
    if after := spans.get(fold(said)):
        return between(timeline, after.previous(), after)
    for first, second in _halves(said):
        before, after = spans.get(fold(first)), spans.get(fold(second))
        if before and after and before != after:
            return between(timeline, before, after)
    return None


def _of_columns(fields: Fields, said: str) -> Sides | None:
    """Two of the figures that stand side by side: those that are named, or else the last."""
    tests = fields.subject.columns
    columns = [Side(name, f"{fields.expose(one_if(test))} = 1") for name, test in tests]
    if not (pair := _named_among(columns, said) if said else columns[-2:]):
        return None
    before, after = pair
    both = fields.rows(["1 AS one"], [before.condition, after.condition])
    if run(fields.database, f"{both} LIMIT 1", "Looking at the columns").rows:
        raise refusal(f"some rows count in both {before.name} and {after.name}")
    made_of = frozenset(ref for _, test in tests for ref in fields.stored_in(test))
    how = f"The column {after.name} against the column {before.name}"
    return Sides(before, after, made_of=made_of, how=how)


def _groups(fields: Fields, keys: Sequence[exp.Expr], *, only_shown: bool) -> list[Group]:
    wanted = fields.subject.groups_shown(keys) if only_shown else None
    pieces = list(map(fields.expose, keys))
    names = ", ".join(f"k{n}" for n in range(len(keys)))
    rows = fields.rows([f"{piece} AS k{n}" for n, piece in enumerate(pieces)], [])
    sql = f"SELECT {names}, COUNT(*) FROM ({rows}) u GROUP BY {names} ORDER BY {names}"
    found = []
    for *cells, count in run(fields.database, sql, "Looking at the groups", MAX_GROUPS).rows:
        if wanted and tuple(cells) not in wanted:
            continue
        tests = (equals(fields.database, p, c) for p, c in zip(pieces, cells, strict=True))
        found.append((Side(" ".join(map(shown, cells)), " AND ".join(tests)), int(count or 0)))
    return found


def _is_a_period(fields: Fields, key: exp.Expr) -> bool:
    """One that is worked out from a date, or is stored as a year or a month."""
    names = [key.parent.alias if key.parent else "", *(c for _, c in fields.stored_in(key))]
    is_of_a_date = fields.kinds_in(key) == {"date"}
    return is_of_a_date or any(_PERIOD_NAME.search(spoken(name)) for name in (*names, key.name))


def _of_labels(fields: Fields, keys: Sequence[exp.Expr], said: str) -> Sides | None:
    found = _groups(fields, keys, only_shown=not said)
    groups = [group for group in found if shown(None) not in group[0].name]
    groups.sort(key=lambda group: _in_time(group[0].name))
    periods, notes = [side for side, _ in groups], []
    if said:
        if not (pair := _named_among(periods, said)):
            alone = _meant(periods, said)
            if not alone or alone == periods[0]:
                return None
            pair = periods[periods.index(alone) - 1], alone
    elif not periods[1:]:
        return None
    else:
        usual = statistics.median(count for _, count in groups[:-1])
        if periods[2:] and groups[-1][1] < FEW_ROWS * usual:
            notes.append(
                f"{periods.pop().name} is left out, as it may be incomplete: it has "
                f"{groups[-1][1]:,} rows, where {usual:,.0f} are usual."
            )
        pair = periods[-2], periods[-1]
    first, second = map(periods.index, pair)
    earlier = periods[:first][-MAX_EARLIER_PERIODS:] if second == first + 1 else []
    made_of = frozenset(ref for key in keys for ref in fields.stored_in(key))
    warning, counts = "", dict(groups)
    (few, fewer), (many, _) = sorted((counts[side], side.name) for side in pair)
    if few < FEW_ROWS * many and fewer in (groups[0][0].name, groups[-1][0].name):
        warning = f"{fewer} may be incomplete: it has {few:,} rows, against {many:,}."
    *others, before, after = (in_full(side, keys[0]) for side in (*earlier, *pair))
    how = f"{capitalised(after.name)} against {before.name}"
    return Sides(before, after, tuple(others), "period", made_of, how, warning, tuple(notes))


def in_full(side: Side, key: exp.Expr) -> Side:
    """A bare 5 says little, where 2024 or May does."""
    noun = spoken(key.parent.alias if key.parent else "") or spoken(key.name) or "group"
    is_bare = (side.name.isdecimal() and len(side.name) < 4) or side.name in ("true", "false")
    return replace(side, name=f"{noun} {side.name}") if is_bare else side


def _in_time(name: str) -> tuple[int, ...]:
    if period := parse_period(name):
        return period[:3]
    numbers = [
        period.month if (period := parse_period(w)) and period.month else w for w in name.split()
    ]
    found = [int(n) for part in numbers for n in re.findall(r"\d+", str(part))]
    return tuple(sorted(found, key=lambda number: number < 1000))


def _of_groups(
    fields: Fields, keys: Sequence[exp.Expr], dimensions: Sequence[Dimension], said: str
) -> Sides | None:
    """Two that are named, be they the answer's own or values of any column; or its only two."""
    for key in keys if said or len(keys) == 1 else ():
        groups = [side for side, _ in _groups(fields, [key], only_shown=not said)]
        filled = [side for side in groups if side.name != shown(None)]
        only_two = (filled[0], filled[1]) if len(filled) == 2 else None
        if pair := _named_among(groups, said) if said else only_two:
            before, after = (in_full(side, key) for side in pair)
            how = f"{capitalised(after.name)} against {before.name}"
            return Sides(before, after, made_of=frozenset(fields.stored_in(key)), how=how)
    for one in dimensions if said else ():
        values = [Side(value, equals(fields.database, one.sql, value)) for value in one.stored]
        if pair := _named_among(values, said):
            how = f"{capitalised(one.name)} {listed([pair[1].name, pair[0].name], 'against')}"
            return Sides(*pair, made_of=one.origins, how=how)
    return None


def _named_among(sides: Sequence[Side], said: str) -> tuple[Side, Side] | None:
    for first, second in _halves(said):
        before, after = _meant(sides, first), _meant(sides, second)
        if before and after and before != after:
            return before, after
    return None


def _halves(said: str) -> Iterator[tuple[str, str]]:
    words = said.split()
    for cut in range(1, len(words)):
        yield " ".join(words[:cut]), " ".join(words[cut:])
        if _BETWEEN.fullmatch(words[cut]):
            yield " ".join(words[:cut]), " ".join(words[cut + 1 :])


def _meant(sides: Sequence[Side], words: str) -> Side | None:
    """As it is stored; or in any case; or, for a period, written any way, and the latest such."""
    folded, period = fold(words), parse_period(words)
    exact = [side for side in sides if side.name == words]
    alike = exact or [side for side in sides if folded and fold(side.name) == folded]
    if not alike and period:
        others = ((side, parse_period(side.name)) for side in reversed(sides))
        alike = [
            s for s, p in others if p and p.agrees(period) and bool(p.month) == bool(period.month)
        ]
    return alike[0] if alike else None
