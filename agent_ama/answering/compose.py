"""Turn one or two readings of a question into the answer that the user is given."""

import math
import re
from dataclasses import replace
from functools import partial

from agent_ama.answering.candidate import OFF_TOPIC, Candidate, Ending
from agent_ama.brief.briefer import Brief
from agent_ama.checks.finding import CheckContext, QueryRun
from agent_ama.checks.grounding.sentence import hides_a_cut, is_about_shape, misreports, ungrounded
from agent_ama.checks.sql.intent import unexplained
from agent_ama.checks.sql.outcome import is_blank
from agent_ama.events import Answer, Result
from agent_ama.sources.limits import READ_ONLY, Limits
from agent_ama.support.compare import holds
from agent_ama.support.text import shorten
from agent_ama.wording.how import how
from agent_ama.wording.summary import cut_notice, summarise

# A needless question back costs the user less than being told, wrongly, that data is missing.
SURE_ENOUGH_TO_GIVE_UP = {Ending.ASK: 0.4, Ending.MISSING: 0.8}
MAX_CHOICES = 4
MAX_WORDS_CHARACTERS = 1_500
_ANY_WILL_DO = re.compile(r"\b(some|any|a few|samples?|examples?)\b", re.IGNORECASE)
_WHOLE_LIST = Limits(timeout_seconds=3)
NO_QUERY = (
    "I could not back an answer with a query, so I will not guess. "
    "Try naming what to count or list."
)


def orders_a_change(question: str) -> bool:
    """Only verbs with no other sense: "add up" and "update me on" ask questions."""
    return bool(re.match(r"\W*(please\W+)?(delete|erase|wipe|truncate|insert)\s", question, re.I))


def gave_up_too_readily(first: Candidate, brief: Brief) -> bool:
    """A small model often wavers between a query and a refusal, even when the data is named."""
    gave_up = first.ending in (Ending.OFF_TOPIC, Ending.MISSING, Ending.ASK, Ending.WORDS)
    means_it = first.confidence >= SURE_ENOUGH_TO_GIVE_UP.get(first.ending, math.inf)
    if first.ending == Ending.ASK and first.words.count("|") < 2:
        means_it = False  # With nothing to choose between, it has only reworded the question.
    return gave_up and brief.touches_the_data and not means_it


def wants_second_way(first: Candidate, *, small_model: bool) -> bool:
    if first.review:
        return bool(first.review.sql and (small_model or first.review.doubts))
    return small_model and first.ending == Ending.FAILED


def agree(brief: Brief, one: QueryRun, other: QueryRun) -> bool:
    """Extra columns do not make a different answer; nor does another pick, if any would do."""
    if _same_rows(one.result, other.result):
        return True
    queries = [review.query for review in (one, other) if review.query]
    is_a_pick = any(q.tree.args.get("limit") and not q.tree.args.get("order") for q in queries)
    if len(queries) < 2 or not is_a_pick or not _ANY_WILL_DO.search(brief.question):
        return False
    database = brief.profile.database
    return _same_rows(*(database.probe(query.without_limit(), _WHOLE_LIST) for query in queries))


def _same_rows(one: Result | None, other: Result | None) -> bool:
    if not (one and other) or one.total_rows != other.total_rows:
        return False
    return holds(one.rows, other.rows, ordered=False) or holds(other.rows, one.rows, ordered=False)


def decide(
    brief: Brief, first: Candidate, second: Candidate | None
) -> tuple[Answer, list[QueryRun]]:
    """The answer, and the reviews behind it and behind its alternative."""
    readings = [reading for reading in (first, second) if reading and reading.review]
    if not readings or first.ending == Ending.READ_ONLY:
        answer = _without_rows(brief, first)
        return replace(answer, used=_used(brief, first) * (answer.status == "answered")), []
    readings = [r for r in readings if r.review and r.review.sql] or readings
    readings.sort(key=partial(_weakness, brief))
    best, *others = [reading.review for reading in readings if reading.review]
    agreed = bool(others) and agree(brief, best, others[0])
    if agreed and _says_more(others[0], best):
        readings.reverse()
        best, others = others[0], [best]
    answer = from_rows(brief, readings[0])
    # Naming a town that is stored somewhere does not make it a question about the data.
    if first.overruled_a_refusal and not (brief.names_the_schema or brief.carries_on):
        notes = (*answer.notes, "This may not be something that your data can answer.")
        answer = replace(answer, status="unsure", notes=notes)
    if second is None or agreed:
        return answer, [best]
    if others and (best.doubts or not others[0].doubts):
        rival = from_rows(brief, readings[1])
        return replace(answer, status="unsure", alternative=rival), [best, *others]
    if others:
        return answer, [best]
    unconfirmed = "I could not confirm this by working it out a second way."
    return replace(answer, status="unsure", notes=(*answer.notes, unconfirmed)), [best]


def _says_more(one: QueryRun, other: QueryRun) -> bool:
    """Of two that agree, a column or two more may be the other half of the question."""
    assert one.result and other.result
    extra = len(one.result.columns) - len(other.result.columns)
    return 0 < extra <= 2 and len(one.doubts) <= len(other.doubts)


def _weakness(brief: Brief, reading: Candidate) -> tuple[int, ...]:
    review = reading.review
    assert review and review.result
    rows = review.result.rows
    only_repeats_one_row = len(rows) > 1 and len(set(rows)) == 1
    strays = unexplained(CheckContext(review.query, brief, repairable=False)) if review.query else 0
    return len(review.doubts), is_blank(review.result), only_repeats_one_row, strays


def from_rows(brief: Brief, reading: Candidate) -> Answer:
    review = reading.review
    assert review and review.result
    result, words = review.result, _plain(reading.words)
    evidence = [tried for tried in reading.tried if tried is review or not tried.doubts]
    sound = words and not (
        hides_a_cut(words, result)
        or misreports(words, result)
        or ungrounded(words, brief, evidence, reading.passages)
    )
    return Answer(
        brief.question,
        "unsure" if review.is_uncertain else "answered",
        words if sound else summarise(result, None if result.code else review.query),
        result,
        how(review.query) + " Then the calculation below." * bool(result.code)
        if review.query
        else None,
        notes=(*review.notes, *cut_notice(result)),
        used=_used(brief, reading),
    )


def _used(brief: Brief, reading: Candidate) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*brief.used, *(passage.citation for passage in reading.passages))))


def _without_rows(brief: Brief, reading: Candidate) -> Answer:
    question, words = brief.question, _plain(reading.words)
    on_topic = brief.names_the_schema or brief.recall.turns or brief.has_documents
    if reading.ending == Ending.OFF_TOPIC or (
        reading.ending == Ending.MISSING
        and reading.confidence < SURE_ENOUGH_TO_GIVE_UP[Ending.MISSING]
        and not on_topic
    ):
        return Answer(question, "declined", OFF_TOPIC)
    if reading.ending == Ending.READ_ONLY:
        return Answer(question, "declined", READ_ONLY)
    if reading.ending == Ending.FAILED:
        cause = (
            f"The last query failed ({shorten(words, 200)})"
            if words
            else "The model gave no usable reply"
        )
        return Answer(
            question, "failed", f"I could not answer that. {cause}. Try asking another way."
        )
    if reading.ending == Ending.ASK:
        asked, *choices = [part.strip() for part in words.split("|") if part.strip()] or [""]
        if not asked or ungrounded(asked, brief, reading.tried, is_a_claim=False):
            asked = "What exactly do you mean?"
        return Answer(question, "clarify", asked, choices=tuple(choices[:MAX_CHOICES]))
    if reading.ending == Ending.MISSING:
        named = words and not ungrounded(words, brief, reading.tried, is_a_claim=False)
        lacking = f" What is missing: {words.rstrip('.')}." if named else ""
        sources = "Neither the data nor the documents" if brief.has_documents else "The data cannot"
        return Answer(question, "declined", f"{sources} answer that.{lacking}")
    if reading.passages:
        is_sound = words and not ungrounded(words, brief, (), reading.passages)
        quotation = f'In {reading.passages[0].citation}: "{reading.passages[0].text}"'
        return Answer(
            question, "answered", words if is_sound else shorten(quotation, MAX_WORDS_CHARACTERS)
        )
    return _from_words(brief, words)


def _from_words(brief: Brief, words: str) -> Answer:
    """With no query and no marker, only the schema or a question back can be the subject."""
    question = brief.question
    if not ungrounded(words, brief, ()):
        if words.endswith("?") and brief.touches_the_data:
            return Answer(question, "clarify", words)
        if is_about_shape(brief):
            return Answer(question, "answered", words)
    if brief.names_the_schema or brief.carries_on or is_about_shape(brief):
        return Answer(question, "failed", NO_QUERY)
    return Answer(question, "declined", OFF_TOPIC)


def _plain(words: str) -> str:
    """Without the Markdown that models add unasked; the rows have a table of their own."""
    prose = re.sub(r"^\s*\|.*$|^\s*Thought:.*\n", "", words, flags=re.M)
    prose = re.sub(r"```.*?(```|\Z)", "", prose, flags=re.S)
    prose = re.sub(r"\*\*|`|^\s*(Final )?Answer:\s*", "", prose, flags=re.M | re.I)
    return shorten(re.sub(r"\n\s*\n+", "\n", prose).strip(), MAX_WORDS_CHARACTERS)
