"""What becomes of a wish within a turn. Making the thing is left to whoever asked."""

from dataclasses import replace
from pathlib import Path

from agent_ama.chat.view import rows_of
from agent_ama.conversation import Turn
from agent_ama.events import Answer, Wish
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.saving import Saver, as_path

CHOOSE_FIRST = "I will make it once you have chosen."
_COMMANDS = {
    "report": "/report FILE",
    "chart": "/chart FILE",
    "export": "/export FILE",
    "routine": "/routine NAME",
    "run": "/run NAME",
}


def how_to(wish: Wish) -> str:
    """For a caller of `ask`, which changes nothing outside the conversation."""
    in_python = "" if wish.kind in ("routine", "run") else ", or chat.make(answer) in Python"
    return (
        f"That is done with {_COMMANDS[wish.kind]} in Agent-AMA's terminal chat{in_python}. "
        "Nothing has been saved here."
    )


def alone(wish: Wish) -> Turn:
    """Where nothing need be asked of the data first."""
    return Turn(Answer("", "answered", how_to(wish), wish=wish))


def wishing(turn: Turn, wish: Wish | None) -> Turn:
    return replace(turn, answer=replace(turn.answer, wish=wish)) if wish else turn


def awaits_a_choice(answer: Answer) -> bool:
    return bool(answer.alternatives or (answer.choices and answer.status == "clarify"))


def as_kept(answer: Answer) -> Answer:
    """For the conversation, which holds what was asked of the data and nothing of the wish."""
    if not answer.wish:
        return answer
    hints = (*answer.hints, CHOOSE_FIRST) if awaits_a_choice(answer) else answer.hints
    return replace(answer, question=answer.wish.subject or answer.question, hints=hints, wish=None)


def as_given(answer: Answer) -> Answer:
    """For whoever asked. It keeps its wish only if there is something to make that of."""
    if not answer.wish or is_alone(answer):
        return answer
    if answer.evidence and not awaits_a_choice(answer):
        return replace(answer, hints=(*answer.hints, how_to(answer.wish)))
    return replace(as_kept(answer), question=answer.question)


def is_alone(answer: Answer) -> bool:
    return bool(answer.wish and answer.text == how_to(answer.wish))


def nearest(wish: Wish) -> str:
    """What to say of a format that we lack."""
    if not wish.instead_of:
        return ""
    as_pdf = " Word can save it as PDF." * ((wish.instead_of, wish.suffix) == ("pdf", ".docx"))
    return f'"{wish.instead_of}" is not among my formats. The nearest is {wish.suffix}.{as_pdf}'


def path_for(wish: Wish, view: Answer | None, saver: Saver) -> Path:
    """The one that the user typed, or else a free one that is named for its content."""
    if wish.name:
        return as_path(wish.name)
    if wish.kind == "report":
        return saver.free_path(f"{Path(saver.database.name).stem[:40]} report", wish.suffix)
    from agent_ama.outputs.covers import cover_of  # It brings the charts.

    cover = cover_of(rows_of(view)[0].evidence[-1], DataFacts(saver.database))
    return saver.free_path(cover.file_stem, wish.suffix or ".png")
