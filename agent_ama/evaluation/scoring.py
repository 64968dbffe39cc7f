"""Judge one answer against its gold queries, and sum up a run."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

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
    model_calls: int
    prompt_tokens: int
    seconds: float


def judge(answer: Answer, question: Question, database: Database) -> tuple[bool, bool]:
    """Whether the answer is right, and strictly so."""
    if question.says:
        has_it = all(f" {fold(phrase)} " in f" {fold(answer.text)} " for phrase in question.says)
        return (has_it and bool(answer.used),) * 2
    if not question.gold:
        return (answer.status == "declined",) * 2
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
        return False, False
    matched = [g for g in golds if holds(given.rows, g.rows, ordered=_is_ordered(g, database))]
    return bool(matched), any(len(gold.columns) == len(given.columns) for gold in matched)


def _is_ordered(gold: Result, database: Database) -> bool:
    query = Query.parse(gold.sql or "", database.schema(), database.dialect)
    return bool(query.tree.args.get("order")) if query else "order by" in str(gold.sql).lower()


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
