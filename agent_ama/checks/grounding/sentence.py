"""Trace every figure and name in a model's sentence to the rows, the question or the schema.

The check leans towards rejecting: a sentence that fails is only replaced by a plainer one.
"""

import calendar
import re
from collections.abc import Iterator, Sequence

from agent_ama.brief.briefer import Brief
from agent_ama.checks.finding import QueryRun
from agent_ama.checks.grounding.figures import NUMBER_WORDS, Figure, Numbers, figures_in
from agent_ama.checks.sql.constants import written_constants
from agent_ama.events import Cell, Result, Row
from agent_ama.knowledge.documents import Passage
from agent_ama.support.text import (
    COMMON_WORDS,
    fold,
    quoted_phrases,
    singular,
    stems,
    written_words,
)
from agent_ama.wording.excerpt import excerpt

_ADMITS_A_CUT = re.compile(
    r"\b(first|some|including|include|such as|for example|among|starting)\b", re.I
)
_SHAPE = re.compile(
    r"\b(tables|views|columns?|fields?|schema|structure|describe|related?|(what|which) table|"
    r"(this|the|my) (database|data)|can i ask|(what|which) (kinds? of )?(data|information))\b",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[.,;](?!\d)(?! *[$€£]?\d)|\band\b|\n")
_DAY = re.compile(r"\b(\d{4})-(\d\d)(?:-\d\d)?\b")
_NO_NAMES = "agent almost ama approximately followed id leading mr mrs ms nearly roughly sql"
_HARMLESS = {singular(word) for word in (*COMMON_WORDS, *NUMBER_WORDS, *_NO_NAMES.split())}


def ungrounded(
    sentence: str,
    brief: Brief,
    reviews: Sequence[QueryRun],
    passages: Sequence[Passage] = (),
    *,
    is_a_claim: bool = True,
) -> list[str]:
    """The figures and names in `sentence` that nothing accounts for.

    A question back, or a word on what is missing, is no claim: it may name what the data lacks.
    """
    numbers, texts = Numbers(), [brief.question, *(turn.question for turn in brief.recall.turns)]
    # A claim with no query has no figures, not even the user's own: "Yes, there are 4,217."
    may_quote = reviews or not is_a_claim
    asked = [figure.value for text in texts for figure in figures_in(text)] if may_quote else []
    numbers.add(asked)
    for passage in passages:
        texts.append(f"{passage.citation} {passage.text}")
        numbers.add(figure.value for figure in figures_in(texts[-1]))
    for review in reviews:
        if review.result:
            texts += _gather(review, review.result, numbers, asked)
    sentence = _without_schema_facts(sentence, brief)
    known = set().union(*map(stems, texts))
    figures = [f.text for f in figures_in(sentence) if not numbers.account_for(f)]
    days = [day[0] for day in _DAY.finditer(sentence) if not any(day[0] in text for text in texts)]
    return [*figures, *days, *(_unknown_names(sentence, brief, known) if is_a_claim else ())]


def misreports(sentence: str, result: Result) -> bool:
    """Whether figures that each have a source are still used to say something false."""
    stated = list(figures_in(sentence))
    if len(result.rows) == 1 and len(result.rows[0]) == 1:
        # "Yes, there are 4,217", echoing the question, where the one result was 93.
        cell, lone = result.rows[0][0], Numbers()
        if isinstance(cell, int | float):
            lone.add([cell])
            says_none = cell == 0 and re.search(r"\b(no|none|nothing|nobody)\b", sentence, re.I)
            return not (says_none or any(map(lone.account_for, stated)))
    return any(_borrows_a_figure(clause, result.rows) for clause in _CLAUSE_END.split(sentence))


def _borrows_a_figure(clause: str, rows: Sequence[Row]) -> bool:
    """A clause that names one row, with a figure that belongs to another."""
    words = f" {fold(clause)} "
    named = [row for row in rows if any(f" {fold(c)} " in words for c in row if isinstance(c, str))]
    if len(named) != 1:
        return False

    def has(row: Row, figure: Figure) -> bool:
        return any(figure.fits(cell) for cell in row if isinstance(cell, int | float))

    return any(not has(named[0], f) and any(has(r, f) for r in rows) for f in figures_in(clause))


def hides_a_cut(sentence: str, result: Result) -> bool:
    """Whether a sentence about part of a result could pass for one about the whole."""
    if excerpt(result).is_whole:
        return False
    gives_total = any(figure.value == result.total_rows for figure in figures_in(sentence))
    return not (gives_total or _ADMITS_A_CUT.search(sentence))


def _gather(review: QueryRun, result: Result, numbers: Numbers, asked: list[float]) -> list[str]:
    """Add a result's numbers to `numbers`, and return its text."""
    constants = written_constants(review.query) if review.query else set()
    constant_numbers = {figure.value for text in constants for figure in figures_in(text)}

    def measures(cells: Sequence[Cell]) -> list[float]:
        return [c for c in cells if isinstance(c, int | float) and abs(c) not in constant_numbers]

    seen = excerpt(result)
    rows = result.rows[: seen.rows]
    texts = [
        cell for row in rows for cell in row if isinstance(cell, str) and cell not in constants
    ]
    numbers.add(figure.value for text in texts for figure in figures_in(text))
    for row in rows:
        numbers.add(measures(row))
    if len(rows) == 1:
        numbers.add_pairs(measures(rows[0]) + asked)
    for column in zip(*rows, strict=True) if seen.is_whole else ():
        numbers.add_series(measures(column))
        numbers.add_pairs(measures(column))
    # A lone COUNT is one row, and that does not make "there is 1 customer" true.
    is_a_lone_number = len(rows) == 1 and len(measures(rows[0])) == len(rows[0])
    if result.total_rows is not None and not is_a_lone_number:
        numbers.add([result.total_rows, seen.rows])
    months = [int(day[2]) for text in texts for day in _DAY.finditer(text) if int(day[2]) <= 12]
    month_names = [f"{calendar.month_name[m]} {calendar.month_abbr[m]}" for m in months]
    filters = [text.name for _, text in review.query.text_filters()] if review.query else []
    labels = [
        cell
        for row in rows
        for cell in row
        if cell in constants and not re.search(r"\d", str(cell))
    ]
    return [*texts, *month_names, *filters, *map(str, labels)]


def _without_schema_facts(sentence: str, brief: Brief) -> str:
    """Take out table and column names, and true counts of them, whose digits are no claim."""
    tables = brief.profile.schema.tables
    views = sum(table.is_view for table in tables)
    named = [table for table in tables if fold(table.name) in fold(f"{sentence} {brief.question}")]
    counts = {
        "table": {len(tables), len(tables) - views},
        "view": {views},
        "column": {len(table.columns) for table in named},
    }

    def unless_true(found: re.Match[str]) -> str:
        stated = [figure.value for figure in figures_in(found[1])]
        return found[2] if stated and stated[0] in counts[singular(found[2].lower())] else found[0]

    sentence = re.sub(r"([\w,]+) (tables?|views?|columns?)\b", unless_true, sentence, flags=re.I)
    for table in tables:
        for name in (table.name, *(column.name for column in table.columns)):
            if re.search(r"\d", name) and not name.isdigit():
                sentence = sentence.replace(name, "")
    return sentence


def _unknown_names(sentence: str, brief: Brief, known: set[str]) -> Iterator[str]:
    allowed = known | brief.profile.words | _HARMLESS
    capitalised = [
        word for word in written_words(sentence) if not word.islower() and word[0].isalpha()
    ]
    # In lower case, a single word that happens to be stored somewhere is just a word.
    stored = [m.words for m in brief.profile.values.look_up(sentence) if m.exact and " " in m.words]
    for name in dict.fromkeys([*quoted_phrases(sentence), *capitalised, *stored]):
        if not stems(name) <= allowed:
            yield name


def is_about_shape(brief: Brief) -> bool:
    """Whether the schema alone could answer the question."""
    return bool(_SHAPE.search(brief.first_line)) and not any(m.marked for m in brief.matches)
