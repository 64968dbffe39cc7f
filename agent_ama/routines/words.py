"""What a question's own words say of time. They only choose among readings that the dates allow."""

import re
from datetime import date
from typing import get_args

from agent_ama.support.text import fold
from agent_ama.timing import Unit
from agent_ama.vocabulary.calendar import DAY, add_months
from agent_ama.vocabulary.calendar_words import MONTHS
from agent_ama.vocabulary.period_names import PeriodName, periods_in

_UNIT = r"day|week|month|quarter|year"
_OF_A_NAMED_ONE = rf" (?:of|in|before|until|ending) (?:\d+ )?(?:\d{{4}}|q\d|{'|'.join(MONTHS)})\b"
_RELATIVE = re.compile(
    r"\b(?:this|last|past|previous|prior|current|latest|newest|recent|next|same|trailing|rolling) "
    rf"(?:\w+ ){{0,2}}?({_UNIT}|weekend|fortnight|\w+day)s?\b(?!{_OF_A_NAMED_ONE})"
    rf"|\b({_UNIT})s?(?: s)? (?:ago|to date)\b|\b([wmqy])td\b|\b(to|yester)day\b"
    rf"|\b({_UNIT})s? old\b|\b(?:older|newer|younger) than \w+ ({_UNIT})s?\b"
)
# "Last", "this" and "yesterday" in German, French, Spanish, Portuguese, Italian and Dutch.
_RELATIVE_ABROAD = (
    r"(letzt|vorig|vergangen|dies|aktuell|laufend)e[mnrs]?|vor(monat|woche|jahr)s?|gestern|heute"
    r"|derniere?s?|(ce|cette) (mois|semaine|trimestre|annee)|aujourd hui|pass?ad[oa]|ultim[oaie]s?"
    r"|(est|nest|quest)[aeo]? (mes|mese|semana|settimana|trimestre|ann?o)|scors[oa]|ayer|hoy|ontem"
    r"|hoje|ieri|oggi|afgelopen|(deze|dit) (week|maand|kwartaal|jaar)|gisteren|vandaag"
)
_UP_TO_NOW = re.compile(r"\b(so far|to date|[wmqy]td|(until|till|up to) now|right now|overdue)\b")
_UNITS: dict[str, Unit] = {
    **{word: unit for unit in get_args(Unit) for word in (unit, unit[0])},
    **dict.fromkeys(("to", "yester"), "day"),
}
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
# People type months in lower case too. Of "may", only a capital or a word before it makes a month.
_MONTH = re.compile(
    rf"\b({'|'.join(name for name in MONTHS if name != 'may')}|(?<=in )may|(?<=for )may)\b"
)


class Words:
    """`units` are those of its relative periods. `named` are the periods that it names outright."""

    def __init__(self, text: str) -> None:
        self._text = fold(text)
        said = ["".join(groups) for groups in _RELATIVE.findall(self._text)]
        self.relative_periods = len(said)
        self.units: set[Unit] = {_UNITS.get(word, "week") for word in said}
        self.is_up_to_now = bool(_UP_TO_NOW.search(self._text))
        self.is_relative = (
            bool(self.units) or self.is_up_to_now or self.has("recent|recently|lately")
        )
        self.may_be_relative = self.is_relative or self.has(
            f"latest|newest|currently|{_RELATIVE_ABROAD}"
        )
        cased = _MONTH.sub(lambda month: month[0].title(), text)
        found = [*periods_in(cased), *periods_in(text, is_english=False)]
        self.named = [period for _, _, period in found if period.year or period.month]
        self.names_a_period = bool(self.named) or self.has(r"(week|wk|kw|fy) ?\d+")
        self.numbers = {int(number) for number in re.findall(r"\b\d{1,3}\b", self._text)}
        self.numbers |= {n for n, word in enumerate(_NUMBERS.split(), 1) if self.has(word)}

    def has(self, pattern: str) -> bool:
        return bool(re.search(rf"\b({pattern})\b", self._text))

    def starts(self, day: date) -> list[PeriodName]:
        """The named periods that start on this day."""
        return [p for p in self.named if any(first == day for first, _ in _days(p, day))]

    def ends(self, day: date) -> list[PeriodName]:
        """The named periods that end just before this day."""
        return [p for p in self.named if any(after == day for _, after in _days(p, day - DAY))]


def _days(period: PeriodName, near: date) -> list[tuple[date, date]]:
    try:
        first = date(period.year or near.year, period.month or 1, period.day or 1)
    except ValueError:
        return []
    months = period.length if period.month else 12
    return [(first, first + DAY if period.day else add_months(first, months))]
