"""Things that users say about the conversation itself, and replies to them that need no model.

A capable model words these replies itself. The phrases only let its reply stand when it forgot to
mark it, and stand in when that reply fails its check.
"""

import re
from enum import Enum

from agent_ama.analysis.first_look import row_counts, summary
from agent_ama.analysis.gist import Gist
from agent_ama.analysis.questions import questions_about
from agent_ama.answering.candidate import Candidate, Ending
from agent_ama.answering.structure import may_be_about_structure
from agent_ama.brief.briefer import Brief
from agent_ama.checks.query_run import QueryRun
from agent_ama.events import Answer
from agent_ama.meaning.data_model import model_of
from agent_ama.sources.listings import list_tables
from agent_ama.support.text import fold

_FILLER = r"(?:ok|okay|so|and|now|please|sorry|hm+|wait|right|just|(?:can|could|would) you)"
_THAT = r"(?:that|this|it|these|those|(?:that|this|the|your|these|those)(?: last)? (?:results?|" \
    r"answers?|numbers?|figures?|table))"  # fmt: skip
_DATA = r"(?:here|(?:this|the|my|our) (?:data|database|data ?set|file|spreadsheet))"
_PRAISE = (
    r"(?:(?:many )?thanks?(?: you)?|thx|ty|cheers|great|perfect|nice|good|cool|brilliant|awesome|"
    r"excellent|lovely|got it|i see|makes sense|(?:much )?appreciated?|helpful|helps|useful|"
    r"(?:vielen )?danke?|merci|(?:muchas )?gracias|grazie|obrigad[oa]|bedankt)"
)
_EMPHASIS = r"(?:a lot|so much|very|much|really|that|this|s|is|was|it|all|for|the|your|help|" \
    r"again|work|job|i|needed|what|exactly|schon|beaucoup|mille)"  # fmt: skip

_ABOUT_A_NAME = re.compile(
    r"what (do|does) .+ (mean|stand for)|(what|which) (\w+ ){0,5}(columns?|fields?)( \w+){0,5}"
)


class Topic(Enum):
    THANKS = rf"(?:{_EMPHASIS} )*{_PRAISE}(?: (?:{_PRAISE}|{_EMPHASIS}))*"
    EXPLANATION = (
        rf"what do(?:es)? (?:{_THAT}|you) (?:actually )?mean(?: by {_THAT})?|"
        rf"explain(?: {_THAT})?(?: to me)?(?: again| in \w+ (?:words|terms|english))?|"
        rf"(?:explain |tell me )?how (?:did you|you|was {_THAT}) "
        rf"(?:get|got|work|calculat|comput)\w*(?: out)?(?: {_THAT})?(?: out)?|"
        rf"i don t (?:understand|get|follow)(?: {_THAT})?"
    )
    SUGGESTIONS = (
        rf"what (?:else |(?:\w+ ){{0,3}}questions |(?:kinds?|sorts?) of things )?"
        rf"(?:can|could|should|might) (?:i|we) ask(?: you)?(?: next| (?:about )?{_DATA}| about)?|"
        rf"what can you (?:do|tell me)|(?:any|give me some) (?:ideas|suggestions)|"
        rf"suggest (?:some |a few )?questions|what(?: s| is) (?:in )?{_DATA}(?: about)?|"
        rf"(?:give me )?an overview(?: of {_DATA})?|(?:describe|tell me about) {_DATA}"
    )
    RECAP = (
        r"(?:sum up|summari[sz]e|recap|(?:give me )?a (?:\w+ )?(?:summary|recap)(?: of)?)"
        r"(?: (?:everything|all (?:this|that)|(?:this|our|the) (?:conversation|chat|findings)|"
        r"what (?:we|you)(?: ve| have)? \w+(?: out)?))?(?: so far)?|"
        r"what (?:have|did) we (?:found|find|learn\w*)(?: out)?(?: so far)?"
    )
    TABLES = (
        rf"(?:what|which|how many|list|show)(?: me| are)?(?: all)?(?: the)? tables"
        rf"(?: are there| are present| do (?:we|i|you) have| exist)?(?: in {_DATA})?"
    )


def topic_of(question: str) -> Topic | None:
    for topic in Topic:
        if re.fullmatch(
            rf"(?:{_FILLER} )*(?:{topic.value})(?: for me)?(?: please)?", fold(question)
        ):
            return topic
    return None


def topic_in(brief: Brief) -> Topic | None:
    """In a restaurant's data, "how many tables are there?" is no small talk."""
    topic = topic_of(brief.question.text)
    return None if topic == Topic.TABLES and not may_be_about_structure(brief) else topic


def asks_what_a_name_means(question: str) -> bool:
    """As in "what does RequiredDate mean?" or "which columns does it have?"."""
    return bool(_ABOUT_A_NAME.fullmatch(fold(question)))


def reply_on(topic: Topic, brief: Brief) -> Candidate:
    schema, earlier = brief.profile.schema, brief.earlier
    if topic == Topic.TABLES:
        return Candidate(Ending.ROWS, runs=(QueryRun(None, result=list_tables(schema)),))
    if topic == Topic.THANKS:
        lines = ["You are welcome. Ask me anything else about your data."]
    elif topic == Topic.SUGGESTIONS:
        sizes = row_counts(brief.profile.database)
        lines = [f"The data has {summary(schema, sizes)}.", "You could ask:"]
        lines += questions_about(Gist(schema, sizes, model_of(brief.profile)))
    elif not earlier:
        lines = ["Nothing has been worked out yet. Ask a question about your data first."]
    elif topic == Topic.EXPLANATION:
        last = earlier[-1]
        lines = [f'For "{last.question}" the answer was: {_with_its_notes(last)}']
        lines += [f"It was worked out like this:\n{one.how}" for one in last.evidence if one.how]
    else:
        lines = ["So far:", *(f"- {one.question} {_with_its_notes(one)}" for one in earlier)]
    return Candidate(Ending.CHAT, "\n".join(lines))


def _with_its_notes(answer: Answer) -> str:
    said = " ".join((answer.text, *answer.notes))
    return f"{said} (Not certain.)" if answer.status == "unsure" else said
