"""The format, the file name and the style that the user's own words give to what they want made."""

import re
from dataclasses import replace
from pathlib import PurePath

from agent_ama.events import Wish, WishKind
from agent_ama.outputs.charts.kinds import KIND_WORDS

ONE_PAGE = "one page"
_SUFFIXES: dict[WishKind, tuple[str, ...]] = {
    "export": (".xlsx", ".csv", ".json", ".md"),
    "chart": (".png", ".svg"),
    "report": (".docx", ".html", ".htm", ".xlsx"),
}
"""The first of each is what it gets when no format is named."""
_FORMATS = {
    **{suffix[1:]: suffix for suffixes in _SUFFIXES.values() for suffix in suffixes},
    **dict.fromkeys(("excel", "spreadsheet", "workbook"), ".xlsx"),
    **dict.fromkeys(("word", "document", "doc"), ".docx"),
    **dict.fromkeys(("image", "picture"), ".png"),
    **dict.fromkeys(("web", "webpage"), ".html"),
    "markdown": ".md",
}
_NEAREST = {
    **dict.fromkeys(("pdf", "powerpoint", "pptx", "ppt", "slide", "deck", "presentation"), ".docx"),
    **dict.fromkeys(("xls", "ods", "google sheet"), ".xlsx"),
    **dict.fromkeys(("tsv", "txt", "parquet"), ".csv"),
    **dict.fromkeys(("jpg", "jpeg", "gif"), ".png"),
    "dashboard": ".html",
}
FORMAT = f"(?:{'|'.join(_FORMATS | _NEAREST)})s?"
_FORMAT = re.compile(rf"(?i)(?<![\w.])({FORMAT})\b")
_NAME = re.compile(
    rf"""(?i)\b(?:as|to|into|called|named|(?:call|name) it) """
    rf"""(?:["'“]([^"'”]+\.{FORMAT})["'”]|(\S+\.{FORMAT})\b)"""
)
STYLE_ALONE = "stacked|bar|column|line|scatter|histogram|pie|donut|waterfall"
"""The others, such as "share" and "area", mean a kind of chart only before a word like "chart"."""
_STYLE = re.compile(
    rf"(?i)\b(?:(?:{STYLE_ALONE})(?=s?\b)|(?:{KIND_WORDS})(?=s? (?:chart|plot|graph|diagram)))"
)
_A_DIRECTOR = re.compile(r"(?i)\b(?:the|my|our) md\b(?! file)")
_ONE_PAGE = re.compile(r"(?i)\b(one|1|single)[ -]pager?\b")


def wish_of(kind: WishKind, words: str, name: str = "") -> Wish:
    """`words` are the user's, less those of any question. `name` is a file's, if known already."""
    if not name and (typed := _NAME.search(words)):
        name, words = typed[1] or typed[2], words.replace(typed[0], "")
    words = _A_DIRECTOR.sub("", words)
    named = [PurePath(name).suffix[1:]] if name else _FORMAT.findall(words)
    wish = _in_format(Wish(kind, name=name), [word.lower() for word in named])
    style = _STYLE.search(words)
    if wish.kind == "chart" and style:
        return replace(wish, style=style[0].lower())
    return replace(wish, style=ONE_PAGE) if kind == "report" and _ONE_PAGE.search(words) else wish


def _in_format(wish: Wish, named: list[str]) -> Wish:
    """A format that its kind cannot have says what was meant: a chart in Word is a report."""
    if not named:
        return wish if wish.kind == "chart" else replace(wish, suffix=_SUFFIXES[wish.kind][0])
    said = min(named, key=lambda word: word in ("document", "doc"))  # As in "an HTML document".
    word = said if said in _FORMATS | _NEAREST else said.removesuffix("s")
    suffix = ".png" if (wish.kind, word) == ("chart", "pdf") else (_FORMATS | _NEAREST)[word]
    kind = wish.kind
    if suffix not in _SUFFIXES[kind]:
        owners = [one for one, suffixes in _SUFFIXES.items() if suffix in suffixes]
        kind = owners[-1]
    if word in _FORMATS and (not wish.name or suffix == f".{said}"):
        return replace(wish, kind=kind, suffix=suffix)
    name = wish.name and wish.name[: -len(said) - 1] + suffix
    return Wish(kind, suffix, name, instead_of=said)
