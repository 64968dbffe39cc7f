"""The names of saved questions and routines, of which there is one list."""

import re
from typing import TypeVar

from agent_ama.errors import AmaError
from agent_ama.knowledge.kinship import Kinship
from agent_ama.knowledge.library import NOT_INHERITED
from agent_ama.store.store import Kept, Saved
from agent_ama.support.text import listed, shorten
from agent_ama.terminal.session import Session

T = TypeVar("T")


def from_where(session: Session, kept: Kept[T]) -> str:
    origin = session.library.origin(kept)
    return f" (from {origin})" if origin else ""


def claim(session: Session, name: str, example: str) -> str:
    """The name as it is stored, if it is free or may be taken over."""
    if not re.fullmatch(r"[\w-]{1,40}", name := name.lower()):
        raise AmaError(f"A name is one word, of letters, digits, - and _; for example: {example}")
    screen, taken = session.screen, session.library.saved().get(name)
    origin = session.library.origin(taken) if taken else ""
    question = f"Use this in place of the {name} from {origin}?" if origin else f"Replace {name}?"
    # One from other data is not lost: it stays with that data.
    if taken and not (screen.confirm(question) if screen.interactive else origin):
        raise AmaError(f"{name} is taken, and was kept. Choose another name, or /unsave {name}.")
    return name


def find(session: Session, name: str, noun: str = "") -> Kept[Saved]:
    known = session.library.saved()
    if kept := known.get(name.lower()):
        return kept
    tables = session.database.known_schema.tables
    if all(table.opening and not table.opening.rows for table in tables):
        raise AmaError(
            f"{session.database.name} has a header and no rows, so {name} was not run. "
            "Check the file, or export it again."
        )
    doubtful = session.store.saved(session.library.others(Kinship.IN_DOUBT))
    if any(kept.item.name == name.lower() for kept in doubtful):
        raise AmaError(f"Nothing is saved as {name} for {session.database.name}. {NOT_INHERITED}")
    if known:
        raise AmaError(
            f"Nothing is saved as {name}. There are: {shorten(listed(list(known)), 300)}."
        )
    raise AmaError(
        f"Nothing is saved as {name} for {session.database.name}, or for an earlier edition of it. "
        f"Use /{noun or 'save'} first, or /inherit FILE if it was saved on another file."
    )
