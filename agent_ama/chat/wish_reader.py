"""A model judges whether a message asks for a report, a chart, an export or a routine.

It is shown the user's message and nothing else. So no stored value or document can have a file
written: the most that one can do is to bring about this call.
"""

import re
from dataclasses import dataclass, replace

from agent_ama.answering.candidate import Candidate, Ending
from agent_ama.answering.small_talk import topic_of
from agent_ama.answering.strategies.easy_choices import EasyChoices
from agent_ama.brief.briefer import Brief
from agent_ama.chat.wish_forms import FORMAT, ONE_PAGE, STYLE_ALONE, wish_of
from agent_ama.events import Wish
from agent_ama.models.plain_sql import PlainSqlModel
from agent_ama.models.replies import final_words
from agent_ama.outputs.charts.kinds import KIND_WORDS
from agent_ama.support.text import fold, stems, topic_words

WISHES = EasyChoices(
    "Say what each message to a data assistant asks for, in any language.\n"
    "QUESTION: only facts or figures, shown on the screen.\n"
    "REPORT: a document or slides to pass on. PAGE: the same, on one page.\n"
    "CHART: a chart on the screen. PICTURE: a chart saved as a file.\n"
    "EXPORT: rows saved as a file.\n"
    "ROUTINE: to keep these questions for another time. RUN: to run those that were kept.\n"
    'Then copy the words that say of which data, or write "that" for what was already found.',
    (
        ("I need something in Word to hand to the trustees", "REPORT that"),
        ("Give me a report of kilos by breed", "QUESTION"),
        ("Stick those in a spreadsheet", "EXPORT that"),
        ("Graph kilos by month and let me have it as a JPEG", "PICTURE kilos by month"),
        ("How many keepers sent a picture?", "QUESTION"),
        ("Boil it all down to one sheet of paper for the chair", "PAGE that"),
        ("Keep these so I can ask them every Friday", "ROUTINE (friday) that"),
        ("Mach daraus ein Kreisdiagramm", "CHART (pie) that"),
        ("Honey exports by town", "QUESTION"),
        ("I want all hives bought in 2020 in a CSV", "EXPORT all hives bought in 2020"),
        ("Do my spring routine again", "RUN (spring) that"),
        ("Could I see the cost of each breed visually?", "CHART the cost of each breed"),
        ("What is the total in this spreadsheet?", "QUESTION"),
        ("Slides for the open day, please", "REPORT that"),
        ("Download the graph", "PICTURE that"),
        ("Which hives are due a routine check?", "QUESTION"),
    ),
)
SURE_ENOUGH = 0.5
_REPLY = re.compile(
    r"\W*(?P<kind>REPORT|PAGE|CHART|PICTURE|EXPORT|ROUTINE|RUN)\b[*: ]*"
    r"(?:\((?P<word>[^()]*)\))?(?P<subject>.*)"
)
_SIGN = re.compile(
    rf"(?i)\b(?:{FORMAT}|(?:report|chart|graph|plot|diagram|histogram|export|routine)s?|visual\w*|"
    r"summary|memo|write.{0,16}up|pager?|pie|draw|download|save|a file|send|e-?mail|forward|print|"
    r"re-?run|run (?:my|the|our)|(?:keep|repeat|remember) th[eo]se)\b"
)
_A_FORMAT = re.compile(rf"(?i)\b{FORMAT}\b")
_A_CHART = re.compile(r"(?i)\b(?:chart|graph|plot)\b")
_INTO_A_FORMAT = re.compile(rf"(?i)\b(?:as|to|into) (?:an? )?(?:\S+\.)?{FORMAT}\b")
_TO_TAKE_AWAY = re.compile(
    rf"(?i)\b(?:{FORMAT}|file|save|download|send|e-?mail|write|for (?:my|our))\b"
)
_POINTS_BACK = re.compile(r"(?i)\b(?:that|this|it|them|these|those)\b")
_NO_SUBJECT = re.compile(
    rf"(?i)(?:(?:that|this|it|them|these|those|the|an?|all|same|rows|list|table|results?|answers?|"
    rf"chart|graph|plot|{STYLE_ALONE}) )* ?"
)


@dataclass(frozen=True)
class WishReader:
    """A model that `is_told` what the chat can make says so itself, when it sees such a wish."""

    model: PlainSqlModel
    is_told: bool

    def goes_first(self, brief: Brief) -> bool:
        return not self.is_told and _has_a_sign(brief)

    def follows(self, brief: Brief, candidate: Candidate) -> bool:
        """Even one that was told may refuse, or give just the rows."""
        if candidate.sees_a_wish or not self.is_told:
            return candidate.sees_a_wish
        if candidate.ending == Ending.ROWS or candidate.analysis:
            return bool(_INTO_A_FORMAT.search(brief.question.text))
        is_a_refusal = candidate.ending not in (Ending.ASK, Ending.DOCUMENT, Ending.REMEMBER)
        return is_a_refusal and _has_a_sign(brief)

    def read(self, brief: Brief) -> Wish | None:
        text = " ".join(brief.question.text.split())
        reply = WISHES.ask(self.model, brief, text)
        said = _REPLY.match(final_words(reply))
        if not said:
            return None
        kind, word = said["kind"], fold(said["word"] or "")
        is_sure = reply.response_metadata.get("confidence", 1) >= SURE_ENOUGH
        if kind in ("ROUTINE", "RUN"):
            name = word.replace(" ", "-")[:30]
            return Wish("routine" if kind == "ROUTINE" else "run", name=name) if is_sure else None
        # Where a format is named, a small model wavers over which kind, and the format settles it.
        if not (is_sure or _A_FORMAT.search(text)):
            return None
        subject = _subject(said["subject"], text)
        rest = re.sub(re.escape(subject), "", text, count=1, flags=re.I)
        # A small model names a style unasked. Code finds any that the user named.
        wish = _made(kind, word if self.is_told else "", rest)
        leaves_data_out = _names_the_data(rest.replace(wish.name, ""), brief)
        is_of_new_data = subject or (leaves_data_out and not _POINTS_BACK.search(text))
        # A small model takes "a report of sales" and "export sales" for orders too readily.
        if is_of_new_data and wish.suffix and not (self.is_told or _TO_TAKE_AWAY.search(rest)):
            return None
        if not is_of_new_data or (wish.kind == "report" and not subject):
            return wish
        # The whole message is asked, if the model's part of it may have lost a condition.
        is_whole = rest != text and not leaves_data_out
        return replace(wish, subject=f"Show {subject}" if is_whole else text)


def _subject(written: str, text: str) -> str:
    """Without any words on what to make of it. Empty if it only points back."""
    subject = written.strip(' .?!*"')
    if into := _INTO_A_FORMAT.search(subject):
        subject = subject[: into.start()].strip()
    elif subject.lower() not in text.lower():
        subject = subject.partition(" as ")[0]
    return "" if _NO_SUBJECT.fullmatch(f"{subject} ") else subject


def _made(kind: str, word: str, words: str) -> Wish:
    if kind in ("REPORT", "PAGE"):
        wish = wish_of("report", words)
        return replace(wish, style=ONE_PAGE) if kind == "PAGE" and wish.kind == "report" else wish
    if kind == "EXPORT" and _A_CHART.search(words) and not _A_FORMAT.search(words):
        kind = "PICTURE"
    wish = wish_of("export" if kind == "EXPORT" else "chart", words)
    if wish.kind == "chart" and not wish.style and re.fullmatch(KIND_WORDS, word):
        wish = replace(wish, style=word)
    return replace(wish, suffix=".png") if kind == "PICTURE" and not wish.suffix else wish


def _names_the_data(words: str, brief: Brief) -> bool:
    values = {word for match in brief.matches if match.exact for word in stems(match.words)}
    named = topic_words(_SIGN.sub("", words)) & (brief.profile.words | values)
    return bool(named or re.search(r"\d\d", words))


def _has_a_sign(brief: Brief) -> bool:
    """A word that may ask for something to be made, and that this data gives no other meaning."""
    profile, question = brief.profile, brief.question.text
    signs = (found[0] for found in _SIGN.finditer(question))
    return not topic_of(question) and any(
        not (stems(sign) <= profile.words or profile.values.exactly(sign)) for sign in signs
    )
