"""A reply that ran no query may explain, suggest and sum up, but makes no new claim."""

import re
from collections.abc import Iterator, Sequence

from agent_ama.checks.sentence import words
from agent_ama.checks.sentence.directions import Claim
from agent_ama.checks.sentence.faults import unknown_periods
from agent_ama.checks.sentence.figures import Figure
from agent_ama.checks.sentence.mentions import Mention
from agent_ama.checks.sentence.own_numbers import repeats
from agent_ama.checks.sentence.subjects import Traced
from agent_ama.checks.sentence.text import Text
from agent_ama.support.text import singular, spoken, stems, topic_words

# The options of a question back come after it, each behind a bar.
_QUESTION = re.compile(r"(?:[^.!?？。:\n]|\.(?=\S))*[?？](?:\s*\|[^\n]*)?")
_METHOD = (
    r"i(['’]\w+)?(?!\S| (can )?(see|saw|found|notice|think|believe|say|checked))|"
    r"me|you can|you could|you might|ask\w*|try|means?|meaning|query|count(ed|s|ing)|"
    r"includ\w+|exclud\w+|left out|leaves? out|added|summed|sorted|ranked by|group\w+|divided|"
    r"multiplied|calculat\w+|comput\w+|based on|tables?|columns?|fields?|holds?|records?|stores|"
    r"covers?|link\w+|belongs?|if|when|whether|would|needs?|cannot|can['’]t|let"
)
_A_SUGGESTION = r"can|could|might|would|ask|try|if|whether|let|need\w*"
_AN_EXAMPLE = r"(such as|like|includ\w+|for example,?|e\.g\.,?|\()[^.;]*"
_A_QUANTIFIER = re.compile(
    r"\b(?:all|every|most|no|none|few|many|nearly all|the majority)(?: of)?(?: the| your| our)?"
    r"(?P<noun>(?: \w+){1,2}?) (?:are|is|have|has|had|were|was|come|do|did|\w+ed)\b"
)
_A_RESTRICTION = (
    r"(count|includ|cover|us|add|sum)\w* (only|just)|only (count|includ|cover)\w*|"
    r"exclude[sd]|(left|leaves|filter\w+) out"
)
_AN_OPINION = (
    r"^\W*(yes|no)(?=, (?!that|this|it))|(is|are|was|were|looks?|seems?|doing|perform\w+) "
    rf"(\w+ly |very |quite )?({words.JUDGEMENT}|growing|rising|falling|declining|increasing)|"
    rf"{words.NAME} (is |are |was |were )?(often|usually|always|rarely|never|tends?)"
)


def without_questions(text: str) -> str:
    return _QUESTION.sub(lambda found: " " * (len(found[0]) - 1) + "\n", text)


def new_claims(text: Text, traced: Traced, claims: Sequence[Claim]) -> Iterator[str]:
    for figure in text.figures:
        if not (
            figure in traced or _is_of_the_schema(figure, text) or _is_of_the_method(figure, text)
        ):
            yield f"{figure.text.strip()} comes from no query."
    yield from (fault.reason for fault in unknown_periods(text))
    for sentence in text.sentences:
        has_evidence = any(traced.get(figure) for figure in text.figures_in(sentence))
        if not text.says(_A_SUGGESTION, sentence):
            yield from _new_qualifiers(sentence, text, has_evidence)
        for claim in claims:
            if claim.start in sentence and _is_unbacked(claim, text, has_evidence):
                yield f'No query shows that "{claim.word}" holds.'
        if not text.figures_in(sentence) and _is_a_verdict(sentence, text):
            yield "It makes a claim about the rows that no query has shown."


def _is_unbacked(claim: Claim, text: Text, has_evidence: bool) -> bool:
    """ "I sorted them from highest to lowest" claims nothing."""
    sentence = text.sentence_at(claim.start)
    is_a_claim = not text.says(_METHOD, sentence)
    if claim.holds is None:
        return is_a_claim and not has_evidence and _is_about_the_data(sentence, text)
    return not claim.holds and (
        is_a_claim or bool(text.mentions_in(text.statement_at(claim.start)))
    )


def _new_qualifiers(sentence: range, text: Text, has_evidence: bool) -> Iterator[str]:
    """An earlier figure, or the account of it, may not be narrowed in a way that no query was."""
    grounds = text.grounds
    is_narrowed = text.says(_A_RESTRICTION, sentence) and not text.says(words.NOT, sentence)
    is_narrowed &= bool(grounds.tables)
    if is_narrowed and not re.search(
        r"(?i)\b(where|having|case|limit)\b", " ".join(grounds.queries)
    ):
        yield "No query left any rows out."
    for one in _unqueried(sentence, text):
        name = text.text[one.start : one.end]
        is_an_example = text.follows(_AN_EXAMPLE, one.start)
        is_harmless = (
            one.period or one.dimension == "hour" or is_an_example or grounds.has_heard_of(name)
        )
        if has_evidence or is_narrowed or not is_harmless:
            yield f"No query was about {name}."


def _unqueried(sentence: range, text: Text) -> Iterator[Mention]:
    for mention in text.mentions_in(sentence):
        for one in () if mention.is_range else mention.members:
            is_in_a_query = text.grounds.has_in_a_query(text.text[one.start : one.end])
            is_known = is_in_a_query or any(one.rows.values()) or one.rules_out
            if one.is_sure and not (is_known or text.says(words.NOT, text.clause_at(one.start))):
                yield one


def _is_of_the_schema(figure: Figure, text: Text) -> bool:
    """How many tables or columns there are; or rows or values, where the profile has them all."""
    profile = text.grounds.profile
    tables, nouns = (
        profile.schema.tables,
        list(map(singular, text.next_words(figure.end, 2).split())),
    )
    is_narrowed = any(not one.period for one in text.mentions_in(text.clause_at(figure.start)))
    views = sum(table.is_view for table in tables)
    counts = (
        [len(tables), len(tables) - views]
        if "table" in nouns
        else [views]
        if "view" in nouns
        else []
    )
    named = stems(" ".join([text.text, *text.grounds.said[-3:]]))
    for table in tables:
        is_named = stems(table.bare_name) <= named or len(tables) == 1
        if is_named and {"column", "field"} & set(nouns):
            counts.append(len(table.columns))
        is_its_noun = singular(spoken(table.bare_name)) in (*nouns, " ".join(nouns))
        counts_its_rows = is_its_noun or (is_named and {"row", "record"} & set(nouns))
        for column in table.columns:
            held = profile.column((table.name, column.name))
            is_its_kind = singular(spoken(column.name).rpartition(" ")[2]) in nouns
            if held.complete and (is_its_kind or (counts_its_rows and held.is_unique)):
                counts.append(len(held.values))
    return any(map(figure.fits, counts)) and not (
        is_narrowed and not text.says(_AN_EXAMPLE, text.clause_at(figure.start))
    )


def _is_of_the_method(figure: Figure, text: Text) -> bool:
    """ "Multiplied by 100", "you could ask for the top 10"."""
    sentence = text.sentence_at(figure.start)
    is_suggested = text.follows(r"top|last|next|first|bottom", figure.start)
    return text.says(_METHOD, sentence) and (
        is_suggested or repeats(figure, text.grounds.query_figures)
    )


def _is_about_the_data(span: range, text: Text) -> bool:
    nouns = text.grounds.profile.words | {"revenue", "sale", "business", "profit"}
    return bool(text.mentions_in(span) or topic_words(text.words(span)) & nouns)


def _is_a_verdict(sentence: range, text: Text) -> bool:
    """ "Sales look healthy", "Yes, all customers have ordered"."""
    if text.says(_AN_OPINION, sentence) and not text.says(_METHOD, sentence):
        return _is_about_the_data(sentence, text)
    tables = {word for table in text.grounds.profile.schema.tables for word in stems(table.name)}
    return any(
        stems(found["noun"]) & tables and not text.says(_METHOD, text.clause_at(found.start()))
        for found in _A_QUANTIFIER.finditer(text.marked, sentence.start, sentence.stop)
    )
