"""What a reader sees a column called: on an axis, or at the head of a table."""

import re

from agent_ama.events import Result
from agent_ama.outputs.plain import one_line
from agent_ama.sources.query import Query
from agent_ama.wording.sentences.labels import column_labels
from agent_ama.wording.sentences.result_words import ResultWords

_RANGE = re.compile(r"\b(\d{1,3}) (\d{1,3})\b")
_SAY_NOTHING = ("percent", "percentage", "pct", "rate", "result")


def labels_of(result: Result, query: Query | None) -> list[str]:
    labels = column_labels(result, query, prefer_aliases=True)
    if query and result.shape and any(label in _SAY_NOTHING for label in labels):
        told = ResultWords(result, query, ())
        labels = [
            told.name(field) if label in _SAY_NOTHING and field.operation == "share" else label
            for label, field in zip(labels, told.fields, strict=True)
        ]
    return [one_line(_RANGE.sub(_as_a_range, re.sub(r"\bpct\b", "%", one))) for one in labels]


def _as_a_range(found: re.Match[str]) -> str:
    """`days_1_30` was written for 1–30."""
    return f"{found[1]}–{found[2]}" if int(found[1]) < int(found[2]) else found[0]
