"""The analyses, which call no model."""

from agent_ama.events import Analysis
from agent_ama.terminal.commands.chart import chart
from agent_ama.terminal.commands.words import split
from agent_ama.terminal.session import Session


def overview(session: Session) -> None:
    session.follow(session.chat.analyse(Analysis("overview")))


def quality(session: Session, table: str = "") -> None:
    session.follow(session.chat.analyse(Analysis("quality", (table,) if table else ())))


def insights(session: Session, table: str = "") -> None:
    session.follow(session.chat.analyse(Analysis("insights", (table,) if table else ())))


def compare(session: Session, tables: str = "") -> None:
    session.follow(session.chat.analyse(Analysis("compare", tuple(split(tables)))))


def forecast(session: Session, periods: str = "") -> None:
    answer = session.follow(session.chat.analyse(Analysis("forecast", tuple(split(periods)))))
    if answer.evidence and answer.evidence[-1].past:
        chart(session)


def drivers(session: Session, between: str = "") -> None:
    session.follow(session.chat.analyse(Analysis("drivers", tuple(split(between)))))
