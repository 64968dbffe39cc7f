"""Make what was asked for in words, by way of the command for it."""

from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from agent_ama.chat.wish_forms import ONE_PAGE
from agent_ama.chat.wishing import how_to, nearest, path_for
from agent_ama.errors import AmaError
from agent_ama.events import Answer, Wish
from agent_ama.support.text import fold
from agent_ama.terminal.commands.chart import draw
from agent_ama.terminal.commands.export import export
from agent_ama.terminal.commands.registry import dispatch
from agent_ama.terminal.commands.report import write_up
from agent_ama.terminal.session import Session
from agent_ama.terminal.tables import CAUTION


def grant_and_tell(session: Session, wish: Wish, answer: Answer) -> None:
    """Under `--json`, the answer's line follows the work, and says how that went."""
    is_one_figure = answer.result and not answer.result.rows[1:]
    is_pointless = is_one_figure and wish.kind == "chart" and not wish.suffix
    answer = replace(answer, hints=tuple(hint for hint in answer.hints if hint != how_to(wish)))
    try:
        name = "" if is_pointless else grant(session, wish, answer.question)
    except AmaError as error:
        _tell(session, replace(answer, status="failed", wish=replace(wish, name="")), str(error))
        raise
    if wish.kind != "run":  # Its steps have lines of their own.
        said = " ".join(filter(None, (name and f"Saved as {name}.", nearest(wish))))
        _tell(session, replace(answer, wish=replace(wish, name=name)), said)


def _tell(session: Session, answer: Answer, said: str) -> None:
    if session.screen.as_json and answer.evidence:
        session.screen.show(replace(answer, hints=(*answer.hints, said) if said else answer.hints))
    elif session.screen.as_json:
        session.screen.show(
            replace(answer, text=said or "It is shown on stderr, and was not saved.")
        )


def grant(session: Session, wish: Wish, line: str) -> str:
    """Returns the name of the file or the routine that it saved, if it saved one."""
    if wish.kind == "routine":
        dispatch(session, f"/routine {(name := _new_routine(session, wish.name, line))}")
        return name
    if wish.kind == "run":
        dispatch(session, f"/run {_routine_meant(session, line)}")
        return ""
    session.apply_corrections()
    if not wish.suffix:
        draw(session, wish.style, None)
        return ""
    path: Path = session.screen.run(partial(path_for, wish, session.view, session.saver))
    if wish.instead_of:
        session.screen.say(nearest(wish), CAUTION)
    if wish.kind == "report":
        write_up(session, path, is_one_page=wish.style == ONE_PAGE)
    elif wish.kind == "export":
        export(session, path, is_readable=True)
    else:
        draw(session, wish.style, path)
    return str(path.absolute()) if path.exists() else ""


def _new_routine(session: Session, name: str, line: str) -> str:
    """Only a name that the user gave may be one that is taken."""
    if name and _is_said(name, line):
        return name
    stem, taken = name or "routine", session.library.saved()
    names = (f"{stem}-{n}" if n > 1 else stem for n in count(1))
    return next(one for one in names if one not in taken)


def _routine_meant(session: Session, line: str) -> str:
    saved = session.library.saved()
    named = [name for name in saved if _is_said(name, line)]
    routines = [name for name, kept in saved.items() if kept.item.routine]
    if named or len(routines) == 1:
        return max(named or routines, key=len)
    if routines:
        raise AmaError(f"Say which routine: {', '.join(routines)}.")
    raise AmaError("There are no routines yet. Ask, then type /routine NAME.")


def _is_said(name: str, line: str) -> bool:
    return f" {fold(name)} " in f" {fold(line)} "
