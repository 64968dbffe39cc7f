"""Repair what provably cannot be meant, run the query, and state the facts that bear on it.

A check states a fact of the schema or the data, and never reads the question. Most write the query
as it would be if their suspicion were right, run that rival too, and speak only if the rows differ.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from sqlglot import exp
from sqlglot.errors import SqlglotError

from agent_ama.checks.query_run import Finding, QueryRun
from agent_ama.checks.sql import (
    absences,
    ageing,
    amounts,
    balances,
    business_years,
    caveats,
    constants,
    dates,
    defined_measures,
    epochs,
    filters,
    grouping,
    joins,
    lookups,
    lost_records,
    merged_values,
    multiple_values,
    names,
    nested,
    numbers,
    order_lines,
    outcome,
    parts,
    patterns,
    periods,
    portability,
    renumbered,
    repeats,
    spellings,
    stored_text,
    subqueries,
    totals,
    typed,
    unmatched,
    values,
)
from agent_ama.checks.sql.context import CheckContext, Prober
from agent_ama.checks.sql.mysql import listing as mysql
from agent_ama.checks.sql.mysql.columns import unsigned_arithmetic
from agent_ama.errors import QueryError, WriteRefusedError
from agent_ama.meaning.asked import NOTHING_ASKED, Asked
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.describe import described
from agent_ama.profile.profiler import Profile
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
    typed.number_for_boolean,
    typed.respelt_label,
    typed.missing_cast,
    stored_text.summed_duration,
    numbers.figures_among_words,
    constants.numbered_column,
    epochs.misread_epoch,
)
BEFORE_RUNNING: tuple[Check, ...] = (
    constants.numbered_column,
    epochs.misread_epoch,
    spellings.respelt_value,
    nested.respelt_key,
    nested.respelt_element,
    patterns.pattern_in_other_capitals,
)
# Each repair of these has the query that the user's correction calls for as its rival.
AS_CORRECTED: tuple[Check, ...] = (
    merged_values.merged_away,
    defined_measures.other_formula,
    business_years.calendar_years,
    business_years.stored_calendar_years,
)
MAX_CORRECTIONS = 6
# The probes share one allowance of time, so the faults that mislead most come first.
AFTER_RUNNING: tuple[Check, ...] = (
    caveats.table_caveats,
    values.absent_value,
    nested.absent_inside,
    joins.unrelated_join,
    joins.unrelated_membership,
    filters.impossible_filter,
    subqueries.unlinked_exists,
    subqueries.outer_column_selected,
    subqueries.several_for_one,
    filters.unbracketed_or,
    lost_records.lost_records,
    absences.false_absences,
    renumbered.different_things,
    parts.only_some_parts,
    order_lines.lost_lines,
    order_lines.order_amounts,
    order_lines.counted_lines,
    amounts.mixed_units,
    amounts.netted_amounts,
    multiple_values.lists_in_cells,
    multiple_values.spread_field,
    periods.partial_period,
    periods.partial_stored_period,
    ageing.counted_to_today,
    repeats.repeated_sum,
    repeats.distinct_sum,
    balances.summed_running_total,
    balances.summed_balance,
    totals.summed_non_amount,
    totals.counted_zeros,
    numbers.numbers_as_text,
    nested.json_numbers_as_text,
    numbers.integer_division,
    numbers.percent_for_fraction,
    dates.date_part_as_number,
    dates.year_for_date,
    dates.subtracted_dates,
    dates.unknown_day,
    epochs.ambiguous_epoch,
    dates.unsortable_date,
    stored_text.misread_text,
    stored_text.moved_to_utc,
    dates.lost_last_day,
    subqueries.blank_in_list,
    grouping.bare_column,
    grouping.shared_name,
    unmatched.counted_none,
    outcome.blanks_ranked_first,
    totals.average_of_averages,
    totals.mostly_blank_average,
    repeats.repeated_count,
    repeats.repeated_rows,
    unmatched.dropped_rows,
    lookups.failed_lookup,
    filters.dropped_blanks,
    filters.excluded_row_only,
    patterns.case_sensitive_pattern,
    patterns.wide_pattern,
    spellings.other_spellings,
    outcome.arbitrary_rows,
)

NOT_CORRECTED = Finding("doubt", "I could not apply one of your corrections to this query.")
NO_DATA_READ = "Every figure must be read from the tables; a constant is no answer."


def check_and_run(
    sql: str,
    profile: Profile,
    *,
    previous_sql: str | None = None,
    limits: Limits | None = None,
    asked: Asked = NOTHING_ASKED,
) -> QueryRun:
    """Raises WriteRefusedError and SourceError; any other failure is in `QueryRun.error`.

    `previous_sql` is the last turn's query, if the user has since asked something else.
    """
    run = _checked(sql, profile, previous_sql, limits, asked)
    for _ in range(MAX_CORRECTIONS):
        due = next(filter(_is_due, run.findings), None)
        again = (
            _checked(due.rival, profile, previous_sql, limits, asked) if due and due.rival else None
        )
        if not (due and again and again.result):
            break
        done = [one for one in run.findings if one.kind == "repair" and not _is_due(one)]
        run = replace(again, findings=(*done, replace(due, rival=None), *again.findings))
    return replace(run, findings=tuple(NOT_CORRECTED if _is_due(f) else f for f in run.findings))


def _is_due(finding: Finding) -> bool:
    return finding.kind == "repair" and finding.rival is not None


def _checked(
    sql: str, profile: Profile, previous_sql: str | None, limits: Limits | None, asked: Asked
) -> QueryRun:
    prober = Prober(profile.database)
    findings: list[Finding] = []
    if _compile_error(sql, profile):
        checks = with_mysqls(mysql.IF_IT_DOES_NOT_COMPILE, IF_IT_DOES_NOT_COMPILE, profile)
        sql, findings = _repair(checks, sql, profile, prober)
        if error := _compile_error(sql, profile):
            return QueryRun(sql, error=error, findings=tuple(findings))
    checks = with_mysqls(mysql.MISREADINGS, BEFORE_RUNNING, profile)
    repaired, repairs = _repair(checks, sql, profile, prober)
    if repaired == sql or not _compile_error(repaired, profile):
        sql, findings = repaired, findings + repairs

    query = _parse(sql, profile)
    if query and constants.invents_its_figures(CheckContext(query, profile, prober)):
        return QueryRun(sql, error=NO_DATA_READ, findings=tuple(findings))
    try:
        if query:
            result, tied = outcome.run_with_ties(CheckContext(query, profile, prober), limits)
        else:
            result = profile.database.run(sql, limits)
    except WriteRefusedError:
        raise
    except QueryError as error:
        if "UNSIGNED value is out of range" in str(error):
            signed, repairs = _repair([unsigned_arithmetic], sql, profile, prober)
            if signed != sql:
                run = _checked(signed, profile, previous_sql, limits, asked)
                return replace(run, findings=(*findings, *repairs, *run.findings))
        return QueryRun(sql, error=str(error), findings=tuple(findings))
    result = described(result, query, model_of(profile))
    if not query:
        findings += caveats.caveats_by_name(sql, profile.schema)
        return QueryRun(sql, result=result, findings=tuple(findings))

    context = CheckContext(query, profile, prober, result, asked=asked)
    findings += apply_checks(AS_CORRECTED, context)
    if any(map(_is_due, findings)):
        return QueryRun(sql, query, result, findings=tuple(findings))
    checks = with_mysqls(mysql.AFTER_RUNNING, AFTER_RUNNING, profile)
    findings += apply_checks(checks, replace(context, tied=tied))
    if not any(finding.advice and finding.kind != "repair" for finding in findings):
        findings += apply_checks([outcome.empty_result], context)
    findings += prober.unfinished()
    if tied:
        findings.append(outcome.tie_at_the_cut(context, tied))
    if previous_sql and _is_the_same(query, _parse(previous_sql, profile)):
        findings.append(outcome.SAME_QUERY)
    return QueryRun(sql, query, result, findings=tuple(findings), tied=tied)


def with_mysqls(own: Sequence[Check], common: Sequence[Check], profile: Profile) -> list[Check]:
    return [*(own if profile.database.dialect == "mysql" else ()), *common]


def _repair(
    checks: Sequence[Check], sql: str, profile: Profile, prober: Prober
) -> tuple[str, list[Finding]]:
    """The text comes back untouched unless a check has repaired it."""
    if not (query := _parse(sql, profile)):
        return sql, []
    findings = apply_checks(checks, CheckContext(query, profile, prober))
    if any(finding.kind == "repair" for finding in findings):
        return query.render(), findings
    return sql, findings


def apply_checks(checks: Sequence[Check], context: CheckContext) -> list[Finding]:
    findings = []
    for check in checks:
        try:
            findings += [replace(finding, check=check.__name__) for finding in check(context)]
        except (SqlglotError, RecursionError):
            continue  # SQL that sqlglot cannot write is no reason to withhold the rows.
    return list(dict.fromkeys(findings))


def _parse(sql: str, profile: Profile) -> Query | None:
    query = Query.parse(sql, profile.schema, profile.database.dialect)
    if query:
        for node in query.tree.walk():
            node.pop_comments()
        while isinstance(query.tree, exp.Subquery) and query.tree.is_wrapper:
            query.tree = query.tree.this.pop()
    return query


def _is_the_same(query: Query, other: Query | None) -> bool:
    def plain(tree: exp.Expr) -> str:
        tree = tree.copy()
        for name in tree.find_all(exp.Identifier):
            name.set("quoted", False)
        return tree.sql(query.dialect, normalize=True)

    return other is not None and plain(query.tree) == plain(other.tree)


def _compile_error(sql: str, profile: Profile) -> str | None:
    try:
        profile.database.compile(sql)
    except WriteRefusedError:
        raise
    except QueryError as error:
        return str(error)
    return None
