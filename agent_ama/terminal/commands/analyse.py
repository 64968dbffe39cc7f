"""The analyses, which call no model."""

from agent_ama.events import Analysis
from agent_ama.terminal.commands.words import split
from agent_ama.terminal.session import Session


def overview(session: Session) -> None:
    session.follow(session.chat.analyse(Analysis("overview")))


def quality(session: Session, table: str = "") -> None:
    session.follow(session.chat.analyse(Analysis("quality", (table,) if table else ())))


def drivers(session: Session, between: str = "") -> None:
    session.follow(session.chat.analyse(Analysis("drivers", tuple(split(between)))))
