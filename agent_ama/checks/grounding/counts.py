"""Figures that count rows or set a threshold, rather than giving a cell."""

import re
from collections.abc import Iterator

from agent_ama.checks.grounding.arithmetic import is_a_change
from agent_ama.checks.grounding.binding import Binding
from agent_ama.checks.grounding.clauses import AND, FIGURE
from agent_ama.checks.grounding.directions import movement_in, moves
from agent_ama.checks.grounding.figures import Figure
from agent_ama.checks.grounding.grounds import repeats
from agent_ama.checks.grounding.mentions import select
from agent_ama.checks.grounding.tables import ResultTable, measure_words
from agent_ama.checks.grounding.words import EVERY, NOT, PART

_NO_NOUN = r"across|in|for|and|with|from|to|at|on|by|respectively|[.,;)，。]\w*|$"
_AN_EXAMPLE = r"including|such as|like|even"


def is_a_count(figure: Figure, binding: Binding) -> bool:
    reading, clauses = binding.reading, binding.reading.clauses
    if figure.is_percent or figure.is_signed or is_a_change(figure, clauses):
        return False
    if clauses.follows(rf"(rang\w+ from|between|(from|between) {FIGURE} (to|and))", figure.start):
        return False
    noun = measure_words(" ".join(clauses.words(range(figure.end, figure.end + 30)).split()[:1]))
    for table in reading.tables:
        others = [o.name for o in table.outputs if all(m.output is not o for m in table.quantities)]
        is_of_rows = bool(noun & measure_words(" ".join(others)))
        if not is_of_rows and len(table.rows) > 1 and any(noun & m.words for m in table.quantities):
            continue
        is_introduced = clauses.follows(
            r"of|the|all|these|across|among|over|von|der|des", figure.start
        )
        if (
            table.quantities
            and wants_a_figure(figure, binding)
            and not (is_of_rows or is_introduced)
        ):
            continue
        if table.quantities and not is_introduced and clauses.precedes(_NO_NOUN, figure.end):
            continue
        counts = _counts(figure, table, binding)
        if any(figure.value == n or (n > 20 and figure.fits(n)) for n in counts):
            return True
    return False


def wants_a_figure(figure: Figure, binding: Binding) -> bool:
    """Whether the figure stands by a row's name that has no other, and so reads as that row's."""
    return any(
        owner.is_in_sentence
        and (owner.is_near or mention.start < figure.start)
        and not binding.has_a_figure(mention)
        and (mention.members[0].key or mention.members[0].period)
        and not mention.is_range
        and (mention.columns or any(0 < len(r) < len(t.rows) for t, r in mention.rows.items()))
        for owner in binding.reading.owners(figure.start)
        for mention in owner.mentions[:1]
    )


def is_the_limit(figure: Figure, binding: Binding) -> bool:
    """Whether it passes off the number of rows that a LIMIT kept as how many there are."""
    reading = binding.reading
    is_limit = any(t.is_limited and figure.value == len(t.shown) > 1 for t in reading.tables)
    if not is_limit or figure.is_percent:
        return False
    if not reading.is_english:
        return not repeats(figure, reading.background.said_figures) and len(reading.names) < 2
    return not reading.clauses.says(PART, reading.clauses.sentence(figure.start))


def _counts(figure: Figure, table: ResultTable, binding: Binding) -> Iterator[int]:
    reading, clauses = binding.reading, binding.reading.clauses
    sentence, statement = clauses.sentence(figure.start), clauses.statement(figure.start)
    rows, _ = select(table, reading.subject(figure.start))
    is_after_of = clauses.follows(r"of( the| all| our| your)?", figure.start)
    bounds = [f for f in reading.figures_in(statement) if f.bound and f is not figure]
    bounds = [f for f in bounds if not repeats(f, reading.background.filter_figures)]
    direction = movement_in(reading, statement) if table.quantities else 0
    if bounds and not is_after_of:
        for measure in binding.amounts.measures(figure.start, table):
            values = [measure.values[row] for row in table.shown if row in measure.values]
            count = sum(admits(bounds[0], value, measure.output.percent_scales) for value in values)
            if table.is_whole or count < len(values):
                yield count
        return
    movements = moves(table, binding.amounts, figure.start) if direction else {}
    if movements and not is_after_of and clauses.precedes(r"of|\w+ (\w+ )?\w+", figure.end):
        yield sum(1 for move in movements.values() if move * direction > 0)
        return
    # A lone COUNT is one row, and that does not make "there is 1 customer" true.
    if len(table.rows) == 1 and not (table.labels or table.row_periods):
        return
    if table.result.total_rows is not None and not is_the_limit(figure, binding):
        yield table.result.total_rows
    if table.is_whole:
        yield from (len(names) for names in table.labels.values())
        if len(rows) > 1:
            yield len(rows)
    is_named_after = clauses.precedes(r"[^.;]*[:(—,]", figure.end)
    for mention in reading.mentions_in(sentence):
        if mention.parts and (is_named_after or clauses.follows("these|those|the", figure.start)):
            yield len(mention.rows.get(table, ())) if mention.is_range else len(mention.parts)
    listed = re.sub(r"\([^()]*\)", "", clauses.words(range(figure.end, sentence.stop)))
    if ":" in listed:
        yield len(re.split(rf",? (?:{AND}) |[,;] ", listed.partition(":")[2]))
    for amount in binding.amounts.stated_in(statement):
        if amount.table is table and clauses.says(r"each|tie[sd]?|share|have|had", statement):
            yield sum(1 for value in amount.measure.values.values() if value == amount.number)
    for measure in table.quantities if table.is_whole else ():
        zeros = sum(1 for row in table.shown if not measure.values.get(row))
        if zeros:
            yield zeros if clauses.says(NOT, statement) else len(table.shown) - zeros


def admits(bound: Figure, value: float, scales: tuple[int, ...]) -> bool:
    value *= scales[0] if bound.is_percent and scales else 1
    return bound.admits(value) or (bound.bound in (">=", "<=") and bound.fits(value))


def threshold_holds(figure: Figure, binding: Binding) -> bool | None:
    """Whether "all cost at least 7" or "Peru has over 100" is so. None if it says no such thing."""
    reading, clauses = binding.reading, binding.reading.clauses
    if not figure.bound:
        return None
    before = range(clauses.sentence(figure.start).start, figure.start)
    opening = range(clauses.statement(figure.start).start, figure.start)
    is_of_none = clauses.says(r"(no|none|nothing|nobody|never)(?! (more|less|fewer))", opening)
    is_of_none = is_of_none and not clauses.follows(r"never \w+", figure.start)
    is_of_all = is_of_none or clauses.says(rf"(?<!in )(?<!of )({EVERY})(?! {FIGURE})", before)
    subject = [
        m for m in reading.subject(figure.start) if not clauses.follows(_AN_EXAMPLE, m.start)
    ]
    is_counted = any(f not in binding.found for f in reading.figures_in(opening))
    is_a_filter = repeats(figure, reading.background.filter_figures)
    if is_counted and not is_of_all:
        return True
    if is_a_filter and not is_of_none:
        return None
    verdicts = []
    for table in reading.tables:
        rows, columns = select(table, subject)
        is_named = any(table in mention.rows for mention in subject)
        if is_a_filter and len(table.rows) > 1:
            return False
        if not (is_of_all or is_named) or is_a_filter or len(table.rows) < 2:
            continue
        for measure in (m for m in binding.amounts.measures(figure.start, table) if m in columns):
            scales = measure.output.percent_scales
            held = [admits(figure, measure.values[r], scales) for r in rows if r in measure.values]
            if figure.bound in "<>" and [measure.values.get(r) for r in rows] == [figure.value]:
                return False
            is_known = table.is_whole or is_named or clauses.says(PART, before)
            if held and (scales or not figure.is_percent):
                verdicts.append(is_known and (not any(held) if is_of_none else all(held)))
    if any(verdicts):
        return True
    # A bound that the user gave would otherwise pass as a repeat of the question.
    is_asked = repeats(figure, reading.background.said_figures) and figure not in binding.found
    return False if verdicts and (is_of_all or is_asked) else None
