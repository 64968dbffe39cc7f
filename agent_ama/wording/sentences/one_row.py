"""A result of one row: a figure, a share, a comparison, or the facts of one record."""

from collections.abc import Sequence

from agent_ama.events import Cell, Row
from agent_ama.meaning.arithmetic import is_alike
from agent_ama.shape import Field
from agent_ama.support.text import listed
from agent_ama.wording.cells import is_number, say_roughly
from agent_ama.wording.sentences.comparisons import party
from agent_ama.wording.sentences.figures import is_plural, name_of, things_counted
from agent_ama.wording.sentences.filters import MATCHING
from agent_ama.wording.sentences.result_words import ResultWords, in_the_singular, is_or_are, named

MAX_FACTS = 4
_MAX_CONDITIONS = 2  # With more, the sentence is longer than anyone reads.
_PERCENT = Field("", "figure", unit="percent")


def one_row(told: ResultWords) -> str:
    row, fields = told.rows[0], told.fields
    if len(fields) == 1 and told.figures and is_number(cell := row[0]):
        return _one_figure(told, fields[0], cell)
    if not told.keys and (
        sentence := _share_with_its_parts(told, row) or _comparison(told, row) or _range(told, row)
    ):
        return sentence
    return _facts(told, row)


def _one_figure(told: ResultWords, field: Field, cell: float) -> str:
    value, is_past = say_roughly(field, cell), told.narrowing(field).is_past
    if told.is_a_count(field) and cell >= 0 and (cell != 1 or field.operation != "sum"):
        return _there_are(told, field, cell)
    if field.operation == "share" and (sentence := _share(told, field, value)):
        return sentence
    if field.operation in ("change", "difference") and (sentence := _change(told, field, cell)):
        return sentence
    if field.operation == "sum" and told.name(field).startswith("total "):
        return f"{told.figure_of(field)} came to {value}."
    if told.is_only_called(0):
        return f"{told.figure_of(field)}: {value}."
    verb = (
        {"is": "was", "are": "were"}[is_or_are(told.name(field))]
        if is_past
        else is_or_are(told.name(field))
    )
    return f"the {told.figure_of(field)} {verb} {value}."


def _there_are(told: ResultWords, field: Field, count: float) -> str:
    is_past, things = told.narrowing(field).is_past, told.things(field)
    filters = [*told.filters, *field.filters]
    parties = [one for one in filters if party(one)]
    if len(parties) == 1 and field.operation == "count" and not party(parties[0]).isdecimal():
        others = told.words([one for one in filters if one is not parties[0]])
        theirs = told.counted(int(count), field.subject or "record", others)
        return f"{party(parties[0])} {'had' if is_past else 'has'} {theirs}."
    if count == 1:
        one = things.replace(things_counted(field), field.subject or "record", 1)
        return f"there {'was' if is_past else 'is'} 1 {in_the_singular(one)}."
    number = say_roughly(field, count) if count else "no"
    return f"there {'were' if is_past or field.operation == 'sum' else 'are'} {number} {things}."


def _share(told: ResultWords, field: Field, value: str) -> str:
    """As in "39.6% of online bookings are cancelled"."""
    part, whole = field.parts
    own = [one for one in part.filters if one not in whole.filters]
    if whole.operation == "overall" or not whole.subject:
        return ""
    if whole.operation == "sum":
        of_all = whole.subject + told.narrowing(whole).of_a_figure(told.noun)
        said = told.words(own)
        verb = "are" if is_plural(whole.subject) else "is"
        return (
            "" if said == MATCHING else f"{value} of {of_all} {verb}{said.of_a_figure(told.noun)}."
        )
    verbs = [told.words.predicate(one) for one in own]
    return f"{value} of {told.things(whole)} {listed(verbs)}." if all(verbs) else ""


def _change(told: ResultWords, field: Field, cell: float) -> str:
    """Only where the periods of its two sides say which way time runs."""
    if field.rise <= 0 or not is_alike(*field.parts) or not (name := name_of(field.parts[0])):
        return ""
    after, before = (told.words(part.filters).of_a_figure(told.noun) for part in field.parts)
    if not (after and before):
        return ""
    size = say_roughly(field, abs(cell))
    moved = f"{size} {'higher' if cell > 0 else 'lower'}" if cell else "no different"
    return f"the {name}{told.narrowing().of_a_figure(told.noun)} was {moved}{after} than{before}."


def _share_with_its_parts(told: ResultWords, row: Row) -> str:
    """As in "39.6% of bookings are cancelled (205 of 518)"."""
    shares = [at for at in told.figures if told.fields[at].operation == "share"]
    if len(shares) != 1 or not is_number(row[shares[0]]):
        return ""
    field = told.fields[shares[0]]
    positions = [_position_of(part, told) for part in field.parts]
    if None in positions or len(told.fields) > 3:
        return ""
    part, whole = (told.value(row, at) for at in positions if at is not None)
    sentence = _share(told, field, told.value(row, shares[0]))
    return sentence and f"{sentence.removesuffix('.')} ({part} of {whole})."


def _position_of(part: Field, told: ResultWords) -> int | None:
    same = (
        at for at, f in enumerate(told.fields) if is_alike(f, part) and f.filters == part.filters
    )
    return next(same, None)


def _comparison(told: ResultWords, row: Row) -> str:
    """One figure for two sets of rows. Between periods, the later comes first, with its change."""
    first, *others = [at for at in told.figures if not told.fields[at].sign] or [0]
    one = told.fields[first]
    if len(others) != 1 or not (name_of(one) and is_alike(one, other := told.fields[others[0]])):
        return ""
    sides = [(told.words(f.filters), row[at], f) for at, f in ((first, one), (others[0], other))]
    if not all(said and said != MATCHING and is_number(cell) for said, cell, _ in sides):
        return ""
    starts = [_start(field) for _, _, field in sides]
    if all(starts) and starts[0] < starts[1]:
        sides.reverse()
    now, then = (f"{say_roughly(f, cell)}{said.of_a_figure(told.noun)}" for said, cell, f in sides)
    change = growth(one, sides[1][1], sides[0][1]) if all(starts) and starts[0] != starts[1] else ""
    name = name_of(one) + told.narrowing().of_a_figure(told.noun)
    return f"the {name} {'was' if all(starts) else 'is'} {now}, against {then}{change}."


def _range(told: ResultWords, row: Row) -> str:
    """The lowest and the highest of one thing."""
    ends = {field.operation: at for at, field in enumerate(told.fields) if is_number(row[at])}
    if len(told.fields) != 2 or set(ends) != {"lowest", "highest"}:
        return ""
    low, high = told.fields[ends["lowest"]], told.fields[ends["highest"]]
    if not low.subject or (low.subject, low.filters) != (high.subject, high.filters):
        return ""
    name = told.figure_of(low).removeprefix("lowest ")
    first, last = (told.value(row, ends[end]) for end in ("lowest", "highest"))
    return f"the {name} ranges from {first} to {last}."


def _start(field: Field) -> str:
    return next((str(one.values[0] or "") for one in field.filters if one.test == "during"), "")


def growth(field: Field, before: Cell, after: Cell) -> str:
    """As in ": up 7.6%". A change in a percentage, or from a loss, is no percentage."""
    if not (is_number(before) and is_number(after)) or min(before, after) <= 0 or before == after:
        return ""
    if field.unit in ("percent", "fraction"):
        return ""
    size = say_roughly(_PERCENT, abs(after / before - 1) * 100)
    return f": {'up' if after > before else 'down'} {size}"


def _facts(told: ResultWords, row: Row) -> str:
    """Each column as "the city is Lyon". Of a wide record, only which one it is."""
    among = told.narrowing()
    if told.fields[MAX_FACTS:] and told.shape.are_records and told.naming:
        return f"there is {told.counted(1, told.row_noun, among)}: {told.who(row)}."
    keys = told.naming if told.figures and not told.shape.are_records and told.shape.noun else []
    about = among.of_a_figure(told.noun).strip()
    names_other_things = about.startswith("for ") and not about.startswith(f"for {told.noun} ")
    if told.shape.are_records and names_other_things:
        about = f"for the {among.around(told.noun)}"
    opening = " ".join(filter(None, (f"for {told.who(row, keys)}" if keys else "", about)))
    text = _each_fact(told, row, [at for at in range(len(row))[:MAX_FACTS] if at not in keys])
    return f"{opening}, {text}." if opening else f"{text}."


def _each_fact(told: ResultWords, row: Row, positions: Sequence[int]) -> str:
    if sum(bool(told.fields[at].filters) for at in positions) > _MAX_CONDITIONS:
        return "; ".join(f"{told.label(at)}: {told.value(row, at)}" for at in positions)
    facts = [(_name(told, at), told.value(row, at)) for at in positions]
    if any(map(told.is_only_called, positions)):
        return "; ".join(f"{name}: {value}" for name, value in facts)
    return named([f"the {name} {is_or_are(name)} {value}" for name, value in facts])


def _name(told: ResultWords, at: int) -> str:
    field = told.fields[at]
    is_stored = field.operation == "stored" and not field.filters
    name = told.label(at) if is_stored and not field.is_figure else told.name(field)
    own = told.words(field.filters)
    if field.operation in ("count", "distinct"):
        name = f"number of {own.around(things_counted(field))}"
    elif name != told.label(at):
        name += own.of_a_figure(told.noun)
    return name
