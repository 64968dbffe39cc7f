"""What is exported, drawn or reported from an earlier answer is current, or says that it is not."""

from collections.abc import Sequence
from dataclasses import replace

from agent_ama.chat.transcript import Transcript
from agent_ama.conversation import Turn
from agent_ama.errors import AmaError
from agent_ama.events import Answer, Evidence
from agent_ama.profile.profiler import Profiler


def as_of_now(transcript: Transcript, turns: Sequence[Turn]) -> list[Answer]:
    """Each answer's first note says so if it has changed, or could not be checked."""
    found = _refreshed(transcript, turns)
    return [replace(now, notes=(note, *now.notes)) if note else now for now, note in found]


def newer_evidence(transcript: Transcript, turn: Turn) -> tuple[Evidence | None, str]:
    """Its main result, if that was worked out again; and a note, as for `as_of_now`."""
    ((now, note),) = _refreshed(transcript, [turn])
    if now.evidence is turn.answer.evidence:
        return None, note
    if not now.evidence:
        raise AmaError("The data has changed, and that answer now has no rows. Ask again.")
    return now.evidence[-1], note


def has_changed(transcript: Transcript, turn: Turn) -> bool:
    ((now, note),) = _refreshed(transcript, [turn])
    return bool(note) and now.evidence is not turn.answer.evidence


def last_with_rows(transcript: Transcript) -> Turn:
    return next(turn for turn in reversed(transcript.turns) if turn.answer.result)


def _refreshed(transcript: Transcript, turns: Sequence[Turn]) -> list[tuple[Answer, str]]:
    stale = list(map(transcript.may_be_stale, turns))
    if not any(stale):
        return [(turn.answer, "") for turn in turns]
    from agent_ama.routines.refreshing import refreshed  # It brings the analyses.

    profiler = Profiler(transcript.database)  # The chat's own has not seen rows that came since.
    return [
        refreshed(turn, profiler) if is_stale else (turn.answer, "")
        for turn, is_stale in zip(turns, stale, strict=True)
    ]
