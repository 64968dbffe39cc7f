"""An earlier answer's own queries, run again, so that old figures do not pass for new ones."""

from dataclasses import replace

from agent_ama.conversation import RoutineQuery, RoutineStep, Turn
from agent_ama.events import Answer, Evidence
from agent_ama.knowledge.shapes import shape_of
from agent_ama.profile.coverage import spelt
from agent_ama.profile.profiler import Profiler
from agent_ama.routines.running import Runner
from agent_ama.wording.cells import show_cell


def refreshed(turn: Turn, profiler: Profiler) -> Answer:
    """The same answer if its figures still hold. Otherwise its first note says what was done."""
    answer, day = turn.answer, spelt(turn.day)
    if not (answer.analysis or (answer.evidence and all(one.sql for one in answer.evidence))):
        return answer
    runner = Runner(shape_of(profiler.database), profiler, moves_on=False)
    again = [runner.run(_step(reading)).answer for reading in answer.readings]
    if any(one.status == "failed" for one in again):
        note = f"These figures are from {day}, and could not be checked against the data since."
        return replace(answer, status="unsure", notes=(note, *answer.notes))
    if all(_is_alike(old, new) for old, new in zip(answer.readings, again, strict=True)):
        return answer
    main, *others = again
    note = f"The figures have changed since this was asked on {day}, so were worked out again."
    return replace(
        main,
        question=answer.question,
        notes=(note, *main.notes),
        alternatives=tuple(others),
        used=answer.used,
    )


def _step(answer: Answer) -> RoutineStep:
    if analysis := answer.analysis:
        subject = (RoutineQuery(analysis.sql),) if analysis.sql else ()
        return RoutineStep(answer.question, "", subject, analysis)
    queries = (RoutineQuery(e.sql or "", e.title, e.result.code or "") for e in answer.evidence)
    return RoutineStep(
        answer.question,
        answer.evidence[-1].title,
        tuple(queries),
        is_verbatim=answer.question.startswith("/sql"),
        is_unsure=answer.status == "unsure",
    )


def _is_alike(old: Answer, new: Answer) -> bool:
    if old.analysis:
        return old.text == new.text
    return all(_holds(a, b) for a, b in zip(old.evidence, new.evidence, strict=True))


def _holds(old: Evidence, new: Evidence) -> bool:
    """A stored turn keeps only its first rows, and an engine may give rows in any order."""
    before, now = ({tuple(show_cell("", c) for c in row) for row in e.rows} for e in (old, new))
    return old.result.total_rows == new.result.total_rows and before <= now
