"""The analyses as people ask for them in English. In other words, a capable model calls them."""

import re
from collections import Counter
from dataclasses import dataclass

from agent_ama.events import Analysis
from agent_ama.sources.schema import Schema
from agent_ama.support.text import fold, name_key
from agent_ama.vocabulary.period_names import PeriodName, periods_in

POLITE = r"(?:(?:ok|okay|so|and|but|now|please|first|hm+|(?:can|could|would) you|tell me),? )*"
_DATA = (
    r"(?:here|it|this|(?:this|the|my|our) "
    r"(?:data|database|data ?set|file|spreadsheet|sheet|workbook))"
)
_FAULTS = r"(?:(?:data )?quality )?(?:problems|errors|issues|mistakes|faults)"
_OVERVIEW = re.compile(
    rf"{POLITE}(?:(?:(?:give|show) me |i want |i d like )?(?:an? )?(?:quick |short )?overview"
    rf"(?: of {_DATA})?|what(?: s| is) (?:in (?!it$){_DATA}|(?!it ){_DATA} about|here)|"
    rf"what (?:data )?do (?:i|we) have(?: here)?|what does (?!it ){_DATA} (?:hold|contain)|"
    rf"(?:describe|summari[sz]e|tell me about|about) (?=\w+ \w){_DATA})(?: please)?"
)
_QUALITY = [
    re.compile(rf"{POLITE}{form}(?: please)?")
    for form in (
        r"(?:is there |is )?(?:anything|something) wrong (?:with|in) (?P<of>.+)",
        r"what(?: s| is) wrong with (?P<of>.+)",
        rf"(?:are there |find |look for |show me )?(?:any )?{_FAULTS} (?:in|with) (?P<of>.+)",
        rf"check (?:the quality of )?(?P<of>.+?)(?: quality| for {_FAULTS})?",
        r"(?:run |do )?(?:an? )?(?:data )?quality(?: check| report)?(?: (?:of|on|for) (?P<of>.+))?",
        r"(?:how (?:good|clean) is|can i trust) (?P<of>.+?)(?: quality)?",
        r"what(?: s| is) the quality of (?P<of>.+)",
        r"is (?P<of>.+) (?:clean|ok|okay|reliable)",
    )
]
_INSIGHTS = re.compile(
    rf"{POLITE}(?:(?:is there )?(?:anything|something|what(?: s| is| else is)?) "
    r"(?:(?:i|we) (?:should|need to|ought to)|(?:should|do) (?:i|we)(?: need to)?) "
    r"(?:know(?: about)?|be (?:worried about|aware of)|worry about|look at)|"
    r"(?:is there )?(?:anything|something|what(?: s| is)?) "
    r"(?:interesting|unusual|notable|odd|surprising|(?:that )?stands? out)|"
    r"(?:(?:give|show) me |find |what are )?(?:any |some |the )?(?:key |main |top )?"
    rf"(?:insights|highlights|takeaways))(?: (?:in|about|from|on|of))?(?: {_DATA})?(?: please)?"
)
_TWO_LISTS = re.compile(
    rf"{POLITE}(?:(?:compare|reconcile|diff)|what(?: s| is| has| are the)? "
    r"(?:differs|different|changed|the difference|differences) (?:between|from)) "
    r"(?:(?:the|these|those|my|our) (?:two |2 )?(?:files|tables|lists|sheets|exports)|"
    r"(?P<first>.+?) (?:and|with|to|against|vs) (?P<second>.+))"
)
_MOVE = (
    r"(?:drop(?:ped)?|fall(?:en)?|fell|declined?|dip(?:ped)?|decreased?|slump(?:ed)?|shr[iau]nk|"
    r"plunged?|collapsed?|rise|risen|rose|increased?|jump(?:ed)?|spiked?|surged?|grown?|growth|"
    r"changed?|improved?|doubled?|(?:go(?:ne)? )?(?:down|up)|low(?:er)?|high(?:er)?|weak|strong)"
)
_WHY = [
    re.compile(rf"{POLITE}{form}[\s?.!]*", re.IGNORECASE)
    for form in (
        r"(?:why|how come)(?: is that| was that| so)?(?P<subject>)(?P<rest>)",
        rf"why (?:did|is|are|was|were|has|have) (?P<subject>.+?)(?: so| so much| much)? {_MOVE}\b"
        r"(?: so much)?(?P<rest>.*?)",
        r"(?:why|explain|what (?:caused|drove|explains|is driving|(?:is|was) behind)|"
        rf"what.s behind|why (?:was|is) there) (?:the|this|that|a) {_MOVE}"
        r"(?: (?:in|of) (?P<subject>.+?))?(?P<rest>(?: (?:in|from|between|last|this|for) .*?)?)",
        r"what (?:has )?(?:changed|drove (?:it|that|this))"
        r"(?: in (?P<subject>\D+?)(?= between| from))?"
        r"(?P<rest>(?: (?:in|from|between|last|this) .*?)?)",
    )
]
_RELATIVE = re.compile(r"(?i)\b(?:in |over )?(?:the )?(last|this|past) (week|month|quarter|year)\b")
_AGAINST = r"(?i)\b(compared (to|with)|than|vs|versus|against)\b"
_GLUE = r"(?i)\b(in|on|from|between|to|and|during|for|of|the|week)\W*$"
_HINTS = re.compile(
    r"(?i)\b(why|chang|driv|drove|caus|reason|explain|unusual|quality|wrong|insight|notabl|"
    r"interesting|worr|forecast|predict|will\b|on (track|course)|going to|expect|"
    r"differ(?!ent \w)|reconcil)"
)


@dataclass(frozen=True)
class Why:
    """A question about a change. With no `subject`, it is about the last answer.

    `filters` are its other words, and `between` the periods that it names.
    """

    subject: str
    filters: str
    between: tuple[str, ...]
    unit: str

    @property
    def plain_question(self) -> str:
        """What must be asked first, for there to be a figure to take apart."""
        # Weeks and quarters are worked out from the dates: a small model often gets them wrong.
        unit = "month" if self.unit in ("week", "quarter") else self.unit
        return " ".join(f"Show {self.subject} {self.filters} by {unit}".split())


def survey_in(text: str, schema: Schema) -> Analysis | None:
    if _OVERVIEW.fullmatch(said := fold(text)):
        return Analysis("overview")
    if _INSIGHTS.fullmatch(said):
        return Analysis("insights")
    if lists := _TWO_LISTS.fullmatch(said):
        pair = [_table_called(words, schema) for words in lists.groups() if words]
        if all(pair):
            return Analysis("compare", tuple(pair))
    for found in filter(None, (form.fullmatch(said) for form in _QUALITY)):
        if not found["of"] or re.fullmatch(rf"(?!(it|this)$){_DATA}|data", found["of"]):
            return Analysis("quality")
        table = _table_called(found["of"], schema)
        # "Any problems with orders?" may well be about late ones.
        if table and re.search(r"\b(table|sheet|data|quality|clean)\b", said):
            return Analysis("quality", (table,))
    return None


def _table_called(words: str, schema: Schema) -> str:
    key = name_key(re.sub(r"^(the|my|our) | (table|sheet|data|file|list|csv|xlsx)$", "", words))
    if named := next((table.name for table in schema.tables if name_key(table.name) == key), ""):
        return named
    # "The old export (v1)" names the one table that has such a word in its name.
    own = Counter(word for table in schema.tables for word in set(fold(table.name).split()))
    said = {word for word in words.split() if own[word] == 1 and any(map(str.isdigit, word))}
    found = [table.name for table in schema.tables if said & set(fold(table.name).split())]
    is_of_a_file = re.search(r"\b(export|file|version|list|sheet|table|one)\b|^\w+$", words)
    return found[0] if len(found) == 1 and is_of_a_file and not words.isdecimal() else ""


def why_in(text: str) -> Why | None:
    if not (found := next(filter(None, (form.fullmatch(text.strip()) for form in _WHY)), None)):
        return None
    subject, between, unit = _without_periods(found["subject"] or "")
    filters, later, other_unit = _without_periods(found["rest"])
    if re.search(_AGAINST, filters):
        return None  # Of two groups, which only a model can find in the data.
    subject = re.sub(r"(?i)^(the|our|my) |^(it|that|this|they|things)$", "", subject)
    return Why(subject, filters, (*between, *later), other_unit or unit or "month")


def may_want_an_analysis(text: str) -> bool:
    return bool(_HINTS.search(text))


def _without_periods(text: str) -> tuple[str, tuple[str, ...], str]:
    """The other words; the periods, the one that is asked about last; and their kind."""
    if relative := _RELATIVE.search(text):
        rest = re.split(_AGAINST, text[: relative.start()] + text[relative.end() :])[0]
        is_this = relative[1].lower() == "this"
        unit = relative[2].lower()
        return rest.strip(" ,"), (f"this {unit}" if is_this else f"{unit}s",), unit
    found = [one for one in periods_in(text.title()) if not one[2].weekday]
    if not found:
        return text.strip(" ,"), (), ""
    between = [_written(period) or text[start:end] for start, end, period in found]
    if re.search(_AGAINST, text[found[0][1] : found[-1][0]]):
        between.reverse()
    first, before = found[0][2], text[: found[0][0]]
    unit = "day" if first.day else "year" if not first.month else "month"
    if first.length == 3:
        unit = "quarter"
    if first.day and "week" in before.lower():
        unit, between = "week", ["week", *between]
    while (shorter := re.sub(_GLUE, "", before)) != before:
        before = shorter
    return f"{before} {text[found[-1][1] :]}".strip(" ,"), tuple(between), unit


def _written(period: PeriodName) -> str:
    """In the one form that is kept, if it has its year."""
    if not (period.year and period.month):
        return str(period.year or "")
    if period.length > 1:
        letter = "Q" if period.length == 3 else "H"
        return f"{period.year}-{letter}{(period.month - 1) // period.length + 1}"
    return f"{period.year}-{period.month:02}{f'-{period.day:02}' if period.day else ''}"
