"""Decide which of a model's words may be shown: its answer, or a reply that ran no query.

A fault costs only its sentence, and code's sentence about the rows stands in. Asking the model
again costs a call, so that is kept for what code cannot write: a yes, a no, or advice.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from agent_ama.checks.sentence import faults, words
from agent_ama.checks.sentence.currency import without_guessed_currency
from agent_ama.checks.sentence.directions import directions
from agent_ama.checks.sentence.faults import Fault
from agent_ama.checks.sentence.grounds import Grounds
from agent_ama.checks.sentence.no_query import new_claims, without_questions
from agent_ama.checks.sentence.ranks import ranks
from agent_ama.checks.sentence.slots import WHICH_ROW, fill
from agent_ama.checks.sentence.subjects import Traced
from agent_ama.checks.sentence.text import Text
from agent_ama.checks.sentence.tracing import trace

MAX_CHARACTERS = 4_000
MAX_FIGURES = 80
MAX_FAULTS = 4
_TOO_LONG = "It is too long: answer in a few sentences."
_A_VERDICT = rf"{words.YES_OR_NO}|{words.ADVICE}|{words.JUDGEMENT}|so|therefore|means|probably"
LEANS_BACK = r"^\W*(that|this|these|those|it|its|they|their|he|she|so|but|together|next)"


@dataclass(frozen=True)
class Checked:
    """`text` is what was `written`, with its slots filled.

    Each fault is a reason that the model can act on.
    `before` and `after` are what stands, on either side of the first sentence that does not.
    It `needs_the_model` if it has lost what no sentence of code's could replace, such as advice.
    """

    text: str
    faults: tuple[str, ...] = ()
    before: str = ""
    after: str = ""
    needs_the_model: bool = False
    written: str = ""

    def mended(self, stand_in: str) -> str:
        """Empty if none of it stands."""
        if not (self.before + self.after).strip():
            return ""
        return re.sub(
            r"\n{3,}", "\n\n", re.sub(r" +\n", "\n", self.before + stand_in + self.after)
        ).strip()


def check_sentence(written: str, grounds: Grounds, *, saw_rows: bool) -> Checked:
    """Without `saw_rows`, a verdict that the rows cannot confirm was a guess, and is a fault."""
    written = written.strip()
    if not written or len(written) > MAX_CHARACTERS:
        return Checked(
            written, (_TOO_LONG if written else "There is no sentence.",), needs_the_model=True
        )
    text, traced, found = examine(written, grounds, saw_rows=saw_rows)
    if len(text.figures) > MAX_FIGURES:
        return Checked(text.text, (_TOO_LONG,), needs_the_model=True)
    checked = _without_faulty_sentences(text, traced, found) if found else Checked(text.text)
    return replace(checked, written=written)


def examine(written: str, grounds: Grounds, *, saw_rows: bool) -> tuple[Text, Traced, list[Fault]]:
    """The text with its slots filled, what its figures stand for, and its faults."""
    filled, slots = fill(without_guessed_currency(written, grounds), grounds.tables)
    text = Text(filled, grounds, slots)
    if len(text.figures) > MAX_FIGURES:
        return text, {}, [Fault(span.start, _TOO_LONG) for span in text.sentences]
    traced = trace(text)
    turns = list(directions(text, traced))
    found = [
        *(Fault(slot.start, slot.fault, WHICH_ROW in slot.fault) for slot in slots if slot.fault),
        *faults.untraced(text, traced),
        *faults.unknown_periods(text),
        *faults.unknown_names(text, traced),
        *faults.false_claims(text, turns),
        *faults.false_claims(
            text, list(ranks(text, traced, saw_rows=saw_rows)), may_be_the_query=not saw_rows
        ),
        *faults.omission(text, traced),
        *(() if saw_rows else faults.guesses(text, turns)),
    ]
    return text, traced, found


def check_reply(written: str, grounds: Grounds) -> Checked:
    """It stands or falls whole, as code has no sentence for it. `grounds.runs` are earlier ones."""
    written = written.strip()
    if len(written) > MAX_CHARACTERS:
        return Checked(written, (_TOO_LONG,))
    written = without_guessed_currency(written, grounds)
    text = Text(without_questions(written), grounds)
    if len(text.figures) > MAX_FIGURES:
        return Checked(written, (_TOO_LONG,))
    traced = trace(text)
    claims = [*directions(text, traced), *ranks(text, traced, saw_rows=True)]
    return Checked(written, _first_few(new_claims(text, traced, claims)))


def _first_few(reasons: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(reasons))[:MAX_FAULTS]


def _without_faulty_sentences(text: Text, traced: Traced, found: Sequence[Fault]) -> Checked:
    dropped = _dropped(text, traced, found)
    first = dropped[0] if dropped else text.sentences[0]
    after = ""
    for sentence in (one for one in text.sentences if one.start >= first.start):
        own = text.text[sentence.start : sentence.stop]
        gap = own[len(own.rstrip()) :]
        if sentence not in dropped:
            after += own
        elif sentence == first or "\n" in gap:
            after += gap
    has_lost_a_verdict = any(
        text.says(rf"{words.YES_OR_NO}|{words.ADVICE}", one) for one in dropped
    )
    return Checked(
        text.text,
        _first_few(fault.reason for fault in found),
        text.text[: first.start],
        after,
        has_lost_a_verdict or any(fault.needs_the_model for fault in found),
    )


def _dropped(text: Text, traced: Traced, found: Sequence[Fault]) -> list[range]:
    """A verdict with no figure of its own goes too, and so does "That is…" after one that went."""
    dropped: list[range] = []
    for sentence in text.sentences:
        has_evidence = any(traced.get(figure) for figure in text.figures_in(sentence))
        is_a_headline = sentence.start == 0 and text.words(sentence).rstrip().endswith(".")
        is_unbacked = not has_evidence and (is_a_headline or text.says(_A_VERDICT, sentence))
        follows_one = dropped and dropped[-1].stop == sentence.start
        leans_back = follows_one and text.says(LEANS_BACK, sentence)
        if is_unbacked or leans_back or any(fault.position in sentence for fault in found):
            dropped.append(sentence)
    return dropped
