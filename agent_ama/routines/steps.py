"""Turn the answers of a conversation into steps that can be run again."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlglot import exp

from agent_ama.analysis.compare.choosing import chosen
from agent_ama.conversation import RoutineQuery, RoutineStep, Turn
from agent_ama.errors import AmaError
from agent_ama.events import Analysis, Answer, Evidence
from agent_ama.knowledge.moving import literals_of
from agent_ama.profile.profiler import Profile
from agent_ama.routines.as_of import without_the_day
from agent_ama.routines.follow_ups import standing_alone
from agent_ama.routines.period_notes import period_of_target
from agent_ama.routines.sentences import sentences_of
from agent_ama.routines.timing import timings_of, with_the_clock_stopped
from agent_ama.routines.words import Words
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.support.text import stems
from agent_ama.timing import Timing
from agent_ama.vocabulary.calendar import iso_period
from agent_ama.vocabulary.period_names import PeriodName
from agent_ama.wording.phrase import capitalised


def step_of(
    turn: Turn, turns: Sequence[Turn], chart_kinds: Mapping[str, str], profile: Profile
) -> RoutineStep:
    """`turn` is one of `turns`. Raises AmaError, with the reason, if it needs a model."""
    answer, database = turn.answer, profile.database
    position = next((n for n, other in enumerate(turns) if other is turn), len(turns))
    timings = timings_of(turn, turns[:position], database)  # An older release recorded none.

    def dated(sql: str) -> tuple[str, Timing | None]:
        stopped = with_the_clock_stopped(sql, turn, turns[:position], database) if sql else None
        return stopped or (sql, timings.get(sql))

    if analysis := answer.analysis:
        step = _step_of_analysis(answer.question, analysis, *dated(analysis.sql), database)
        return replace(step, target_for=period_of_target(answer))
    _check_repeatable(answer)
    is_verbatim = answer.question.startswith("/sql")
    is_typed = turn.records and not is_verbatim
    question = turn.records[0].question.text if is_typed else answer.question
    before = [one for earlier in turns[:position][-3:] for one in earlier.answer.evidence]
    told = "\n".join(r.question.in_full for t in (*turns[:position], turn) for r in t.records)
    queries = tuple(
        RoutineQuery(
            kept,
            _if_lasting(one.title, [sql], timings, database) if answer.evidence[1:] else "",
            one.result.code or "",
            chart_kinds.get(sql, ""),
            timing,
            _borrowed(sql, told, [*before, *answer.evidence[:n]], database) if is_typed else (),
        )
        for n, one in enumerate(answer.evidence)
        if (sql := one.sql)
        for kept, timing in [dated(sql)]
    )
    asked = question
    for export in (one.timing.export for one in queries if one.timing and one.timing.export):
        asked = without_the_day(asked, export.day)
    if asked != question and not standing_alone(asked):  # "No, as of 23 June" asks the last again.
        asked = _asked_before(answer, turns[:position]) or asked
    # "Why did sales drop?" states last week's finding.
    alone = re.sub(r"(?is)^why\b.*", "", standing_alone(asked)) if is_typed else ""
    return RoutineStep(
        question,
        _if_lasting(capitalised(alone), [e.sql or "" for e in answer.evidence], timings, database),
        queries,
        None,
        is_verbatim,
        answer.status == "unsure",
        sentences_of(answer, question, profile),
    )


def _asked_before(answer: Answer, earlier: Sequence[Turn]) -> str:
    last = next((turn for turn in reversed(earlier) if turn.records), None)
    old, new = last and last.answer.result, answer.result
    is_the_same = old and new and old.columns == new.columns
    return last.records[0].question.text if last and is_the_same else ""


def _step_of_analysis(
    question: str, analysis: Analysis, sql: str, timing: Timing | None, database: Database
) -> RoutineStep:
    if analysis.name == "compare":  # Next week there may be three tables to choose from.
        pair = chosen(database.known_schema, analysis.arguments)
        analysis = replace(analysis, arguments=tuple(table.name for table in pair))
    if timing and analysis.name == "drivers" and Words(" ".join(analysis.arguments)).names_a_period:
        timing = None  # The periods that it compares would move out of the query's reach.
    subject = (RoutineQuery(sql, timing=timing),) if sql else ()
    return RoutineStep(question, "", subject, replace(analysis, sql=""))


def _check_repeatable(answer: Answer) -> None:
    if answer.alternatives:
        raise AmaError("it has two readings, and neither was chosen")
    if not (answer.evidence and all(one.sql for one in answer.evidence)):
        raise AmaError("it does not rest on a query")


def _borrowed(sql: str, told: str, earlier: Sequence[Evidence], database: Database) -> list[str]:
    """The best customer of one week need not be that of the next."""
    query = Query.parse(sql, database.known_schema, database.dialect)
    shown = {cell for one in earlier if one.sql != sql for row in one.rows[:20] for cell in row}
    texts = (
        text.name
        for _, text in (query.text_filters() if query else ())
        if text.find_ancestor(exp.Where) and not isinstance(text.parent, exp.NEQ)
    )
    return [
        f"'{value}'"
        for value in dict.fromkeys(texts)
        if value in shown and not stems(value) <= stems(told) and not iso_period(value)
    ]


def _if_lasting(
    title: str, queries: Sequence[str], timings: Mapping[str, Timing], database: Database
) -> str:
    """The title, if each date and figure in it is one that the queries hold and will keep."""
    words, own = Words(title), [timings[sql] for sql in queries if sql in timings]
    is_relative = words.is_relative and (words.units or not words.named)  # Not "overdue on 1 May".
    if any(timing.is_stuck or (is_relative and not timing.anchor) for timing in own):
        return ""
    kept = _periods_that_stay(words, own)
    if not kept.issuperset(words.named):
        return ""
    allowed = {str(part) for period in kept for part in period} | _numbers_in(queries, database)
    is_timeless = not words.names_a_period or words.named or not any(t.anchor for t in own)
    return title if allowed.issuperset(_figures_in(title)) and is_timeless else ""


def _periods_that_stay(words: Words, timings: Sequence[Timing]) -> set[PeriodName]:
    """Those of the named periods that start or end at an edge which does not move."""
    fixed = [edge.day for one in timings for s in one.spans for edge in s.edges if not edge.unit]
    return {period for day in fixed for period in (*words.starts(day), *words.ends(day))}


def _numbers_in(queries: Sequence[str], database: Database) -> set[str]:
    parsed = (Query.parse(sql, database.known_schema, database.dialect) for sql in queries)
    constants = {node.name for query in parsed if query for node in literals_of(query)}
    numbers = {number for text in constants for number in re.findall(r"\d+", text)}
    return numbers | {str(int(n) + 1) for n in numbers if len(n) < 4}  # Over 30 days is from 31.


def _figures_in(title: str) -> list[str]:
    """Not the 7 of "the last 7 days" or the 2 of "Q2", which count periods."""
    rest = re.sub(r"(?i)\b\d+ (day|week|month|quarter|year)s\b|\b[qh][1-4]\b", "", title)
    return re.findall(r"\d+", re.sub(r"(?<=\d),(?=\d{3})", "", rest))
