"""A model's sentences in a form that other rows can fill, and those sentences for such rows.

A row's number may come to mean another row. So unless a sentence names the row by a slot, it is
tied to the row's key; and the latest periods of a series are counted from its end.
"""

import hashlib
import math
import re
from collections.abc import Iterator, Sequence

from agent_ama.checks.sentence import words
from agent_ama.checks.sentence.amounts import Amount
from agent_ama.checks.sentence.check import LEANS_BACK, examine
from agent_ama.checks.sentence.figures import Figure
from agent_ama.checks.sentence.grounds import Grounds
from agent_ama.checks.sentence.mentions import Mention
from agent_ama.checks.sentence.slots import SLOT, Slot, fill
from agent_ama.checks.sentence.subjects import Traced
from agent_ama.checks.sentence.tables import Table, dimension_of
from agent_ama.checks.sentence.text import Text
from agent_ama.conversation import KeptSentence
from agent_ama.sources.splices import Splice, spliced
from agent_ama.vocabulary.period_names import PeriodName

LATEST_PERIODS = 2
_NONE = PeriodName()
_A_ROW = re.compile(r"@(\d+):(?:-(\d)|([0-9a-f]{8}))")
_OF_THOSE_ROWS = rf"{words.ADVICE}|{words.JUDGEMENT}|only|just|both|none|all of|rang\w+ from"


def kept_sentences(written: str, grounds: Grounds) -> tuple[KeptSentence, ...]:
    """One that gave figures and cannot be kept is there with no text. Other remarks go."""
    if not (written and grounds.tables):
        return ()
    text, traced, faults = examine(written, grounds, saw_rows=True)
    kept, follows_a_gap = [], False
    for span in _sentences(text):
        is_sound = not any(fault.position in span for fault in faults)
        is_sound &= not (follows_a_gap and text.says(LEANS_BACK, span))
        is_sound &= not any(_is_a_verdict(text, one) for one in text.find(_OF_THOSE_ROWS, span))
        slotted = _with_slots(text, traced, span) if is_sound else ""
        sentence = _with_rows_tied(slotted, grounds.tables) if SLOT.search(slotted) else None
        has_figures = any(traced.get(figure, True) for figure in text.figures_in(span))
        if sentence or has_figures or any(slot.start in span for slot in text.slots):
            kept.append(sentence or KeptSentence(""))
        follows_a_gap = not sentence
    return tuple(kept) if any(one.text for one in kept) else ()


def _sentences(text: Text) -> Iterator[range]:
    """A line that introduces others goes with the first of them."""
    start = 0
    for span in text.sentences:
        if not text.words(span).rstrip().endswith(":") or span.stop == len(text.text):
            yield range(start, span.stop)
            start = span.stop


def _is_a_verdict(text: Text, found: re.Match[str]) -> bool:
    """No check can tell whether it still holds, unless a slot chose it or the user said it."""
    is_filled = any(slot.start <= found.start() < slot.end for slot in text.slots)
    return not (is_filled or text.grounds.has_heard_of(found[0]))


def _with_slots(text: Text, traced: Traced, span: range) -> str:
    """Empty if a figure in it may stand for several things, or for one that no slot gives."""
    splices: list[Splice] = [(s.start, s.end, s.written) for s in text.slots if s.start in span]
    for figure in text.figures_in(span):
        amounts = traced.get(figure)
        if text.slot_at(figure.start, figure.end) or (not amounts and _was_given(figure, text)):
            continue
        if not (amounts and text.is_english and (slot := _slot_for(figure, amounts, text))):
            return ""
        splices.append(slot)
    for mention in text.mentions_in(span):
        if not text.slot_at(mention.start, mention.end) and (name := _slot_naming(mention, text)):
            splices.append((mention.start, mention.end, name))
    own = [(start - span.start, end - span.start, slot) for start, end, slot in splices]
    return spliced(text.text[span.start : span.stop], own)


def _was_given(figure: Figure, text: Text) -> bool:
    """By the user or by the query, as a threshold is."""
    given = (*text.grounds.users_figures, *text.grounds.query_figures)
    return figure.value in (one.value for one in given)


def _slot_for(figure: Figure, amounts: Sequence[Amount], text: Text) -> Splice | None:
    terms = {_term(amount) for amount in amounts}
    number = re.fullmatch(r"([-−+]?)\W?[\d,.]+( ?%)?", text.text[figure.start : figure.end])
    if len(terms) > 1 or not (term := terms.pop()) or figure.bound or not number:
        return None
    if term != "rows" and _was_given(figure, text):
        return None
    slot = fill(f"{{{term}}}", text.grounds.tables)[1][0]
    if not (slot.amount and math.isclose(slot.amount.value, amounts[0].value)):
        return None
    if slot.text.endswith("%") != figure.is_percent:
        return None
    currency = re.sub(r"[-−+\d,.% ]", "", number[0])
    return figure.start, figure.end, f"{currency}{{{term}}}"


def _term(amount: Amount) -> str:
    """As a slot would give it, if one can."""
    column, base = amount.column, amount.base
    if not column:
        return "rows" if amount.kind == "count" else ""
    name, rows = column.table.result.columns[column.position], amount.rows
    if len(rows) == 1:
        own = name if len(column.table.rows) == 1 else f"{name} {min(rows) + 1}"
    else:
        own = f"total {name}" if rows == column.table.shown else ""
    if amount.kind in ("cell", "total"):
        return own
    if not (own and base and base.kind in ("cell", "total") and (other := _term(base))):
        return ""
    forms = {"difference": "{0} - {1}", "change": "change {1} {0}", "share": "share {0} {1}"}
    return forms.get(amount.kind, "").format(own, other)


def _slot_naming(mention: Mention, text: Text) -> str:
    """For a name or a period that the rows' order gave, and not the user or the query."""
    if mention.parts or text.grounds.has_heard_of(text.text[mention.start : mention.end]):
        return ""
    for table, rows in mention.rows.items():
        ranking = table.shape.ranking
        own = [
            name
            for name, field in zip(table.result.columns, table.shape.fields, strict=True)
            if (
                field.role == "period"
                if mention.period
                else dimension_of(field) == mention.dimension
            )
        ]
        is_ranked = text.says(words.RANK, text.sentence_at(mention.start))
        is_ordered = _is_a_series(table) or (is_ranked and ranking and ranking.field.is_figure)
        is_that_row = len(rows) == 1 and mention.is_sure and rows <= table.shown
        if is_that_row and mention.period:
            is_that_row = mention.period.grain == table.periods.get(min(rows), _NONE).grain
        if is_ordered and is_that_row and len(own) == 1:
            slot = f"{{{own[0]} {min(rows) + 1}}}"
            is_as_stored = fill(slot, [table])[0] == text.text[mention.start : mention.end]
            return (
                slot if (mention.period and text.is_english) or is_as_stored else ""
            )  # Not "women" for F.
    return ""


def _is_a_series(table: Table) -> bool:
    return bool(table.periods) and not table.labels


def _with_rows_tied(written: str, tables: Sequence[Table]) -> KeptSentence | None:
    filled, slots = fill(written, tables)
    named = {(slot.cell[0], slot.cell[1]) for slot in slots if slot.cell}
    told = {(table, row) for slot in slots for _, table, row, _ in slot.cells}
    found = iter(slots)
    tied = SLOT.sub(lambda _: _tied(next(found), named, tables), written)
    # Where it goes through the rows one by one, another row would go unmentioned.
    counts = tuple(
        (number, len(table.shown))
        for number, table in enumerate(tables)
        if table.shown and all((table, row) in told for row in table.shown)
    )
    sentence = KeptSentence(tied, counts)
    is_faithful = fill(for_these_rows(sentence, tables), tables)[0] == filled
    return sentence if is_faithful and not any(slot.fault for slot in slots) else None


def _tied(slot: Slot, named: set[tuple[Table, int]], tables: Sequence[Table]) -> str:
    terms = {}
    for term, table, row, position in slot.cells:
        back, ranking = len(table.shown) - 1 - row, table.shape.ranking
        is_constant = len(table.rows) > 1 and len({one[position] for one in table.rows}) == 1
        is_by_a_figure = ranking and ranking.field.is_figure
        if term.endswith(" last") and (_is_a_series(table) or (table, row) in named):
            continue
        if _is_a_series(table):
            is_latest = back < LATEST_PERIODS and table.periods.get(row, _NONE) > table.periods.get(
                0, _NONE
            )
            place = f"-{back}" if is_latest and not is_by_a_figure else ""
        elif (table, row) in named:
            is_the_end = not back and row > 1 and (table, row - 1) not in named
            place = "-0" if is_the_end else ""
        else:
            place = _key(table, row) if table.labels and not is_constant else ""
        if place:
            terms[term] = f"{table.result.columns[position]} @{tables.index(table)}:{place}"
    pattern = "|".join(map(re.escape, sorted(terms, key=len, reverse=True)))
    whole = rf"(?<!\w)(?<!total )({pattern})(?!\w)(?=[^?]*\?|[^|]*$)"
    return re.sub(whole, lambda found: terms[found[1]], slot.written) if terms else slot.written


def _key(table: Table, row: int) -> str:
    fields = table.shape.fields
    keys = [at for at, field in enumerate(fields) if field.is_key] or [
        at for at, field in enumerate(fields) if not (field.is_figure or field.role == "period")
    ]
    cells = repr([table.rows[row][at] for at in keys])
    return hashlib.sha256(cells.encode(errors="replace")).hexdigest()[:8]


def for_these_rows(sentence: KeptSentence, tables: Sequence[Table]) -> str:
    """With ordinary slots. Empty if the rows that it speaks of are not all there."""

    def number(place: re.Match[str]) -> int:
        table = tables[int(place[1])]
        if place[2]:
            return max(len(table.shown) - int(place[2]), 0) * (not table.result.rows_cut)
        rows = [row for row in table.shown if _key(table, row) == place[3]]
        return rows[0] + 1 if len(rows) == 1 else 0

    has_its_rows = all(len(tables[at].shown) == count for at, count in sentence.row_counts)
    if not (has_its_rows and all(map(number, _A_ROW.finditer(sentence.text)))):
        return ""
    return _A_ROW.sub(lambda place: str(number(place)), sentence.text)
