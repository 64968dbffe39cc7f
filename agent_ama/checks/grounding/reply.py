"""A reply that ran no query may explain, suggest and sum up, but makes no new claim."""

import re
from collections.abc import Iterator

from agent_ama.checks.grounding.arithmetic import may_be_a_change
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
from agent_ama.checks.grounding.words import JUDGEMENT, NOT
from agent_ama.support.text import COMMON_WORDS, stems

# The options of a question back come after it, each behind a bar.
_QUESTION = re.compile(r"(?:[^.!?？。:\n]|\.(?=\S))*[?？](?:\s*\|[^\n]*)?")
_METHOD = (
    r"i(['’]\w+)?(?!\S| (can )?(see|saw|found|notice|think|believe|say))|"
    r"me|you can|you could|you might|ask\w*|try|means?|meaning|query|count(ed|s|ing)|"
    r"includ\w+|exclud\w+|left out|leaves? out|added|summed|sorted|ranked by|group\w+|divided|"
    r"multiplied|calculat\w+|comput\w+|based on|tables?|columns?|fields?|holds?|records?|stores|"
    r"covers?|link\w+|belongs?|if|when|whether|would|needs?|cannot|can['’]t|let"
)
_A_QUANTIFIER = re.compile(
    r"\b(?:all|every|most|no|none|few|many|nearly all|the majority)(?: of)?(?: the| your| our)?"
    r"(?P<noun>(?: \w+){1,2}?) (?:are|is|have|has|had|were|was|come|do|did|\w+ed)\b"
)
_A_SUGGESTION = r"can|could|might|would|ask|try|if|whether|let|need\w*"
_A_RESTRICTION = (
    r"(count|includ|cover|us|add|sum)\w* (only|just)|only (count|includ|cover)\w*|"
    r"exclude[sd]|(left|leaves|filter\w+) out"
)
_AN_OPINION = (
    rf"(is|are|was|were|looks?|seems?|doing|perform\w+) (\w+ly |very |quite )?({JUDGEMENT})|"
    rf"{NAME} (is |are |was |were )?(often|usually|always|rarely|never|tends?)"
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
        if reading.tables and not clauses.says(_A_SUGGESTION, sentence):
            yield from _new_qualifiers(sentence, binding)
        if _is_a_verdict(sentence, reading) and not _has_evidence(sentence, binding):
            yield "It makes a claim about the rows that no query has shown."


def _new_qualifiers(sentence: range, binding: Binding) -> Iterator[str]:
    """An earlier figure, or the account of it, may not be narrowed in a way that no query was."""
    reading, clauses = binding.reading, binding.reading.clauses
    background = reading.background
    figures = [figure for figure in reading.figures_in(sentence) if figure in binding.found]
    is_a_restriction = clauses.says(_A_RESTRICTION, sentence) and not clauses.says(NOT, sentence)
    if is_a_restriction and all(t.is_whole and not t.has_a_condition for t in reading.tables):
        yield "No query left any rows out."
    for mention in (*reading.mentions_in(sentence), *reading.strangers):
        is_denied = clauses.says(NOT, clauses.statement(mention.start))
        if mention.start not in sentence or is_denied or mention.is_range:
            continue
        is_its_own = mention.selects or (mention.key and background.is_in_a_query(mention.key))
        if not is_its_own and (figures or is_a_restriction):
            yield f"No query was about {reading.text[mention.start : mention.end]}."
    for figure in figures:
        described = re.match(r" ([a-z]+) ([a-z]+)", clauses.text[figure.end :])
        nouns = {word for amount in binding.found[figure] for word in amount.measure.words}
        if described and stems(described[2]) & nouns and described[1] not in COMMON_WORDS:
            is_a_comparison = may_be_a_change(figure, clauses)
            if not is_a_comparison and not stems(described[1]) <= background.earlier_words:
                yield f'No query was about "{described[0].strip()}".'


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
    if (_THERE_IS.match(words) or clauses.says(_AN_OPINION, sentence)) and not is_of_method:
        return _is_about_the_data(sentence, reading)
    tables = {
        word for table in reading.background.profile.schema.tables for word in stems(table.name)
    }
    return any(
        stems(found["noun"]) & tables
        and not clauses.says(_METHOD, clauses.statement(found.start()))
        for found in _A_QUANTIFIER.finditer(clauses.text, sentence.start, sentence.stop)
    )
