"""One whole run of a routine: its answers, what moved, and what its reader must be told."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from agent_ama.arrangement import Arrangement
from agent_ama.conversation import Progress, Routine, RoutineStep, Run, Turn
from agent_ama.events import Answer
from agent_ama.knowledge.library import Library
from agent_ama.profile.profiler import Profiler
from agent_ama.routines.history import ThisRun
from agent_ama.routines.progress import days_covered, progress_of, standstill
from agent_ama.routines.running import NOT_CURRENT, Runner
from agent_ama.store.format import FORMAT
from agent_ama.store.store import Kept, Saved
from agent_ama.support.text import counted, listed, shorten
from agent_ama.vocabulary.calendar import spelt


@dataclass(frozen=True)
class Outcome:
    """It has a turn for each step. `about` says what ran on what.

    `runs` are the earlier ones, and `last` is how far this data had come by then.
    """

    routine: Routine
    turns: Sequence[Turn]
    about: str
    this: ThisRun
    runs: Sequence[Run]
    last: Progress | None

    @property
    def answers(self) -> list[Answer]:
        return [turn.answer for turn in self.turns if turn.answer.status != "failed"]

    @property
    def failed(self) -> dict[str, RoutineStep]:
        """By what is said of each."""
        ran = zip(self.routine.steps, self.turns, strict=True)
        return {turn.answer.text: step for step, turn in ran if turn.answer.status == "failed"}

    @property
    def arrangement(self) -> Arrangement:
        """For the `answers`."""
        ran = [at for at, turn in enumerate(self.turns) if turn.answer.status != "failed"]
        return self.routine.arrangement.moved({step: at for at, step in enumerate(ran)})

    @property
    def warnings(self) -> list[str]:
        said, answers, run = [], self.answers, self.this.run
        if count := len(self.turns) - len(answers):
            share = f"{count} of {counted(len(self.turns), 'question')}"
            said += [f"Incomplete: {share} could not be answered.", *self.failed]
        if stale := [f'"{shorten(a.question, 80)}"' for a in answers if NOT_CURRENT in a.notes]:
            said.append(f"Not moved on to the newer data, so perhaps not current: {listed(stale)}.")
        if answers and self.last and (stalled := standstill(self.last, run.progress)):
            said.append(stalled)
        return said

    @property
    def remarks(self) -> list[str]:
        said = [self.about, *self.warnings]
        if self.runs and not self.last and self.this.run.is_apart:
            said.append(
                f"Nothing is compared with the last run, as neither its name nor its rows show "
                f"that {self.this.run.name} is a later edition of {self.runs[-1].name}."
            )
        return said

    def to_record(self, thread: int | None) -> tuple[Routine, list[Run]] | None:
        """A look at older data does not set it back. A step that failed keeps its last figures."""
        run, routine = self.this.run, self.routine
        last, end = self.last, run.progress.end
        if not self.answers or (last and last.end and end and end < last.end):
            return None
        if not (self.failed or run.is_apart):
            routine = replace(routine, progress=run.progress)
        return routine, self.this.kept_with(self.runs, thread)


def run_routine(
    kept: Kept[Saved], library: Library, profiler: Profiler, chart_kinds: dict[str, str]
) -> Outcome:
    """`chart_kinds` is filled with those that the user chose."""
    made, database = kept.item.routine, profiler.database
    assert made
    runner = Runner(library.shape_then(kept), profiler, chart_kinds)
    turns = [runner.run(step) for step in made.steps]
    answers = [turn.answer for turn in turns if turn.answer.status != "failed"]
    covered = days_covered(answers, database)
    progress = replace(progress_of(answers, covered), was_run=True)
    this = ThisRun(turns, progress, profiler(), is_apart=not library.continues(kept))
    runs = library.store.runs(kept)
    turns = [this.with_movement(at, turn, runs) for at, turn in enumerate(turns)]
    days = (
        f", whose dates run from {spelt(covered.first)} to {spelt(covered.last)}" if covered else ""
    )
    about = f"The routine {kept.item.name} ran on {spelt(date.today())}, on {database.name}{days}."
    last = this.last_of(runs) if this.run.is_apart else made.progress
    if (
        kept.item.format < FORMAT
        and not runs
        and last
        and (last.end or date.min) > (progress.end or date.max)
    ):
        last = None  # 0.3.0 could take the last day that a bill was due for the data's end.
    return Outcome(made, turns, about, this, runs, last)
