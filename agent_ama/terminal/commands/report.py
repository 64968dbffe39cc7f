"""Write up the findings as a document."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

from agent_ama.errors import AmaError
from agent_ama.events import Answer, Evidence, Step
from agent_ama.support.tasks import report as report_step
from agent_ama.support.text import counted
from agent_ama.terminal.commands.chart import planned
from agent_ama.terminal.commands.export import with_suffix
from agent_ama.terminal.outputs.chart.model import Chart
from agent_ama.terminal.outputs.data_facts import DataFacts
from agent_ama.terminal.outputs.findings import findings
from agent_ama.terminal.outputs.report.outline import outline
from agent_ama.terminal.outputs.saving import save_file
from agent_ama.terminal.session import Session

MAX_CHARTED_ROWS = 5_000
# Each is imported on first use, since each brings a library of its own.
_WRITERS = {".html": "page", ".htm": "page", ".docx": "word", ".xlsx": "workbook"}


def report(session: Session, argument: str) -> None:
    path = report_path(argument)
    save_report(session, path, [turn.answer for turn in findings(session.transcript.turns)])


def report_path(argument: str) -> Path:
    return with_suffix(argument, list(_WRITERS))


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
    facts = DataFacts(session.database)

    def chart_for(heading: str, evidence: Evidence) -> Chart | None:
        result = evidence.result
        chosen = session.chart_kinds.get(result.sql or "")
        is_worth_it = result.sql and 1 < (result.total_rows or 0) <= MAX_CHARTED_ROWS
        if chosen or evidence.ends or is_worth_it:
            for kind in dict.fromkeys((chosen, None)):  # Newer rows may not suit the chosen kind.
                with suppress(AmaError):
                    drawing = planned(heading, evidence, kind, facts)
                    return drawing if kind or drawing.is_telling else None
        return None

    def write(draft: Path) -> str:
        content = outline(title, remarks, answers, facts, chart_for)
        report_step(Step("Writing the report"))
        writer = _WRITERS[path.suffix.lower()]
        resolve_name(f"agent_ama.terminal.outputs.report.{writer}:write")(content, draft)
        return f"a report of {counted(len(answers), 'finding')}"

    save_file(session, path, write, replace=replace)
