"""Set an answer's figures against those of an earlier run, and say who came and who went."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from agent_ama.conversation import Run, Seen, SeenRow
from agent_ama.events import Move, Movement
from agent_ama.routines.seen import Reading
from agent_ama.shape import Field
from agent_ama.support.text import counted, listed, pluralised
from agent_ama.vocabulary.calendar import spelt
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
    is_in_time: bool = False
    turnover: float = 0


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
    if not (found.wholes or found.rows or found.came or found.went):
        return None
    before, after = _sides(old, new, then, now)
    caveat = _caveat(old, new)
    opening = f"Compared with {before} (now {after}), "
    moved = [one for one in found.rows if one.change][:MAX_ROWS_MOVED]
    return Movement(
        " ".join(filter(None, (opening + _told(found, is_named=True), caveat))),
        before,
        after,
        (*found.wholes, *moved),
        tuple(found.came[:MAX_NAMES]),
        tuple(found.went[:MAX_NAMES]),
        len(found.came),
        len(found.went),
        0 if caveat else round(_size(found), 4),
        " ".join(filter(None, (opening + _told(found, is_named=False), caveat))),
    )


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
    found = _Found(noun=reading.words.row_noun, is_in_time=reading.is_in_time)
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
    if old.is_complete and new.is_complete and not (found.is_in_time and old.first != new.first):
        found.came = [row.name for key, row in now.items() if key not in before]
        found.went = [row.name for key, row in before.items() if key not in now]
        found.turnover = (len(found.came) + len(found.went)) / (len(before) + len(now) or 1)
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
    if was and end and was != end:
        return f"the data to {spelt(was)}", f"to {spelt(end)}"
    if then.name != now.name:
        return then.name, now.name
    return f"the data of {spelt(then.progress.day)}", f"of {spelt(now.progress.day)}"


def _caveat(old: Seen, new: Seen) -> str:
    """A month so far grows. When the next one starts, it has not fallen."""
    if old.first == new.first or abs(old.days - new.days) <= min(LIKE_LENGTHS, old.days // 7):
        return ""
    days = f"{counted(new.days, 'day')} against {old.days:,}"
    return f"That is not like for like: a new period has begun, and the data has {days}."


def _size(found: _Found) -> float:
    def relative(move: Move) -> float:
        return min(abs(move.change) / (max(abs(move.before), abs(move.now)) or 1), 1)

    if found.wholes:
        return max(
            relative(found.wholes[0]), *(relative(m) / 2 for m in found.wholes), found.turnover / 2
        )
    return max([found.turnover, *map(relative, found.rows[:1])]) / 2


def _told(found: _Found, *, is_named: bool) -> str:
    wholes = [one for one in found.wholes if one.change][:MAX_FIGURES_TOLD]
    rows = [one for one in found.rows if one.change]
    if not (wholes or rows or found.came or found.went):
        return (
            "nothing has changed." if found.wholes else "the figures that both have are the same."
        )
    if found.wholes and not found.wholes[0].change:
        wholes = [found.wholes[0], *wholes][:MAX_FIGURES_TOLD]
    sentences = ["; ".join(map(_change, wholes))]
    if rows and not (wholes and (found.came or found.went)):  # Or it would be too much.
        unnamed = f"{rows[0].name} changed for {counted(len(rows), found.noun)}"
        sentences.append(_rows(rows) if is_named else unnamed)
    for verb, names in (("joined", found.came), ("left", found.went)):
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


def _from_and_to(move: Move) -> str:
    before, now = _figures(move)
    return f"{before} to {now}"


def _figures(move: Move) -> tuple[str, str]:
    """As exact as it takes to tell them apart."""
    before, now = (say_roughly(move.field, figure) for figure in (move.before, move.now))
    if before == now and move.change:
        return say(move.field, move.before), say(move.field, move.now)
    return before, now


def _change(move: Move) -> str:
    name = f"the {move.name}" if move.name.startswith("number of") else move.name
    if not move.change:
        return f"{name} stayed at {_figures(move)[1]}"
    percent = f"{abs(move.percent or 0):,.1f}".removesuffix(".0")
    is_a_few = move.field.operation in ("count", "distinct") and move.before < A_FEW
    by = "" if percent == "0" or is_a_few or not move.now else f" by {percent}%,"
    return f"{name} {'rose' if move.change > 0 else 'fell'}{by} from {_from_and_to(move)}"
