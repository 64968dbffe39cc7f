"""The forms that a model's reply can take, shared by the prompts and the code that reads them."""

import re
import uuid

from langchain_core.messages import AIMessage, ToolCall

from agent_ama.sources.limits import WRITING_VERBS

QUERY_TOOL = "sql_db_query"
SCHEMA_TOOL = "sql_db_schema"
TABLES_TOOL = "sql_db_list_tables"
CHECKER_TOOL = "sql_db_query_checker"

_FENCED = re.compile(r"```[a-z]*\s*\n(.*?)(?:```|\Z)", re.S | re.I)
# In capitals only: "With pleasure" and "Select one of these" are prose.
_STATEMENT = re.compile(rf"^[ \t]*((?:SELECT|WITH|{WRITING_VERBS.upper()})\s.*)", re.S | re.M)


def tool_call(name: str, **arguments: str) -> ToolCall:
    return ToolCall(name=name, args=arguments, id=f"call_{uuid.uuid4().hex[:12]}")


def query_call(sql: str) -> ToolCall:
    return tool_call(QUERY_TOOL, query=sql)


def final_words(reply: AIMessage) -> str:
    """A reply that was cut off may have lost its "not" or half a query, so it counts as none."""
    ending = reply.response_metadata
    cut = "length" in (ending.get("finish_reason"), ending.get("done_reason"))
    return "" if cut else re.sub(r"<think>.*?</think>", "", reply.text, flags=re.S).strip()


def split_off_sql(reply: str) -> tuple[str, str | None]:
    """The words before a query that was written as text, and that query."""
    if not (found := _FENCED.search(reply) or _STATEMENT.search(reply)):
        return reply.strip(), None
    return reply[: found.start()].strip(), found[1].strip().rstrip(";").strip() or None
