"""`--eval`: run a suite, show its progress, and print the figures."""

import json
import statistics
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

from rich.table import Table

from agent_ama.chat.chat import Chat
from agent_ama.evaluation.reply_cache import ReplyCache
from agent_ama.evaluation.run import evaluate
from agent_ama.evaluation.scoring import Measure, Score, measures
from agent_ama.evaluation.suite import Case
from agent_ama.events import Step
from agent_ama.sources.read_only import Database
from agent_ama.terminal.screen import Screen


def run_suite(
    cases: Sequence[Case],
    chat_on: Callable[[Database], Chat],
    cache: ReplyCache,
    results: Path,
    screen: Screen,
) -> None:
    total = sum(len(case.questions) for case in cases)
    screen.say(f"Asking {total} questions. Results are written to {results}")
    scores: list[Score] = []
    with screen.status() as show:
        show(Step("Evaluating", 0, total))
        for score in evaluate(cases, chat_on, cache, results):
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
