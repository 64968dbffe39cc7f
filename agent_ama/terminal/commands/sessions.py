"""Move between conversations, data and models."""

import os
from pathlib import Path

from agent_ama.errors import AmaError
from agent_ama.models.choice import choose_models
from agent_ama.outputs.saving import remove_abandoned_drafts
from agent_ama.sources.kept import forget_kept
from agent_ama.support.text import counted, shorten
from agent_ama.terminal.commands.words import split
from agent_ama.terminal.render import render
from agent_ama.terminal.session import Session
from agent_ama.terminal.tables import plain_page
from agent_ama.terminal.welcome import introduce_data, introduce_models, make_ready

WARM_UP_SECONDS = 60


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
    session.screen.draw(
        *plain_page(names, rows, session.screen.width), "/resume ID goes on with one."
    )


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
    if given.lower() == "all":
        return _forget_all(session)
    current = session.transcript.thread
    thread = _thread(session, given) if given else current
    if thread:
        session.store.forget(thread)
    if thread == current:
        _start_afresh(session)
    session.history_edition += 1
    return session.screen.draw(f"Deleted {counted(1 if thread else 0, 'conversation')}.")


def _start_afresh(session: Session) -> None:
    session.resume(None)
    session.sent = []


def _forget_all(session: Session) -> None:
    conversations = counted(len(session.store.threads()), "conversation")
    question = f"Delete {conversations} about this data, and all that is cached of it, for good?"
    if session.screen.interactive and not session.screen.confirm(question):
        return
    session.store.forget_all()
    _start_afresh(session)
    session.history_edition += 1
    try:
        session.screen.run(lambda: _delete_caches(session))
    except OSError as error:
        raise AmaError(
            f"Deleted {conversations}, but not {error.filename} ({error.strerror}). Close any "
            "other chat on this data, and type /forget all again."
        ) from None
    session.screen.draw(
        f"Deleted {conversations}. Any working copy, profile and saved prompt of this data is gone "
        "too, until you next ask about it.",
        "Notes, saved questions, routines and other data's conversations stay.",
    )


def _delete_caches(session: Session) -> None:
    session.chat.finish_preparing(WARM_UP_SECONDS)  # Or it would write some of them again.
    session.database.forget()
    sources = [session.database.identity]
    for path in [] if session.database.is_server else map(Path, sources[0].split("\n")):
        # The same values are in the profile of a file and in that of its folder.
        sources += map(str, [path, *(path.iterdir() if path.is_dir() else [path.parent])])
    for name in ("profiles", "prompts"):
        forget_kept(session.settings.home / name, sources)
    remove_abandoned_drafts(session.settings.home / "drafts")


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
