"""Set an answer's figures against those of an earlier run, and say who came and who went."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent_ama.conversation import Run, Seen, SeenRow
from agent_ama.events import Move, Movement
from agent_ama.routines.movement_words import Differences, has_moved, not_like_for_like, told
from agent_ama.routines.seen import Reading
from agent_ama.shape import Field
from agent_ama.support.text import pluralised
from agent_ama.vocabulary.calendar import DAY, period_between, spelt

MAX_ROWS_MOVED = 5
MAX_NAMES = 20
MOST_RENAMED = 0.2
LIKE_LENGTHS = 3


def movement_of(
    readings: Sequence[Reading], earlier: Sequence[Seen | None], then: Run, now: Run
) -> Movement | None:
    """The rows are those of the main result. Of any others, only the wholes are compared."""
    pairs = [
        (reading, old, reading.seen)
        for reading, old in zip(readings, earlier, strict=False)
        if old and reading.seen and _are_alike(old, reading.seen, reading)
    ]
    if not pairs:
        return None
    reading, old, new = pairs[-1]
    found = _of_the_rows(reading, old, new)
    for pair in reversed(pairs):
        found.wholes += [move for move in _wholes(*pair) if move not in found.wholes]
    if not found.wholes:
        _lead_with_the_latest(found, reading.latest_name)
    if not (found.wholes or found.rows or found.came or found.went):
        return None
    if reading.is_of_the_past and not _size(found) and not found.came:
        return None  # "Stayed at" would pass it off as this week's.
    before, after = _sides(old, new, then, now)
    if old.first != new.first and abs(old.days - new.days) > min(LIKE_LENGTHS, old.days // 7):
        said = not_like_for_like(found, before, old.days, new.days)
        return Movement(said, before, after, summary=said)
    opening = f"Compared with {before} (now {after}), "
    moved = [one for one in found.rows if has_moved(one)][:MAX_ROWS_MOVED]
    return Movement(
        opening + told(found, is_named=True),
        before,
        after,
        (*found.wholes, *moved),
        tuple(found.came[:MAX_NAMES]),
        tuple(found.went[:MAX_NAMES]),
        len(found.came),
        len(found.went),
        round(_size(found), 4),
        opening + told(found, is_named=False),
    )


def _lead_with_the_latest(found: Differences, period: str) -> None:
    for move in [one for one in found.rows if period and one.label == period]:
        found.rows.remove(move)
        found.wholes.append(replace(move, name=f"{move.name} for {period}", label=""))


def _are_alike(old: Seen, new: Seen, reading: Reading) -> bool:
    """A column that the old rows were named by may since have been hidden."""
    is_empty = 0 in (old.count, new.count)
    return old.keys == new.keys or (is_empty and set(old.keys) <= set(reading.names))


def _moves(
    reading: Reading, old: Seen, before: Sequence[float | None], now: Sequence[float | None]
) -> Iterator[Move]:
    figures = dict(zip(old.columns, before, strict=False))
    for at, figure in zip(reading.figures, now, strict=False):
        if figure is not None and (was := figures.get(reading.names[at])) is not None:
            yield Move(reading.words.label(at), reading.fields[at], was, figure)


def _wholes(reading: Reading, old: Seen, new: Seen) -> Iterator[Move]:
    totals = list(_moves(reading, old, old.whole, new.whole))
    if reading.words.group_filters:  # The profit of those that lose money is not the profit.
        listing = f"of the {pluralised(reading.words.row_noun)} listed"
        totals = [replace(one, name=f"{one.name} {listing}") for one in totals]
    is_a_list = reading.words.shape.are_records or not reading.figures
    is_counted = is_a_list or (old.count != new.count and not reading.is_in_time)
    if old.count is not None and new.count is not None and is_counted:
        noun = reading.words.row_noun
        counting = Field(pluralised(noun), "figure", "count", noun, additivity="sums")
        count = Move(f"number of {pluralised(noun)}", counting, old.count, new.count)
        totals.insert(0 if is_a_list else len(totals), count)
    yield from totals


def _of_the_rows(reading: Reading, old: Seen, new: Seen) -> Differences:
    found = Differences(noun=reading.words.row_noun)
    if not (sides := _by_identity(old.rows, new.rows)):
        return found
    before, now = sides
    if not reading.words.shape.are_records or reading.words.shape.is_cut or _is_a_level(reading):
        moves = (
            replace(move, label=row.name)
            for key, row in now.items()
            if key in before
            for move in list(_moves(reading, old, before[key].figures, row.figures))[:1]
        )
        found.rows = sorted(moves, key=lambda move: -abs(move.change))
    if old.top and new.top:
        was, shown = list(before)[: old.top], list(now)[: new.top]
        found.came = [now[key].name for key in shown if key not in was]
        found.went = [before[key].name for key in was if key not in shown]
        ranking = reading.words.shape.ranking
        found.place = f"the {'top' if ranking and ranking.is_descending else 'bottom'} {new.top}"
        found.turnover = (len(found.came) + len(found.went)) / (old.top + new.top)
        found.is_of_the_shown = not (old.rows[old.top :] and new.rows[new.top :])
    if not (old.is_complete and new.is_complete):
        return found
    came = [row.name for key, row in now.items() if key not in before]
    if not reading.is_in_time:
        found.came, found.went = came, [row.name for key, row in before.items() if key not in now]
        found.turnover = (len(came) + len(found.went)) / (len(before) + len(now) or 1)
    elif reading.latest_name and len(came) < len(now) and not reading.is_a_forecast:
        found.came, found.are_periods = came, True  # That the oldest has dropped out is no news.
    return found


def _is_a_level(reading: Reading) -> bool:
    """A record's stock or salary may change. That every debt is a week older is no news."""
    return any(reading.fields[at].operation == "stored" for at in reading.figures[:1])


def _by_identity(
    old: Sequence[SeenRow], new: Sequence[SeenRow]
) -> tuple[dict[str, SeenRow], dict[str, SeenRow]] | None:
    """By their keys, or by name if those were numbered afresh. None if two rows look alike."""
    before, now = ({row.key: row for row in rows} for rows in (old, new))
    shared = before.keys() & now.keys()
    if sum(before[key].name != now[key].name for key in shared) > MOST_RENAMED * len(shared):
        before, now = ({row.name: row for row in rows} for rows in (old, new))
    return (before, now) if (len(before), len(now)) == (len(old), len(new)) else None


def _sides(old: Seen, new: Seen, then: Run, now: Run) -> tuple[str, str]:
    """By the first thing that tells them apart."""
    was, end = then.progress.end, now.progress.end
    if old.first and old.first == new.first and 0 < old.days != new.days:  # The year so far.
        was, end = (old.first + (one.days - 1) * DAY for one in (old, new))
    elif old.period and new.period and old.period != new.period:
        return old.period, new.period
    began, start = then.progress.start, now.progress.start
    if began and was and start and end and was < start:  # Each file holds only its own days.
        return period_between(began, was).name, period_between(start, end).name
    if was and end and was != end:
        return f"the data to {spelt(was)}", f"to {spelt(end)}"
    if then.name != now.name:
        return then.name, now.name
    return f"the data of {spelt(then.progress.day)}", f"of {spelt(now.progress.day)}"


def _size(found: Differences) -> float:
    def relative(move: Move) -> float:
        return min(abs(move.change) / (max(abs(move.before), abs(move.now)) or 1), 1)

    lesser = [
        found.turnover,
        *map(relative, found.wholes),
        *(relative(m) / 2 for m in found.rows[:1]),
    ]
    return max([max(lesser) / 2, *map(relative, found.wholes[:1])])
