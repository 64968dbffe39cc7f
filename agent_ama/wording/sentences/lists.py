"""A list of things: how many there are, of what, and the first of them."""

from dataclasses import replace

from agent_ama.wording.cells import is_number, say_roughly
from agent_ama.wording.sentences.result_words import MAX_NAMED, ResultWords, is_or_are, named

_NAMED_OF_MANY, _MAX_TOTALS = 3, 2


def listing(told: ResultWords) -> str:
    count = told.result.total_rows
    among, things = _things(told)
    opening = f"{'here' if told.shape.is_cut else 'there'} {'is' if count == 1 else 'are'}"
    names = list(dict.fromkeys(told.who(row, is_bare=True) for row in told.rows if told.naming))
    leader = _leader(told)
    if len(names) == count and not names[MAX_NAMED:]:
        which = f": {named(names)}"
    else:
        some = names[:_NAMED_OF_MANY]
        are_telling = any(not name.isdecimal() or len(name) > 3 for name in some)  # Unlike 1, 2, 3.
        which = f", including {named(some)}" if are_telling and not leader else ""
    return f"{among}{opening} {things}{which}.{amounts(told)}{leader}"


def _things(told: ResultWords) -> tuple[str, str]:
    """Any opening, and what is listed. In a list of states that is drawn from orders, the
    filters are those of the orders."""
    count, noun = told.result.total_rows, told.row_noun
    if noun == told.noun or told.noun == "record":
        return "", told.counted(count, noun, told.words([*told.filters, *told.group_filters]))
    things = told.counted(count, noun, told.words(told.group_filters))
    among = told.narrowing().of_a_figure(told.noun)
    if told.group_filters and among.startswith(" for "):
        return f"counting only {among.removeprefix(' for ')}, ", things
    return "", things + among


def amounts(told: ResultWords) -> str:
    """The totals of the one or two sums of money that are listed."""
    money = [at for at in told.figures if told.fields[at].unit == "money"]
    adding = [at for at in money if told.shape.can_total(at) and not told.fields[at].filters]
    if adding[_MAX_TOTALS:] or told.result.rows_cut:
        return ""
    totals = []
    for at in adding:
        numbers = [cell for row in told.rows if is_number(cell := row[at])]
        name = told.name(told.fields[at]).removeprefix("total ")
        total = say_roughly(replace(told.fields[at], operation="sum"), round(sum(numbers), 2))
        totals += [f"total {name} {is_or_are(name)} {total}"] if numbers[1:] else []
    return f" Their {' and their '.join(totals)}." if totals else ""


def _leader(told: ResultWords) -> str:
    """The first of a list that is sorted by a figure."""
    ranking = told.shape.ranking
    if not (ranking and ranking.position in told.figures and told.naming and told.rows[1:]):
        return ""
    at, (first, second, *_) = ranking.position or 0, told.rows
    if told.shape.skipped or not is_number(first[at]) or first[at] == second[at]:
        return ""
    end, name = "highest" if ranking.is_descending else "lowest", told.name(told.fields[at])
    return f" The {end} {name} {is_or_are(name)} {told.value(first, at)}, for {told.who(first)}."
