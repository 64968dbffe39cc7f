"""A turn as the store keeps it. Each says which format it is in, and is upgraded as it is read."""

from dataclasses import asdict, replace
from typing import Any

from agent_ama.conversation import Entity, MemoryRecord, Question, Turn
from agent_ama.errors import AmaError
from agent_ama.events import Answer, Evidence, Result, Step
from agent_ama.support.exact import from_json, to_json

FORMAT = 2
MAX_ROWS_KEPT = 200
Fields = dict[str, Any]


def encode(turn: Turn) -> str:
    return to_json(
        {
            "format": FORMAT,
            "answer": _answer_fields(turn.answer),
            "records": [asdict(record) for record in turn.records],
            "revises": turn.revises,
        }
    )


def _answer_fields(answer: Answer) -> Fields:
    plain = ("question", "status", "text", "notes", "choices", "used")
    return {
        **{name: getattr(answer, name) for name in plain},
        "has_cause": answer.cause is not None,
        "evidence": [asdict(_shortened(evidence)) for evidence in answer.evidence],
        "alternatives": [_answer_fields(other) for other in answer.alternatives],
        "steps": [[step.kind, step.text] for step in answer.steps if step.kind != "request"],
    }


def _shortened(evidence: Evidence) -> Evidence:
    result = evidence.result
    if not result.source:  # Rows that no query can bring back are all kept.
        return evidence
    return replace(evidence, result=replace(result, rows=result.rows[:MAX_ROWS_KEPT]))


def decode(text: str) -> Turn:
    fields = from_json(text)
    if "format" not in fields:
        fields = _from_format_1(fields)
    records = tuple(map(_record, fields["records"]))
    return Turn(_answer(fields["answer"]), records, fields["revises"])


def _answer(fields: Fields) -> Answer:
    return Answer(
        fields["question"],
        fields["status"],
        fields["text"],
        evidence=tuple(map(_evidence, fields["evidence"])),
        notes=tuple(fields["notes"]),
        choices=tuple(fields["choices"]),
        alternatives=tuple(map(_answer, fields["alternatives"])),
        cause=AmaError(fields["text"]) if fields["has_cause"] else None,
        used=tuple(fields["used"]),
        steps=tuple(Step(text, kind=kind) for kind, text in fields["steps"]),
    )


def _evidence(fields: Fields) -> Evidence:
    kept = fields["result"]
    rows = tuple(map(tuple, kept["rows"]))
    result = Result(**kept | {"columns": tuple(kept["columns"]), "rows": rows})
    return Evidence(fields["title"], result, fields["how"], tuple(fields["notes"]))


def _record(fields: Fields) -> MemoryRecord:
    decoded: Fields = {
        "question": Question(fields["question"]["text"], tuple(fields["question"]["hints"])),
        "tables": tuple(fields["tables"]),
        "earlier_sql": tuple(fields["earlier_sql"]),
        "entities": tuple(
            Entity(**e | {"key": e["key"] and tuple(e["key"])}) for e in fields["entities"]
        ),
    }
    return MemoryRecord(**fields | decoded)


def _from_format_1(fields: Fields) -> Fields:
    """It held one result, one alternative, and one record whose question had its hints joined."""
    answer, records = fields["answer"], []
    if record := fields["turn"]:
        text, *hints = record["question"].split("\nHint: ")
        records.append(record | {"question": {"text": text, "hints": hints}, "earlier_sql": []})
        if other := answer["alternative"]:
            records.append(
                records[0] | {"sql": other["result"]["sql"], "entities": [], "filter": ""}
            )
    return fields | {"answer": _answer_from_format_1(answer), "records": records}


def _answer_from_format_1(fields: Fields) -> Fields:
    evidence = [fields | {"title": fields["question"]}] if fields["result"] else []
    others = [_answer_from_format_1(fields["alternative"])] if fields["alternative"] else []
    return fields | {"evidence": evidence, "alternatives": others, "has_cause": False}
