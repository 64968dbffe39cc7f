"""Save the conversation as a document."""

from collections.abc import Sequence
from pathlib import Path

from agent_ama.errors import AmaError
from agent_ama.events import Answer, Evidence
from agent_ama.terminal.commands.chart import planned
from agent_ama.terminal.commands.export import with_suffix
from agent_ama.terminal.outputs import page
from agent_ama.terminal.outputs.chart import Chart
from agent_ama.terminal.outputs.findings import findings
from agent_ama.terminal.outputs.saving import save_file
from agent_ama.terminal.session import Session


def report(session: Session, argument: str) -> None:
    path = report_path(argument)
    save_report(session, path, [turn.answer for turn in findings(session.transcript.turns)])


def report_path(argument: str) -> Path:
    return with_suffix(argument, (".html", ".htm"))


def save_report(
    session: Session,
    path: Path,
    answers: Sequence[Answer],
    *,
    title: str = "",
    remarks: Sequence[str] = (),
    replace: bool = False,
) -> None:
    """`remarks` stand under the title. With `replace`, an earlier file goes without asking."""
    if not answers:
        raise AmaError("There is nothing to report yet. Ask a question first.")

    def chart_for(evidence: Evidence) -> Chart | None:
        result = evidence.result
        if not (result.sql and 1 < (result.total_rows or 0) <= page.MAX_CHARTED_ROWS):
            return None
        try:
            drawing = planned(evidence.title, result, None, session.database)
        except AmaError:
            return None
        return drawing if drawing.is_telling else None

    def write(draft: Path) -> str:
        heading = title or f"Report on {session.database.name}"
        draft.write_text(page.as_html(heading, remarks, answers, chart_for), "utf-8")
        return "the report"

    save_file(session, path, write, replace=replace)
