"""The notes for a query that runs exactly as written: no profile, no repair and no model."""

from sqlglot.errors import SqlglotError

from agent_ama.checks.query_run import Finding, QueryRun
from agent_ama.checks.sql.caveats import caveats_by_name, caveats_of
from agent_ama.checks.sql.context import Prober
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database

CHECKS = (caveats_of,)


def run_as_written(sql: str, database: Database) -> QueryRun:
    """Raises whatever the database raises."""
    result = database.run(sql)
    query = Query.parse(sql, database.known_schema, database.dialect)
    if not query or not query.tables():
        return QueryRun(sql, query, result, findings=caveats_by_name(sql, database.known_schema))
    prober = Prober(database)
    findings: list[Finding] = []
    for check in CHECKS:
        try:
            findings += check(query, prober)
        except (SqlglotError, RecursionError):
            continue  # SQL that sqlglot cannot write is no reason to withhold the rows.
    return QueryRun(sql, query, result, findings=tuple(findings))
