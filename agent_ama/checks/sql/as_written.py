"""The notes for a query that runs exactly as written, with no repair and no model."""

from agent_ama.checks.query_run import Finding, QueryRun
from agent_ama.checks.sql import (
    absences,
    ageing,
    amounts,
    balances,
    caveats,
    lost_records,
    multiple_values,
    numbers,
    order_lines,
    outcome,
    parts,
    periods,
    renumbered,
    totals,
)
from agent_ama.checks.sql.context import CheckContext, Prober
from agent_ama.checks.sql.mysql import listing as mysql
from agent_ama.checks.sql.run import apply_checks, with_mysqls
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.describe import described
from agent_ama.profile.profiler import Profile
from agent_ama.sources.dialects import SPARK
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database

AS_WRITTEN = "This adds up a balance over its dates, as the query says. Only the latest counts."
# Facts of the data, which even someone who knows SQL cannot see in the query.
DATA_CHECKS = (
    caveats.table_caveats,
    parts.only_some_parts,
    order_lines.lost_lines,
    order_lines.order_amounts,
    order_lines.counted_lines,
    amounts.mixed_units,
    amounts.netted_amounts,
    multiple_values.lists_in_cells,
    multiple_values.spread_field,
)
CHECKS = (
    *DATA_CHECKS,
    lost_records.lost_records,
    absences.false_absences,
    renumbered.different_things,
    periods.partial_period,
    periods.partial_stored_period,
    ageing.counted_to_today,
    numbers.numbers_as_text,
    balances.summed_balance,
    totals.summed_non_amount,
    totals.mostly_blank_average,
)


def run_as_written(sql: str, database: Database, profile: Profile | None = None) -> QueryRun:
    """Raises whatever the database raises. With no profile, the query's tables are sampled."""
    result = database.run(sql)
    query = Query.parse(sql, database.known_schema, database.dialect)
    if not query or not query.tables():
        findings = caveats.caveats_by_name(sql, database.known_schema)
        return QueryRun(sql, query, result, findings=findings)
    profile = profile or Profile(database, only=_worth_sampling(query))
    result = described(result, query, model_of(profile))
    context = CheckContext(query, profile, Prober(database), result)
    checks = with_mysqls(mysql.AFTER_RUNNING, CHECKS, profile)
    findings = (*apply_checks(checks, context), *context.prober.unfinished())
    if tied := outcome.tied_rows(context):
        findings += (outcome.tie_at_the_cut(context, tied),)
    return QueryRun(sql, query, result, findings=tuple(map(_unrepaired, findings)), tied=tied)


def _unrepaired(finding: Finding) -> Finding:
    is_due = finding.kind == "repair"
    return Finding("doubt", AS_WRITTEN, check=finding.check) if is_due else finding


def notes_on(sql: str, profile: Profile) -> list[str]:
    """What is true of the rows that a query reads, without running it."""
    database = profile.database
    if not (query := Query.parse(sql, database.known_schema, database.dialect)):
        return []
    findings = apply_checks(DATA_CHECKS, CheckContext(query, profile, Prober(database)))
    return QueryRun(sql, findings=tuple(findings)).notes


def _worth_sampling(query: Query) -> set[str]:
    """Its tables and those that they point at. Spark takes seconds over even a small sample."""
    if query.dialect == SPARK.name:
        return set()
    names = {table.name for table in query.tables()}
    return names | {fk.parent for fk in query.schema.foreign_keys if fk.table in names}
