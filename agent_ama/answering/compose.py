"""Turn the outcome of the vote into the answer that the user is given."""

from dataclasses import replace

from agent_ama.answering.candidate import Candidate, Ending
from agent_ama.answering.evidence import answer_of, evidence_of, offers_of
from agent_ama.answering.small_talk import Topic, topic_in, topic_of
from agent_ama.answering.vote import Vote
from agent_ama.brief.briefer import Brief
from agent_ama.events import Answer, Offer, Status
from agent_ama.knowledge.notes import MAX_NOTE_CHARACTERS
from agent_ama.models.replies import OFF_TOPIC
from agent_ama.sources.limits import READ_ONLY
from agent_ama.support.text import fold, shorten
from agent_ama.wording.failures import reason_for
from agent_ama.wording.senses import senses_of

MAX_QUOTED_CHARACTERS = 1_500
MAX_REASON_CHARACTERS = 300
NO_REPLY = "The model gave no usable reply. Try asking another way."
NO_QUERY = (
    "I could not back an answer with a query, so I will not guess. "
    "Try naming what to count or list."
)
TABLES_AS_THINGS = (
    'I took "tables" to mean those in your records. If not, ask: Which tables are in the database?'
)
UNCONFIRMED = "I could not confirm this by working it out a second way."


def compose(brief: Brief, vote: Vote) -> Answer:
    winner, *others = vote.readings
    if winner.analysis and winner.ending == Ending.CHAT:
        return winner.analysis
    if winner.ending != Ending.ROWS:
        return _without_rows(brief, winner)
    offers = offers_of([run for one in vote.readings if not one.analysis for run in one.runs])
    if vote.is_sure:
        answer = _from_rows(brief, replace(winner, reservations=()), "answered")
        return answer.offering(offers) if offers else answer
    answer = _from_rows(brief, winner, "unsure")
    answer = answer.offering(offers) if offers else answer
    if not (others or winner.doubts or winner.reservations):
        return replace(answer, notes=(*answer.notes, UNCONFIRMED))
    alternatives = [_from_rows(brief, one, "unsure") for one in others]
    rival = (
        alternatives[0].result if others and not (winner.corrects or others[0].corrects) else None
    )
    if senses := answer.result and rival and senses_of(answer.result, rival):
        answer, alternatives = (
            replace(answer, sense=senses[0]),
            [replace(alternatives[0], sense=senses[1])],
        )
    return replace(answer, alternatives=tuple(alternatives))


def _from_rows(brief: Brief, candidate: Candidate, status: Status) -> Answer:
    question, runs = brief.question.text, candidate.runs
    if candidate.analysis:
        return _with_an_analysis(brief, candidate, candidate.analysis, status)
    evidence = [evidence_of(run, "" if runs[1:] else question) for run in runs]
    answer = answer_of(runs, evidence, candidate.words)
    notes = [*answer.notes, *_near_values_used(brief, candidate)]
    if runs[-1].sql and topic_of(question) == Topic.TABLES and not topic_in(brief):
        notes.append(TABLES_AS_THINGS)
    notes += [f"Adjusted for this: {finding.fact}" for finding in candidate.corrects]
    return replace(
        answer,
        question=question,
        status=status,
        notes=(*notes, *candidate.reservations),
        used=(*_used(brief, candidate), *answer.used),
        wording=candidate.wording if candidate.words else "",
    )


def _with_an_analysis(brief: Brief, candidate: Candidate, found: Answer, status: Status) -> Answer:
    """The model's words never stand alone, as it may see a cause where the analysis saw none."""
    taken_apart = found.analysis.sql if found.analysis else ""
    own = [evidence_of(run) for run in candidate.runs if run.sql != taken_apart]
    notes = [*found.notes, *(f"{one.title}: {note}" for one in own for note in one.notes)]
    notes += [doubt.fact for doubt in candidate.doubts]
    verdict = found.text.partition("\n")[0]
    return replace(
        found,
        status=status,
        text=f"{candidate.words}\n{verdict}" if candidate.words else found.text,
        evidence=(*own, *found.evidence),
        notes=tuple(dict.fromkeys((*notes, *candidate.reservations))),
        used=(*_used(brief, candidate), *found.used),
    )


def _near_values_used(brief: Brief, candidate: Candidate) -> list[str]:
    """The model is told of stored values that resemble the user's words, and may take one up."""
    queries = [run.query for run in candidate.runs if run.query]
    filtered = {text.name for query in queries for _, text in query.text_filters()}
    typed = fold(brief.question.text)
    notes = [
        f"'{match.words}' is not stored as such, and was taken to mean '{stored.value}'."
        for match in brief.matches
        for stored in match.stored
        if match.is_near and stored.value in filtered and fold(match.words) in typed
    ]
    return list(dict.fromkeys(notes))


def _used(brief: Brief, candidate: Candidate) -> tuple[str, ...]:
    cited = (passage.citation for passage in candidate.passages)
    return tuple(dict.fromkeys((*brief.used, *_followed(brief, candidate), *cited)))


def _followed(brief: Brief, candidate: Candidate) -> list[str]:
    """The other notes from which a query has taken a value that the question does not give."""
    queries = [run.query for run in candidate.runs if run.query and brief.other_notes]
    values = {fold(text.name) for query in queries for _, text in query.text_filters()} - {""}
    taken = [f" {v} " for v in values if f" {v} " not in f" {fold(brief.question.in_full)} "]
    return [
        f'your note "{n}"' for n in brief.other_notes if any(v in f" {fold(n)} " for v in taken)
    ]


def _without_rows(brief: Brief, candidate: Candidate) -> Answer:
    question, words = brief.question.text, candidate.words
    match candidate.ending:
        case Ending.CHAT:
            return Answer(question, "answered", words, notes=candidate.reservations)
        case Ending.DOCUMENT:
            passage = candidate.passages[0]
            quotation = shorten(f'In {passage.citation}: "{passage.text}"', MAX_QUOTED_CHARACTERS)
            return Answer(question, "answered", words or quotation, used=_used(brief, candidate))
        case Ending.ASK:
            asked = words or "What exactly do you mean?"
            return Answer(question, "clarify", asked, choices=candidate.choices)
        case Ending.REMEMBER:
            note = shorten(" ".join(words.split()), MAX_NOTE_CHARACTERS)
            answer = Answer(question, "clarify", "Shall I keep this in mind from now on?")
            return answer.offering([Offer(f"Remember that {note}", note)])
        case Ending.MISSING:
            lacking = f" What is missing: {words.rstrip('.')}." if words else ""
            if brief.has_documents:
                text = f"Neither the data nor the documents answer that.{lacking}"
            else:
                text = f"The data cannot answer that.{lacking}"
            return Answer(question, "declined", text)
        case Ending.OFF_TOPIC:
            return Answer(question, "declined", OFF_TOPIC)
        case Ending.READ_ONLY:
            return Answer(question, "declined", READ_ONLY)
        case Ending.UNBACKED:
            return Answer(question, "failed", NO_QUERY)
    reason = shorten(reason_for(words), MAX_REASON_CHARACTERS) if words else NO_REPLY
    return Answer(question, "failed", f"I could not answer that. {reason}")
