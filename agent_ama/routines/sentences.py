"""A step's sentences on a later run: the model's where they still hold, and else code's own."""

from collections.abc import Iterator, Sequence
from datetime import date

from agent_ama.answering.evidence import plain_sentence
from agent_ama.checks.query_run import QueryRun
from agent_ama.checks.sentence.check import check_sentence
from agent_ama.checks.sentence.grounds import Grounds
from agent_ama.checks.sentence.language import blanked, is_english
from agent_ama.checks.sentence.lasting import for_these_rows, kept_sentences
from agent_ama.checks.sentence.slots import SLOT
from agent_ama.conversation import KeptSentence, RoutineStep
from agent_ama.events import Answer
from agent_ama.profile.profiler import Profile
from agent_ama.sources.query import Query
from agent_ama.sources.splices import spliced
from agent_ama.timing import Edge, Timing
from agent_ama.vocabulary.calendar import DAY, Period, period_around
from agent_ama.vocabulary.period_names import PeriodName, periods_in


def sentences_of(answer: Answer, question: str, profile: Profile) -> tuple[KeptSentence, ...]:
    runs = [
        QueryRun(
            one.sql, Query.parse(one.sql, profile.schema, profile.database.dialect), one.result
        )
        for one in answer.evidence
        if one.sql
    ]
    return kept_sentences(answer.wording, Grounds(profile, runs, [question]))


def filled_afresh(
    step: RoutineStep,
    runs: Sequence[QueryRun],
    timings: Sequence[Timing | None],
    profile: Profile,
) -> tuple[str, str]:
    """The words, and those with their slots unfilled. Both are empty if none stand.

    They are judged as if written before the rows were seen, which they were.
    """
    moves = [(old.timing, new) for old, new in zip(step.queries, timings, strict=True)]
    edges = [pair for old, new in moves if old and new for pair in _edges(old, new)]
    days = [Period(new.day - DAY, new.day).name for _, new in edges]
    days += [Period(new.day - DAY, new.day - DAY).name for _, new in edges]
    grounds = Grounds(profile, runs, [*days, step.question])
    sentences = [_redated(for_these_rows(one, grounds.tables), edges) for one in step.sentences]
    if not (written := "".join(sentences).strip()):
        return "", ""
    checked, plain = check_sentence(written, grounds, saw_rows=False), plain_sentence(runs[-1])
    if checked.faults:
        words = checked.mended(plain)
    else:
        words = checked.text if all(sentences) else f"{plain} {checked.text}"
    return words, written if words else ""


def _edges(old: Timing, new: Timing) -> Iterator[tuple[Edge, Edge]]:
    if old.export and new.export:
        yield Edge(old.export.day), Edge(new.export.day)
    for was, now in zip(old.spans, new.spans, strict=False):
        yield from zip(was.edges, now.edges, strict=False)


def _redated(written: str, edges: Sequence[tuple[Edge, Edge]]) -> str:
    """Each period that it names moves as the query's did. Empty if one is not the query's."""
    typed = blanked(written, [slot.span() for slot in SLOT.finditer(written)])
    splices = []
    for start, end, period in periods_in(typed, is_english=is_english(typed)):
        if not period.grain:
            continue
        moved = {(was, now) for old, new in edges for was, now in _moves(period, old.day, new.day)}
        if len(moved) != 1:
            return ""
        was, now = moved.pop()
        if was != now:
            if not is_english(typed):
                return ""
            splices.append((start, end, now.name))
    return spliced(written, splices)


def _moves(period: PeriodName, old: date, new: date) -> Iterator[tuple[Period, Period]]:
    """If it starts or ends at that edge: itself, and the one that does so now."""
    for back in (0 * DAY, DAY):
        was, now = (period_around(day - back, period.grain) for day in (old, new))
        is_at_the_edge = (was.last + DAY, now.last + DAY) if back else (was.first, now.first)
        first = was.first
        is_named = period.agrees(PeriodName(first.year, first.month, first.day))
        if is_named and is_at_the_edge == (old, new):
            yield was, now
