"""Which part of the conversation an English question points at.

A capable model is given all that the memory recalls, and decides for itself. A small one would
copy any of it into its query.
"""

import re
from dataclasses import replace

from agent_ama.brief.briefer import Brief
from agent_ama.sources.dialects import literal
from agent_ama.support.text import fold, stems, topic_words

_LEAD_INS = ("and ", "what about ", "how about ", "only ", "no ", "now ", "also ", "just ", "but ")
_THE_LAST_ANSWER = re.compile(
    r"(?i)\b(it|its|they|them|their|theirs|he|him|his|she|her|hers|these|those|else|other|others|"
    r"this(?! (day|week|month|quarter|year)\b)|same|former|latter|"
    r"(first|second|third|last|that|which) one|"
    r"(of|for|in|from|by|about|is|does|did|was|has|to|with) that)\b"
)
_FURTHER_BACK = re.compile(
    r"(?i)\b(earlier|before|previous(ly)?|mentioned|talked|discussed|asked|said|told|found|named|"
    r"again|back to|at (the )?(start|beginning)|that|those)\b"
)
_VALUE = re.compile(r"'[^']+'")
_AFTER_THE_ITEMS = re.compile(" (?:WHERE|HAVING|ORDER BY|LIMIT) ")
_CORRECTS = re.compile(
    r"(?i)^\W*(no|nope|wrong|sorry|actually)\b(?! (one|orders?)\b)|"
    r"\b(i meant?|that'?s (not|wrong)|not what i|from now on)\b"
)


def with_recall_narrowed(brief: Brief) -> Brief:
    question, recall = brief.question.text, brief.recall
    refers_back = _refers_back(brief)
    narrowed = replace(
        recall,
        latest=recall.latest if refers_back else (),
        filter=recall.turns[-1].filter if refers_back and not recall.latest else "",
        earlier=recall.earlier if _FURTHER_BACK.search(question) else (),
        follow_ups=tuple(one for one in recall.follow_ups if _CORRECTS.search(one.words)),
    )
    return replace(brief, recall=narrowed)


def with_last_answer(brief: Brief) -> Brief:
    """For the adapter, which has learnt when a single answer is meant and when it is not."""
    latest, narrowed = brief.recall.latest, with_recall_narrowed(brief)
    is_single = len({(entity.table, entity.column) for entity in latest}) == len(latest)
    return (
        replace(narrowed, recall=replace(narrowed.recall, latest=latest)) if is_single else narrowed
    )


def carries_on(brief: Brief) -> bool:
    """It leans on the conversation: "and last year?", "sort them", "how many?"."""
    question = brief.question.text
    is_terse = not topic_words(question) or fold(question).startswith(_LEAD_INS)
    return _refers_back(brief) or bool(brief.recall.turns and is_terse)


def leans_on_a_doubt(short: str, brief: Brief) -> bool:
    """Whether this short query takes something over from a last answer that was unsure."""
    last = brief.recall.turns[-1] if brief.recall.turns else None
    if not (last and last.is_unsure):
        return False
    said = stems(brief.question.text)
    kept = set(_VALUE.findall(short)) & {
        *_VALUE.findall(last.short),
        *(literal(entity.value) for entity in last.entities),
    }
    has_the_same_items = _AFTER_THE_ITEMS.split(short)[0] == _AFTER_THE_ITEMS.split(last.short)[0]
    is_reworded = len(said & stems(last.question.text)) > len(said) / 2
    is_unsaid = any(not stems(value) & said for value in kept)
    return carries_on(brief) or (not is_reworded and (is_unsaid or has_the_same_items))


def _refers_back(brief: Brief) -> bool:
    return bool(brief.recall.turns and _THE_LAST_ANSWER.search(brief.question.text))
