"""What an export that is meant for a person says of itself: what it holds, and as of when."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain

from agent_ama.events import Evidence
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.outputs.column_names import labels_of
from agent_ama.outputs.plain import one_line
from agent_ama.shape import Shape
from agent_ama.sources.query import Query
from agent_ama.support.text import fold, pluralised
from agent_ama.vocabulary.calendar import Period, spelt
from agent_ama.wording.heading import day_counted_to
from agent_ama.wording.phrase import capitalised
from agent_ama.wording.sentences.filters import MATCHING
from agent_ama.wording.sentences.result_words import ResultWords
from agent_ama.wording.summary import title

MAX_WORDS_IN_A_NAME = 8


@dataclass(frozen=True)
class Cover:
    """The `remarks` go under the title. `day` is the one that the figures stand at, if known."""

    title: str
    remarks: Sequence[str]
    headings: Sequence[str]
    shape: Shape
    day: date | None = None

    @property
    def file_stem(self) -> str:
        """As in `invoice-amount-by-customer-2025-06-23`: only plain letters, digits and dashes."""
        words = [word[:20] for word in fold(self.title).split() if word.isalnum()]
        if words[MAX_WORDS_IN_A_NAME:]:  # Half of a filter would say less than none.
            words = words[: min(len(fold(self.title.split(", ")[0]).split()), MAX_WORDS_IN_A_NAME)]
        while words[1:] and words[-1] in ("and", "by", "of"):
            words.pop()
        return "-".join([*(words or ["answer"]), *([str(self.day)] if self.day else [])])


def cover_of(evidence: Evidence, facts: DataFacts, notes: Sequence[str] = ()) -> Cover:
    """`notes` are doubts that should travel with the rows."""
    is_a_query = evidence.result.source and not evidence.is_a_picture
    result = facts.described(evidence.result) if is_a_query else evidence.result
    query = facts.query(result) if is_a_query else None
    as_of = day_counted_to(query, facts.database.corrections.today) if query else None
    span = _span_of_the_data(query, facts) if query and not as_of else None
    when = f"As of {spelt(as_of)}" if as_of else f"The data covers {span.name}" if span else ""
    has_a_period = any(one.test == "during" for one in shape_of(result).filters)
    name = one_line(title(result, query) if query or not evidence.title else evidence.title)
    if query and (name.endswith("…") or ", filtered" in name):  # There is room to say by what.
        told = ResultWords(result, query, ())
        if (said := told.narrowing()) and said != MATCHING:
            name = name.replace(", filtered", "")
            notes = [f"Only {said.around(pluralised(told.noun))}", *notes]
    return Cover(
        name,
        [one_line(remark) for remark in dict.fromkeys((when, *notes)) if remark],
        list(map(capitalised, labels_of(result, query))),
        shape_of(result),
        as_of or (span.last if span and not has_a_period else None),
    )


def _span_of_the_data(query: Query, facts: DataFacts) -> Period | None:
    """By the date that the query uses, or else by the one that its records happened on."""
    names = [table.name for table in query.tables()]
    own = ((name, day) for name in names if (day := facts.model(*names).table(name).event_date))
    ref = next(chain(facts.dates_in(query), own), None)
    return facts.span(ref) if ref else None
