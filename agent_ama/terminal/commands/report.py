"""Write up the findings as a document."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from types import MappingProxyType

from agent_ama.chat.findings import findings
from agent_ama.conversation import RoutineStep
from agent_ama.errors import AmaError
from agent_ama.events import Answer, Evidence, Result, Step
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.charts.model import Chart
from agent_ama.outputs.charts.plan import plan
from agent_ama.outputs.reports.seal import condition_of, seal
from agent_ama.outputs.reports.withholding import WITHHOLDING, outline_without_secrets
from agent_ama.support.tasks import report as report_step
from agent_ama.support.text import counted
from agent_ama.terminal.commands.chart import points_of
from agent_ama.terminal.commands.export import with_suffix
from agent_ama.terminal.commands.freshness import as_of_now
from agent_ama.terminal.saving import check_place, explained, save_file
from agent_ama.terminal.session import Session

MAX_CHARTED_ROWS = 5_000
# Each is imported on first use, since each brings a library of its own.
_WRITERS = {".html": "page", ".htm": "page", ".docx": "word", ".xlsx": "workbook"}


def report(session: Session, argument: str) -> None:
    path = report_path(argument)
    found = findings(session.transcript.turns, session.database)
    answers = session.screen.run(lambda: as_of_now(session, found.turns))
    for line in found.left_out:
        session.screen.say(line)
    save_report(session, path, answers)


def report_path(argument: str) -> Path:
    return with_suffix(argument, list(_WRITERS))


def unattended_report_path(session: Session, argument: str) -> Path:
    """Refused before any work is done, if what is there may not be replaced."""
    check_place(session, path := report_path(argument))
    if path.exists():
        with explained(path):
            _check_untouched(path)
    return path


def _check_untouched(path: Path) -> None:
    condition = condition_of(path) if path.stat().st_size else "untouched"
    if condition == "foreign":
        raise AmaError(
            f"{path} is not a report that Agent-AMA wrote, and such a file is never replaced. "
            "Choose another name, or move it away."
        )
    if condition == "edited":
        raise AmaError(
            f"{path} seems to have been edited since Agent-AMA wrote it, and was left as it is. "
            "Rename it to keep the edits, or delete it, or choose another name."
        )


def save_report(
    session: Session,
    path: Path,
    answers: Sequence[Answer],
    *,
    title: str = "",
    remarks: Sequence[str] = (),
    failed: Mapping[str, RoutineStep] = MappingProxyType({}),
    replace: bool = False,
) -> None:
    """`remarks` stand under the title; `failed` has the step that each of some of them is about.

    With `replace`, an untouched report goes unasked.
    """
    if not answers:
        raise AmaError("There is nothing to report yet. Ask a question first.")
    facts = DataFacts(session.database)

    def chart_for(
        heading: str, evidence: Evidence, is_open: Callable[[Result], bool]
    ) -> Chart | None:
        result = evidence.result
        chosen = session.chart_kinds.get(result.sql or "")
        is_worth_it = result.sql and 1 < (result.total_rows or 0) <= MAX_CHARTED_ROWS
        if not (chosen or evidence.is_a_picture or is_worth_it):
            return None
        try:
            points = points_of(result, facts.database)
        except AmaError:
            return None
        if result.truncated and not is_open(dataclasses.replace(result, rows=points)):
            return None
        for kind in dict.fromkeys((chosen, None)):  # Newer rows may not suit the chosen kind.
            with suppress(AmaError):
                drawing = plan(heading, evidence, points, kind, facts)
                return drawing if kind or drawing.is_telling else None
        return None

    def write(draft: Path) -> str:
        content = outline_without_secrets(title, remarks, failed, answers, facts, chart_for)
        report_step(Step("Writing the report"))
        writer = _WRITERS[path.suffix.lower()]
        resolve_name(f"agent_ama.outputs.reports.{writer}:write")(content, draft)
        seal(draft, path.suffix.lower())
        has_lost = any(WITHHOLDING in finding.caveats for finding in content.findings)
        aside = " (with passwords, keys and card numbers withheld)" if has_lost else ""
        return f"a report of {counted(len(answers), 'finding')}{aside}"

    save_file(session, path, write, unasked=_check_untouched if replace else None)
