"""Set an answer's figures against those of an earlier run, and say who came and who went."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from agent_ama.conversation import Run, Seen, SeenRow
from agent_ama.events import Move, Movement
from agent_ama.routines.seen import Reading
from agent_ama.shape import Field
from agent_ama.support.text import counted, listed, pluralised
from agent_ama.vocabulary.calendar import period_between, spelt
from agent_ama.wording.cells import say, say_roughly
from agent_ama.wording.phrase import capitalised

MAX_FIGURES_TOLD = 3
MAX_ROWS_MOVED = 5
MAX_ROWS_TOLD = 2
MAX_NAMES = 20
MAX_NAMES_TOLD = 5
MOST_RENAMED = 0.2
LIKE_LENGTHS = 3
A_FEW = 20


@dataclass
class _Found:
    """`noun` is what a row is."""

    wholes: list[Move] = field(default_factory=list)
    rows: list[Move] = field(default_factory=list)
    came: list[str] = field(default_factory=list)
    went: list[str] = field(default_factory=list)
    noun: str = ""
    turnover: float = 0
    are_periods: bool = False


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
        said = _not_like_for_like(found, before, old.days, new.days)
        return Movement(said, before, after, summary=said)
    opening = f"Compared with {before} (now {after}), "
    moved = [one for one in found.rows if _has_moved(one)][:MAX_ROWS_MOVED]
    return Movement(
        opening + _told(found, is_named=True),
        before,
        after,
        (*found.wholes, *moved),
        tuple(found.came[:MAX_NAMES]),
        tuple(found.went[:MAX_NAMES]),
        len(found.came),
        len(found.went),
        round(_size(found), 4),
        opening + _told(found, is_named=False),
    )


def _lead_with_the_latest(found: _Found, period: str) -> None:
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
    is_a_list = reading.words.shape.are_records or not reading.figures
    is_counted = is_a_list or (old.count != new.count and not reading.is_in_time)
    if old.count is not None and new.count is not None and is_counted:
        noun = reading.words.row_noun
        counting = Field(pluralised(noun), "figure", "count", noun, additivity="sums")
        count = Move(f"number of {pluralised(noun)}", counting, old.count, new.count)
        totals.insert(0 if is_a_list else len(totals), count)
    yield from totals


def _of_the_rows(reading: Reading, old: Seen, new: Seen) -> _Found:
    found = _Found(noun=reading.words.row_noun)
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
    if old.period and new.period and old.period != new.period:
        return old.period, new.period
    was, end = then.progress.end, now.progress.end
    began, start = then.progress.start, now.progress.start
    if began and was and start and end and was < start:  # Each file holds only its own days.
        return period_between(began, was).name, period_between(start, end).name
    if was and end and was != end:
        return f"the data to {spelt(was)}", f"to {spelt(end)}"
    if then.name != now.name:
        return then.name, now.name
    return f"the data of {spelt(then.progress.day)}", f"of {spelt(now.progress.day)}"


def _not_like_for_like(found: _Found, before: str, days_then: int, days: int) -> str:
    """A month so far grows. When the next one starts, it has not fallen."""
    length = counted(days_then, "day")
    said = f"Not compared with {before}, which had {length} to this period's {days:,}."
    figures = [f"{one.name} {_figures(one)[0]}" for one in found.wholes[:MAX_FIGURES_TOLD]]
    return f"{said} It had {listed(figures)}." if figures else said


def _size(found: _Found) -> float:
    def relative(move: Move) -> float:
        return min(abs(move.change) / (max(abs(move.before), abs(move.now)) or 1), 1)

    lesser = [
        found.turnover,
        *map(relative, found.wholes),
        *(relative(m) / 2 for m in found.rows[:1]),
    ]
    return max([max(lesser) / 2, *map(relative, found.wholes[:1])])


def _told(found: _Found, *, is_named: bool) -> str:
    wholes = [one for one in found.wholes if _has_moved(one)][:MAX_FIGURES_TOLD]
    rows = [one for one in found.rows if _has_moved(one)]
    if not (found.wholes or rows or found.came or found.went):
        return f"{found.rows[0].name} is the same for each {found.noun} that both runs have."
    if found.wholes and not _has_moved(found.wholes[0]):
        wholes = [found.wholes[0], *wholes][:MAX_FIGURES_TOLD]
    sentences = ["; ".join(map(_change, wholes))]
    if rows and not (wholes and found.turnover):  # Or it would be too much.
        unnamed = f"{rows[0].name} changed for {counted(len(rows), found.noun)}"
        sentences.append(_rows(rows) if is_named else unnamed)
    if found.came and found.are_periods:
        sentences.append(
            f"{listed(found.came[-MAX_NAMES_TOLD:])} {'are' if found.came[1:] else 'is'} new"
        )
    for verb, names in () if found.are_periods else (("joined", found.came), ("left", found.went)):
        sentences += [_names(verb, names, found.noun, is_named=is_named)] if names else []
    first, *rest = filter(None, sentences)
    return " ".join(f"{one.removesuffix('.')}." for one in (first, *map(capitalised, rest)))


def _rows(rows: Sequence[Move]) -> str:
    verb = "moved most for" if rows[MAX_ROWS_TOLD:] else "moved for"
    moves = (f"{one.label} ({_from_and_to(one)})" for one in rows[:MAX_ROWS_TOLD])
    return f"{rows[0].name} {verb} {listed(list(moves))}"


def _names(verb: str, names: Sequence[str], noun: str, *, is_named: bool) -> str:
    said = f"{counted(len(names), noun)} {verb} the list"
    if not is_named:
        return said
    more = len(names) - MAX_NAMES_TOLD
    return f"{said}: {listed([*names[:MAX_NAMES_TOLD], *[f'{more:,} more'] * (more > 0)])}"


def _has_moved(move: Move) -> bool:
    """By enough to show."""
    return len(set(_figures(move))) > 1


def _from_and_to(move: Move) -> str:
    before, now = _figures(move)
    return f"{before} to {now}"


def _figures(move: Move) -> tuple[str, str]:
    """As exact as it takes to tell them apart."""
    is_said = move.field.unit in move.name.split()
    shown = replace(move.field, unit="") if is_said and move.field.unit != "percent" else move.field
    before, now = (say_roughly(shown, figure) for figure in (move.before, move.now))
    if before == now and move.change:
        return say(move.field, move.before), say(move.field, move.now)
    return before, now


def _change(move: Move) -> str:
    name = f"the {move.name}" if move.name.startswith("number of") else move.name
    if not _has_moved(move):
        return f"{name} stayed at {_figures(move)[1]}"
    percent = f"{abs(move.percent or 0):,.1f}".removesuffix(".0")
    is_a_few = move.field.operation in ("count", "distinct") and move.before < A_FEW
    by = "" if percent == "0" or is_a_few or not move.now else f" by {percent}%,"
    return f"{name} {'rose' if move.change > 0 else 'fell'}{by} from {_from_and_to(move)}"
