"""A report is for others to read, so it holds no password, key or card number.

All its text is searched here, whatever made it. A plain password has no look to be told by, so
the search is also for the values themselves, and what may be made from one is left out whole.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from agent_ama.arrangement import Arrangement
from agent_ama.conversation import RoutineStep
from agent_ama.events import Answer, Cell, Evidence, Result
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.charts.model import Chart
from agent_ama.outputs.reports.document import Finding, Report, Text
from agent_ama.outputs.reports.outline import outline
from agent_ama.outputs.reports.topic import WITHHOLDING
from agent_ama.privacy.cells import without_secret_values
from agent_ama.privacy.lineage import groups_by_a_secret, secrets_in_reach
from agent_ama.privacy.redaction import Redactor, touches_a_secret
from agent_ama.privacy.secret_texts import SecretTexts
from agent_ama.privacy.striking import KnownValues
from agent_ama.profile.profiler import Profile
from agent_ama.profile.stored_secrets import WITHHELD
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.support.text import listed, shorten
from agent_ama.wording.summary import summarise

T = TypeVar("T")
ALL_WITHHELD = f"The groups that this compares may be named by secrets: {WITHHELD}."
FAILED_UNDER_RESTRICTION = "A question did not run. It is not shown, as some of the data is hidden."
_ANALYSES = {
    "drivers": "The analysis of a change",
    "forecast": "The forecast",
    "quality": "The check for faults",
    "compare": "The comparison",
}
CAVEAT = Text("caveat", WITHHOLDING)
# These fields say how to show the others, and are never shown themselves.
_NOT_TEXT = {"status", "style", "kind", "analysis", "fields"}


def outline_without_secrets(
    title: str,
    remarks: Sequence[str],
    failed: Mapping[str, RoutineStep],
    answers: Sequence[Answer],
    facts: DataFacts,
    chart_for: Callable[[str, Evidence, Callable[[Result], bool]], Chart | None],
    arrangement: Arrangement,
) -> Report:
    """`chart_for` may read more rows than an answer holds, so it is given a test of them."""
    queries = [sql for answer in answers for sql in _queries(answer)]
    queries += [query.sql for step in failed.values() for query in step.queries]
    withholder = _Withholder(_profile(queries, facts.database))

    def chart_if_open(heading: str, evidence: Evidence) -> Chart | None:
        is_open = WITHHOLDING not in evidence.notes
        return chart_for(heading, evidence, withholder.is_open) if is_open else None

    said = [withholder.failure(r, failed[r]) if r in failed else r for r in remarks]
    shown = list(map(withholder.answer, answers))
    return withholder.report(outline(title, said, shown, facts, chart_if_open, arrangement))


def _queries(answer: Answer) -> list[str]:
    found = [one.sql for reading in answer.readings for one in reading.evidence]
    return list(filter(None, [*found, answer.analysis.sql if answer.analysis else ""]))


def _moving(answer: Answer) -> list[str]:
    return _queries(answer) if answer.movement and not answer.analysis else []


def _profile(queries: Sequence[str], database: Database) -> Profile:
    text = " ".join(queries).lower()
    named = [table for table in database.schema().tables if table.bare_name.lower() in text]
    has_a_view = any(table.is_view for table in named)  # It may read any table.
    return Profile(database, only=None if has_a_view else {table.name for table in named})


class _Withholder:
    """Answers are searched before they are laid out, which shortens and respells, and after."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._texts = SecretTexts(profile)

    def report(self, report: Report) -> Report:
        front = self._masked(replace(report, main=(), further=()))
        main, further = (list(map(self._finding, part)) for part in (report.main, report.further))
        return replace(front, main=main, further=further)

    def _finding(self, finding: Finding) -> Finding:
        masked = self._masked(finding)
        if masked is finding or CAVEAT in finding.statement:
            return masked
        return replace(masked, statement=[*masked.statement, CAVEAT])

    def failure(self, text: str, step: RoutineStep) -> str:
        """An engine's error can quote any part of a value, and a question what is now hidden."""
        if self._profile.database.is_restricted:
            return FAILED_UNDER_RESTRICTION
        queries = [query.sql for query in step.queries]
        name = self._name_of(step, self._texts.near(queries))
        if not any(touches_a_secret(sql, self._profile) for sql in queries):
            return re.sub(r'(?s)^"/.*?"(?= did not run)', lambda _: name, text)
        return f"{name} did not run. The reason is {WITHHELD}, as it may quote a secret."

    def _name_of(self, step: RoutineStep, near: KnownValues) -> str:
        """A command would mean nothing to the reader."""
        if step.analysis:
            return _ANALYSES.get(step.analysis.name, "An analysis")
        if not (step.is_verbatim and step.queries):
            return f'"{shorten(self._masked(step.question, near), 200)}"'
        profile = self._profile
        query = Query.parse(step.queries[-1].sql, profile.schema, profile.database.dialect)
        names = [output.alias_or_name for output in (query and query.outputs()) or ()]
        named = listed([name for name in self._masked(names, near) if name.isidentifier()] or [""])
        return f"The query for {shorten(named, 100)}" if named else "A query"

    def is_open(self, result: Result) -> bool:
        return self._masked(result.rows) is result.rows and self._by_row(result) is result

    def answer(self, answer: Answer) -> Answer:
        """If it has lost anything, it has `WITHHOLDING` among its notes. So has such evidence."""
        others = tuple(map(self.answer, answer.alternatives))
        own = replace(answer, alternatives=(), steps=(), choices=(), hints=())
        subject = own.analysis.sql if own.analysis else ""
        if subject and groups_by_a_secret(subject, self._profile):
            return replace(own, text=ALL_WITHHELD, evidence=(), notes=(WITHHOLDING,), movement=None)
        results = [self._traced(one.result, is_ours=bool(own.analysis)) for one in own.evidence]
        pairs = list(zip(own.evidence, results, strict=True))
        lost = [cell for one, result in pairs for cell in _lost(one.result, result)]
        near = self._texts.near(_queries(own), lost, is_analysis=bool(own.analysis))
        evidence = tuple(self._evidence(one, result, near, own) for one, result in pairs)
        has_lost_cells = any(
            (old.columns, old.rows) != (new.columns, new.rows)
            for old, new in zip(own.evidence, evidence, strict=True)
        )
        said = replace(own, evidence=())
        if has_lost_cells or any(touches_a_secret(sql, self._profile) for sql in _moving(own)):
            said = replace(said, movement=None)  # The last run's secrets are not known to look for.
        if has_lost_cells and not own.analysis:  # The sentence may quote or work on any of them.
            said = replace(said, text="\n".join(summarise(one.result, None) for one in evidence))
        masked = self._masked(said, near)
        has_lost = masked is not said or evidence != own.evidence
        has_lost |= any(WITHHOLDING in other.notes for other in others)
        notes = (*masked.notes, WITHHOLDING) if has_lost else masked.notes
        return replace(masked, evidence=evidence, notes=notes, alternatives=others)

    def _evidence(
        self, evidence: Evidence, result: Result, near: KnownValues, answer: Answer
    ) -> Evidence:
        """The cells of a traced result are known to be of other columns."""
        rows = self._masked(result.rows, *([near] if answer.analysis else []))
        rest = self._masked(replace(evidence, result=replace(result, rows=())), near)
        shown = replace(rest, result=replace(rest.result, rows=rows))
        return evidence if shown == evidence else replace(shown, notes=(*shown.notes, WITHHOLDING))

    def _traced(self, result: Result, *, is_ours: bool) -> Result:
        """An analysis shows no secret column, and its queries are too deep to trace."""
        if is_ours:
            return self._by_row(result)
        shown = Redactor().rows(result, self._profile)
        if shown is result or not result.sql:
            return result
        rows = shown.rows if shown else tuple((WITHHELD,) * len(row) for row in result.rows)
        columns = self._columns(result)
        shape = result.shape if columns == result.columns else None
        return replace(result, rows=rows, columns=columns, shape=shape)

    def _by_row(self, result: Result) -> Result:
        return without_secret_values(result, self._profile)

    def _columns(self, result: Result) -> tuple[str, ...]:
        """A pivot or a calculation can make the names of its columns out of values."""
        is_of_values = result.code or "pivot" in (result.sql or "").lower()
        if not (is_of_values and any(secrets_in_reach(result.sql or "", self._profile))):
            return result.columns
        stored = {c.name.lower() for table in self._profile.schema.tables for c in table.columns}
        return tuple(name if name.lower() in stored else WITHHELD for name in result.columns)

    def _masked(self, value: T, *near: KnownValues) -> T:
        """The same object if it holds no secret."""
        texts = list(dict.fromkeys(_texts_in(value)))
        known = [self._texts.anywhere, *near]
        masked = self._profile.stored_secrets.masked(texts, finders=[one.find for one in known])
        changes = {old: new for old, new in zip(texts, masked, strict=True) if old != new}
        return _with_texts(value, changes) if changes else value


def _lost(before: Result, after: Result) -> Iterator[Cell]:
    for old, new in zip((before.columns, *before.rows), (after.columns, *after.rows), strict=True):
        yield from (cell for cell, shown in zip(old, new, strict=True) if cell != shown)


def _parts(value: Any) -> dict[str, Any]:
    names = (field.name for field in fields(value) if field.name not in _NOT_TEXT)
    return {name: getattr(value, name) for name in names}


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _texts_in(part)
    elif is_dataclass(value):
        yield from _texts_in(list(_parts(value).values()))


def _with_texts(value: Any, changes: Mapping[str, str]) -> Any:
    if isinstance(value, str):
        return changes.get(value, value)
    if isinstance(value, list | tuple):
        return type(value)(_with_texts(part, changes) for part in value)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{n: _with_texts(p, changes) for n, p in _parts(value).items()})
    return value
