"""A figure for each group or for each period."""

from collections.abc import Sequence
from operator import itemgetter

from agent_ama.events import Row
from agent_ama.meaning.periods import period_in
from agent_ama.shape import Field, Filter
from agent_ama.support.text import listed, pluralised
from agent_ama.vocabulary.calendar import Period, period_between
from agent_ama.wording.cells import is_number, say_roughly
from agent_ama.wording.phrase import capitalised
from agent_ama.wording.sentences.comparisons import is_a_state
from agent_ama.wording.sentences.one_row import growth
from agent_ama.wording.sentences.result_words import ResultWords, is_or_are, named
from agent_ama.wording.sentences.times import during

MAX_LISTED = 4
MAX_TIED_NAMES = 3
_PERCENT = Field("", "figure", unit="percent")


def breakdown(told: ResultWords) -> str:
    """Of the figure that the rows are sorted by, or else of the first; and briefly of a second."""
    ranking = told.shape.ranking
    figures = [at for at in told.figures if any(is_number(row[at]) for row in told.rows)]
    if not figures or told.shape.has_totals or not told.naming:
        return ""
    # Where some columns are of a part of the rows, as in a pivot, the one of them all leads.
    is_a_pivot = sum(bool(told.fields[at].filters) for at in figures) > 1
    figures.sort(key=lambda at: is_a_pivot and bool(told.fields[at].filters))
    figures.sort(key=lambda at: (not ranking or at != ranking.position, not told.fields[at].sign))
    if told.result.rows_cut or told.shape.is_cut:
        return _some_of_them(told, figures[0])
    if sentence := _groups_in_time(told, figures[0]):
        return sentence
    is_in_time = all(told.fields[at].role == "period" for at in told.naming)
    is_in_time &= len({told.kind(at) for at in told.naming}) == len(told.naming)
    first = (_series if is_in_time else _groups)(told, figures[0])
    return f"{first} {_another(told, figures[1])}" if len(figures) == 2 and first else first


def _groups_in_time(told: ResultWords, at: int) -> str:
    """Sales by month and region are told by region, then by month. One cell says little."""
    times = [key for key in told.naming if told.fields[key].role == "period"]
    others = [key for key in told.naming if key not in times]
    is_ranked = told.shape.ranking is not None and told.shape.ranking.position == at
    if len(times) != 1 or len(others) != 1 or told.fields[others[0]].role == "figure":
        return ""
    if is_ranked or told.group_filters or _total(told, at) is None:
        return ""
    groups, periods = told.by(others[0], at), told.by(times[0], at)
    if min(len(groups.rows), len(periods.rows)) < 2 or len(told.rows) == len(groups.rows):
        return ""
    highest = _ends(periods, 1)[0]
    peak = f"{_whose(periods, highest)} ({periods.value(highest[0], 1)})"
    opening = f"over the {told.counted(len(periods.rows), periods.kind(0))} together"
    is_level = len(highest) == len(periods.rows)
    return f"{opening}, {_groups(groups, 1)}" + ("" if is_level else f" The peak was {peak}.")


def _filled(told: ResultWords, at: int) -> list[Row]:
    return [row for row in told.rows if is_number(row[at])]


def _each(told: ResultWords) -> str:
    return listed(list(dict.fromkeys(told.kind(at) for at in told.naming)))


def _some_of_them(told: ResultWords, at: int) -> str:
    """Rows are left out, so none of these is known to be the highest."""
    rows = _filled(told, at)[:MAX_LISTED]
    pairs = named([f"{told.value(row, at)} {_for(told)} {told.who(row)}" for row in rows])
    is_all = len(rows) == told.result.total_rows
    figure = told.figure_of(told.fields[at])
    return (
        f"the {figure} is {pairs}."
        if is_all
        else f"by {_each(told)}, the {figure} starts with {pairs}."
    )


def _for(told: ResultWords) -> str:
    grains = {told.fields[at].grain.partition(" ")[0] for at in told.naming}
    if not all(told.fields[at].role == "period" for at in told.naming):
        return "for"
    return "at" if "hour" in grains else "on" if grains & {"", "day", "weekday"} else "in"


def _ends(told: ResultWords, at: int) -> tuple[list[Row], list[Row]]:
    """The rows with the highest figure, and those with the lowest."""
    rows = _filled(told, at)
    numbers = [round(float(row[at] or 0), 9) for row in rows]
    highest, lowest = (
        [r for r, n in zip(rows, numbers, strict=True) if n == end]
        for end in (max(numbers), min(numbers))
    )
    return highest, lowest


def _whose(told: ResultWords, rows: Sequence[Row]) -> str:
    if rows[MAX_TIED_NAMES:]:
        return f"{len(rows):,} {pluralised(told.row_noun)}"
    return listed([told.who(row) for row in rows])


def _total(told: ResultWords, at: int) -> float | None:
    """Only of what the query itself has added up or counted."""
    is_added = told.fields[at].operation in ("sum", "count", "distinct")
    numbers = [cell for row in told.rows if is_number(cell := row[at])]
    return sum(numbers) if is_added and told.shape.can_total(at) else None


def _groups(told: ResultWords, at: int) -> str:
    field, rows = told.fields[at], _filled(told, at)
    highest, lowest = _ends(told, at)
    if len(highest) == len(rows):
        every = (
            f"each of the {told.counted(len(rows), told.row_noun)}"
            if rows[1:]
            else told.who(rows[0])
        )
        return f"the {told.figure_of(field)} is {told.value(rows[0], at)} for {every}."
    if len(rows) < MAX_LISTED:
        rows.sort(key=lambda row: -float(row[at] or 0))
        return _few_groups(told, at, rows)
    return _many_groups(told, at, highest, lowest)


def _many_groups(told: ResultWords, at: int, highest: list[Row], lowest: list[Row]) -> str:
    """Both ends. What was filtered comes first, so that each figure stays beside its name."""
    field, ranking = told.fields[at], told.shape.ranking
    is_upwards = bool(ranking and ranking.position == at and not ranking.is_descending)
    first, last = (lowest, highest) if is_upwards else (highest, lowest)
    opening, told = told.set_apart(field)
    most = told.most(field, is_highest=not is_upwards)
    least = told.most(field, is_highest=is_upwards).split()[1]
    top = told.value(first[0], at) + (" each" if first[1:] else _of_the_total(told, at, first[0]))
    bottom = told.value(last[0], at) + (" each" if last[1:] else "")
    if " that " in told.name(field):  # "Dan has the highest share of" would be of the whole.
        names = [_whose(told, end) for end in (first, last)]
        ends = f"{most.split()[1]} for {names[0]} ({top}) and {least} for {names[1]} ({bottom})"
        return f"{opening}the {told.figure_of(field)} is {ends}."
    verbs = ("has", "have")
    if opening.startswith("among ") and most.endswith(f" {pluralised(told.noun)}"):
        # The opening has said what is counted.
        opening, most = opening.replace("among ", "of the ", 1), " ".join(most.split()[:2])
        verbs = ("accounts for", "account for")
    whose = _whose(told, first) if first[1:] else told.introduced(first[0])
    leader = f"{whose} {verbs[bool(first[1:])]}"
    return f"{opening}{leader} {most}, {top}, and {_whose(told, last)} the {least}, {bottom}."


def _few_groups(told: ResultWords, at: int, rows: Sequence[Row]) -> str:
    field, total = told.fields[at], _total(told, at)
    if told.is_a_count(field) and total is not None:
        things = f"{say_roughly(field, total)} {told.things(field)}"
        return f"there are {things}: {named([_part(told, at, row) for row in rows])}."
    pairs = [f"{told.value(row, at)} for {told.who(row)}" for row in rows]
    return f"the {told.figure_of(field)} {is_or_are(told.name(field))} {named(pairs)}."


def _part(told: ResultWords, at: int, row: Row) -> str:
    """As a filter on that value would be worded: "4,108 male", "120 in Ohio", "9 for Ana"."""
    (key, *more), number = told.naming, told.value(row, at)
    if more or not isinstance(value := row[key], str) or told.fields[key].role != "label":
        return f"{number} for {told.who(row)}"
    said = told.words([Filter("is", told.fields[key], (value,))])
    if is_a_state(told.fields[key]) or said.adjectives == (value.lower(),):
        return f"{number} {value.lower() if value.istitle() else value}"
    phrase = " ".join(said.phrases)
    is_a_place = phrase in (f"{word} {value}" for word in ("in", "at", "on", "through"))
    return f"{number} {phrase}" if is_a_place else f"{number} for {told.who(row)}"


def _of_the_total(told: ResultWords, at: int, row: Row) -> str:
    """As in " of 286,397 (38%)". Beside a loss, a share means nothing."""
    total = _total(told, at)
    if not total or any(is_number(cell := other[at]) and cell < 0 for other in told.rows):
        return ""
    share = 100 * float(row[at] or 0) / total
    percent = say_roughly(_PERCENT, round(share) if 10 <= share < 99 else share)
    return f" of {say_roughly(told.fields[at], total)} ({percent})"


def _series(told: ResultWords, at: int) -> str:
    field, rows, (highest, lowest) = told.fields[at], _filled(told, at), _ends(told, at)
    periods = _periods(told, rows)
    if len(rows) < MAX_LISTED:
        in_order = [row for _, row in sorted(zip(periods, rows, strict=False), key=itemgetter(0))]
        return _few_periods(told, at, in_order or rows)
    if len(highest) == len(rows):
        return _groups(told, at)
    if field.operation == "running" and periods:
        period, row = max(zip(periods, rows, strict=True), key=itemgetter(0))
        return f"the {told.figure_of(field)} reached {told.value(row, at)} {during(period)}."
    top, bottom = (
        f"{_for(told)} {_whose(told, end)} ({told.value(end[0], at)})" for end in (highest, lowest)
    )
    if (total := _total(told, at)) is None:
        return f"the {told.figure_of(field)} was highest {top} and lowest {bottom}."
    amount = say_roughly(field, total)
    is_spanned = len(periods) == len(told.rows) and not told.narrowing().is_past
    span = _span(periods) if is_spanned else ""
    if year := _common_year(periods):  # The span or the filter has named it.
        is_named = year in span + told.figure_of(field)
        top, bottom = (end.replace(year, "") if is_named else end for end in (top, bottom))
    if told.is_a_count(field):
        ends = f"the most {top} and the fewest {bottom}"
        return f"there were {amount} {told.things(field)}{span}, with {ends}."
    ends = f"a high {top} and a low {bottom}"
    return f"{told.figure_of(field)}{span} came to {amount}, with {ends}."


def _periods(told: ResultWords, rows: Sequence[Row]) -> list[Period]:
    """Empty unless one column says of each row when it is, with its year."""
    at, *more = told.naming
    periods = [period for row in rows if (period := period_in(told.fields[at], row[at]))]
    return periods if len(periods) == len(rows) and not more else []


def _common_year(periods: Sequence[Period]) -> str:
    """As it ends the name of each of these months or quarters, if it does."""
    years = {one.name.rpartition(" ")[2] for one in periods if one.noun in ("month", "quarter")}
    return f" {years.pop()}" if len(years) == 1 else ""


def _span(periods: Sequence[Period]) -> str:
    first, last = min(periods), max(periods)
    whole = period_between(first.first, last.last)
    if whole.grain or first.noun in ("day", "week"):
        return f" {during(whole)}"
    names = [one.short_name if one.noun == "year" else one.name for one in (first, last)]
    return f" from {names[0].removesuffix(_common_year(periods))} to {names[1]}"


def _few_periods(told: ResultWords, at: int, rows: Sequence[Row]) -> str:
    field, key = told.fields[at], told.naming[0]
    if field.rise > 0 and told.name(field).startswith("change in "):
        return _moves(told, at, rows)
    pairs = [f"{told.value(row, at)} {_for(told)} {told.who(row)}" for row in rows]
    is_a_pair = len(rows) == 2 and not told.naming[1:] and period_in(told.fields[key], rows[0][key])
    if is_a_pair and not field.rise:
        change = growth(field, rows[0][at], rows[1][at])
        return f"the {told.figure_of(field)} was {pairs[1]}, against {pairs[0]}{change}."
    year = _common_year(_periods(told, rows))
    pairs[1:] = [pair.removesuffix(year) for pair in pairs[1:]]
    if told.is_a_count(field) and not told.narrowing().is_past and rows[0][at] != 1:
        number, _, when = pairs[0].partition(" ")
        return f"there were {named([f'{number} {told.things(field)} {when}', *pairs[1:]])}."
    return f"the {told.figure_of(field)} was {named(pairs)}."


def _moves(told: ResultWords, at: int, rows: Sequence[Row]) -> str:
    """As in "sales fell 2.8% in 2018 and rose 29.5% in 2019"."""
    field, moves = told.fields[at], []
    for row in rows:
        size = float(row[at] or 0)
        move = f"{'rose' if size > 0 else 'fell'} {say_roughly(field, abs(size))}"
        moves.append(f"{move if size else 'stayed level'} {_for(told)} {told.who(row)}")
    year = _common_year(_periods(told, rows))
    moves[1:] = [move.removesuffix(year) for move in moves[1:]]
    what = field.parts[0] if field.parts else field
    name = told.figure_of(what).removeprefix("total ")
    return f"{'the ' * (' of ' in name)}{name} {named(moves)}."


def _another(told: ResultWords, at: int) -> str:
    """A second figure, in few words."""
    highest, lowest = _ends(told, at)
    field = told.fields[at]
    if highest == lowest or field.filters or not (name := told.name(field)):
        return ""
    low, high = (f"{told.value(end[0], at)} ({_whose(told, end)})" for end in (lowest, highest))
    if told.is_only_called(at):
        return f"{capitalised(name)}: from {low} to {high}."
    verb = "range" if is_or_are(name) == "are" or name.startswith(f"{field.unit} ") else "ranges"
    return f"The {name} {verb} from {low} to {high}."
