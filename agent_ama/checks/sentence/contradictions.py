"""Ways in which the words around a figure deny that it is a certain amount."""

from dataclasses import replace

from agent_ama.checks.sentence import words
from agent_ama.checks.sentence.amounts import Amount, order_in_time
from agent_ama.checks.sentence.figures import SECONDS_IN, Figure
from agent_ama.checks.sentence.periods import is_only_part_of
from agent_ama.checks.sentence.subjects import Subjects
from agent_ama.checks.sentence.tables import Column, nouns_in
from agent_ama.support.text import stems


def contradicts(figure: Figure, amount: Amount, at: Subjects) -> bool:
    if goes_the_other_way(figure, amount, at):
        return True
    if not (amount.column and amount.is_a_level):
        return False
    rules = (
        _hides_a_sign,
        _is_no_length_of_time,
        _is_of_another_column,
        _is_miscalled,
        _is_of_more_time,
        _breaks_a_bound,
    )
    return any(rule(figure, amount, amount.column, at) for rule in rules)


def direction_at(figure: Figure, at: Subjects) -> int:
    """That of the nearest such word in its clause: "fell 5%", "14 more", "5% over budget"."""
    text = at.text
    if text.precedes(r"(over|under)( budget| target| plan|[,.])", figure.end):
        return 1 if text.precedes("over", figure.end) else -1
    span = range(at.clause.start, at.clause.stop + len("behind"))
    near = [
        (max(found.start() - figure.end, figure.start - found.end()), direction)
        for direction, pattern in ((1, words.UP), (-1, words.DOWN))
        for found in text.find(pattern, span)
        if found.start() in at.clause or found[0] in ("ahead", "behind")
    ]
    return min(near)[1] if near and not text.says(words.NOT, at.clause) else 0


def goes_the_other_way(figure: Figure, amount: Amount, at: Subjects) -> bool:
    """ "Rose 5%" of a fall. A stated sign, as in "growth was -5%", speaks for itself."""
    if not amount.rise or figure.is_signed:
        return False
    direction = direction_at(figure, at)
    if amount.base and at.text.says(rf"{words.ROSE}|{words.FELL}|up|down", at.clause):
        return direction * amount.rise * (order_in_time(amount, amount.base) or 1) < 0
    if amount.kind == "difference" and at.text.slot_at(figure.start, figure.end):
        return False  # Either way round is shown without its sign, and the names are compared.
    is_of_losses = amount.base and amount.base.value < 0
    return direction * amount.rise < 0 and not is_of_losses


def _hides_a_sign(figure: Figure, amount: Amount, column: Column, at: Subjects) -> bool:
    """ "A profit of 25" for -25, and "lost 25" for a profit."""
    text = at.text
    if figure.is_signed or amount.rise:
        return False
    if amount.value > 0:
        return "profit" in column.words and text.follows(rf"({words.LOSS})( of)?", figure.start)
    is_owned = text.says(
        rf"{words.LOSS}|{words.DOWN}|{words.NOT}|cost\w*|wip\w+|drain\w*", at.sentence
    )
    return amount.value < 0 and not is_owned and text.says(r"profit\w*|earn\w+", at.sentence)


def _is_no_length_of_time(figure: Figure, amount: Amount, column: Column, at: Subjects) -> bool:
    """ "207 days" for a count of bookings, where another column is in days."""
    has_one = any(other.unit_of_time in SECONDS_IN for other in column.table.columns)
    return (
        bool(figure.seconds)
        and has_one
        and column.field.operation == "count"
        and column.unit_of_time not in SECONDS_IN
    )


def _is_of_another_column(figure: Figure, amount: Amount, column: Column, at: Subjects) -> bool:
    """ "134 products" for the units in stock. A column with a filter counts some of another's."""
    text = at.text
    before = text.words(range(at.clause.start, figure.start)).split()[-2:]
    after = text.next_words(figure.end, 2)
    is_introduced = len(before) == 2 and before[1] in ("of", "is", "was")
    noun = before[0] if is_introduced else after.removeprefix("in ").partition(" ")[0]
    named = [other for other in text.columns_named(noun) if other.table is column.table]
    is_its_own = column in text.columns_named(text.words(at.statement)) or column.field.filters
    if any(  # "809 late shipments" is of `late_shipments`, not of `shipments`.
        nouns_in(column.field.name) < nouns_in(other.field.name) == nouns_in(after)
        and other.field.unit == column.field.unit
        for other in named
    ):
        return True
    is_a_rate = column.field.has("ratio", "share", "change", "average")
    return bool(named) and not (is_its_own or is_a_rate or at.is_a_base)


def _is_miscalled(figure: Figure, amount: Amount, column: Column, at: Subjects) -> bool:
    """A total as an average, one row's figure as the total, or customers as orders."""
    text = at.text
    if amount.kind == "total" and text.says(words.AVERAGE, at.clause):
        return text.follows(r"(average|mean) (\w+ ){0,2}(is|was|of)", figure.start)
    if amount.is_unnamed and column.adds_up and text.follows("averag(ed|ing)", figure.start):
        return True
    if amount.is_unnamed and not column.table.shape.has_totals:
        is_the_total = text.says(r"^\W*(the )?(total|overall)|in (all|total)", at.statement)
        is_qualified = text.says(words.RANK, at.statement) or column.table.has_paraphrased_names
        return is_the_total and not is_qualified
    noun = stems(text.next_words(figure.end, 1))
    is_a_table = any(stems(table.bare_name) == noun for table in text.grounds.profile.schema.tables)
    is_read = noun <= stems(" ".join(text.grounds.queries)) | column.words
    return column.field.operation == "count" and is_a_table and not is_read


def _is_of_more_time(figure: Figure, amount: Amount, column: Column, at: Subjects) -> bool:
    periods = [one for one in at.text.mentions_in(at.sentence) if one.period]
    if len(periods) != 1 or periods[0].parts or not periods[0].is_sure or periods[0] not in at.own:
        return False
    assert periods[0].period
    is_an_end = at.text.follows(r"to|through|ending( in)?|of", periods[0].start)
    return not is_an_end and is_only_part_of(
        periods[0].period, column.table, at.text.grounds.profile
    )


def _breaks_a_bound(figure: Figure, amount: Amount, column: Column, at: Subjects) -> bool:
    """ "All cost at least 7" and "none costs over 100" must hold of every row."""
    text = at.text
    opening = range(at.sentence.start, figure.start)
    is_of_all = any(
        text.says(rf"^\W*(so |and )?({words.EVERY})", span) for span in (opening, at.clause)
    )
    is_of_none = text.says(r"^\W*(no|none|nobody) \w+", at.clause)
    if not (figure.bound and amount.kind == "cell" and (is_of_all or is_of_none)):
        return False
    named = [m.rows.get(column.table, ()) for m in text.mentions] if at.speaks_of_others else []
    rest = (
        replace(amount, value=column.values[row])
        for row in column.values.keys() - set().union(*named)
    )
    return any(figure.admits(max(one.as_written(figure), default=0)) == is_of_none for one in rest)
