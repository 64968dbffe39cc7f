"""The two sets of periods that show a pattern, and their names."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent_ama.analysis.series.patterns import Pattern
from agent_ama.analysis.series.seasons import Season
from agent_ama.support.text import counted
from agent_ama.vocabulary.calendar import DAY, Period, period_between

MAX_POOLED = 12


@dataclass(frozen=True)
class Pool:
    """Periods that are averaged. `places` are theirs in the series."""

    name: str
    places: Sequence[int]
    periods: Sequence[Period]

    def condition(self, date: str) -> str:
        stretches: list[Period] = []
        for one in self.periods:
            is_next = stretches and stretches[-1].last + DAY == one.first
            stretches.append(Period(stretches.pop().first if is_next else one.first, one.last))
        tests = (f"{date} >= '{one.first}' AND {date} < '{one.last + DAY}'" for one in stretches)
        return f"({' OR '.join(tests)})"


def contrast(pattern: Pattern, periods: Sequence[Period], season: Season) -> tuple[Pool, Pool]:
    """What is usual, and what stands out. In a seasonal series, like is set against like."""
    noun, length = periods[0].noun, len(season.effects) if season.is_evident else 1

    def pool(places: Sequence[int], name: str = "") -> Pool:
        some = [periods[at] for at in places]
        return Pool(name or _from_to(some[0], some[-1]), places, some)

    odd = pattern.periods
    if pattern.kind == "trend":
        size = length if length > 1 else len(odd)
        return pool(range(size)), pool(range(len(periods) - size, len(periods)))
    others = [at for at in range(len(periods)) if at not in odd]
    alike = [at for at in others if at % length in {own % length for own in odd}]
    if length > 1 and len(odd) < length and alike:
        rounds = "weeks" if noun == "day" else "years"
        return pool(alike, f"the same {noun}{'s' * (len(odd) > 1)} of other {rounds}"), pool(odd)
    if pattern.kind == "shift":
        return pool(others), pool(odd)
    nearest = sorted(sorted(others, key=lambda at: abs(at - odd.start))[:MAX_POOLED])
    return pool(nearest, f"the {counted(len(nearest), noun)} around it"), pool(odd)


def what_happened(pattern: Pattern, periods: Sequence[Period]) -> str:
    """As in "a lasting rise from July 2023"."""
    first, last = periods[pattern.periods[0]], periods[pattern.periods[-1]]
    move = "rise" if pattern.size > 0 else "fall"
    if pattern.kind == "spike":
        when = f"{'on' if first.noun == 'day' else 'in'} {_from_to(first, last)}"
        return f"a {'spike' if pattern.size > 0 else 'dip'} {when}"
    return f"a lasting {move} from {first.name}" if pattern.kind == "shift" else f"a steady {move}"


def _from_to(first: Period, last: Period) -> str:
    if first == last:
        return first.name
    if first.noun in ("day", "week"):
        return Period(first.first, last.last).name
    if (year := period_between(first.first, last.last)).grain == "year":
        return year.name
    is_one_year = first.first.year == last.first.year and first.grain in ("month", "quarter")
    return f"{first.name.split()[0] if is_one_year else first.name} to {last.name}"
