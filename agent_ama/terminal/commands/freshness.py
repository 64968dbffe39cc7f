"""What is exported, drawn or reported from an earlier answer is current, or says that it is not."""

from collections.abc import Sequence
from dataclasses import replace

from agent_ama.conversation import Turn
from agent_ama.errors import AmaError
from agent_ama.events import Answer, Evidence
from agent_ama.profile.profiler import Profiler
from agent_ama.terminal.commands.sorting import sorted_by
from agent_ama.terminal.session import Session


def as_of_now(session: Session, turns: Sequence[Turn]) -> list[Answer]:
    """Each answer's first note says so if it has changed, or could not be checked."""
    found = _refreshed(session, turns)
    return [replace(now, notes=(note, *now.notes)) if note else now for now, note in found]


def view_as_of_now(session: Session, *, is_sorted: bool = True) -> tuple[Evidence, str]:
    """The rows in view, with a note if they have changed or could not be checked."""
    view, result = session.last_result()
    turn = _turn_in_view(session)
    ((now, note),) = _refreshed(session, [turn])
    if now.evidence is turn.answer.evidence:
        return view.evidence[-1], note
    if not now.evidence:
        raise AmaError("The data has changed, and that answer now has no rows. Ask again.")
    evidence = now.evidence[-1]
    if is_sorted and session.sorted_by and evidence.columns == result.columns:
        ordered = sorted_by(evidence.result, *session.sorted_by, session.database)
        evidence = replace(evidence, result=ordered)
    return evidence, note


def may_be_stale(session: Session) -> bool:
    """Whether the rows in view may be."""
    return session.transcript.may_be_stale(_turn_in_view(session))


def has_changed(session: Session, turn: Turn) -> bool:
    ((now, note),) = _refreshed(session, [turn])
    return bool(note) and now.evidence is not turn.answer.evidence


def _turn_in_view(session: Session) -> Turn:
    return next(turn for turn in reversed(session.transcript.turns) if turn.answer.result)


def _refreshed(session: Session, turns: Sequence[Turn]) -> list[tuple[Answer, str]]:
    stale = list(map(session.transcript.may_be_stale, turns))
    if not any(stale):
        return [(turn.answer, "") for turn in turns]
    from agent_ama.routines.refreshing import refreshed  # It brings the analyses.

    profiler = Profiler(session.database)  # The chat's own has not seen rows that came since.
    return [
        refreshed(turn, profiler) if is_stale else (turn.answer, "")
        for turn, is_stale in zip(turns, stale, strict=True)
    ]
