"""Which earlier run a routine's run is set against, and which runs are worth keeping."""

from collections.abc import Sequence
from dataclasses import replace

from agent_ama.conversation import Progress, Run, Seen, Turn
from agent_ama.knowledge.export_day import state_of
from agent_ama.knowledge.kinship import are_of_one_series
from agent_ama.profile.profiler import Profile
from agent_ama.routines.movement import movement_of
from agent_ama.routines.running import NOT_CURRENT
from agent_ama.routines.seen import Reading, results_of

MAX_RUNS_OF_A_SERIES = 3
MAX_RUNS = 9


class ThisRun:
    """`turns` has one for each step. Figures that may not be current are not used."""

    def __init__(
        self, turns: Sequence[Turn], progress: Progress, profile: Profile, *, is_apart: bool = False
    ) -> None:
        database = profile.database
        self._is_restricted = database.is_restricted
        self._readings = [
            [Reading(turn, one, profile, progress.end) for one in results_of(turn.answer)]
            if NOT_CURRENT not in turn.answer.notes
            else []
            for turn in turns
        ]
        steps = tuple(tuple(one.seen for one in step) for step in self._readings)
        name = database.name.rpartition("/")[2]
        self.run = Run(progress, steps, database.identity, name, state_of(database), is_apart)

    def with_movement(self, step: int, turn: Turn, runs: Sequence[Run]) -> Turn:
        """Against the latest of `runs` on earlier data that answered this step."""
        for then in reversed([one for one in runs if self._follows(one)]):
            if any(seen := then.steps[step]):
                movement = movement_of(self._readings[step], seen, then, self.run)
                return replace(turn, answer=replace(turn.answer, movement=movement))
        return turn

    def kept_with(self, runs: Sequence[Run], thread: int | None) -> list[Run]:
        """It takes the place of a run on the same data, but for steps of which that saw more."""
        own, steps = [one for one in runs if self._is_of_its_series(one)], self.run.steps
        for same in filter(self._repeats, own):
            better, other = (same.steps, steps) if self._is_restricted else (steps, same.steps)
            steps = tuple(one or rest for one, rest in zip(better, other, strict=True))
        others = [one for one in runs if one not in own]
        own = [
            *(one for one in own if not self._repeats(one)),
            replace(self.run, steps=steps, thread=thread),
        ]
        return [*others, *own[-MAX_RUNS_OF_A_SERIES:]][-MAX_RUNS:]

    def last_of(self, runs: Sequence[Run]) -> Progress | None:
        return next((one.progress for one in reversed(runs) if self._is_of_its_series(one)), None)

    def carried_over(self, runs: Sequence[Run]) -> list[Run]:
        """The runs of a routine that was run, added to, and is now saved again as these steps."""
        same = [one for one in runs if self._is_of_its_series(one) and self._repeats(one)]
        places = {seen: at for one in same for at, seen in enumerate(one.steps) if any(seen)}

        def rearranged(run: Run) -> tuple[tuple[Seen | None, ...], ...]:
            return tuple(run.steps[places[s]] if s in places else () for s in self.run.steps)

        moved = (replace(one, steps=rearranged(one)) for one in runs if self._is_of_its_series(one))
        return [replace(one, is_apart=self.run.is_apart) for one in moved if any(one.steps)]

    def _is_of_its_series(self, other: Run) -> bool:
        if other.is_apart or self.run.is_apart:
            return are_of_one_series(other.source, self.run.source)
        return True

    def _repeats(self, other: Run) -> bool:
        """The same data, or an export that was put right and saved over it on the same day."""
        run = self.run
        if run.state and run.state == other.state:
            return True
        if run.progress.end != other.progress.end:
            return False
        pairs = [pair for pair in zip(run.steps, other.steps, strict=False) if all(pair)]
        is_made_again = (run.source, run.progress.day) == (other.source, other.progress.day)
        is_alike = bool(pairs) and all(new == old for new, old in pairs)
        return is_alike or (is_made_again and run.progress.end is not None)

    def _follows(self, other: Run) -> bool:
        was, end = other.progress.end, self.run.progress.end
        is_newer = bool(was and end and was > end)
        return self._is_of_its_series(other) and not (is_newer or self._repeats(other))
