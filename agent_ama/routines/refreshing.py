"""An earlier answer's own queries, run again, so that old figures do not pass for new ones."""

from collections import Counter
from dataclasses import replace

from sqlglot import exp

from agent_ama.answering.sandbox import INPUT, calculate
from agent_ama.conversation import RoutineQuery, RoutineStep, Turn
from agent_ama.errors import AmaError
from agent_ama.events import Answer, Result, Row, Step
from agent_ama.knowledge.shapes import shape_of
from agent_ama.profile.profiler import Profiler
from agent_ama.routines.running import Runner
from agent_ama.sources.listings import list_columns, list_tables
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.support.tasks import report
from agent_ama.vocabulary.calendar import spelt
from agent_ama.wording.summary import summarise


def refreshed(turn: Turn, profiler: Profiler) -> tuple[Answer, str]:
    """The answer as it is now, with a note if it has changed or could not be checked."""
    answer, day, database = turn.answer, spelt(turn.day), profiler.database
    results = [one.result for reading in answer.readings for one in reading.evidence]
    if not (answer.analysis or results):
        return answer, ""
    report(Step("Checking for newer figures"))
    if not answer.analysis:
        if any(_is_by_chance(result, database) for result in results):
            return answer, f"These rows were picked by chance on {day}, and not checked since."
        if confirmed := _confirmed(answer, database):
            return confirmed, ""
    if not (now := _worked_out_again(answer, profiler)):
        note = f"These figures are from {day}, and could not be checked against the data since."
        return replace(answer, status="unsure"), note
    if all(map(_is_alike, answer.readings, now.readings)):
        return now, ""
    return now, f"The figures have changed since this was asked on {day}, so were worked out again."


def _worked_out_again(answer: Answer, profiler: Profiler) -> Answer | None:
    if not (answer.analysis or all(one.sql for one in answer.evidence)):
        return None
    try:
        runner = Runner(shape_of(profiler.database), profiler, moves_on=False)
    except AmaError:
        return None
    main, *others = again = [runner.run(_step(reading)).answer for reading in answer.readings]
    if any(one.status == "failed" for one in again):
        return None
    return replace(main, question=answer.question, alternatives=tuple(others), used=answer.used)


def _step(answer: Answer) -> RoutineStep:
    if analysis := answer.analysis:
        subject = (RoutineQuery(analysis.sql),) if analysis.sql else ()
        return RoutineStep(answer.question, "", subject, analysis)
    queries = (RoutineQuery(e.sql or "", e.title, e.result.code or "") for e in answer.evidence)
    return RoutineStep(
        answer.question,
        answer.evidence[-1].title,
        tuple(queries),
        is_verbatim=answer.question.startswith(("/sql", "/rows")),
        is_unsure=answer.status == "unsure",
    )


def _is_by_chance(result: Result, database: Database) -> bool:
    """Run again, it would give other rows than those that the user saw and wants."""
    query = _parsed(result, database)
    picks = query and query.tree.find(exp.Rand, exp.Uuid, exp.TableSample)
    return bool(picks) and not result.truncated


def _confirmed(answer: Answer, database: Database) -> Answer | None:
    """The quick way, which needs no profile and keeps the answer's words. None if in doubt."""
    evidence = []
    for one in answer.evidence:
        now = _again(one.result, database)
        if not (now and _is_same(one.result, now) and _is_in_order(one.result, now, database)):
            return None
        evidence.append(replace(one, result=replace(now, shape=one.result.shape)))
    others = tuple(filter(None, (_confirmed(other, database) for other in answer.alternatives)))
    if len(others) < len(answer.alternatives):
        return None
    if not any(one.result.truncated for one in answer.evidence):
        return replace(answer, alternatives=others)
    # The sentence may rest on rows that were not kept, and so could not be compared.
    text = "\n".join(summarise(one.result, _parsed(one.result, database)) for one in evidence)
    return replace(answer, text=text, evidence=tuple(evidence), alternatives=others)


def _again(old: Result, database: Database) -> Result | None:
    try:
        if old.sql and old.code:
            return calculate(old.code, database.run(old.sql, INPUT))
        if old.sql:
            return database.run(old.sql)
        schema = database.schema()
    except AmaError:
        return None
    named = [table for table in schema.tables if table.name in {row[0] for row in old.rows}]
    listings = (list_tables(schema), list_columns(named))
    return next((now for now in listings if now.columns == old.columns), None)


def _parsed(result: Result, database: Database) -> Query | None:
    return Query.parse(result.source or "", database.known_schema, database.dialect)


def _is_alike(old: Answer, new: Answer) -> bool:
    if old.analysis and (old.text, len(old.evidence)) != (new.text, len(new.evidence)):
        return False
    pairs = zip(old.evidence, new.evidence, strict=True)
    return all(_is_same(before.result, now.result) for before, now in pairs)


def _is_same(old: Result, new: Result) -> bool:
    """A stored turn keeps only its first rows, and an engine may give rows in any order."""
    before, now = (Counter(map(_rounded, result.rows)) for result in (old, new))
    return (old.columns, old.total_rows) == (new.columns, new.total_rows) and before <= now


def _is_in_order(old: Result, new: Result, database: Database) -> bool:
    """The same names in another rank are another answer."""
    query = _parsed(old, database)
    is_ranked = query and query.tree.args.get("order")
    pairs = zip(old.rows, new.rows, strict=False)
    return not is_ranked or all(_rounded(before) == _rounded(now) for before, now in pairs)


def _rounded(row: Row) -> Row:
    """An engine that adds up in parallel gets other last digits each time."""
    return tuple(f"{cell:.12g}" if isinstance(cell, float) else cell for cell in row)
