"""Move between conversations, data and models."""

import os

from agent_ama.errors import AmaError
from agent_ama.models.choice import choose_models
from agent_ama.support.text import counted, shorten
from agent_ama.terminal.commands.words import split
from agent_ama.terminal.render import render
from agent_ama.terminal.session import Session
from agent_ama.terminal.tables import page
from agent_ama.terminal.welcome import introduce_data, introduce_models, make_ready


def threads(session: Session) -> None:
    current = session.transcript.thread
    rows = [
        (
            t.id,
            f"{t.last_used:%Y-%m-%d %H:%M}",
            t.turns,
            shorten(t.first_question, 70) + (" (this one)" if t.id == current else ""),
        )
        for t in session.store.threads()
    ]
    if not rows:
        session.screen.draw("No conversation about this data has been saved.")
        return
    names = ("id", "last used", "turns", "first question")
    session.screen.draw(*page(names, rows, session.screen.width), "/resume ID goes on with one.")


def _thread(session: Session, given: str) -> int:
    if given not in (str(thread.id) for thread in session.store.threads()):
        raise AmaError(
            f"There is no conversation {shorten(given, 20)} about this data. /threads lists them."
        )
    return int(given)


def resume(session: Session, given: str = "") -> None:
    transcript = session.transcript
    others = [thread.id for thread in session.store.threads() if thread.id != transcript.thread]
    if not (given or others):
        session.screen.say("There is no earlier conversation about this data.")
        return
    session.resume(_thread(session, given) if given else others[0])
    last = session.view or transcript.turns[-1].answer
    session.screen.say(
        f"Resumed conversation {transcript.thread}, of {counted(len(transcript.turns), 'turn')}. "
        f"You last asked: {shorten(last.question, 200)}"
    )
    if session.database.is_restricted:
        session.screen.say(
            "Under --tables or --hide its answers are not shown, and go into no report or routine."
        )
    elif session.is_live:
        session.screen.draw(*render(last, session.screen.width))


def new(session: Session) -> None:
    session.resume(None)
    session.screen.draw("Started a new conversation.")


def forget(session: Session, given: str = "") -> None:
    current = session.transcript.thread
    if given.lower() == "all":
        chosen = [thread.id for thread in session.store.threads()]
        question = f"Delete {counted(len(chosen), 'conversation')} about this data, for good?"
        if chosen and session.screen.interactive and not session.screen.confirm(question):
            return
    elif given:
        chosen = [_thread(session, given)]
    else:
        chosen = [current] if current else []
    for thread in chosen:
        session.store.forget(thread)
    if current in chosen or not given.isdecimal():
        session.resume(None)
        session.sent = []
    session.history_edition += 1
    session.screen.draw(f"Deleted {counted(len(chosen), 'conversation')}.")


def open_source(session: Session, given: str) -> None:
    is_one = "://" in given or os.path.exists(os.path.expanduser(given))
    session.open([given] if is_one else split(given))
    introduce_data(session.screen, session.database)
    session.tell_of_inherited()


def model(session: Session, given: str = "") -> None:
    if given:
        screen, settings = session.screen, session.settings
        chosen = choose_models(split(given), settings)
        session.use_models([make_ready(screen, one, settings, offer_groq=False) for one in chosen])
    introduce_models(session.screen, session.models, private=session.options.private)
