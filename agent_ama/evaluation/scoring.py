"""Judge one answer against its gold queries, and sum up a run."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from sqlglot import exp

from agent_ama.errors import AmaError, QueryError
from agent_ama.evaluation.suite import Question
from agent_ama.events import Answer, Result
from agent_ama.sources.limits import Limits
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.support.compare import holds
from agent_ama.support.text import fold

_EVERY_ROW = Limits(max_rows=1_000_000, max_result_characters=500_000_000)
_Z_95 = 1.96


@dataclass(frozen=True)
class Score:
    """One turn. `strict` is `right` with no extra columns."""

    case: str
    question: str
    gold: str | None
    sql: str | None
    answer: str
    status: str
    right: bool
    strict: bool
    right_in_any_order: bool
    model_calls: int
    prompt_tokens: int
    seconds: float


class Judgement(NamedTuple):
    right: bool
    strict: bool
    right_in_any_order: bool


def judge(answer: Answer, question: Question, database: Database) -> Judgement:
    if question.says or not question.gold:
        has_it = all(f" {fold(phrase)} " in f" {fold(answer.text)} " for phrase in question.says)
        right = has_it and bool(answer.used) if question.says else answer.status == "declined"
        return Judgement(right, right, right)
    try:
        golds = [database.run(sql, _EVERY_ROW) for sql in question.gold]
    except QueryError as error:
        raise AmaError(
            f'The gold query for "{question.text}" failed: {error}. Correct it.'
        ) from error
    given = answer.result
    if given and given.sql and given.rows_cut:
        given = database.probe(given.sql, _EVERY_ROW)
    if not given:
        return Judgement(False, False, False)
    alike = [gold for gold in golds if holds(given.rows, gold.rows, ordered=False)]
    matched = [gold for gold in alike if _is_in_order(given, gold, database)]
    is_strict = any(len(gold.columns) == len(given.columns) for gold in matched)
    return Judgement(bool(matched), is_strict, bool(alike))


def _is_in_order(given: Result, gold: Result, database: Database) -> bool:
    """Rows that tie on all that the gold sorts by may come in any order among themselves."""
    if holds(given.rows, gold.rows, ordered=True):
        return True
    query = Query.parse(gold.sql or "", database.schema(), database.dialect)
    if not query:
        return "order by" not in str(gold.sql).lower()
    if not query.tree.args.get("order"):
        return True
    ranks = _ranks(query, gold, database)
    ranked = [
        [(rank, *row) for rank, row in zip(ranks, r.rows, strict=True)] for r in (given, gold)
    ]
    return holds(*ranked, ordered=False)


def _ranks(query: Query, gold: Result, database: Database) -> list[str]:
    """A label for each of the gold's rows, the same for those that tie."""
    keys: Sequence[object] = range(len(gold.rows))
    if isinstance(select := query.tree, exp.Select):
        sorted_by = []
        for ordered in select.args["order"].expressions:
            meaning = query.definition(ordered.this)
            is_own = meaning.find_ancestor(exp.Select) is select
            sorted_by.append((meaning if is_own else ordered.this).copy())
        keyed = database.probe(select.select(*sorted_by).sql(query.dialect), _EVERY_ROW)
        if keyed and len(keyed.rows) == len(gold.rows) and not any(k.is_int for k in sorted_by):
            keys = [row[len(gold.columns) :] for row in keyed.rows]
    return [f"rank {n}" for n, (_, tied) in enumerate(groupby(keys)) for _ in tied]


@dataclass(frozen=True)
class Measure:
    """A figure with its 95% confidence interval."""

    name: str
    value: float
    low: float
    high: float
    count: int | None = None


def measures(scores: Sequence[Score]) -> list[Measure]:
    return [
        _share("right", [s.right for s in scores]),
        _share("right in any order", [s.right_in_any_order for s in scores]),
        _share("strict", [s.strict for s in scores]),
        _share("misleading", [s.status == "answered" and not s.right for s in scores]),
        _share("answered", [s.status == "answered" for s in scores]),
        _share("declined", [s.status == "declined" for s in scores]),
        _mean("model calls", [s.model_calls for s in scores]),
        _mean("prompt tokens", [s.prompt_tokens for s in scores]),
        _mean("seconds", [s.seconds for s in scores]),
    ]


def _share(name: str, outcomes: Sequence[bool]) -> Measure:
    """Wilson's interval, which stays sensible for small samples and shares near 0 or 1."""
    total, count, z = len(outcomes), sum(outcomes), _Z_95
    middle = (count + z * z / 2) / (total + z * z)
    margin = z / (total + z * z) * math.sqrt(count * (total - count) / total + z * z / 4)
    return Measure(name, count / total, max(middle - margin, 0), min(middle + margin, 1), count)


def _mean(name: str, values: Sequence[float]) -> Measure:
    mean = statistics.fmean(values)
    margin = _Z_95 * statistics.stdev(values) / math.sqrt(len(values)) if values[1:] else 0
    return Measure(name, mean, max(mean - margin, 0), mean + margin)
