"""What a report is called, and what data and period it is of."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date

from agent_ama.analysis.first_look import sizes_in
from agent_ama.errors import AmaError
from agent_ama.events import Answer, Result
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.outputs.plain import one_line
from agent_ama.outputs.retelling import covered_by, retold
from agent_ama.support.text import counted, singular, stems, written_words
from agent_ama.vocabulary.calendar import Period, day_in, period_around, spelt
from agent_ama.vocabulary.column_words import NEWER, NO_THINGS, OLDER
from agent_ama.vocabulary.names import name_hints
from agent_ama.wording.phrase import capitalised

MAX_TITLE_WORDS = 3
_SAYS_NOTHING = NO_THINGS | OLDER | NEWER | {"and", "more", "other"}


def title_for(routine: str, name: str, answers: Sequence[Answer]) -> str:
    """A routine that is only called "weekly" does not say of what."""
    of_the_data = title_of(name)
    if (
        _is_cryptic(of_the_data)
        and (figure := _main_figure(answers))
        and not stems(figure) & stems(of_the_data)
    ):
        of_the_data = capitalised(" ".join([*of_the_data.split()[:-1], figure, "report"]))
    if not re.fullmatch(r"(?i)(dai|week|month|quarter|year)ly", routine):
        return routine or of_the_data
    return f"{routine} {of_the_data if of_the_data[:2].isupper() else of_the_data.lower()}"


def _is_cryptic(title: str) -> bool:
    """One word, such as "Shop", does not say of what, unless it is things or an amount."""
    *words, _ = title.split()
    is_telling = any(w.isupper() or singular(w) != w or name_hints(w).is_amount for w in words)
    return not (words[1:] or is_telling)


def _main_figure(answers: Sequence[Answer]) -> str:
    """The name that most answers give a figure, if several do."""
    results = (one.result for one in answers if one.result and not one.analysis)
    fields = (field for result in results for field in shape_of(result).fields if field.is_figure)
    names = Counter(name_hints(f.name).plain for f in fields if f.name.isidentifier())
    name, count = next(iter(names.most_common(1)), ("", 0))
    return name.removeprefix("total ") if count > 1 and not stems(name) <= {"total", "n"} else ""


def title_of(name: str) -> str:
    """Of a file's name, the last few words that say something: no "final", "v2" or time stamp."""
    stem = re.sub(r"^the |\.[a-z]\w{1,6}\b", "", name).replace("_", " ")
    words = [w for w in dict.fromkeys(written_words(stem)) if w.isalpha() and len(w) > 1]
    words = [w for w in words if singular(w.lower()) not in _SAYS_NOTHING]
    words = words[-2:] if words[MAX_TITLE_WORDS:] else words
    spelling = [
        w.lower() if re.search("(?i)[aeiouy]", w) and not w.isupper() else w.upper() for w in words
    ]
    return capitalised(" ".join([*spelling, "report"]))


def about(answers: Sequence[Answer], facts: DataFacts) -> list[tuple[str, str]]:
    counts = [
        e.result
        for one in answers
        for e in one.evidence
        if e.title == "Tables" and _counts_all(one)
    ]
    size = f" ({counted(sum(sizes_in(counts[0]).values()), 'row')})" if counts else ""
    lines = [("Data", one_line(facts.database.name) + size), ("Written", spelt(date.today()))]
    try:
        periods = [period for answer in answers if (period := _period(answer, facts))]
    except AmaError:  # The answers stand even if the data has since gone.
        return lines
    if periods:
        days = min(one.first for one in periods), max(one.last for one in periods)
        lines.insert(0, ("Period", " to ".join(map(spelt, dict.fromkeys(days)))))
    return lines


def _counts_all(answer: Answer) -> bool:
    return bool(answer.analysis and answer.analysis.name == "overview" and not answer.notes)


def _period(answer: Answer, facts: DataFacts) -> Period | None:
    """The days that its rows come from: those of the data, within any that its query picks."""
    if answer.analysis and answer.analysis.name in ("overview", "quality"):
        return None  # They read every table, whatever the findings are of.
    subject = answer.analysis.sql if answer.analysis else ""
    result = Result(subject, (), (), 0) if subject else answer.result
    if not (result and (query := facts.query(result))):
        return None
    if (days := covered_by(result, facts)) and days.is_by_months:
        return days.picked
    names = [table.name for table in query.tables()]
    events = [(name, day) for name in names if (day := facts.model(name).table(name).event_date)]
    filters = () if answer.analysis else shape_of(retold(result, facts)).filters
    picked = [
        (one.field.origins, one.values) for one in filters if one.test == "during" and one.field
    ]
    refs = facts.dates_among(ref for origins, _ in picked for ref in origins)
    used = facts.dates_in(query)
    refs = refs or [ref for ref in used if ref in events] or events or used
    if not (refs and (span := facts.span(refs[0]))):
        return None
    first, last = span.first, span.last
    if facts.model(refs[0][0]).column(refs[0]).grain == "month":  # Each stands as its first day.
        last = period_around(last, "month").last
    for start, end in (values for origins, values in picked if refs[0] in origins):
        first, last = max(first, day_in(start) or first), min(last, day_in(end) or last)
    return Period(first, last) if first <= last else None
