"""Commands said in words. Only what the user typed is read here, so only they choose a file."""

import re
from itertools import count
from pathlib import Path

from agent_ama.support.text import fold
from agent_ama.terminal.commands.registry import dispatch
from agent_ama.terminal.session import Session

_PLEASE = r"(?i)(?:(?:please|now|ok|and|can you|could you),? )*"
_THAT = r"(?:that|this|it|them|these|those|the (?:results?|rows|table|answer|data))"
_KIND = r"(?:an? )?(?:(?P<kind>bar|line|scatter|histogram)s? ?)?(?:chart|plot|graph)?"
_END = r"(?:,? please)?[.?!]*"
_AS_A_CHART = rf"{_KIND}(?<=art|lot|aph|ram)"
_REMEMBER = re.compile(rf"{_PLEASE}remember(?: that |: ?)(?P<text>[^?]+)")
_SAVE = re.compile(
    rf"{_PLEASE}(?:save|export|download|write)"
    rf"(?: (?:{_THAT}|(?:the|this|that) (?P<what>chart|plot|graph|conversation|chat)))?"
    rf" (?:as|to|in|into) (?:an? )?(?P<target>.+?)(?: file| sheet| page)?{_END}"
)
_CHART_THAT = re.compile(
    rf"{_PLEASE}(?:plot|chart|graph|draw|visuali[sz]e|show(?=.* as ))"
    rf"(?: {_THAT})?(?: (?:as|in) {_KIND})?{_END}"
)
_CHART_A_QUESTION = tuple(
    re.compile(_PLEASE + form)
    for form in (
        rf"(?:(?:draw|show|make|give)(?: me)? )?{_AS_A_CHART} (?:of |showing )?(?P<question>.+)",
        r"visuali[sz]e (?P<question>.+)(?P<kind>)",
        rf"(?:show|put|display|give) (?:me )?(?P<question>.+?),? (?:in|on) an? {_AS_A_CHART}{_END}",
        rf"(?P<question>.+?),? as an? {_AS_A_CHART}{_END}",
    )
)
_FORMATS = {
    "excel": "xlsx", "spreadsheet": "xlsx", "workbook": "xlsx", "markdown": "md", "image": "png",
    "picture": "png", "report": "html", "web": "html",
}  # fmt: skip
_COMMANDS = {
    **dict.fromkeys(("csv", "xlsx", "json", "md"), "/export"),
    **dict.fromkeys(("png", "svg"), "/chart"),
    "html": "/report",
}


def act_on(session: Session, line: str) -> None:
    """A command, a command in words, or a question."""
    if line.startswith("/"):
        return dispatch(session, line)
    line = " ".join(line.split())
    if line.lower() == "help":
        return dispatch(session, "/help")
    if said := _REMEMBER.fullmatch(line):
        return dispatch(session, f"/remember {said['text']}")
    if (said := _SAVE.fullmatch(line)) and (command := _saving(session, said["target"])):
        what = (said["what"] or "").lower()
        meant = "/report" if what in ("conversation", "chat") else "/chart" if what else ""
        return dispatch(session, f"{meant} {command.partition(' ')[2]}" if meant else command)
    if said := _CHART_THAT.fullmatch(line):
        return dispatch(session, f"/chart {said['kind'] or ''}")
    said = next(filter(None, (form.fullmatch(line) for form in _CHART_A_QUESTION)), None)
    chart = f"/chart {said['kind'] or ''}" if said else ""
    if line.isdecimal():  # A plot that had two readings is drawn once the user has picked one.
        chart = session.awaited_chart
    # Where the words about a chart come last, they may be the question's own, so they stay.
    question = f"Show {said['question']}" if said and said.end("question") == len(line) else line
    answer = session.follow(session.chat.stream(question))
    session.awaited_chart = chart if answer.alternatives or answer.choices else ""
    if chart and answer.result and answer.result.rows[1:] and not answer.alternative:
        dispatch(session, chart)
    return None


def _saving(session: Session, target: str) -> str | None:
    target = target.strip("\"'")
    if (suffix := Path(target).suffix[1:].lower()) in _COMMANDS:
        return f"{_COMMANDS[suffix]} {target}"
    if (suffix := _FORMATS.get(target.lower(), target.lower())) not in _COMMANDS:
        return None
    question = (
        session.view.question if session.view and not session.view.question.startswith("/") else ""
    )
    stem = "-".join(fold(question).split()[:6]) or "answer"
    names = (f"{stem}-{n}.{suffix}" if n > 1 else f"{stem}.{suffix}" for n in count(1))
    return f"{_COMMANDS[suffix]} {next(name for name in names if not Path(name).exists())}"
