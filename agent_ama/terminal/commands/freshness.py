"""The rows in view as they are now, sorted as the user left them."""

from dataclasses import replace

from agent_ama.chat.freshness import last_with_rows, newer_evidence
from agent_ama.events import Evidence
from agent_ama.terminal.commands.sorting import sorted_by
from agent_ama.terminal.session import Session


def view_as_of_now(session: Session, *, is_sorted: bool = True) -> tuple[Evidence, str]:
    """With a note if they have changed or could not be checked."""
    view, result = session.last_result()
    evidence, note = newer_evidence(session.transcript, last_with_rows(session.transcript))
    if not evidence:
        return view.evidence[-1], note
    if is_sorted and session.sorted_by and evidence.columns == result.columns:
        ordered = sorted_by(evidence.result, *session.sorted_by, session.database)
        evidence = replace(evidence, result=ordered)
    return evidence, note
