"""Save every row of a result."""

from pathlib import Path

from agent_ama.outputs import exports
from agent_ama.outputs.rows import write_export
from agent_ama.outputs.saving import with_suffix
from agent_ama.terminal.commands.freshness import view_as_of_now
from agent_ama.terminal.saving import save_file
from agent_ama.terminal.session import Session
from agent_ama.terminal.tables import CAUTION


def export(session: Session, argument: str | Path, *, is_readable: bool = False) -> None:
    path = with_suffix(argument, list(exports.WRITERS))
    session.last_result()  # With no rows, there is no need to ask about replacing a file.
    note = ""

    def write(draft: Path) -> str:
        nonlocal note
        evidence, note = view_as_of_now(session)
        return write_export(
            evidence, session.database, path.suffix, note, draft, is_readable=is_readable
        )

    save_file(session, path, write)
    if note:
        session.screen.say(note, CAUTION)
