"""Judge a reply that rests on no query. It may converse, ask or quote, but claim nothing new."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent_ama.answering.candidate import Candidate, Ending
from agent_ama.answering.small_talk import Topic, asks_what_a_name_means, reply_on, topic_in
from agent_ama.answering.structure import may_be_about_structure
from agent_ama.brief.briefer import Brief
from agent_ama.checks.query_run import QueryRun
from agent_ama.checks.sentence.check import check_reply, check_sentence
from agent_ama.checks.sentence.figures import figures_in
from agent_ama.checks.sentence.grounds import Grounds
from agent_ama.checks.sentence.language import is_english
from agent_ama.knowledge.documents import Passage
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.describe import described
from agent_ama.models.replies import Reply
from agent_ama.sources.query import Query
from agent_ama.support.text import stems, topic_words, written_words

MAX_CHOICES = 4
NO_ANSWER_YET = (
    "That was no answer. To say anything new about the data, run a query. "
    "Otherwise reply in one of the forms described, with its marker."
)
NO_QUERY_RAN = "No query was run for this reply."
NOT_ALL_CERTAIN = "Not all of the earlier answers were certain."
_A_PLACE_IN_A_LIST = re.compile(r"(?i)\b(top|bottom|first|last|latest|exactly|and|to) $")
MAX_PROPOSED_DIGITS = 3
_WANTS_MORE_THAN_FIGURES = re.compile(
    r"(?i)^\W*(is|are|was|were|do|does|did|has|have|will)\b|\b(why|should|if|draft|write|explain)\b"
)


@dataclass(frozen=True)
class Judgement:
    """With an `objection` the model gets one more try, and `candidate` is what stands otherwise."""

    candidate: Candidate
    objection: str = ""


def grounds_for(brief: Brief, runs: Sequence[QueryRun], passages: Sequence[Passage]) -> Grounds:
    questions = (*(record.question for record in brief.recall.turns), brief.question)
    return Grounds(
        brief.profile,
        runs,
        said=[
            brief.instructions,
            *brief.other_notes,
            *(question.in_full for question in questions),
        ],
        quoted=[f"{passage.citation} {passage.text}" for passage in passages],
    )


def needs_a_model(question: str, runs: Sequence[QueryRun]) -> bool:
    """Code's sentence tells one query's rows, in English. It gives no yes, reason or advice."""
    is_one_query = len(runs) == 1 and not (runs[0].result and runs[0].result.code)
    return not (is_one_query and is_english(question)) or bool(
        _WANTS_MORE_THAN_FIGURES.search(question)
    )


def judge(reply: Reply, brief: Brief, passages: Sequence[Passage]) -> Judgement:
    if reply.marker == "READONLY":
        return Judgement(Candidate(Ending.READ_ONLY))
    if reply.marker == "REMEMBER" and reply.words:
        return Judgement(Candidate(Ending.REMEMBER, reply.words))
    if reply.marker == "ASK":
        asked, *choices = [part.strip() for part in reply.words.split("|") if part.strip()] or [""]
        words = _unless_faulty(asked, brief)
        offered = filter(None, (_without_claims(choice, brief) for choice in choices))
        return Judgement(Candidate(Ending.ASK, words, choices=tuple(offered)[:MAX_CHOICES]))
    if reply.marker == "MISSING":
        return Judgement(Candidate(Ending.MISSING, _unless_faulty(reply.words, brief)))
    if passages and reply.words and reply.marker != "OFFTOPIC":
        sentence = check_sentence(reply.words, grounds_for(brief, (), passages), saw_rows=True)
        words = "" if sentence.faults else sentence.text
        return Judgement(Candidate(Ending.DOCUMENT, words, passages=tuple(passages)))
    return _conversation(reply, brief)


def _conversation(reply: Reply, brief: Brief) -> Judgement:
    topic, words = topic_in(brief), reply.words
    if reply.marker == "OFFTOPIC":
        return Judgement(reply_on(topic, brief) if topic else Candidate(Ending.OFF_TOPIC))
    is_sound = bool(_unless_faulty(words, brief))
    has_figures = any(map(str.isdigit, words))
    doubt = _doubt(words, brief)
    if topic:
        chat = Candidate(Ending.CHAT, words, reservations=doubt)
        return Judgement(chat if is_sound else reply_on(topic, brief))
    if not words:
        return Judgement(Candidate(Ending.FAILED), NO_ANSWER_YET)
    # A reply that speaks of a table may be taken for a finding about its rows.
    is_on_subject = bool(topic_words(words) & brief.profile.words)
    caveat = (NO_QUERY_RAN, *doubt) if brief.names_the_data or is_on_subject or has_figures else ()
    is_a_definition = brief.names_the_schema and asks_what_a_name_means(brief.question.text)
    lists_the_tables = _lists_the_tables(words, brief)
    is_of_the_schema = is_a_definition or lists_the_tables or _describes_a_table(words, brief)
    if is_sound and (reply.marker == "CHAT" or is_of_the_schema):
        return Judgement(Candidate(Ending.CHAT, words, reservations=caveat))
    if is_sound and words.endswith("?") and brief.names_the_data:
        return Judgement(Candidate(Ending.ASK, words))
    if lists_the_tables:  # It may have miscounted them.
        return Judgement(reply_on(Topic.TABLES, brief), NO_ANSWER_YET)
    return Judgement(_fallback(reply, brief, is_sound, is_on_subject, caveat), NO_ANSWER_YET)


def _fallback(
    reply: Reply, brief: Brief, is_sound: bool, is_on_subject: bool, caveat: tuple[str, ...]
) -> Candidate:
    if is_sound and is_on_subject and not brief.names_the_data:
        return Candidate(Ending.CHAT, reply.words, reservations=caveat)
    if is_on_subject or brief.names_the_schema or reply.marker == "CHAT":
        return Candidate(Ending.UNBACKED)
    return Candidate(Ending.OFF_TOPIC)


def _doubt(words: str, brief: Brief) -> tuple[str, ...]:
    was_unsure = any(answer.status == "unsure" for answer in brief.earlier)
    return (NOT_ALL_CERTAIN,) if was_unsure and any(map(str.isdigit, words)) else ()


def _unless_faulty(words: str, brief: Brief) -> str:
    """The words, if all that they state is known from the schema or from earlier answers."""
    schema, dialect = brief.profile.schema, brief.profile.database.dialect
    runs = []
    for result in (one.result for answer in brief.earlier for one in answer.evidence):
        query = Query.parse(result.sql or "", schema, dialect)
        shaped = result if result.shape else described(result, query, model_of(brief.profile))
        runs.append(QueryRun(result.sql, query, shaped))
    sentence = check_reply(words, grounds_for(brief, runs, ()))
    return "" if sentence.faults else sentence.text


def _without_claims(choice: str, brief: Brief) -> str:
    """A choice may propose a threshold or a period. A count or an exact amount must be known."""
    if not _states_a_figure(choice, brief) or _unless_faulty(choice, brief):
        return choice
    bare = re.sub(r" *\([^()]*\)", "", choice)
    return "" if _states_a_figure(bare, brief) else bare


def _states_a_figure(text: str, brief: Brief) -> bool:
    for figure in figures_in(text):
        is_proposed = figure.bound or _A_PLACE_IN_A_LIST.search(text[: figure.start])
        is_a_year = re.fullmatch(r"(19|20)\d\d", figure.text.strip())
        if is_proposed or is_a_year or figure.text.strip() in brief.question.in_full:
            continue
        noun = stems(" ".join(text[figure.end :].split()[:1]))
        tables = brief.profile.schema.tables
        is_a_count = figure.value and any(stems(table.bare_name) == noun for table in tables)
        if is_a_count or len(re.sub(r"\D", "", figure.text).strip("0")) > MAX_PROPOSED_DIGITS:
            return True
    return False


def _describes_a_table(words: str, brief: Brief) -> bool:
    tables = brief.profile.schema.tables
    return any(_names_most(words, [column.name for column in table.columns]) for table in tables)


def _lists_the_tables(words: str, brief: Brief) -> bool:
    names = [table.name for table in brief.profile.schema.tables if not table.is_view]
    return may_be_about_structure(brief) and _names_most(words, names)


def _names_most(words: str, names: Sequence[str]) -> bool:
    """As they are stored, which no claim about rows does."""
    written = f" {' '.join(written_words(words))} "
    named = [name for name in names if f" {' '.join(written_words(name))} " in written]
    return len(named) > max(2, len(names) / 2)
