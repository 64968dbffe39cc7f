"""The faults in a text's figures, periods and names."""

import re
from collections.abc import Iterator

from agent_ama.checks.grounding.arithmetic import is_a_change, may_be_a_change
from agent_ama.checks.grounding.binding import Binding
from agent_ama.checks.grounding.clauses import FIGURE
from agent_ama.checks.grounding.counts import (
    is_a_count,
    is_the_limit,
    threshold_holds,
    wants_a_figure,
)
from agent_ama.checks.grounding.figures import Figure, figures_in
from agent_ama.checks.grounding.grounds import repeats
from agent_ama.checks.grounding.mentions import select
from agent_ama.checks.grounding.reading import Reading
from agent_ama.checks.grounding.tables import name_key
from agent_ama.checks.grounding.words import NOT
from agent_ama.support.text import COMMON_WORDS, stems

_CAPITALISED = re.compile(r"\b[A-Z][^\W\d]+(?:[ -][A-Z][^\W\d]+)*")
_BEFORE_A_TERM = (
    rf"not|top|within|exactly|rated|between( \S+ and)?|(?<!from ){FIGURE} to|"
    r"(target|threshold|limit|minimum|maximum|goal|level|rating|score)( of)?"
)
_AFTER_A_TERM = (
    r"-|\+|(day|week|month|year|hour|minute|star)s?|"
    r"(\w+ )?(or|and) (more|less|fewer|over|under|above|below)"
)
_DOES = (
    r"['’]s|leads|led|ranks|tops|spent|placed|ordered|sold|sells|bought|brought|comes|came|has|had|"
    r"made|earn\w+|handled|generated|accounts|(is|was) (the|your|our|top|first)"
)


def is_borne_out(figure: Figure, binding: Binding) -> bool:
    """Whether the rows give it, or a passage or a finding does."""
    reading = binding.reading
    if _is_the_subjects_own(figure, binding):
        return True
    holds = threshold_holds(figure, binding)
    if holds is not None:
        return holds
    if figure in binding.found or is_a_count(figure, binding):
        return True
    if repeats(figure, reading.background.quoted_figures) and not wants_a_figure(figure, binding):
        return True
    if reading.clauses.precedes("days?", figure.end):
        return any(period.day == figure.value for period in reading.background.date_ends)
    return _is_in_a_text_cell(figure, reading)


def _is_the_subjects_own(figure: Figure, binding: Binding) -> bool:
    """Whether it is a slot's arithmetic on rows that the sentence cannot have mixed up."""
    reading = binding.reading
    slot = reading.slot_at(figure.start)
    if not (slot and slot.is_computed and slot.sources):
        return False
    subject = reading.subject(figure.start)
    if not reading.mentions and reading.choices:
        return all(row is not None and t.is_in_time_order for t, row in slot.sources)
    is_a_comparison = may_be_a_change(figure, reading.clauses) and any(
        pair.is_ordered for pair in binding.amounts.pairs(figure.start)
    )
    if is_a_comparison or any(mention.columns for mention in subject):
        return False
    return all(select(table, subject)[0] == [row] for table, row in slot.sources)


def _is_in_a_text_cell(figure: Figure, reading: Reading) -> bool:
    for table in reading.tables:
        rows = select(table, reading.subject(figure.start))[0]
        for row in rows if len(rows) == 1 or (len(rows) <= 20 and not table.quantities) else ():
            cells = zip(table.rows[row], table.outputs, strict=True)
            texts = [
                cell
                for cell, output in cells
                if isinstance(cell, str) and output.name in table.labels and not output.typed
            ]
            # The 330 of a name that the sentence gives in full is not its price.
            texts = [t for t in texts if all(name.key != name_key(t) for name in reading.names)]
            if repeats(figure, figures_in(" ; ".join(texts)[:2_000])):
                return True
    return False


def is_a_condition(figure: Figure, binding: Binding) -> bool:
    """Whether it repeats a figure of the query or the user's, and does not pose as a finding."""
    reading, clauses = binding.reading, binding.reading.clauses
    is_said = repeats(figure, reading.background.said_figures)
    is_a_filter = repeats(figure, reading.background.filter_figures)
    if not (is_said or (is_a_filter and not reading.slot_at(figure.start))):
        return False
    if is_the_limit(figure, binding) or threshold_holds(figure, binding) is False:
        return False
    is_a_term = bool(figure.bound) or clauses.precedes(_AFTER_A_TERM, figure.end)
    is_a_term = is_a_term or clauses.follows(_BEFORE_A_TERM, figure.start)
    if not is_a_term and _stands_for_a_finding(figure, binding):
        return False
    if is_a_filter:
        is_of_a_row = any(len(table.rows) > 1 and table.quantities for table in reading.tables)
        return is_a_term or is_said or not (figure.value in (0, 1) or is_of_a_row)
    # The user's own figure is no evidence, so something else in the text has to be.
    has_evidence = any(is_borne_out(other, binding) for other in reading.figures)
    is_denied = clauses.says(rf"(?<!^)({NOT})|^no(?!,)", clauses.sentence(figure.start))
    lists_rows = any(len(table.rows) > 1 or not table.quantities for table in reading.tables)
    return has_evidence or is_denied or (is_a_term and lists_rows)


def _stands_for_a_finding(figure: Figure, binding: Binding) -> bool:
    clauses = binding.reading.clauses
    return (
        wants_a_figure(figure, binding)
        or is_a_change(figure, clauses)
        or clauses.follows(r"(there (are|were|is|was)|from|to)( about)?", figure.start)
    )


def is_a_schema_count(figure: Figure, reading: Reading) -> bool:
    nouns = re.match(r"[\w ]*", reading.text[figure.end : figure.end + 40])
    counts = reading.background.schema_counts(nouns[0] if nouns else "", reading.text)
    return not figure.is_percent and any(map(figure.fits, counts))


def unknown_periods(reading: Reading) -> Iterator[str]:
    for mention in reading.periods:
        is_known = mention.period and reading.background.knows(mention.period)
        if not is_known and not reading.slot_at(mention.start):
            yield f"{reading.text[mention.start : mention.end]} is not in the rows or the query."


def wrong_names(binding: Binding) -> Iterator[str]:
    reading, background = binding.reading, binding.reading.background
    for name in reading.strangers:
        written = reading.text[name.start : name.end]
        if reading.slot_at(name.start) or background.is_in_a_query(name.key):
            continue
        if background.is_quoted(name.key) or _is_in_a_cell(name.key, reading):
            continue
        if not background.is_said(name.key) or _takes_a_rows_figure(name.start, binding):
            yield f"{written} is not in the rows."
    for found in _CAPITALISED.finditer(reading.rest) if reading.is_english else ():
        words = stems(found[0]) - background.profile.words - stems(" ".join(COMMON_WORDS))
        key = name_key(found[0])
        if not words or background.is_in_a_query(key) or background.is_quoted(key):
            continue
        clauses = reading.clauses
        opens = not clauses.words(
            range(clauses.sentence(found.start()).start, found.start())
        ).strip()
        is_a_name = not found[0].isupper() and (not opens or clauses.precedes(_DOES, found.end()))
        if is_a_name and _takes_a_rows_figure(found.start(), binding):
            yield f"{found[0]} is not in the rows: use the names as they are stored."


def _is_in_a_cell(key: str, reading: Reading) -> bool:
    names = (name for t in reading.tables for column in t.labels.values() for name in column)
    return any(f" {key} " in f" {name} " for name in names)


def _takes_a_rows_figure(position: int, binding: Binding) -> bool:
    """Whether the figure beside this name is that of a row whose own name is nowhere said."""
    reading = binding.reading
    span = reading.clauses.statement(position)
    if not reading.figures_in(span):
        span = range(position, reading.clauses.sentence(position).stop)
    if reading.clauses.says(NOT, reading.clauses.statement(position)):
        return False
    for amount in binding.amounts.stated_in(span)[:1]:
        table = amount.table
        has_a_name = (table.labels and not table.is_coded(amount.rows[0])) or table.filter_names
        is_named = any(amount.rows[0] in name.rows.get(table, ()) for name in reading.names)
        return bool(has_a_name) and amount.is_cell and not is_named and not table.row_periods
    return False
