"""Trace every figure and name in a model's sentence to the rows, the question or the schema.

The check leans towards rejecting: a sentence that fails is only replaced by a plainer one.
"""

import calendar
import re
from collections.abc import Iterator, Sequence

from agent_ama.brief.briefer import Brief
from agent_ama.checks.constants import written_constants
from agent_ama.checks.figures import NUMBER_WORDS, Numbers, figures_in
from agent_ama.checks.finding import Review
from agent_ama.events import Cell, Result
from agent_ama.text import COMMON_WORDS, fold, quoted_phrases, singular, stems, written_words
from agent_ama.wording.excerpt import excerpt

_ADMITS_A_CUT = re.compile(
    r"\b(first|some|including|include|such as|for example|among|starting)\b", re.I
)
_SHAPE = re.compile(r"\b(tables?|views?|columns?|fields?)\b", re.IGNORECASE)
_DAY = re.compile(r"\b(\d{4})-(\d\d)(?:-\d\d)?\b")
_HARMLESS = {singular(word) for word in (*COMMON_WORDS, *NUMBER_WORDS, "id", "sql", "ama", "agent")}


def untraced(
    sentence: str, brief: Brief, reviews: Sequence[Review], *, is_a_claim: bool = True
) -> list[str]:
    """The figures and names in `sentence` that nothing accounts for.

    A question back, or a word on what is missing, is no claim: it may name what the data lacks.
    """
    numbers, texts = Numbers(), [brief.question, *(turn.question for turn in brief.recall.turns)]
    # A claim with no query has no figures, not even the user's own: "Yes, there are 4,217."
    may_quote = reviews or not is_a_claim
    asked = [figure.value for text in texts for figure in figures_in(text)] if may_quote else []
    numbers.add(asked)
    for review in reviews:
        if review.result:
            texts += _gather(review, review.result, numbers, asked)
    sentence = _without_schema_facts(sentence, brief)
    known = set().union(*map(stems, texts))
    figures = [f.text for f in figures_in(sentence) if not numbers.account_for(f)]
    days = [day[0] for day in _DAY.finditer(sentence) if not any(day[0] in text for text in texts)]
    return [*figures, *days, *(_unknown_names(sentence, brief, known) if is_a_claim else ())]


def hides_a_cut(sentence: str, result: Result) -> bool:
    """Whether a sentence about part of a result could pass for one about the whole."""
    if excerpt(result).is_whole:
        return False
    gives_total = any(figure.value == result.total_rows for figure in figures_in(sentence))
    return not (gives_total or _ADMITS_A_CUT.search(sentence))


def _gather(review: Review, result: Result, numbers: Numbers, asked: list[float]) -> list[str]:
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
        numbers.add([result.total_rows])
    months = [int(day[2]) for text in texts for day in _DAY.finditer(text) if int(day[2]) <= 12]
    month_names = [f"{calendar.month_name[m]} {calendar.month_abbr[m]}" for m in months]
    filters = [text.name for _, text in review.query.text_filters()] if review.query else []
    return [*texts, *month_names, *filters, *review.notes]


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
    stored = [match.words for match in brief.profile.values.look_up(sentence) if match.exact]
    for name in dict.fromkeys([*quoted_phrases(sentence), *capitalised, *stored]):
        if not stems(name) <= allowed:
            yield name


def is_about_shape(sentence: str, brief: Brief) -> bool:
    tables = brief.profile.schema.tables
    return (
        bool(_SHAPE.search(sentence)) or sum(stems(t.name) <= stems(sentence) for t in tables) > 1
    )
