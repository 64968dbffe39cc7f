"""A reply that ran no query may explain, suggest and sum up, but makes no new claim."""

import re
from collections.abc import Iterator

from agent_ama.checks.grounding.binding import Binding
from agent_ama.checks.grounding.clauses import NAME
from agent_ama.checks.grounding.directions import directions
from agent_ama.checks.grounding.faults import (
    is_a_condition,
    is_a_schema_count,
    is_borne_out,
    unknown_periods,
)
from agent_ama.checks.grounding.figures import Figure
from agent_ama.checks.grounding.grounds import repeats
from agent_ama.checks.grounding.ranks import ranks
from agent_ama.checks.grounding.reading import Reading
from agent_ama.checks.grounding.tables import name_key
from agent_ama.checks.grounding.words import NOT
from agent_ama.support.text import stems

# The options of a question back come after it, each behind a bar.
_QUESTION = re.compile(r"(?:[^.!?？。:\n]|\.(?=\S))*[?？](?:\s*\|[^\n]*)?")
_METHOD = (
    r"i|i['’]\w+|me|you can|you could|you might|ask\w*|try|means?|meaning|query|count(ed|s|ing)|"
    r"includ\w+|exclud\w+|left out|leaves? out|added|summed|sorted|ranked by|group\w+|divided|"
    r"multiplied|calculat\w+|comput\w+|based on|tables?|columns?|fields?|holds?|records?|stores|"
    r"covers?|link\w+|belongs?|if|when|whether|would|needs?|cannot|can['’]t|let"
)
_A_QUANTIFIER = re.compile(
    r"\b(?:all|every|most|no|none|few|many|nearly all|the majority)(?: of)?(?: the| your| our)?"
    r"(?P<noun>(?: \w+){1,2}?) (?:are|is|have|has|had|were|was|come|do|did|\w+ed)\b"
)
_THERE_IS = re.compile(r"^\W*(yes|no),")
_AN_EXAMPLE = r"(such as|like|includ\w+|for example,?|e\.g\.,?|\()[^.;]*"


def without_questions(text: str) -> str:
    return _QUESTION.sub(lambda found: " " * (len(found[0]) - 1) + "\n", text)


def reply_faults(binding: Binding) -> Iterator[str]:
    reading, clauses = binding.reading, binding.reading.clauses
    background = reading.background
    for figure in reading.figures:
        if not _is_known(figure, binding):
            yield f"{figure.text.strip()} comes from no query."
    yield from unknown_periods(reading)
    for name in reading.strangers:
        is_known = any(
            knows(name.key)
            for knows in (background.is_in_a_query, background.is_quoted, background.is_said)
        )
        if not is_known and not clauses.follows(_AN_EXAMPLE, name.start):
            yield f"{reading.text[name.start : name.end]} comes from no query."
    for verdict in (*directions(binding), *ranks(binding)):
        sentence = clauses.sentence(verdict.position)
        is_a_claim = not clauses.says(_METHOD, sentence) and not background.is_quoted(
            name_key(verdict.word)
        )
        is_confirmed = verdict.holds or _has_evidence(sentence, binding)
        is_of_a_row = bool(reading.mentions_in(clauses.statement(verdict.position)))
        if verdict.holds is False and (is_a_claim or is_of_a_row):
            yield f'"{verdict.word}" does not hold: {verdict.reason}.'
        elif is_a_claim and not is_confirmed and _is_about_the_data(sentence, reading):
            yield f'No query shows that "{verdict.word}" holds.'
    for sentence in clauses.sentences():
        if _is_a_verdict(sentence, reading) and not _has_evidence(sentence, binding):
            yield "It makes a claim about the rows that no query has shown."


def _is_known(figure: Figure, binding: Binding) -> bool:
    reading, clauses = binding.reading, binding.reading.clauses
    sentence = clauses.sentence(figure.start)
    if is_borne_out(figure, binding):
        return True
    # "93 customers are in Peru" is no fact of the schema, though there be 93 customers.
    is_narrowed = any(m.start in clauses.statement(figure.start) for m in reading.strangers)
    is_narrowed = is_narrowed and not clauses.says("such as|like|including", sentence)
    if is_a_schema_count(figure, reading) and not is_narrowed:
        return True
    if clauses.says(_METHOD, sentence) and not _THERE_IS.match(clauses.words(sentence)):
        is_suggested = clauses.follows(r"top|last|next|first|bottom", figure.start)
        if is_suggested or repeats(figure, reading.background.query_figures):
            return True
    is_denied = clauses.says(rf"(?<!^)({NOT})", sentence)
    return (is_denied or _has_evidence(sentence, binding)) and is_a_condition(figure, binding)


def _has_evidence(sentence: range, binding: Binding) -> bool:
    return any(is_borne_out(figure, binding) for figure in binding.reading.figures_in(sentence))


def _is_about_the_data(span: range, reading: Reading) -> bool:
    words = reading.clauses.words(span)
    nouns = reading.background.profile.words | {"revenue", "sale", "business", "profit"}
    return NAME in words or bool(stems(words) & nouns - {"the", "of", "to", "in", "is", "data"})


def _is_a_verdict(sentence: range, reading: Reading) -> bool:
    clauses = reading.clauses
    words = clauses.words(sentence)
    if reading.figures_in(sentence):
        return False
    is_of_method = clauses.says(rf"{_METHOD}|^\W*\w+, (that|this|it)", sentence)
    if _THERE_IS.match(words) and not is_of_method:
        return _is_about_the_data(sentence, reading)
    tables = {
        word for table in reading.background.profile.schema.tables for word in stems(table.name)
    }
    return any(
        stems(found["noun"]) & tables
        and not clauses.says(_METHOD, clauses.statement(found.start()))
        for found in _A_QUANTIFIER.finditer(clauses.text, sentence.start, sentence.stop)
    )
