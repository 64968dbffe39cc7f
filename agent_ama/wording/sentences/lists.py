"""A list of things: how many there are, of what, and the first of them."""

from agent_ama.wording.cells import is_number, say_roughly
from agent_ama.wording.sentences.result_words import MAX_NAMED, ResultWords, named

_NAMED_OF_MANY = 3


def listing(told: ResultWords) -> str:
    count = told.result.total_rows
    among, things = _things(told)
    opening = f"{'here' if told.shape.is_cut else 'there'} {'is' if count == 1 else 'are'}"
    names = list(dict.fromkeys(told.who(row, is_bare=True) for row in told.rows if told.naming))
    if len(names) == count and not names[MAX_NAMED:]:
        which = f": {named(names)}"
    else:
        which = f", including {named(names[:_NAMED_OF_MANY])}" if names else ""
    return f"{among}{opening} {things}{which}.{_amount(told)}"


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


def _amount(told: ResultWords) -> str:
    """The total of the one sum of money that is listed."""
    money = [at for at in told.figures if told.fields[at].unit == "money"]
    if len(money) != 1 or not told.shape.can_total(at := money[0]) or told.result.rows_cut:
        return ""
    numbers = [cell for row in told.rows if is_number(cell := row[at])]
    if not numbers[1:]:
        return ""
    name = told.name(told.fields[at]).removeprefix("total ")
    return f" Their total {name} is {say_roughly(told.fields[at], round(sum(numbers), 2))}."
