"""What is wrong with a model's words about rows, each fault with its position."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent_ama.checks.sentence import words
from agent_ama.checks.sentence.amounts import Amount
from agent_ama.checks.sentence.directions import Claim
from agent_ama.checks.sentence.mentions import Mention
from agent_ama.checks.sentence.names import ELSEWHERE
from agent_ama.checks.sentence.own_numbers import is_in_a_proposal
from agent_ama.checks.sentence.subjects import Traced
from agent_ama.checks.sentence.tables import nouns_in
from agent_ama.checks.sentence.text import Text

_A_PROPER_NAME = re.compile(
    r"(?<=[a-z,] )[A-Z][a-z]{2,}|[A-Z][a-z]+(?<!ing)(?= (has|leads|is the)\b|(?<!s) (had|led)\b)"
)
_A_CODE = re.compile(r"\b[A-Z]+-?\d{3,}\b")
_INTRODUCES = re.compile(
    r"(?i)^(here|these|below|the following|(this|the) (table|list|chart|result)s? |hier|voici|"
    r"aquí|est[oa]s son|ecco|aqui|以下|下面).*|.*[:：]$"
)
_A_JUDGEMENT = (
    r"(is|are|was|were|looks?|did|doing|performed) (an? |very |\w+ly )?"
    rf"({words.JUDGEMENT})(?! as\b)|improved|worsened"
)
_ASKS_IF_ANY = re.compile(r"(?i)\b(any\w*|(is|are|was|were) there|duplicate\w*|same)\b")


class Fault(NamedTuple):
    """`reason` goes to the model. One that `needs_the_model` cannot be made good by code."""

    position: int
    reason: str
    needs_the_model: bool = False


def untraced(text: Text, traced: Traced) -> Iterator[Fault]:
    source = "the rows give for that" if text.grounds.tables else "the passages give"
    for figure in text.figures:
        if figure not in traced:
            yield Fault(
                figure.start, f"{text.quote(figure.start, figure.end)} is not what {source}."
            )


def unknown_periods(text: Text) -> Iterator[Fault]:
    for mention in (member for one in text.mentions for member in one.members):
        is_ahead = text.says(
            rf"{words.SUPPOSING}|next|for {words.NAME}\W*$", text.sentence_at(mention.start)
        )
        is_free = text.slot_at(mention.start, mention.end) or is_in_a_proposal(mention.start, text)
        if mention.period and not (
            is_free or (is_ahead and text.grounds.tables) or text.grounds.knows(mention.period)
        ):
            yield Fault(
                mention.start, f"{text.quote(mention.start, mention.end)} is not in the data."
            )


def unknown_names(text: Text, traced: Traced) -> Iterator[Fault]:
    """A stored name that the rows lack, or an invented one that is given some row's figure."""
    members = (one for mention in text.mentions for one in mention.members)
    strangers = [(one.start, one.end) for one in members if _is_a_stranger(one, text)]
    codes = (
        found.span()
        for found in _A_CODE.finditer(text.text)
        if text.marked[found.start()].isalpha()
    )
    for start, end in (*strangers, *codes):
        name = text.text[start:end]
        if not (
            text.grounds.has_heard_of(name) or any(name in cell for cell in text.grounds.cell_texts)
        ):
            yield Fault(start, f"{text.quote(start, end)} is not in the rows.")
    for figure, amounts in traced.items():
        if amounts and all(map(_has_a_plain_name, amounts)):
            yield from _invented_name(text, figure.start)


def _is_a_stranger(mention: Mention, text: Text) -> bool:
    is_a_name = mention.is_sure and mention.dimension != "hour" and not mention.period
    aside = rf"{words.NOT}|{words.ADVICE}|{words.SUPPOSING}|without|exclud\w+"
    return (
        is_a_name and mention.is_of_no_row and not text.says(aside, text.sentence_at(mention.start))
    )


def _has_a_plain_name(amount: Amount) -> bool:
    labels = amount.column.table.labels if amount.column and amount.kind == "cell" else []
    return not all(one.are_paraphrased for one in labels)


def _invented_name(text: Text, position: int) -> Iterator[Fault]:
    statement = text.statement_at(position)
    if not text.is_english or any(map(_names_a_row, text.mentions_in(range(statement.stop)))):
        return
    for found in _A_PROPER_NAME.finditer(text.text, statement.start, statement.stop):
        nouns = nouns_in(found[0]) - text.grounds.profile.words
        is_a_period = any(
            one.period and one.start <= found.start() < one.end for one in text.mentions
        )
        if nouns and not (
            is_a_period or text.columns_named(found[0]) or text.grounds.has_heard_of(found[0])
        ):
            yield Fault(found.start(), f"{text.quote(*found.span())} is not in the rows.")


def _names_a_row(mention: Mention) -> bool:
    return not mention.period and mention.dimension != ELSEWHERE


def false_claims(
    text: Text, claims: Sequence[Claim], *, may_be_the_query: bool = False
) -> Iterator[Fault]:
    """A wrong winner that was named before the rows were seen suggests a wrong sort."""
    for claim in claims:
        if claim.holds is False:
            word = text.quote(claim.start, claim.start + len(claim.word))
            yield Fault(claim.start, f'The rows do not bear out "{word}".', may_be_the_query)


def omission(text: Text, traced: Traced) -> Iterator[Fault]:
    """Where the query found one figure, "There are none" and a bare "Yes" are no answer."""
    tables = text.grounds.tables
    is_lone = (
        tables
        and len(tables[-1].rows) == len(tables[-1].shape.fields) == len(tables[-1].columns) == 1
    )
    if not is_lone or any(traced.values()) or text.slots or len(traced) < len(text.figures):
        return
    number, is_denied = tables[-1].columns[0].values[0], text.says(words.NOT, range(len(text.text)))
    says_none = number == 0 and (
        is_denied or not text.is_english or text.says(words.EVERY, range(len(text.text)))
    )
    if not (says_none or (number == 1 and not is_denied and not text.figures)):
        yield from (
            Fault(span.start, "It does not give the figure that the query found.")
            for span in text.sentences
        )


def guesses(text: Text, directions: Sequence[Claim]) -> Iterator[Fault]:
    """What a model cannot have known before it saw the rows, and they do not confirm."""
    rows = text.grounds.tables[-1].rows if text.grounds.tables else []
    if not (text.slots or (_INTRODUCES.match(text.text) and len(rows) > 1)):
        for span in text.sentences:
            yield Fault(span.start, "It has no slot for what the rows say.", needs_the_model=True)
    opening = re.search(words.YES_OR_NO, text.marked)
    has_some = rows and 0 not in rows[0] and _ASKS_IF_ANY.search(text.grounds.question)
    yes_or_no = [0] if opening and not (has_some and opening[1] == "yes") else []
    for position in (*yes_or_no, *_judgements(text), *_unconfirmed_trends(text, directions)):
        if not any(slot.is_a_choice and slot.start <= position < slot.end for slot in text.slots):
            yield Fault(
                position, "It gives a verdict before the rows are seen.", needs_the_model=True
            )


def _judgements(text: Text) -> Iterator[int]:
    return (found.end() - 1 for found in text.find(_A_JUDGEMENT))


def _unconfirmed_trends(text: Text, directions: Sequence[Claim]) -> Iterator[int]:
    """As "grew" is in "Revenue grew to {total}", unless the question asks for what grew."""
    for claim in directions:
        is_a_trend = re.fullmatch(rf"{words.ROSE}|{words.FELL}", claim.word)
        is_asked = claim.word[:4] in text.grounds.question.lower()
        is_hedged = text.says(rf"{words.RANK}|{words.SUPPOSING}", text.sentence_at(claim.start))
        if claim.holds is None and is_a_trend and not (is_asked or is_hedged):
            yield claim.start
