"""How timings, routines and their runs are stored."""

import json
from dataclasses import asdict
from datetime import date
from typing import Any

from agent_ama.arrangement import Arrangement, Choice
from agent_ama.conversation import (
    KeptSentence,
    Progress,
    Routine,
    RoutineQuery,
    RoutineStep,
    Run,
    Seen,
    SeenRow,
)
from agent_ama.events import Analysis
from agent_ama.timing import Edge, ExportDay, MovingPeriod, Slot, Timing

ENTRY_FORMAT = 4
Fields = dict[str, Any]


def encode_entry(kept: Routine | Run | Timing) -> str:
    return json.dumps({"format": ENTRY_FORMAT, **plain_fields(kept)})


def plain_fields(kept: Routine | Run | Timing) -> Fields:
    def with_dates_as_text(pairs: list[tuple[str, Any]]) -> Fields:
        return {name: str(value) if isinstance(value, date) else value for name, value in pairs}

    return asdict(kept, dict_factory=with_dates_as_text)


def decode_timing(text: str) -> Timing:
    return timing_in(json.loads(text))


def decode_routine(text: str) -> Routine:
    fields = json.loads(text)
    arranged = fields.get("arrangement", {})
    choices = tuple(Choice(**one) for one in arranged.get("choices", ()))
    arrangement = Arrangement(**arranged | {"choices": choices})
    return Routine(tuple(map(_step, fields["steps"])), _progress(fields), arrangement)


def _progress(fields: Fields) -> Progress:
    return Progress(**_with_dates(fields["progress"], "day", "end", "start"))


def decode_run(text: str) -> Run:
    fields = with_tuples(json.loads(text))
    del fields["format"]
    steps = tuple(tuple(one and _seen(one) for one in step) for step in fields["steps"])
    return Run(**fields | {"progress": _progress(fields), "steps": steps})


def _seen(fields: Fields) -> Seen:
    rows = tuple(SeenRow(**row) for row in fields["rows"])
    decoded: Fields = {"rows": rows}
    return Seen(**_with_dates(fields, "first") | decoded)


def _step(fields: Fields) -> RoutineStep:
    queries = tuple(
        RoutineQuery(**one | {"timing": one["timing"] and timing_in(one["timing"])})
        for one in fields["queries"]
    )
    decoded: Fields = {"queries": queries, "analysis": analysis_in(fields)}
    sentences = with_tuples(fields.get("sentences", []))
    decoded["sentences"] = tuple(KeptSentence(**one) for one in sentences)
    return RoutineStep(**fields | decoded)


def timing_in(fields: Fields) -> Timing:
    fields = _with_dates(fields, "asked", "end")
    fields.pop("format", None)
    column = fields["column"] and tuple(fields["column"])
    decoded: Fields = {"spans": tuple(map(_span, fields["spans"])), "column": column}
    if export := fields.get("export"):
        decoded["export"] = ExportDay(**_with_dates(export, "day", "end", "named", "written"))
    return Timing(**fields | decoded)


def _span(fields: Fields) -> MovingPeriod:
    first, after = (
        Edge(**_with_dates(edge, "day", "origin")) if edge else None
        for edge in (fields["first"], fields["after"])
    )
    slots = tuple(Slot(**slot) for slot in fields["slots"])
    return MovingPeriod(first, after, slots, fields["is_a_reference"])


def _with_dates(fields: Fields, *names: str) -> Fields:
    return fields | {name: date.fromisoformat(fields[name]) for name in names if fields.get(name)}


def analysis_in(fields: Fields) -> Analysis | None:
    kept = fields.get("analysis")
    return Analysis(**kept | {"arguments": tuple(kept["arguments"])}) if kept else None


def with_tuples(kept: Any) -> Any:
    if isinstance(kept, dict):
        return {name: with_tuples(value) for name, value in kept.items()}
    return tuple(map(with_tuples, kept)) if isinstance(kept, list) else kept
