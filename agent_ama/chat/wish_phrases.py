"""The plainest ways to ask for a file or a chart, which need no model. A model reads the rest."""

import re
from dataclasses import replace

from agent_ama.chat.wish_forms import FORMAT, STYLE_ALONE, wish_of
from agent_ama.events import Wish, WishKind
from agent_ama.knowledge.notes import PLEASE
from agent_ama.outputs.charts.kinds import KIND_WORDS

_END = r"(?:,? please)?[.?!]*"
_THAT = r"(?:that|this|it|them|these|those|the (?:results?|rows|table|answer|data))"
_PLOT = r"(?:chart|plot|graph)"
_A_CHART = rf"(?:an? )?(?:(?:(?:{KIND_WORDS})s? ){{0,2}}{_PLOT}|histogram)"
_SAVE = re.compile(
    rf"{PLEASE}(?:save|export|download|write)"
    rf"(?: {_THAT}| (?:the|this|that) (?:(?P<chart>{_PLOT})|(?P<all>report|chat|conversation|"
    rf"findings)))? (?:as|to|in|into) (?:an? )?"
    rf"(?:[\"']?(?P<name>[^,]+?\.{FORMAT})[\"']?|{FORMAT}(?: file| sheet| page| doc\w*)?){_END}"
)
# "A report of sales by region" is a question, so only words about its reader may follow.
_REPORT = re.compile(
    rf"{PLEASE}(?:make|write|create|give|(?:save|write|turn) {_THAT}(?: up)? (?:as|into))(?: me)? "
    rf"an? (?:(?:{FORMAT} )?report|one[ -]page (?:report|summary))(?: (?:for|I can send to) "
    rf"(?:my|our|the) (?:boss|manager|owner|board|team|client))?{_END}"
)
_CHART_THAT = re.compile(
    rf"{PLEASE}(?:no,? )?(?:(?:{_PLOT}|draw|visuali[sz]e)(?: {_THAT})?"
    rf"|(?:(?:{_PLOT}|draw|show|make|turn|give) (?:{_THAT} |(?:me )?(?=an? |as )))?"
    r"(?:(?:as|into|in|on) )?"
    rf"(?:{_A_CHART}|(?:an? )?(?:stacked )?(?:{STYLE_ALONE})s?)(?: instead)?){_END}"
)
# A baker may ask to be shown pies, so some word must say that a chart is meant.
_MEANS_A_CHART = re.compile(rf"(?i)\b({_PLOT}|draw|visuali[sz]e|make it|as|instead|histogram)\b")
_CHART_FIRST = re.compile(
    rf"{PLEASE}(?:(?:(?:draw|show|make|give)(?: me)? )?{_A_CHART} (?:of|showing)"
    rf"|(?!an? ){_A_CHART}|visuali[sz]e) (?P<subject>.+)"
)
_CHART_LAST = re.compile(
    rf"{PLEASE}(?P<subject>.+?,? as|(?:show|put|display|give) .+?,? [io]n) (?=an? ){_A_CHART}{_END}"
)
_ASKS_FOR_MORE = re.compile(
    rf"(?i)^{_THAT}\b(?! year| month| week| quarter)|\bsave\b"
    rf"|\b(?:as|to|into|in|an?) (?:\S+\.)?{FORMAT}\b"
)


def plain_wish(message: str) -> Wish | None:
    text = " ".join(message.split())
    if said := _SAVE.fullmatch(text):
        kind: WishKind = "chart" if said["chart"] else "report" if said["all"] else "export"
        return wish_of(kind, "" if said["name"] else text, said["name"] or "")
    if _REPORT.fullmatch(text):
        return wish_of("report", text)
    if _CHART_THAT.fullmatch(text) and _MEANS_A_CHART.search(text):
        return wish_of("chart", text)
    said = _CHART_FIRST.fullmatch(text) or _CHART_LAST.fullmatch(text)
    if not said or _ASKS_FOR_MORE.search(said["subject"]):
        return None
    # Where the words about a chart come last, they may be the question's own, so they stay.
    subject = f"Show {said['subject']}" if said.re is _CHART_FIRST else text
    return replace(wish_of("chart", text.replace(said["subject"], "")), subject=subject)
