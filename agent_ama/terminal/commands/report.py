"""Write up the findings as a document."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

from agent_ama.chat.findings import findings
from agent_ama.errors import AmaError
from agent_ama.events import Answer, Evidence, Step
from agent_ama.support.tasks import report as report_step
from agent_ama.support.text import counted
from agent_ama.terminal.commands.chart import as_of_now, planned
from agent_ama.terminal.commands.export import with_suffix
from agent_ama.terminal.outputs.chart.model import Chart
from agent_ama.terminal.outputs.data_facts import DataFacts
from agent_ama.terminal.outputs.report.outline import outline
from agent_ama.terminal.outputs.report.withholding import WITHHOLDING, without_secrets
from agent_ama.terminal.outputs.saving import save_file
from agent_ama.terminal.session import Session

MAX_CHARTED_ROWS = 5_000
# Each is imported on first use, since each brings a library of its own.
_WRITERS = {".html": "page", ".htm": "page", ".docx": "word", ".xlsx": "workbook"}


def report(session: Session, argument: str) -> None:
    path = report_path(argument)
    found = findings(session.transcript.turns, session.database)
    answers = session.screen.run(lambda: [as_of_now(session, turn) for turn in found.turns])
    for line in found.left_out:
        session.screen.say(line)
    save_report(session, path, answers)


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
        if WITHHOLDING in evidence.notes:  # A chart may read the rows afresh.
            return None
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
        shown = without_secrets(answers, session.database)
        content = outline(title, remarks, shown, facts, chart_for)
        report_step(Step("Writing the report"))
        writer = _WRITERS[path.suffix.lower()]
        resolve_name(f"agent_ama.terminal.outputs.report.{writer}:write")(content, draft)
        has_lost = any(WITHHOLDING in one.notes for answer in shown for one in answer.readings)
        aside = " (with passwords, keys and card numbers withheld)" if has_lost else ""
        return f"a report of {counted(len(answers), 'finding')}{aside}"

    save_file(session, path, write, replace=replace)
