"""Decide whether a model's words may be shown: its answer, or a reply that ran no query."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sqlglot import exp

from agent_ama.checks.grounding.binding import Binding
from agent_ama.checks.grounding.clauses import NAME, is_english
from agent_ama.checks.grounding.directions import Verdict, directions
from agent_ama.checks.grounding.faults import (
    is_a_condition,
    is_a_schema_count,
    is_borne_out,
    unknown_periods,
    wrong_names,
)
from agent_ama.checks.grounding.grounds import Background, Grounds, repeats
from agent_ama.checks.grounding.labels import without_guessed_currency, wrong_records
from agent_ama.checks.grounding.ranks import ranks
from agent_ama.checks.grounding.reading import Reading
from agent_ama.checks.grounding.reply import reply_faults, without_questions
from agent_ama.checks.grounding.slots import SLOT, SLOTS, Filled, SlotError, column_slots, fill
from agent_ama.checks.grounding.tables import ResultTable
from agent_ama.checks.grounding.words import HIGHEST, JUDGEMENT, LOWEST, NOT, PART
from agent_ama.support.text import shorten

__all__ = ["SLOTS", "Grounds", "Sentence", "check_reply", "check_sentence"]

MAX_CHARACTERS = 4_000
MAX_FIGURES = 60
MAX_FAULTS = 4
_TOO_LONG = "It is too long: answer in a few sentences."
_YES_OR_NO = re.compile(
    r"(?i)^\W*(yes|no|ja|nein|oui|non|sí|sim|não|是的|不是|はい|いいえ)(?![a-z])"
)
_A_JUDGEMENT = rf"{JUDGEMENT}|majority|^(all(?![- ]time| told| in all)|every|most|none)"
_INTRODUCES = re.compile(
    r"(?i)^(here|these|below|the following|(this|the) (table|list|chart|result)s? |hier|voici|"
    r"aquí|est[oa]s son|ecco|aqui|以下|下面).*|.*[:：]$"
)
_IS_FOR_ONE = re.compile(r"\b(is|was|has) (the )?\{|\} (is|was|has|leads|\w+s (the )?most)\b")


@dataclass(frozen=True)
class Sentence:
    """`text` has its slots filled. Each fault is a reason that the model can act on."""

    text: str
    faults: tuple[str, ...]


def check_sentence(written: str, grounds: Grounds, *, saw_rows: bool) -> Sentence:
    """Without `saw_rows`, whatever the rows cannot confirm is a fault, since it was a guess."""
    written = written.strip()
    if not written or len(written) > MAX_CHARACTERS:
        return Sentence(written, (_TOO_LONG if written else "There is no sentence.",))
    written, background = without_guessed_currency(written, grounds), Background(grounds)
    try:
        text, slots = _filled(written, background, saw_rows)
    except SlotError as error:
        return Sentence(written, (shorten(str(error), 200),))
    reading = Reading(text, background, slots)
    if len(reading.figures) > MAX_FIGURES:
        return Sentence(text, (_TOO_LONG,))
    binding = Binding(reading)
    verdicts = [*directions(binding), *ranks(binding, allow_noted_ties=saw_rows)]
    faults = [
        *_untraced_figures(binding),
        *unknown_periods(reading),
        *wrong_names(binding),
        *wrong_records(binding, grounds),
        *(f'"{v.word}" does not hold: {v.reason}.' for v in verdicts if v.holds is False),
        *_omissions(binding),
        *(() if saw_rows else _guesses(written, binding, verdicts)),
    ]
    return _sentence(text, faults)


def check_reply(written: str, grounds: Grounds) -> Sentence:
    """A reply with no query may make no new claim. `grounds.runs` are those of earlier answers."""
    written = written.strip()
    if len(written) > MAX_CHARACTERS:
        return Sentence(written, (_TOO_LONG,))
    written = without_guessed_currency(written, grounds)
    reading = Reading(without_questions(written), Background(grounds))
    if len(reading.figures) > MAX_FIGURES:
        return Sentence(written, (_TOO_LONG,))
    return _sentence(written, reply_faults(Binding(reading)))


def _sentence(text: str, faults: Iterable[str]) -> Sentence:
    return Sentence(text, tuple(dict.fromkeys(faults))[:MAX_FAULTS])


def _filled(written: str, background: Background, saw_rows: bool) -> tuple[str, list[Filled]]:
    if not background.tables or not SLOT.search(written):
        return written, []
    table = background.tables[-1]
    columns = column_slots(written, table)
    if table.result.total_rows == 1 or not table.rows or not columns:
        return fill(written, background.tables, of_one_row=False)
    # Two lists side by side would not say what goes with what.
    is_of_one = len(columns) > 1 or bool(_IS_FOR_ONE.search(written))
    if is_of_one and not _has_a_leader(written, table, columns):
        raise SlotError("The result has several rows: say which, as in {column 1}.")
    return fill(written, background.tables, of_one_row=is_of_one)


def _has_a_leader(written: str, table: ResultTable, columns: set[int]) -> bool:
    ranking = table.ranking
    if not ranking or ranking.output.is_key or ranking.values.get(0) == ranking.values.get(1):
        return False
    words = SLOT.sub(NAME, written)
    if is_english(words):
        return bool(re.search(rf"(?i)\b({HIGHEST}|{LOWEST}|f[ua]rthest)\b", words))
    return ranking.position in columns


def _untraced_figures(binding: Binding) -> Iterator[str]:
    reading = binding.reading
    for figure in reading.figures:
        if is_borne_out(figure, binding) or is_a_condition(figure, binding):
            continue
        is_of_all = reading.clauses.follows(r"of( the| our| your| all)?", figure.start)
        is_of_schema = reading.clauses.precedes(r"tables?|views?|columns?|fields?", figure.end)
        if not ((is_of_all or is_of_schema) and is_a_schema_count(figure, reading)):
            source = "the rows give for that" if reading.tables else "the passages give"
            # A fault goes back to the model, which may not be allowed to see a slot's value.
            slot = reading.slot_at(figure.start)
            yield f"{slot.written if slot else figure.text.strip()} is not what {source}."


def _omissions(binding: Binding) -> Iterator[str]:
    """What is left unsaid can mislead too: the one figure asked for, or the rest of a list."""
    reading, clauses = binding.reading, binding.reading.clauses
    whole = range(len(reading.text))
    for table in reading.tables[-1:]:
        is_lone = len(table.rows) == len(table.outputs) == len(table.quantities) == 1
        is_worked_out = reading.choices or any(slot.is_computed for slot in reading.slots)
        if is_lone and not binding.found and not is_worked_out:
            number = table.quantities[0].values[0]
            is_a_flag = number == 1 and not reading.figures and not clauses.says(NOT, whole)
            says_none = number == 0 and (
                not reading.is_english or clauses.says(f"{NOT}|all", whole)
            )
            if not (is_a_flag or says_none):
                yield "It does not give the figure that the query found."
        named = {row for name in reading.names for row in name.rows.get(table, ())}
        is_partial = 0 < len(named) < len(table.rows) or (named and table.result.rows_cut)
        is_a_list = any(
            m.parts and clauses.follows(r"are|were|:", m.start) for m in reading.mentions
        )
        admits_it = clauses.says(rf"{PART}|others?|more|rest", whole) or binding.found
        if is_partial and is_a_list and not admits_it and not table.quantities:
            yield "It names only some of the rows, as if they were all."


def _guesses(written: str, binding: Binding, verdicts: list[Verdict]) -> Iterator[str]:
    """What a model cannot have known before it saw the rows."""
    reading, background = binding.reading, binding.reading.background
    if not reading.tables:
        return
    table = reading.tables[-1]
    fixed = SLOT.sub(NAME, written)
    introduces = _INTRODUCES.match(written) and len(table.rows) > 1
    if not (reading.slots or reading.choices or introduces):
        yield "It has no slot for what the rows say."
    if _YES_OR_NO.match(fixed) or re.search(rf"(?i)\b({_A_JUDGEMENT})\b(?! as)", fixed):
        yield "It gives a verdict before the rows are seen."
    for verdict in verdicts:
        is_chosen = any(verdict.position in choice for choice in reading.choices)
        if (
            verdict.holds is None
            and not is_chosen
            and not _is_the_querys_own(verdict, table, reading)
        ):
            yield f'The rows do not confirm "{verdict.word}".'
    for figure in reading.figures:
        given = [*background.filter_figures, *background.said_figures, *background.quoted_figures]
        if not reading.slot_at(figure.start) and not repeats(figure, given):
            yield f"{figure.text.strip()} was written before the rows were seen."
    for name in reading.names:
        is_given = background.is_in_a_query(name.key) or background.is_said(name.key)
        if not reading.slot_at(name.start) and not is_given:
            yield f"{reading.text[name.start : name.end]} was written before the rows were seen."
    families = [a.measure.family for a in binding.amounts.stated.values()]
    if not reading.is_english and len(set(families)) < len(families) and not reading.choices:
        yield "It compares figures in words that were chosen before the rows were seen."


def _is_the_querys_own(verdict: Verdict, table: ResultTable, reading: Reading) -> bool:
    """Whether the word only tells what the query picks, as in "orders above the average"."""
    if not table.query:
        return False
    if re.fullmatch(rf"(\w+[ -])?({HIGHEST}|{LOWEST}|f[ua]rthest)", verdict.word):
        return bool(table.query.tree.find(exp.Order, exp.Max, exp.Min))
    comparisons = table.query.tree.find_all(exp.GT, exp.GTE, exp.LT, exp.LTE)
    return any(node.find(exp.Literal) is not node.right for node in comparisons)
