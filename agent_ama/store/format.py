"""The store's tables and entries. Each says which format it is in, and is upgraded when read."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import date, datetime

from agent_ama.conversation import (
    Entity,
    MemoryRecord,
    Question,
    Turn,
)
from agent_ama.errors import AmaError
from agent_ama.events import Answer, Evidence, Move, Movement, Offer, Result, Step
from agent_ama.shape import Field, Filter, Ranking, Shape
from agent_ama.store.saved_format import (
    ENTRY_FORMAT,
    Fields,
    analysis_in,
    plain_fields,
    timing_in,
    with_tuples,
)
from agent_ama.support.exact import from_json, to_json

FORMAT = 4
MAX_ROWS_KEPT = 200
# What brings the tables to each format. Format 2 changed only the entries in `turns`.
_UPGRADES = {
    1: (
        "CREATE TABLE threads (id INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT NOT NULL)",
        "CREATE TABLE turns (id INTEGER PRIMARY KEY, thread INTEGER NOT NULL, at TEXT NOT NULL, "
        "entry TEXT NOT NULL)",
        "CREATE TABLE lines (id INTEGER PRIMARY KEY, source TEXT NOT NULL, thread INTEGER, "
        "line TEXT NOT NULL)",
        "CREATE TABLE notes (id INTEGER PRIMARY KEY, source TEXT NOT NULL, text TEXT NOT NULL, "
        "UNIQUE (source, text))",
        "CREATE TABLE saved (source TEXT, name TEXT, question TEXT NOT NULL, sql TEXT NOT NULL, "
        "PRIMARY KEY (source, name))",
        "CREATE INDEX turns_by_thread ON turns (thread)",
    ),
    3: (
        "CREATE TABLE shapes (id INTEGER PRIMARY KEY, name TEXT NOT NULL, tables TEXT NOT NULL, "
        "fingerprint TEXT NOT NULL, UNIQUE (name, tables, fingerprint))",
        "ALTER TABLE notes ADD COLUMN shape INTEGER",
        "ALTER TABLE saved ADD COLUMN shape INTEGER",
        "ALTER TABLE saved ADD COLUMN timing TEXT",
        "ALTER TABLE saved ADD COLUMN routine TEXT",
    ),
    4: (
        "CREATE TABLE readings (id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, "
        "reading TEXT NOT NULL)",
        "CREATE TABLE verdicts (source TEXT, other TEXT, is_same INTEGER NOT NULL, "
        "columns TEXT NOT NULL, PRIMARY KEY (source, other))",
        "CREATE TABLE runs (id INTEGER PRIMARY KEY, source TEXT NOT NULL, name TEXT NOT NULL, "
        "data TEXT NOT NULL, thread INTEGER, entry TEXT NOT NULL)",
        "ALTER TABLE shapes ADD COLUMN kinds TEXT NOT NULL DEFAULT '{}'",
        "ALTER TABLE saved ADD COLUMN format INTEGER NOT NULL DEFAULT 1",
        "UPDATE saved SET format = 3 WHERE timing IS NOT NULL OR routine IS NOT NULL",
    ),
}


def version_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def upgrade(db: sqlite3.Connection) -> None:
    db.execute("BEGIN IMMEDIATE")
    version = version_of(db)  # Another chat may have been quicker.
    for reached, statements in _UPGRADES.items():
        if version < reached:
            for statement in statements:
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {reached}")
    if version == 3:
        _mark_those_of_format_3(db)
    db.commit()


def _mark_those_of_format_3(db: sqlite3.Connection) -> None:
    """0.3.0 did not mark what it saved, but its conversations show where a query was asked."""
    unknown = "SELECT rowid, source, sql FROM saved WHERE format = 1 AND shape IS NOT NULL"
    for number, source, sql in db.execute(unknown).fetchall():
        formats = [asking.format for asking in askings_of(db, source, sql)]
        if formats and 1 not in formats:
            db.execute("UPDATE saved SET format = 3 WHERE rowid = ?", (number,))


@dataclass(frozen=True)
class Asking:
    """What a query gave when it was asked, and the format that this was stored in."""

    format: int
    at: datetime
    result: Result


def askings_of(db: sqlite3.Connection, source: str, sql: str) -> Iterator[Asking]:
    """Oldest first, and without the runs of a saved question."""
    entries = db.execute(
        "SELECT at, entry FROM turns JOIN threads ON threads.id = thread "
        "WHERE source = ? AND (instr(entry, ?) OR instr(entry, ?)) ORDER BY turns.id",
        (source, json.dumps(sql), json.dumps(sql, ensure_ascii=False)),
    )
    for at, text in entries.fetchall():
        with suppress(ValueError, LookupError, TypeError):  # A damaged one tells nothing.
            answer = decode(text, date.min).answer
            if answer.result and answer.result.sql == sql and answer.question[:4] != "/run":
                stored_in = from_json(text).get("format", 1)
                yield Asking(stored_in, datetime.fromisoformat(at), answer.result)


def encode(turn: Turn) -> str:
    return to_json(
        {
            "format": ENTRY_FORMAT,
            "answer": _answer_fields(turn.answer),
            "records": [asdict(record) for record in turn.records],
            "revises": turn.revises,
            "timings": {sql: plain_fields(timing) for sql, timing in turn.timings.items()},
        }
    )


def _answer_fields(answer: Answer) -> Fields:
    plain: tuple[str, ...] = (
        "question",
        "status",
        "text",
        "notes",
        "choices",
        "used",
        "sense",
        "causes",
    )
    plain += ("hints", "wording")
    return {
        **{name: getattr(answer, name) for name in plain},
        "has_cause": answer.cause is not None,
        "analysis": asdict(answer.analysis) if answer.analysis else None,
        "movement": asdict(answer.movement) if answer.movement else None,
        "offers": list(map(asdict, answer.offers)),
        "evidence": [asdict(_shortened(evidence)) for evidence in answer.evidence],
        "alternatives": [_answer_fields(other) for other in answer.alternatives],
        "steps": [[step.kind, step.text] for step in answer.steps if step.kind != "request"],
    }


def _shortened(evidence: Evidence) -> Evidence:
    result = evidence.result
    if not result.source:  # Rows that no query can bring back are all kept.
        return evidence
    return replace(evidence, result=replace(result, rows=result.rows[:MAX_ROWS_KEPT]))


def decode(text: str, day: date) -> Turn:
    fields = from_json(text)
    if "format" not in fields:
        fields = _from_format_1(fields)
    records = tuple(map(_record, fields["records"]))
    timings = {sql: timing_in(one) for sql, one in fields.get("timings", {}).items()}
    return Turn(_answer(fields["answer"]), records, fields["revises"], day, timings)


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
        analysis=analysis_in(fields),
        offers=tuple(Offer(**one) for one in fields.get("offers", ())),
        sense=fields.get("sense", ""),
        causes=tuple(fields.get("causes", ())),
        hints=tuple(fields.get("hints", ())),
        movement=_movement(fields["movement"]) if fields.get("movement") else None,
        wording=fields.get("wording", ""),
        steps=tuple(Step(text, kind=kind) for kind, text in fields["steps"]),
    )


def _movement(kept: Fields) -> Movement:
    kept = with_tuples(kept)
    figures = tuple(Move(**one | {"field": _field(one["field"])}) for one in kept["figures"])
    return Movement(**kept | {"figures": figures})


def _evidence(fields: Fields) -> Evidence:
    kept = fields["result"]
    rows = tuple(map(tuple, kept["rows"]))
    shape = _shape(kept["shape"]) if kept.get("shape") else None
    result = Result(**kept | {"columns": tuple(kept["columns"]), "rows": rows, "shape": shape})
    ends = tuple((name, figure) for name, figure in fields.get("ends", ()))
    notes, is_detail = tuple(fields["notes"]), fields.get("is_detail", False)
    past = tuple(map(tuple, fields.get("past", ())))
    return Evidence(fields["title"], result, fields["how"], notes, ends, is_detail, past)


def _shape(kept: Fields) -> Shape:
    kept = with_tuples(kept)
    if ranking := kept["ranking"]:
        parts = {"field": _field(ranking["field"]), "within": tuple(map(_field, ranking["within"]))}
        kept["ranking"] = Ranking(**ranking | parts)
    kept["fields"] = tuple(map(_field, kept["fields"]))
    return Shape(**kept | {"filters": tuple(map(_filter, kept["filters"]))})


def _field(kept: Fields) -> Field:
    parts: Fields = {"parts": tuple(map(_field, kept["parts"]))}
    parts["filters"] = tuple(map(_filter, kept["filters"]))
    return Field(**kept | parts)


def _filter(kept: Fields) -> Filter:
    sides: Fields = {side: kept[side] and _field(kept[side]) for side in ("field", "other")}
    return Filter(**kept | sides)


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
