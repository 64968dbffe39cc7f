"""A line that was typed: a command, a command in words, or a question."""

from agent_ama.knowledge.notes import REMEMBER
from agent_ama.terminal.commands.registry import dispatch
from agent_ama.terminal.session import Session


def act_on(session: Session, line: str) -> None:
    if command := _command_in(line):
        return dispatch(session, command)
    # These are slow to import, and the terminal draws its prompt first.
    from agent_ama.chat.wish_phrases import plain_wish
    from agent_ama.terminal.commands.wishes import grant, grant_and_tell

    line = " ".join(line.split())
    if (wish := plain_wish(line)) and not wish.subject:
        grant(session, wish, line)
    elif (answer := session.follow(session.chat.stream(line))).wish:
        grant_and_tell(session, answer.wish, answer)
    elif answer.evidence and answer.evidence[-1].past:
        dispatch(session, "/chart")
    return None


def may_need_a_model(line: str) -> bool:
    if not line.strip() or _command_in(line.strip()) or line.strip().lower() in ("exit", "quit"):
        return False
    from agent_ama.chat.wish_phrases import plain_wish

    wish = plain_wish(line)
    return not wish or bool(wish.subject)


def _command_in(line: str) -> str:
    if line.startswith("/"):
        return line
    if said := REMEMBER.fullmatch(" ".join(line.split())):
        return f"/remember {said['text']}"
    return "/help" if line.lower() == "help" else ""
