"""The faults in a text's figures, periods and names."""

import re
from collections.abc import Iterator

from agent_ama.checks.grounding.binding import Binding
from agent_ama.checks.grounding.counts import is_a_count, is_the_limit, threshold_holds, wants_a_figure
from agent_ama.checks.grounding.figures import Figure, figures_in
from agent_ama.checks.grounding.grounds import repeats
from agent_ama.checks.grounding.mentions import select
from agent_ama.checks.grounding.reading import Reading
from agent_ama.checks.grounding.tables import name_key
from agent_ama.checks.grounding.words import NOT
from agent_ama.support.text import COMMON_WORDS, stems

_CAPITALISED = re.compile(r"\b[A-Z][^\W\d]+(?:[ -][A-Z][^\W\d]+)*")
_DOES = (
    r"['’]s|leads|led|ranks|tops|spent|placed|ordered|sold|sells|bought|brought|comes|came|has|had|"
    r"made|earn\w+|handled|generated|accounts|(is|was) (the|your|our|top|first)"
)


def is_borne_out(figure: Figure, binding: Binding) -> bool:
    """Whether the rows give it, or a passage or a finding does."""
    reading = binding.reading
    slot = reading.slot_at(figure.start)
    if slot and slot.is_computed:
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


def _is_in_a_text_cell(figure: Figure, reading: Reading) -> bool:
    for table in reading.tables:
        rows = select(table, reading.subject(figure.start))[0]
        for row in rows if len(rows) == 1 or not table.quantities else ():
            cells = zip(table.rows[row], table.outputs, strict=True)
            texts = [
                cell
                for cell, output in cells
                if isinstance(cell, str) and output.name in table.labels and not output.typed
            ]
            if len(rows) <= 20 and repeats(figure, figures_in(" ; ".join(texts)[:2_000])):
                return True
    return False


def is_a_condition(figure: Figure, binding: Binding) -> bool:
    """Whether it repeats a figure of the query or the user's, and does not pose as a finding."""
    reading = binding.reading
    background = reading.background
    if reading.slot_at(figure.start) and not repeats(figure, background.said_figures):
        return False
    if is_the_limit(figure, binding) or threshold_holds(figure, binding) is False:
        return False
    if not figure.bound and wants_a_figure(figure, binding):
        return False
    if repeats(figure, background.filter_figures):
        return True
    if not repeats(figure, background.said_figures):
        return False
    sentence = reading.clauses.sentence(figure.start)
    is_denied = reading.clauses.says(rf"(?<!^)({NOT})|^no(?!,)", sentence)
    is_agreed = reading.clauses.says("^yes", sentence) and not figure.bound
    has_evidence = any(is_borne_out(other, binding) for other in reading.figures)
    is_a_term = bool(figure.bound) or reading.clauses.precedes(r"-|(day|week|month|year)s?", figure.end)
    is_a_term = is_a_term and any(not t.quantities or len(t.rows) > 1 for t in reading.tables)
    return is_denied or is_a_term or (has_evidence and not (is_agreed and len(reading.figures) < 3 and figure is reading.figures[0] and bool(reading.tables)))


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
        opens = not clauses.words(range(clauses.sentence(found.start()).start, found.start())).strip()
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
