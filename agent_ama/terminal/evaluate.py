"""`--eval`: run a suite, show its progress, and print the figures."""

import hashlib
import json
import statistics
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

from rich.table import Table

from agent_ama.chat.chat import Chat
from agent_ama.errors import AmaError
from agent_ama.evaluation.reply_cache import ReplyCache
from agent_ama.evaluation.run import evaluate
from agent_ama.evaluation.scoring import Measure, Score, measures
from agent_ama.evaluation.suite import Case, part_of, read_suite, sample
from agent_ama.events import Step
from agent_ama.profile.profiler import Profiler
from agent_ama.terminal.screen import Screen


@dataclass(frozen=True)
class Selection:
    suite: Path
    part: str | None
    turns: int | None
    seed: int
    hints: str = "given"
    database: Path | None = None

    @cached_property
    def _all(self) -> list[Case]:
        cases = read_suite(self.suite, self.database)
        return [case for case in cases if self.part in (None, part_of(case.database))]

    def cases(self) -> list[Case]:
        if not any(case.questions for case in self._all):
            raise AmaError(f"{self.suite} has no questions to ask. Check it, or leave out --part.")
        chosen = sample(self._all, self.turns, self.seed)
        if self.hints == "given":
            return chosen
        return [
            replace(c, questions=tuple(replace(q, hint="") for q in c.questions)) for c in chosen
        ]

    def notes_for(self, database: str) -> list[str]:
        """With `--hints notes`: the hints of all that database's questions, sampled or not."""
        cases = [c for c in self._all if c.database.name == database and self.hints == "notes"]
        return [" ".join(q.hint.split()) for case in cases for q in case.questions if q.hint]


def results_file(folder: Path, cases: Sequence[Case], setup: str, code: Path) -> Path:
    """Named after everything that a score depends on, so that a stale one is never resumed."""
    digest = hashlib.sha256(f"{setup} {cases}".encode())
    for path in sorted({case.database for case in cases}):
        digest.update(str(path.stat().st_mtime_ns).encode())
    for path in sorted({*code.glob("*.py"), *Path(__file__).parents[1].rglob("*.py")}):
        digest.update(path.read_bytes())
    return (
        folder
        / f"{cases[0].database.absolute().parent.parent.name}-{digest.hexdigest()[:12]}.jsonl"
    )


def run_suite(
    cases: Sequence[Case],
    new_chat: Callable[[Profiler], Chat],
    cache: ReplyCache,
    results: Path,
    screen: Screen,
) -> None:
    total = sum(len(case.questions) for case in cases)
    screen.say(f"Asking {total} questions. Results are written to {results}")
    scores: list[Score] = []
    with screen.status() as show:
        show(Step("Evaluating", 0, total))
        for score in evaluate(cases, new_chat, cache, results):
            scores.append(score)
            show(
                Step(
                    f"Evaluating: {sum(s.right for s in scores)} of {len(scores)} right",
                    len(scores),
                    total,
                )
            )
    figures = measures(scores)
    median = statistics.median(score.seconds for score in scores)
    if screen.as_json:
        summary = {"turns": total, "median_seconds": median, "results": str(results)}
        screen.write_line(
            json.dumps(summary | {m.name.replace(" ", "_"): asdict(m) for m in figures})
        )
        return
    table = Table("", "Result", "95% interval", box=None)
    for figure in figures:
        table.add_row(*_cells(figure, total))
    screen.out.print(table, f"\n Median {median:.1f} s a question.")


def _cells(figure: Measure, total: int) -> tuple[str, str, str]:
    if figure.count is None:
        return (
            figure.name,
            f"{figure.value:,.1f} a question",
            f"{figure.low:,.1f} to {figure.high:,.1f}",
        )
    result = f"{figure.value:.1%} ({figure.count} of {total})"
    return figure.name, result, f"{figure.low:.0%} to {figure.high:.0%}"
