"""Save the conversation as a document."""

from pathlib import Path

from agent_ama.errors import AmaError
from agent_ama.events import Evidence
from agent_ama.terminal.commands.chart import planned
from agent_ama.terminal.commands.export import with_suffix
from agent_ama.terminal.outputs import page
from agent_ama.terminal.outputs.chart import Chart
from agent_ama.terminal.outputs.saving import save_file
from agent_ama.terminal.session import Session


def report(session: Session, argument: str) -> None:
    path = with_suffix(argument, (".html", ".htm"))
    if not session.transcript.turns:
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
        answers = session.transcript.final_answers()
        draft.write_text(page.as_html(session.database.name, answers, chart_for), "utf-8")
        return "the conversation"

    save_file(session, path, write)
