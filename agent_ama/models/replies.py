"""The forms that a model's reply can take, shared by the prompts and the code that reads them."""

import re
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, ToolCall

from agent_ama.models.stray_calls import intended_query
from agent_ama.models.typography import plain_prose, plain_sql, plain_value
from agent_ama.sources.limits import WRITING_VERBS
from agent_ama.support.text import fold, shorten

QUERY_TOOL = "sql_db_query"
SCHEMA_TOOL = "sql_db_schema"
TABLES_TOOL = "sql_db_list_tables"
CHECKER_TOOL = "sql_db_query_checker"
OFF_TOPIC = "I am Sorry, I only answer questions related to the database"
MAX_WORDS_CHARACTERS = 3_000
MAX_TITLE_CHARACTERS = 80
MAX_CALLS_IN_A_REPLY = 4

_MARKED = re.compile(
    r"^\W*(OFFTOPIC|READONLY|TOOLS|ASK|MISSING|CHAT|REMEMBER)\b[*:.\s-]*(.*)", re.S | re.M
)
# A sentence about rows can start with any stored value, such as the company ASK Chemicals.
_STRICTLY_MARKED = re.compile(
    r"\A\W*((?:OFFTOPIC|READONLY|TOOLS)(?=\W*\Z)|(?:ASK|MISSING|CHAT|REMEMBER)(?=:))[*:.\s]*(.*)",
    re.S,
)
_FENCED = re.compile(r"```[a-z]*\s*\n(.*?)(?:```|\Z)", re.S | re.I)
_WRAPPED = re.compile(
    r"""(```|"{3}|'{3}|["'`])(?:(?<=```)(?!select|with)[a-z]+)?(?P<sql>.+?)\1;?""", re.S | re.I
)
# In capitals only: "With pleasure" and "Select one of these" are prose.
_STATEMENT = re.compile(rf"^[ \t]*((?:SELECT|WITH|{WRITING_VERBS.upper()})\s.*)", re.S | re.M)


@dataclass(frozen=True)
class Reply:
    """A reply that calls no tool: the marker that it starts with, and the words after that."""

    marker: str | None
    words: str


def read_reply(message: AIMessage, *, after_rows: bool) -> Reply:
    words = plain_text(final_words(message))
    if "only answer questions related to the database" in fold(words):
        return Reply("OFFTOPIC", "")
    marked = (_STRICTLY_MARKED if after_rows else _MARKED).search(words)
    return Reply(marked[1], marked[2].strip()) if marked else Reply(None, words)


def plain_text(words: str) -> str:
    """Without the Markdown that models add unasked; the rows have a table of their own."""
    prose = re.sub(r"^ *\|.*\n?|^\s*Thought:.*\n", "", words, flags=re.M)
    prose = re.sub(r"```.*?(```|\Z)", "", prose, flags=re.S)
    prose = re.sub(r"\*\*|`|^\s*(Final )?Answer:\s*", "", prose, flags=re.M | re.I)
    return shorten(re.sub(r"\n\s*\n+", "\n\n", prose).strip(), MAX_WORDS_CHARACTERS)


def thought_in(reply: AIMessage) -> str:
    return str(reply.text or reply.additional_kwargs.get("reasoning_content", ""))


def split_off_title(written: str) -> tuple[str, str]:
    """A query's title, given as a comment on its first line, and the query out of any wrapping."""
    sql = written.strip()
    if wrapped := _WRAPPED.fullmatch(sql):
        sql = wrapped["sql"].strip()
    titled = re.fullmatch(r"--([^\n]*)\n(.+)", sql, re.S)
    if not titled:
        return "", sql
    return shorten(titled[1].strip(), MAX_TITLE_CHARACTERS), titled[2].strip()


def tool_call(name: str, **arguments: str) -> ToolCall:
    # Mistral's models take no id but nine letters and digits.
    return ToolCall(name=name, args=arguments, id=uuid.uuid4().hex[:9], type="tool_call")


def query_call(sql: str) -> ToolCall:
    return tool_call(QUERY_TOOL, query=sql)


def with_usable_calls(reply: AIMessage, *, may_be_sql: bool) -> AIMessage:
    """SQL written as text becomes a call. One with broken JSON goes, as it would get no result.

    A reply that is nothing but a query is always run; one among words only if it `may_be_sql`.
    """
    calls = reply.tool_calls[:MAX_CALLS_IN_A_REPLY]
    extras = {name: v for name, v in reply.additional_kwargs.items() if name != "tool_calls"}
    content = reply.content
    if not calls and not (written := final_words(reply)).startswith("CHAT"):
        words, sql = split_off_sql(written)
        if arguments := intended_query(written):
            content, calls = "", [tool_call(QUERY_TOOL, **arguments)]
        elif sql and may_be_sql:
            content, calls = words, [query_call(sql)]
    changes = {
        "content": _in_plain_prose(content),
        "tool_calls": list(map(_in_plain_type, calls)),
        "invalid_tool_calls": [],
        "additional_kwargs": extras,
    }
    return reply.model_copy(update=changes)


def _in_plain_prose(content: Any) -> Any:
    """Blocks that are not text hold reasoning, which its service wants back untouched."""
    if isinstance(content, list):
        return list(map(_in_plain_prose, content))
    if isinstance(content, dict) and content.get("type") == "text":
        return content | {"text": plain_prose(content["text"])}
    return plain_prose(content) if isinstance(content, str) else content


def _in_plain_type(call: ToolCall) -> ToolCall:
    if call["name"] not in (QUERY_TOOL, CHECKER_TOOL, "calculate", "run_saved"):
        return call
    arguments = dict(call["args"])
    for name, plain in (("query", plain_sql), ("code", plain_sql), ("answer", plain_prose)):
        if isinstance(arguments.get(name), str):
            arguments[name] = plain(arguments[name])
    if isinstance(values := arguments.get("values"), list):
        arguments["values"] = [plain_value(v) if isinstance(v, str) else v for v in values]
    return {**call, "args": arguments}


def final_words(reply: AIMessage) -> str:
    """A reply that was cut off may have lost its "not" or half a query, so it counts as none."""
    return "" if is_cut(reply.response_metadata) else without_thinking(reply.text)


def is_cut(ending: Mapping[str, Any]) -> bool:
    reasons = {
        str(ending.get(n)) for n in ("finish_reason", "done_reason", "stop_reason", "status")
    }
    return bool(reasons & {"length", "max_tokens", "MAX_TOKENS", "incomplete"})


def without_thinking(text: str) -> str:
    """Some chat templates open the tag themselves, and a cut reply never closes it."""
    return re.sub(r"<think>.*?(</think>|\Z)|\A.*</think>", "", text, flags=re.S).strip()


def split_off_sql(reply: str) -> tuple[str, str | None]:
    """The words before a query that was written as text, and that query."""
    if not (found := _FENCED.search(reply) or _STATEMENT.search(reply)):
        return reply.strip(), None
    return reply[: found.start()].strip(), found[1].strip().rstrip(";").strip() or None
