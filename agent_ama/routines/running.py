"""Run a routine's steps on the data as it is now. No figure of an earlier run is used."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from agent_ama.analysis.analyse import analyse
from agent_ama.analysis.compare.choosing import are_named_alike, older_first
from agent_ama.answering.evidence import answer_of, evidence_of
from agent_ama.answering.sandbox import INPUT, calculate
from agent_ama.checks.query_run import QueryRun
from agent_ama.checks.sql.as_written import run_as_written
from agent_ama.checks.sql.run import check_and_run
from agent_ama.conversation import MemoryRecord, Question, RoutineQuery, RoutineStep, Turn
from agent_ama.errors import AmaError
from agent_ama.events import Analysis, Answer, Step
from agent_ama.knowledge.changed_columns import cause_of, is_about_types
from agent_ama.knowledge.moving import brought_up_to_date
from agent_ama.knowledge.retarget import NOT_THE_NEWER, table_now
from agent_ama.profile.profiler import Profiler
from agent_ama.routines.period_notes import dates_in_code, period_notes, period_of_target
from agent_ama.routines.sentences import filled_afresh
from agent_ama.routines.timing import as_read_now
from agent_ama.routines.words import Words
from agent_ama.store.store import DataShape
from agent_ama.support.tasks import report
from agent_ama.support.text import listed, shorten
from agent_ama.timing import Timing

WAS_UNSURE = "This query could not be confirmed when it was first asked."
NOT_CURRENT = "This may not be current, as it could not be moved on to the newer data."
GIVE_THE_DAY = 'To move it, say "this export is as of", with the day, and run it again.'


@dataclass
class Runner:
    """`shape` is that of the data the steps were saved on. `chart_kinds` is filled as they run.

    Unless it `moves_on`, each query runs just as it is.
    """

    shape: DataShape
    profiler: Profiler
    chart_kinds: dict[str, str] = field(default_factory=dict)
    moves_on: bool = True

    def run(self, step: RoutineStep) -> Turn:
        """A step that fails gives a failed answer."""
        started = time.monotonic()
        report(Step(shorten(step.question, 80)))
        try:
            turn = self._analysis(step, step.analysis) if step.analysis else self._queries(step)
        except AmaError as error:
            text = f'"{shorten(step.question, 200)}" did not run: {str(error).rstrip(".")}.'
            turn = Turn(Answer(step.question, "failed", text, cause=error))
        return replace(turn, answer=replace(turn.answer, seconds=time.monotonic() - started))

    def _now(self, query: RoutineQuery) -> tuple[str, Timing | None, list[str]]:
        if not self.moves_on:
            return query.sql, None, []
        database = self.profiler.database
        timing = as_read_now(query.sql, query.timing, self.shape, database)
        sql, timing, notes = brought_up_to_date(query.sql, timing, self.shape, database)
        if query.borrowed:
            notes.append(
                f"{listed(query.borrowed)} came from another result when this was saved, and "
                "was not chosen afresh."
            )
        return sql, timing, [*period_notes(sql, timing, database), *notes]

    def _analysis(self, step: RoutineStep, analysis: Analysis) -> Turn:
        sql, timing, notes = self._now(step.queries[0]) if step.queries else ("", None, [])
        arguments = analysis.arguments
        if self.moves_on and analysis.name == "compare" and (pair := self._latest_pair(arguments)):
            arguments = pair
        elif analysis.lists_findings:  # Its arguments are tables.
            names = {name.lower(): name for name in self.shape.tables}
            arguments = tuple(
                table_now(names[given.lower()], self.shape, self.profiler.database).name
                if given.lower() in names
                else given
                for given in arguments
            )
        latest = self.moves_on or analysis.keeps_to_the_latest
        answer = analyse(Analysis(analysis.name, arguments, sql, latest), self.profiler())
        if answer.status not in ("answered", "unsure"):
            raise AmaError(answer.text)
        if step.target_for and period_of_target(answer) not in ("", step.target_for):
            notes.append(f"The target is the one that was given for {step.target_for}.")
        if (
            self.moves_on
            and analysis.name == "drivers"
            and Words(" ".join(arguments)).names_a_period
        ):
            notes.append("These periods were asked for by name, and do not move on.")
        asked = " ".join((f"/{analysis.name}", *arguments))
        answer = replace(answer, question=asked, notes=(*notes, *answer.notes))
        answer = _as_not_current(answer, [timing]) if _stands_still(timing, notes) else answer
        return Turn(answer, timings={sql: timing} if timing else {})

    def _latest_pair(self, names: Sequence[str]) -> tuple[str, ...]:
        """Last week's list against this week's becomes this week's against next week's."""
        if len(names) != 2 or not are_named_alike(*names):
            return ()
        tables = self.profiler.database.known_schema.tables
        own = [
            t
            for t in tables
            if not (t.is_view or t.is_derived) and are_named_alike(t.name, names[0])
        ]
        has_newer = any(table.name not in self.shape.tables for table in own)
        return tuple(table.name for table in older_first(own)[-2:]) if has_newer and own[1:] else ()

    def _queries(self, step: RoutineStep) -> Turn:
        runs, evidence, timings, stands_still = [], [], [], False
        for query in step.queries:
            sql, timing, notes = self._now(query)
            stands_still |= _stands_still(timing, notes)
            if self.moves_on and (stuck := dates_in_code(query.code)):
                notes.append(stuck)
                stands_still |= bool(timing and timing.anchor) or Words(step.question).is_relative
            try:
                runs.append(run := self._checked(sql, query.code, is_verbatim=step.is_verbatim))
            except AmaError as error:
                if not is_about_types(error):
                    raise
                raise AmaError(cause_of(error, sql, self.profiler.database)) from None
            made = evidence_of(run, query.title if step.queries[1:] else step.heading)
            evidence.append(replace(made, notes=(*notes, *made.notes)))
            timings.append(timing)
            if query.chart:
                self.chart_kinds[run.sql or sql] = query.chart
        words, wording = "", ""
        if step.sentences and not stands_still:  # They may well speak of this week.
            words, wording = filled_afresh(step, runs, timings, self.profiler())
        heading, answer = step.heading or evidence[-1].title, answer_of(runs, evidence, words)
        answer = replace(
            answer,
            question=heading,
            wording=wording,
            status="unsure" if step.is_unsure else answer.status,
            notes=(*answer.notes, *[WAS_UNSURE] * step.is_unsure),
            steps=tuple(Step(run.sql or "", kind="action") for run in runs),
        )
        dated = {run.sql: one for run, one in zip(runs, timings, strict=True) if run.sql and one}
        answer = _as_not_current(answer, timings) if stands_still else answer
        return Turn(answer, (_record(heading, runs),), timings=dated)

    def _checked(self, sql: str, code: str, *, is_verbatim: bool) -> QueryRun:
        if is_verbatim:
            return run_as_written(sql, self.profiler.database)
        run = check_and_run(sql, self.profiler(), limits=INPUT if code else None)
        if not run.result:
            raise AmaError(run.error)
        return replace(run, result=calculate(code, run.result), tied=()) if code else run


def _stands_still(timing: Timing | None, notes: Sequence[str]) -> bool:
    return bool(timing and timing.stands_still) or any(NOT_THE_NEWER in note for note in notes)


def _as_not_current(answer: Answer, timings: Sequence[Timing | None]) -> Answer:
    lacks_a_day = any(one and one.export and not one.export.basis for one in timings)
    hints = (*answer.hints, *[GIVE_THE_DAY] * lacks_a_day)
    return replace(answer, status="unsure", notes=(NOT_CURRENT, *answer.notes), hints=hints)


def _record(heading: str, runs: Sequence[QueryRun]) -> MemoryRecord:
    """So that a follow-up can build on it."""
    *earlier, main = runs
    return MemoryRecord(
        Question(heading),
        sql=main.sql,
        tables=tuple(table.name for table in main.query.tables()) if main.query else (),
        earlier_sql=tuple(run.sql for run in earlier if run.sql),
    )
