"""Changes, ratios and shares, worked out only between the amounts that a sentence names."""

from collections.abc import Iterator
from dataclasses import replace

from agent_ama.checks.grounding.amounts import Amount, Amounts, Pair
from agent_ama.checks.grounding.clauses import FIGURE, NAME, Clauses
from agent_ama.checks.grounding.figures import Figure
from agent_ama.checks.grounding.words import ABOVE, BELOW, DOWN, LESS, MORE, UP

_ABOUT = r"( (about|around|roughly|nearly|almost|just|only|over|more than|a further|another))*"
_A_MOVE = r"increase|rise|jump|gain|drop|dip|fall|decrease|decline"
_A_GAP = r"gap|difference|change|lead|swing|growth|variance|shortfall|overspend|overrun"
_BY = rf"by|{UP}|{DOWN}|({_A_MOVE}|{_A_GAP}) of"


def is_a_change(figure: Figure, clauses: Clauses) -> bool:
    """Whether the words make it a change, as in "rose by 5" and "5 more"."""
    moved = rf"{UP}|{DOWN}"
    return (
        clauses.follows(rf"({moved})( of)?{_ABOUT}", figure.start)
        or clauses.follows(
            rf"({moved}|{ABOVE}|{BELOW}|{MORE}|{LESS})\b[^;]* by{_ABOUT}", figure.start
        )
        or clauses.precedes(
            rf"(\w+ )?({MORE}|{LESS}|ahead|behind)|{_A_MOVE}",
            figure.end,
        )
    ) and not _is_a_multiple(figure, clauses)


def may_be_a_change(figure: Figure, clauses: Clauses) -> bool:
    return (
        is_a_change(figure, clauses)
        or clauses.follows(rf"({_BY}) {FIGURE}( \w+)?( \(|,? or){_ABOUT}", figure.start)
        or clauses.follows(rf"({MORE}|{LESS}) \({_ABOUT}", figure.start)
        or clauses.precedes(r"(\w+ )?(mehr|weniger|de plus|de moins|más|menos)", figure.end)
        or clauses.follows(rf"um|({UP}|{DOWN}) (de|un|en)|[多少了]", figure.start)
        or figure.is_signed
        or figure.text.lower() == "halved"
        or clauses.follows(rf"(by|({_A_GAP})\b[^,;{FIGURE}]*){_ABOUT}", figure.start)
        or clauses.precedes(
            rf"(\w+ )?({ABOVE}|{BELOW}|over|under|short|up|down|apart|{_A_GAP})|points?", figure.end
        )
    )


def _is_a_multiple(figure: Figure, clauses: Clauses) -> bool:
    is_a_word = figure.text.lower().startswith(("twice", "doubl", "tripl", "quadr"))
    return is_a_word or clauses.precedes(
        r"times|x|×|-?fold|-?mal|-?fache?|fois|veces|倍", figure.end
    )


def derived(figure: Figure, amounts: Amounts) -> Iterator[Amount]:
    """The results of the arithmetic that the words around the figure allow, where they fit it."""
    clauses = amounts.reading.clauses
    is_english = amounts.reading.is_english
    is_change = may_be_a_change(figure, clauses)
    candidates: list[Amount] = []
    if _is_a_multiple(figure, clauses):
        candidates += _ratios(amounts.pairs(figure.start), 1)
    elif is_change or (not is_english and _may_differ(figure, amounts)):
        is_in_points = clauses.precedes(r"points?|punkte?", figure.end) or "pp" in figure.text
        for pair in amounts.pairs(figure.start):
            candidates += _changes(pair, figure.is_percent, is_in_points)
    if figure.is_percent and not is_a_change(figure, clauses) and not figure.is_signed:
        candidates += _shares(figure, amounts)
    if not figure.is_percent and not is_change:
        candidates += _of_stated(figure, amounts)
    return (amount for amount in candidates if figure.fits(amount.number))


def _may_differ(figure: Figure, amounts: Amounts) -> bool:
    """With no word to go by, a change is looked for only where one would not fit by chance."""
    reading = amounts.reading
    sentence = reading.clauses.sentence(figure.start)
    is_over_time = any(mention.members[0].period for mention in reading.mentions_in(sentence))
    is_a_third = len(amounts.stated_in(sentence)) > 1
    return figure.is_distinctive or is_a_third or (figure.is_percent and is_over_time)


def _changes(pair: Pair, is_percent: bool, is_in_points: bool) -> Iterator[Amount]:
    ways = [(pair.new, pair.old)]
    if not pair.is_ordered:
        ways.append((pair.old, pair.new))
    for new, old in ways:
        difference = new.number - old.number
        change = replace(new, is_cell=False, rise=difference if pair.is_ordered else 0)
        scales = new.measure.output.percent_scales
        if not is_percent:
            yield replace(change, number=difference)
        if is_in_points:
            yield from (replace(change, number=difference * scale) for scale in scales)
        elif is_percent and old.number:
            yield replace(change, number=difference / abs(old.number) * 100)


def _ratios(pairs: list[Pair], scale: int) -> Iterator[Amount]:
    for pair in pairs:
        new, old = pair.new, pair.old
        if not pair.is_ordered and (abs(new.number) < abs(old.number)) == (scale == 1):
            new, old = old, new
        if old.number:
            yield replace(new, number=new.number / old.number * scale, is_cell=False, rise=0)


def _shares(figure: Figure, amounts: Amounts) -> Iterator[Amount]:
    reading, clauses, position = amounts.reading, amounts.reading.clauses, figure.start
    sentence = clauses.sentence(position)
    subject = reading.subject(position)
    bases = reading.mentions_in(range(figure.end, clauses.clause(position).stop))
    if bases and clauses.follows(rf"{FIGURE} of( \w+){{0,2}}", bases[0].start):
        against = amounts.against(position, bases[0], bases[0])
        if against:
            yield from _ratios(against, 100)
            return
    parts = [part for part in amounts.of(subject, position) if subject]
    stated = amounts.stated_in(range(sentence.start, position))
    parts = parts or [amount for amount in stated[-1:] if amount.is_cell]
    is_of_these = clauses.precedes(rf"of (these|those|their|them|the ({NAME}|top))", figure.end)
    for part in parts:
        if part.measure.output.percent_scales and not part.measure.output.is_additive:
            continue
        # The whole is what is left when the sentence's names are taken away, one at a time.
        scopes = [[m for m in subject if m is not left] for left in subject] or [[]]
        for whole in (whole for scope in scopes for whole in amounts.of(scope)):
            is_its_sum = whole.measure.family == part.measure.family and whole.table is part.table
            is_another_total = whole.table is not part.table and len(whole.table.rows) == 1
            is_known = is_another_total or (is_its_sum and (part.table.is_whole or is_of_these))
            if is_known and abs(whole.number) > abs(part.number):
                yield from _ratios([Pair(part, whole)], 100)
    yield from _ratios(_part_and_whole(figure, amounts), 100)
    for other in reading.figures_in(sentence):
        is_apart = other.start not in clauses.statement(position)
        if other.is_percent and other in amounts.stated and is_apart and not subject:
            yield replace(amounts.stated[other], number=100 - other.value)


def _part_and_whole(figure: Figure, amounts: Amounts) -> list[Pair]:
    """Two different measures of one row, as in "37 of 809"."""
    reading = amounts.reading
    own = list(amounts.of(reading.subject(figure.start)))
    sentence = reading.clauses.sentence(figure.start)
    stated = [a for a in amounts.stated_in(sentence) if not a.measure.output.percent_scales]
    # Among several rows, a percentage is a share of its column unless the two plainly go together.
    is_of_its_own = reading.clauses.precedes("of (its|their)", figure.end)
    if len(own) == 2 and len(own[0].table.rows) > 1 and not is_of_its_own:
        own = own if own[0].measure.words & own[1].measure.words else []
    for two in (stated[-2:], own):
        if len(two) == 2 and two[0].measure.family != two[1].measure.family:
            named = amounts.named_in(range(figure.end, figure.end + 20), two[0].table)
            if len(named) == 1 and named[0] in (two[0].measure, two[1].measure):
                part, whole = two if named[0] is two[1].measure else two[::-1]
                return [Pair(part, whole)]
            return [Pair(two[0], two[1], is_ordered=False)]
    return []


def _of_stated(figure: Figure, amounts: Amounts) -> Iterator[Amount]:
    """The sum, the remainder or the quotient of figures that the sentence itself gives."""
    clauses = amounts.reading.clauses
    statement = clauses.statement(figure.start)
    stated = amounts.stated_in(clauses.sentence(figure.start))
    stated = [amount for amount in stated if not amount.measure.output.percent_scales]
    if len(stated) < 2:
        return
    first, second = stated[-2:]
    if clauses.says(r"total\w*|together|combined|altogether|in all|between them", statement):
        alike = [a for a in stated if a.measure.words == second.measure.words]
        is_a_part = not second.table.is_whole and not clauses.says(
            r"together|combined|them", statement
        )
        if not is_a_part:
            yield replace(second, number=sum(a.number for a in (alike[1:] and alike) or stated))
    if clauses.says(r"other|rest|remain\w+|leav\w+|left", statement):
        yield replace(second, number=abs(first.number - second.number))
    if clauses.says(r"per|each|averag\w+", statement):
        yield from _ratios([Pair(first, second), Pair(second, first)], 1)
