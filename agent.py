"""The ReAct loop: LangChain's agent over the SQL toolkit, with our prompt, memory and limits."""

import warnings
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any

import langsmith
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langchain_core.tools import BaseTool, StructuredTool

from agent_ama.brief.briefer import Brief, Briefer
from agent_ama.brief.profile import Profile
from agent_ama.conversation import Memory
from agent_ama.events import Step
from agent_ama.inquiry import MAX_MODEL_CALLS, MAX_RETRIES, Inquiry, Prompt, final_words
from agent_ama.models.budget import fit_to_budget
from agent_ama.models.plain_sql import PlainSqlModel
from agent_ama.models.replies import QUERY_TOOL, SCHEMA_TOOL, TABLES_TOOL, query_call, split_off_sql
from agent_ama.reading import Reading, Way
from agent_ama.sources.door import Database
from agent_ama.tasks import count_model_call, report

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # The package announces its own retirement on import.
    from langchain_community.agent_toolkits.sql.toolkit import SQLDatabaseToolkit
    from langchain_community.utilities.sql_database import SQLDatabase

CHECKER_TOOL = "sql_db_query_checker"
# The stock descriptions are long, and tell the model to spend three calls before its first query.
TOOL_DESCRIPTIONS = {
    QUERY_TOOL: "Run one read-only query.",
    SCHEMA_TOOL: "Columns of tables that the schema left out.",
    TABLES_TOOL: "List all tables.",
    CHECKER_TOOL: "Compile a query without running it. Rarely needed.",
}
NO_ANSWER_YET = "That was no answer. Run a query, or reply in one of the forms described."

_inquiry: ContextVar[Inquiry] = ContextVar("inquiry")


class DoorForToolkit(SQLDatabase):
    """Sends the toolkit's tools through our door; the stock class commits writes."""

    def __init__(self, database: Database) -> None:
        self._database = database

    @property
    def dialect(self) -> str:
        return self._database.dialect

    def get_usable_table_names(self) -> Iterable[str]:
        return _inquiry.get().list_tables()

    def get_table_info(self, table_names: list[str] | None = None, *_: Any, **__: Any) -> str:
        return _inquiry.get().describe_tables(table_names or [])

    def run_no_throw(self, command: str, *_: Any, **__: Any) -> str:
        return _inquiry.get().run_query(command)


class Supervisor(AgentMiddleware[Any, Any]):
    """Around each model call: ends the loop, bounds the prompt, and mends useless replies."""

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> AIMessage:
        inquiry = _inquiry.get()
        messages: list[AnyMessage] = request.messages
        for _ in range(2):
            if inquiry.is_over:
                break
            report(Step("Thinking"))
            response = handler(
                request.override(messages=fit_to_budget(messages), model_settings=inquiry.options)
            )
            reply = _usable(response.result[0], inquiry)
            inquiry.heard(reply)
            if reply.tool_calls:
                inquiry.thought = str(
                    reply.text or reply.additional_kwargs.get("reasoning_content", "")
                )
                return reply
            if not inquiry.needs_a_push:
                break
            messages = [
                *messages,
                AIMessage(final_words(reply) or "…"),
                HumanMessage(NO_ANSWER_YET),
            ]
        return AIMessage("")


def _usable(message: Any, inquiry: Inquiry) -> AIMessage:
    reply: AIMessage = message
    count_model_call(reply.usage_metadata["input_tokens"] if reply.usage_metadata else 0)
    words, sql = split_off_sql(final_words(reply))
    if sql and not reply.tool_calls and not inquiry.has_rows:
        return AIMessage(words, tool_calls=[query_call(sql)])
    # One action a step keeps queries in order. A call with broken JSON would go unanswered.
    extras = {k: v for k, v in reply.additional_kwargs.items() if k != "tool_calls"}
    changes = {
        "tool_calls": reply.tool_calls[:1],
        "invalid_tool_calls": [],
        "additional_kwargs": extras,
    }
    return reply.model_copy(update=changes)


class SqlAgent:
    def __init__(
        self, llm: BaseChatModel, database: Database, memory: Memory, prompt: Prompt
    ) -> None:
        self.database = database
        self.memory = memory
        self.is_small = prompt.plain_sql
        self._llm = llm
        self._prompt = prompt
        self._briefer = Briefer(Profile(database), prompt.schema_tokens)
        self._loop = create_agent(llm, _tools(llm, database), middleware=[Supervisor()])

    def brief(self, question: str) -> Brief:
        if self.database.schema() is not self._briefer.profile.schema:
            self._briefer = Briefer(Profile(self.database), self._prompt.schema_tokens)
        return self._briefer.brief(question, self.memory.recall(question))

    def work_out(self, brief: Brief, way: Way, *, may_retry: bool = True) -> Reading:
        request = self._prompt.request(brief, way)
        inquiry = Inquiry(
            brief,
            request,
            wants_sentence=way == Way.FIRST and not self.is_small,
            # A small model that is wrong twice stays wrong; the second way is a better bet.
            max_retries=may_retry * (1 if self.is_small else MAX_RETRIES),
        )
        _inquiry.set(inquiry)
        messages: list[Any] = request.messages
        # An inherited LANGSMITH_TRACING would upload every prompt and row.
        with langsmith.tracing_context(enabled=False):
            self._loop.invoke({"messages": messages}, {"recursion_limit": 2 * MAX_MODEL_CALLS + 4})
        return inquiry.conclude()

    def warm_up(self) -> None:
        """Have an embedded model read the schema before the first question comes."""
        if isinstance(self._llm, PlainSqlModel):
            for slot, way in enumerate((Way.FIRST, Way.SECOND)):
                self._llm.writer.prepare(self._prompt.opening(self._briefer.overview, way), slot)


def _tools(llm: BaseChatModel, database: Database) -> list[BaseTool]:
    def compile_query(query: str) -> str:
        return _inquiry.get().compile_query(query)

    toolkit = SQLDatabaseToolkit(db=DoorForToolkit(database), llm=llm)
    # The stock checker asks the model to read the query again. The engine can simply compile it.
    tools = [tool for tool in toolkit.get_tools() if tool.name != CHECKER_TOOL]
    tools.append(StructuredTool.from_function(compile_query, name=CHECKER_TOOL, description="-"))
    for tool in tools:
        tool.description = TOOL_DESCRIPTIONS[tool.name]
    return tools


def create_custom_agent(
    llm: BaseChatModel, database: Database, memory: Memory, prompt: Prompt
) -> SqlAgent:
    return SqlAgent(llm, database, memory, prompt)
