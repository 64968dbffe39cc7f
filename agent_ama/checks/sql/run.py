"""Check a query, repair what is certain, run it, and check what came back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from sqlglot.errors import SqlglotError

from agent_ama.brief.briefer import Brief
from agent_ama.checks.finding import CheckContext, Finding, QueryRun
from agent_ama.checks.sql import (
    dates,
    filters,
    follow_ups,
    intent,
    joins,
    labels,
    names,
    numbers,
    omissions,
    outcome,
    portability,
    totals,
)
from agent_ama.checks.sql.constants import has_a_constant_figure, reads_no_data
from agent_ama.errors import QueryError, WriteRefusedError
from agent_ama.sources.limits import Limits
from agent_ama.sources.query import Query

Check = Callable[[CheckContext], Iterable[Finding]]

IF_IT_DOES_NOT_COMPILE: tuple[Check, ...] = (
    names.misspelt_table,
    names.shared_alias,
    names.quoted_text,
    dates.foreign_date_function,
    joins.join_on_missing_column,
    names.misplaced_column,
    portability.unquoted_name,
    portability.sqlite_function,
    portability.pattern_on_date,
    portability.loose_grouping,
)
BEFORE_RUNNING: tuple[Check, ...] = (
    names.outer_column_selected,
    joins.unrelated_join,
    joins.unrelated_membership,
    joins.idle_join,
    numbers.numbers_as_text,
    numbers.formatted_numbers,
    numbers.integer_division,
    dates.date_part_as_number,
    dates.lost_last_day,
    dates.unsortable_date,
    portability.case_sensitive_pattern,
    filters.absent_value,
    filters.absent_blank,
    filters.impossible_filter,
    filters.excluding_blanks,
    omissions.ignored_value,
    omissions.ignored_number,
    intent.ignored_average,
    intent.grouped_by_day,
    intent.unlinked_exists,
    follow_ups.dropped_filter,
    follow_ups.nothing_else,
    totals.ungrouped_total,
    totals.inflated_count,
    totals.inflated_sum,
    outcome.blanks_ranked_first,
    labels.nameless_extreme,
    labels.unnamed_row,
    intent.part_without_whole,
    intent.either_for_both,
)
AFTER_RUNNING = (
    intent.unasked_groups,
    outcome.empty_result,
    outcome.tie_at_the_cut,
    outcome.unasked_limit,
)

NO_DATA_READ = "Every figure must be read from the tables; a constant is no answer."


def check_and_run(sql: str, brief: Brief, limits: Limits | None = None) -> QueryRun:
    """Raises WriteRefusedError and SourceError; any other failure is in the review."""
    error = _compile_error(sql, brief)
    findings: list[Finding] = []
    if error:
        sql, findings = _apply(IF_IT_DOES_NOT_COMPILE, sql, brief)
        if error := _compile_error(sql, brief):
            return QueryRun(sql, error=error, findings=tuple(findings))
    repaired, more = _apply(BEFORE_RUNNING, sql, brief)
    if repaired != sql and _compile_error(repaired, brief):
        repaired, more = _apply(BEFORE_RUNNING, sql, brief, may_repair=False)
    return _run(repaired, brief, findings + more, limits)


def _run(sql: str, brief: Brief, findings: list[Finding], limits: Limits | None) -> QueryRun:
    query = _parse(sql, brief)
    if query and (reads_no_data(query) or has_a_constant_figure(query)):
        return QueryRun(sql, error=NO_DATA_READ)
    try:
        result = brief.profile.database.run(sql, limits)
    except WriteRefusedError:
        raise
    except QueryError as error:
        return QueryRun(sql, error=str(error))
    if query:
        context = CheckContext(query, brief, repairable=False)
        findings += [f for c in AFTER_RUNNING for f in _named(c.__name__, c(context, result))]
    return QueryRun(sql, query, result, findings=tuple(findings))


def _apply(
    checks: Sequence[Check], sql: str, brief: Brief, *, may_repair: bool = True
) -> tuple[str, list[Finding]]:
    """The text comes back untouched unless a check has repaired it."""
    if not (query := _parse(sql, brief)):
        return sql, []
    try:
        context = CheckContext(query, brief, may_repair and query.survives_rendering())
        findings = [f for check in checks for f in _named(check.__name__, check(context))]
        repaired = any(finding.kind in ("repair", "guess") for finding in findings)
        return query.render() if repaired else sql, list(dict.fromkeys(findings))
    except (SqlglotError, RecursionError):
        return sql, []


def _named(check: str, findings: Iterable[Finding]) -> list[Finding]:
    return [replace(finding, check=check) for finding in findings]


def _parse(sql: str, brief: Brief) -> Query | None:
    return Query.parse(sql, brief.profile.schema, brief.profile.database.dialect)


def _compile_error(sql: str, brief: Brief) -> str | None:
    try:
        brief.profile.database.compile(sql)
    except WriteRefusedError:
        raise
    except QueryError as error:
        return str(error)
    return None
