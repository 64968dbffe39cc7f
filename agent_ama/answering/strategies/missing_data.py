"""Asked for what the data lacks, the adapter may make up a column out of the question's words."""

from sqlglot import exp

from agent_ama.brief.briefer import Brief
from agent_ama.checks.sql.names import is_lost
from agent_ama.errors import AmaError
from agent_ama.models.replies import split_off_sql
from agent_ama.sources.query import Query
from agent_ama.support.text import spoken, topic_words


def declined_if_lacking(reply: str, brief: Brief) -> str:
    """The reply as it is, unless it needs a column that only the question speaks of."""
    profile = brief.profile
    query = Query.parse(split_off_sql(reply)[1] or "", profile.schema, profile.database.dialect)
    if not query:
        return reply
    lacking = [
        column.name
        for column in query.tree.find_all(exp.Column)
        # One in double quotes may be meant as text.
        if is_lost(query, column)
        and not column.this.args.get("quoted")
        and topic_words(column.name) & brief.unexplained_words
    ]
    return f"MISSING: {spoken(lacking[0])}" if lacking and not _compiles(query, brief) else reply


def _compiles(query: Query, brief: Brief) -> bool:
    try:
        brief.profile.database.compile(query.sql)
    except AmaError:
        return False
    return True
