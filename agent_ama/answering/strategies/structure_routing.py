"""How a small model tells a question about the tables and columns from one about their rows.

The adapter has seen few such questions, and answers them with a query or from memory. So the plain
model is given this one easy choice, and code makes the listing.
"""

from collections.abc import Sequence
from dataclasses import replace

from agent_ama.answering.candidate import Candidate, Ending
from agent_ama.answering.strategies.easy_choices import EasyChoices
from agent_ama.answering.strategies.references import carries_on
from agent_ama.answering.structure import has_other_words, names_the_whole, tables_named_in
from agent_ama.brief.briefer import Brief
from agent_ama.checks.query_run import QueryRun
from agent_ama.models.plain_sql import PlainSqlModel
from agent_ama.models.replies import final_words
from agent_ama.sources.listings import list_columns, list_tables
from agent_ama.sources.schema import Table
from agent_ama.support.text import stems

KINDS = EasyChoices(
    "Say what each message to a database assistant asks for, in any language.\n"
    "TABLES: just which tables, sheets or datasets the database has.\n"
    "COLUMNS: just which columns it has, or its schema.\n"
    "DATA: anything else, or anything that depends on the stored values.",
    (
        ("Which tables can I ask about?", "TABLES"),
        ("What types of hive do we have?", "DATA"),
        ("What fields does harvest have?", "COLUMNS"),
        ("How many rows does the hive table have?", "DATA"),
        ("Combien de feuilles a ce classeur ?", "TABLES"),
        ("Show me the keeper table", "DATA"),
        ("How is this data laid out?", "COLUMNS"),
        ("Name every table", "TABLES"),
        ("Which table has the most rows?", "DATA"),
        ("Describe the harvest table", "COLUMNS"),
        ("Write me a poem", "DATA"),
        ("Which columns have blank values?", "DATA"),
    ),
)
SURE_ENOUGH = 0.7
# A further word may be a condition, as in "which tables are empty?", which no listing answers.
SURE_DESPITE_OTHER_WORDS = 0.95
NAMES_ONLY = "These are all of them. If you meant only some, I did not check which."


def listing_for(brief: Brief, model: PlainSqlModel) -> Candidate | None:
    """The tables or the columns, if they are what the question asks for."""
    if _names_a_value(brief):
        return None
    reply = KINDS.ask(model, brief, brief.question.text)
    if (probability := reply.response_metadata.get("confidence", 1)) < SURE_ENOUGH:
        return None
    if (kind := final_words(reply)).startswith("TABLES"):
        listing = list_tables(brief.profile.schema)
    elif kind.startswith("COLUMNS") and (tables := _tables_meant(brief)):
        listing = list_columns(tables)
    else:
        return None
    candidate = Candidate(Ending.ROWS, runs=(QueryRun(None, result=listing),))
    if probability < SURE_DESPITE_OTHER_WORDS and has_other_words(brief):
        return replace(candidate, confidence=probability, reservations=(NAMES_ONLY,))
    return candidate


def _names_a_value(brief: Brief) -> bool:
    """One that is not also a name, as Sales may be both a department and a sheet."""
    return any(m.exact and m.marked and stems(m.words) - brief.profile.words for m in brief.matches)


def _tables_meant(brief: Brief) -> Sequence[Table]:
    question, schema = brief.question.text, brief.profile.schema
    if named := tables_named_in(question, schema):
        return named
    is_a_follow_up = carries_on(brief) and not names_the_whole(question)
    last = brief.recall.turns[-1].tables if is_a_follow_up else ()
    stored = [table for table in schema.tables if not table.is_view]
    return list(filter(None, map(schema.table, last))) or stored or schema.tables
