"""When each of the agent's tools is offered, and what those that run no query tell the model."""

from collections.abc import Sequence

from agent_ama.analysis.phrases import may_want_an_analysis
from agent_ama.answering.structure import tables_named_in
from agent_ama.answering.workspace import MAX_OBSERVATION_CHARACTERS, Workspace
from agent_ama.brief.descriptions import all_or_none, descriptions_of
from agent_ama.checks.query_run import QueryRun
from agent_ama.errors import AmaError, QueryError, SourceError
from agent_ama.knowledge.saved import bind
from agent_ama.models.replies import CHECKER_TOOL, QUERY_TOOL, SCHEMA_TOOL, TABLES_TOOL
from agent_ama.profile.schema_text import Detail, annotated
from agent_ama.sources.listings import list_columns, list_tables
from agent_ama.support.text import shorten

# The stock descriptions are long, and tell the model to spend three calls before its first query.
DESCRIPTIONS = {
    QUERY_TOOL: "Run one read-only query.",
    SCHEMA_TOOL: "Columns of tables that the schema left out.",
    TABLES_TOOL: "List all tables.",
    CHECKER_TOOL: "Compile a query without running it. Rarely needed.",
    "calculate": "For what SQL does badly. Runs Python on `rows`, the query's result as a list of "
    "dicts. It has math, and of statistics the averages and spreads. Its last line is the result: "
    "a dict or a list of dicts.",
    "analyse": 'kind "drivers" finds why a figure changed: give a query of just that figure by '
    'period or group, and as `of` the two to compare, such as "2024-05 2024-06". "overview" says '
    'what the data holds. "quality" finds its faults and "insights" what is notable; `of` may '
    'name a table. "compare" gives what differs between the two tables in `of`. "forecast" carries '
    'on a query by period; `of` is as "3 months" or "target 5000 year".',
    "run_saved": "Run a query that the user approved, with other values for its filters in order.",
    "search_documents": "Search the user's documents.",
}


def is_offered(tool: str, workspace: Workspace) -> bool:
    """Each definition costs tokens in every request, so the rare ones are sent on request."""
    brief = workspace.brief
    if tool == SCHEMA_TOOL and not brief.overview.has_all_tables:
        return True
    if tool in (SCHEMA_TOOL, TABLES_TOOL, CHECKER_TOOL, "calculate"):
        return workspace.wants_every_tool
    if tool == "analyse":
        return workspace.wants_every_tool or may_want_an_analysis(brief.question.text)
    if tool == "run_saved":
        return bool(brief.saved)
    return tool != "search_documents" or brief.has_documents


def name_tables(workspace: Workspace) -> str:
    schema = workspace.brief.profile.schema
    workspace.show_listing(list_tables(schema))
    names = ", ".join(table.name for table in schema.tables)
    return shorten(f"{len(schema.tables)} in all: {names}", MAX_OBSERVATION_CHARACTERS)


def describe_tables(workspace: Workspace, names: Sequence[str]) -> str:
    profile = workspace.brief.profile
    tables = [table for name in names if (table := profile.schema.table(name.strip("\"'`[] ")))]
    # A model sometimes lists the columns where the table's name belongs.
    tables = tables or tables_named_in(workspace.brief.question.text, profile.schema)
    if not tables:
        error = shorten(f"no such table: {', '.join(names)}", MAX_OBSERVATION_CHARACTERS)
        workspace.show_listing(None, error)
        return f"Error: {error}"
    workspace.show_listing(list_columns(tables))
    told = all_or_none(descriptions_of(profile, tables))
    text = annotated(profile, tables, Detail.EXAMPLES, shapes=True, descriptions=told)
    return shorten(text, MAX_OBSERVATION_CHARACTERS)


def compile_query(workspace: Workspace, sql: str) -> str:
    profile, redactor = workspace.brief.profile, workspace.redactor
    try:
        profile.database.compile(redactor.restore(sql))
    except QueryError as error:
        (said,) = redactor.problems(QueryRun(sql, error=str(error)), (), sql, profile)
        return shorten(said, MAX_OBSERVATION_CHARACTERS)
    return "The query is valid."


def run_saved(workspace: Workspace, name: str, values: Sequence[str | float], sentence: str) -> str:
    brief = workspace.brief
    if not (saved := next((one for one in brief.saved if one.name == name), None)):
        return f"Error: there is no saved question {name}."
    texts = [value if isinstance(value, str) else f"{value:.15g}" for value in values]
    real = [workspace.redactor.restore_value(text) for text in texts]
    try:
        sql, _ = bind(saved, real, brief.profile.database)
    except SourceError:
        raise
    except AmaError:
        return "Error: those values do not fit. Write the query yourself."
    return workspace.run_query(" ".join(texts), sentence, sql=sql)
