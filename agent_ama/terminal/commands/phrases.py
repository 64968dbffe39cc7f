"""Commands said in words. Only what the user typed is read here, so only they choose a file."""

import re
from itertools import count
from pathlib import Path

from agent_ama.knowledge.notes import PLEASE, REMEMBER
from agent_ama.support.text import fold
from agent_ama.terminal.commands.registry import dispatch
from agent_ama.terminal.session import Session

_THAT = r"(?:that|this|it|them|these|those|the (?:results?|rows|table|answer|data))"
_KINDS = (
    r"(?P<kind>(?:stacked |grouped )?(?:bar|column)|stacked|line|scatter|histogram|pie|donut"
    r"|waterfall)s?"
)
_KIND = rf"(?:an? )?(?:{_KINDS} ?)?(?:chart|plot|graph)?"
_ALL = "conversation|chat|report|findings"
_END = r"(?:,? please)?[.?!]*"
_AS_A_CHART = rf"{_KIND}(?<=art|lot|aph|ram)"
_SAVE = re.compile(
    rf"{PLEASE}(?:save|export|download|write)"
    rf"(?: (?:{_THAT}|(?:the|this|that) (?P<what>chart|plot|graph|{_ALL})))?"
    rf" (?:as|to|in|into) (?:an? )?(?P<target>.+?)(?: file| sheet| page)?{_END}"
)
_FORMAT = r"word|excel|html|web|docx|xlsx|spreadsheet|workbook"
_READER = r"(?:my|our|the) (?:boss|manager|team|board|client|director|colleagues?|meeting|ceo|cfo)"
# "A report of sales by region" is a question, so only words about sending it may follow.
_REPORT = re.compile(
    rf"{PLEASE}(?:make|write|create|generate|prepare|build|produce|give|put together|i need|i want"
    rf"|(?:turn|make|put) {_THAT} (?:in|into))(?: me| up)? (?:an?|the) (?:short |nice )?"
    rf"(?:(?:{_FORMAT}) (?:report|document|doc)|report)"
    rf"(?: (?:of|on|from|out of) (?:all (?:of )?)?(?:{_THAT}|(?:the|this|our) (?:{_ALL}))"
    rf"| (?:(?:that )?(?:i|we) can|to) (?:send|share|e-?mail|give|show|print)(?: \w+){{0,4}}"
    rf"| for {_READER}| (?:in|as) (?:an? )?(?:{_FORMAT})(?: file| document| page)?)*{_END}"
)
_ANOTHER_KIND = re.compile(
    rf"{PLEASE}(?:no,? )?(?:(?:make|turn|change|switch|redraw|redo|show|draw|put|use|try|do"
    rf"|give|i want|i'?d like|what about|how about)(?: me)? )?"
    rf"(?:(?:{_THAT}|the (?:chart|plot|graph)) )?(?:(?:as|in|into|to) )?(?:an? )?"
    rf"{_KINDS}(?: (?:chart|plot|graph))?(?: of {_THAT})?(?: instead)?{_END}"
)
_CHART_THAT = re.compile(
    rf"{PLEASE}(?:plot|chart|graph|draw|visuali[sz]e|show(?=.* as ))"
    rf"(?: {_THAT})?(?: (?:as|in) {_KIND})?{_END}"
)
_CHART_A_QUESTION = tuple(
    re.compile(PLEASE + form)
    for form in (
        rf"(?:(?:draw|show|make|give)(?: me)? )?{_AS_A_CHART} (?:of |showing )?(?P<question>.+)",
        r"visuali[sz]e (?P<question>.+)(?P<kind>)",
        rf"(?:show|put|display|give) (?:me )?(?P<question>.+?),? (?:in|on) an? {_AS_A_CHART}{_END}",
        rf"(?P<question>.+?),? as an? {_AS_A_CHART}{_END}",
    )
)
_FORMATS = {
    "excel": "xlsx", "spreadsheet": "xlsx", "workbook": "xlsx", "markdown": "md", "image": "png",
    "picture": "png", "report": "html", "web": "html", "word": "docx", "document": "docx",
    "doc": "docx",
}  # fmt: skip
_COMMANDS = {
    **dict.fromkeys(("csv", "xlsx", "json", "md"), "/export"),
    **dict.fromkeys(("png", "svg"), "/chart"),
    **dict.fromkeys(("html", "docx"), "/report"),
}


def act_on(session: Session, line: str) -> None:
    """A command, a command in words, or a question."""
    if line.startswith("/"):
        return dispatch(session, line)
    line = " ".join(line.split())
    if line.lower() == "help":
        return dispatch(session, "/help")
    if said := REMEMBER.fullmatch(line):
        return dispatch(session, f"/remember {said['text']}")
    if (said := _SAVE.fullmatch(line)) and (command := _saving(session, said["target"])):
        what = (said["what"] or "").lower()
        meant = "/report" if what in _ALL.split("|") else "/chart" if what else ""
        return dispatch(session, f"{meant} {command.partition(' ')[2]}" if meant else command)
    if _REPORT.fullmatch(line):
        named = re.search(rf"\b({_FORMAT})\b", line.lower())
        suffix = _FORMATS.get(named[0], named[0]) if named else "docx"
        return dispatch(session, f"/report {_free_name(_report_name(session), suffix)}")
    if said := _CHART_THAT.fullmatch(line) or _another_kind(line):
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
    elif answer.evidence and answer.evidence[-1].past:
        dispatch(session, "/chart")
    return None


def _another_kind(line: str) -> re.Match[str] | None:
    """A baker may ask to be shown pies, so some word must say that a chart is meant."""
    is_of_a_chart = re.search(
        r"(?i)\b(it|that|this|as|instead|chart|plot|graph|stacked|histogram)\b", line
    )
    return _ANOTHER_KIND.fullmatch(line) if is_of_a_chart else None


def _saving(session: Session, target: str) -> str | None:
    target = target.strip("\"'")
    if (suffix := Path(target).suffix[1:].lower()) in _COMMANDS:
        return f"{_COMMANDS[suffix]} {target}"
    form = re.sub(r" (report|document|doc)$", "", target.lower())
    if (suffix := _FORMATS.get(form, form)) not in _COMMANDS:
        return None
    if _COMMANDS[suffix] == "/report" or target.lower().endswith(" report"):
        return f"/report {_free_name(_report_name(session), suffix)}"
    question = (
        session.view.question if session.view and not session.view.question.startswith("/") else ""
    )
    stem = "-".join(fold(question).split()[:6]) or "answer"
    return f"{_COMMANDS[suffix]} {_free_name(stem, suffix)}"


def _report_name(session: Session) -> str:
    return "-".join([*fold(Path(session.database.name).stem).split()[:6], "report"])


def _free_name(stem: str, suffix: str) -> str:
    names = (f"{stem}-{n}.{suffix}" if n > 1 else f"{stem}.{suffix}" for n in count(1))
    return next(name for name in names if not Path(name).exists())
