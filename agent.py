"""The ReAct loop: LangChain's agent over the SQL toolkit, with our prompt, memory and limits."""

import json
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import langsmith
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool

from agent_ama.answering.candidate import Candidate, Way
from agent_ama.answering.sandbox import wants_statistics
from agent_ama.answering.strategies.document_routing import consult
from agent_ama.answering.workspace import MAX_MODEL_CALLS, MAX_RETRIES, Prompt, Request, Workspace
from agent_ama.brief.briefer import Brief, Briefer
from agent_ama.checks.grounding.sentence import is_about_shape
from agent_ama.conversation import Memory
from agent_ama.errors import AmaError, ModelError
from agent_ama.events import Step
from agent_ama.knowledge.knowledge_base import KnowledgeBase
from agent_ama.models.budget import fit_to_budget
from agent_ama.models.embedded.chat_model import EmbeddedChatModel
from agent_ama.models.plain_sql import PlainSqlModel
from agent_ama.models.replies import (
    CHECKER_TOOL,
    QUERY_TOOL,
    SCHEMA_TOOL,
    TABLES_TOOL,
    final_words,
    query_call,
    split_off_sql,
)
from agent_ama.privacy.redaction import Redactor
from agent_ama.profile.profiler import Profiler
from agent_ama.support.tasks import count_model_call, report

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # The package announces its own retirement on import.
    from langchain_community.agent_toolkits.sql.toolkit import SQLDatabaseToolkit
    from langchain_community.utilities.sql_database import SQLDatabase

# The stock descriptions are long, and tell the model to spend three calls before its first query.
DESCRIPTIONS = {
    QUERY_TOOL: "Run one read-only query.",
    SCHEMA_TOOL: "Columns of tables that the schema left out.",
    TABLES_TOOL: "List all tables.",
    CHECKER_TOOL: "Compile a query without running it. Rarely needed.",
    "calculate": "For what SQL does badly. Runs Python (math, statistics) on `rows`, the query's "
    "result as a list of dicts. Its last line is the result: a dict or a list of dicts.",
    "run_saved": "Run a query that the user approved, with other values for its filters in order.",
    "search_documents": "Search the user's documents.",
}
NO_ANSWER_YET = "That was no answer. Run a query, or reply in one of the forms described."

_inquiry: ContextVar[Workspace] = ContextVar("inquiry")


@dataclass(frozen=True)
class Extras:
    """What the user or the caller adds to the loop. None of it costs a token until it is needed."""

    knowledge: KnowledgeBase = field(default_factory=KnowledgeBase)
    redactor: Redactor = field(default_factory=Redactor)
    tools: Sequence[BaseTool | Callable[..., Any]] = ()
    use_langsmith: bool = False


class DoorForToolkit(SQLDatabase):
    """Sends the toolkit's tools through our door; the stock class commits writes."""

    def __init__(self, dialect: str) -> None:
        self._dialect = dialect

    @property
    def dialect(self) -> str:
        return self._dialect

    def get_usable_table_names(self) -> Iterable[str]:
        return _inquiry.get().list_tables()

    def get_table_info(self, table_names: list[str] | None = None, *_: Any, **__: Any) -> str:
        return _inquiry.get().describe_tables(table_names or [])


class Supervisor(AgentMiddleware[Any, Any]):
    """Around each model call: ends the loop, bounds the prompt, and mends useless replies."""

    def __init__(self, max_tokens: int) -> None:
        self._max_tokens = max_tokens

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> AIMessage:
        inquiry = _inquiry.get()
        messages: list[AnyMessage] = request.messages
        tools = [t for t in request.tools if _is_of_use(getattr(t, "name", ""), inquiry.brief)]
        for _ in range(2):
            if inquiry.is_over:
                break
            fitted = fit_to_budget(messages, self._max_tokens)
            call = request.override(messages=fitted, tools=tools, model_settings=inquiry.options)
            reply = _usable(_think(lambda call=call: handler(call).result[0]), inquiry)  # type: ignore[misc]
            inquiry.heard(reply)
            if reply.tool_calls:
                inquiry.thought = _thought(reply)
                return reply
            if not inquiry.needs_a_push:
                break
            messages = [
                *messages,
                AIMessage(final_words(reply) or "…"),
                HumanMessage(NO_ANSWER_YET),
            ]
        return AIMessage("")

    def wrap_tool_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        name, arguments = request.tool_call["name"], request.tool_call["args"]
        if name in (QUERY_TOOL, "calculate", "run_saved"):  # These report their own steps.
            return handler(request)
        report(Step(f"{name} {json.dumps(arguments, ensure_ascii=False)}", kind="action"))
        started = time.monotonic()
        try:
            outcome = handler(request)
        except AmaError:
            raise
        except Exception as error:
            raise AmaError(f"The tool {name} failed ({type(error).__name__}).") from error
        if isinstance(outcome, ToolMessage):
            report(Step(outcome.text, kind="observation", seconds=time.monotonic() - started))
            if name not in DESCRIPTIONS and outcome.status == "success":
                _inquiry.get().citations.add_output(name, outcome.text)
        return outcome


def _is_of_use(tool: str, brief: Brief) -> bool:
    """Each definition costs tokens in every request, so it is sent only when it could help."""
    if tool in (SCHEMA_TOOL, TABLES_TOOL, CHECKER_TOOL):
        return is_about_shape(brief) or (tool == SCHEMA_TOOL and not brief.overview.has_all_tables)
    return {
        "calculate": wants_statistics(brief.question),
        "run_saved": bool(brief.saved),
        "search_documents": brief.has_documents,
    }.get(tool, True)


def _think(call: Callable[[], Any]) -> AIMessage:
    """One model call, counted and recorded."""
    report(Step("Thinking"))
    started = time.monotonic()
    try:
        reply: AIMessage = call()
    except AmaError:
        raise
    except Exception as error:  # Only a caller's own model fails in ways that we cannot explain.
        raise ModelError(f"The model failed ({type(error).__name__}). Ask again.") from error
    tokens = reply.usage_metadata["input_tokens"] if reply.usage_metadata else 0
    count_model_call(tokens)
    report(Step(_thought(reply), kind="thought", seconds=time.monotonic() - started, tokens=tokens))
    return reply


def _thought(reply: AIMessage) -> str:
    return str(reply.text or reply.additional_kwargs.get("reasoning_content", ""))


def _usable(reply: AIMessage, inquiry: Workspace) -> AIMessage:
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
        self, llm: BaseChatModel, profiler: Profiler, memory: Memory, prompt: Prompt, extras: Extras
    ) -> None:
        self.is_small = prompt.plain_sql
        self._llm, self._profiler, self._memory = llm, profiler, memory
        self._prompt, self._extras = prompt, extras
        self._briefer = self._new_briefer()
        tools = [*_tools(llm, profiler.database.dialect, extras.knowledge), *extras.tools]
        self._loop = create_agent(llm, tools, middleware=[Supervisor(prompt.max_tokens)])

    def _new_briefer(self) -> Briefer:
        # A small model reads each table picked for a question afresh, and is confused by many.
        most_tables = 8 if self.is_small else 40
        return Briefer(
            self._profiler(), self._prompt.schema_tokens, self._extras.knowledge, most_tables
        )

    def brief(self, question: str) -> Brief:
        if self._profiler() is not self._briefer.profile:
            self._briefer = self._new_briefer()
        return self._briefer.brief(question, self._memory.recall(question))

    def consult(self, brief: Brief) -> tuple[Brief, Candidate | None]:
        """A model that calls tools judges the documents within the loop instead."""
        if not (brief.has_documents and isinstance(llm := self._llm, PlainSqlModel)):
            return brief, None

        def ask(request: Request) -> str:
            return final_words(_think(lambda: llm.write(request.messages, **request.options)))

        with self._tracing():
            return consult(brief, self._extras.knowledge, ask)

    def work_out(self, brief: Brief, way: Way, *, may_retry: bool = True) -> Candidate:
        redactor = self._extras.redactor
        request = self._prompt.request(redactor.brief(brief), way)
        inquiry = Workspace(
            brief,
            request,
            redactor,
            wants_sentence=way == Way.FIRST and not self.is_small,
            # A small model that is wrong twice stays wrong; the second way is a better bet.
            max_retries=may_retry * (1 if self.is_small else MAX_RETRIES),
        )
        _inquiry.set(inquiry)
        messages: list[Any] = request.messages
        with self._tracing():
            self._loop.invoke({"messages": messages}, {"recursion_limit": 2 * MAX_MODEL_CALLS + 4})
        return inquiry.conclude()

    def _tracing(self) -> Any:
        """An inherited LANGSMITH_TRACING would upload every prompt and row."""
        return langsmith.tracing_context(enabled=self._extras.use_langsmith)

    def warm_up(self) -> None:
        """Have an embedded model read the schema before the first question comes."""
        if isinstance(writer := getattr(self._llm, "writer", None), EmbeddedChatModel):
            for slot, way in enumerate((Way.FIRST, Way.SECOND)):
                writer.prepare(self._prompt.opening(self._briefer.overview, way), slot)

    def graph(self) -> list[tuple[str, str]]:
        return [(edge.source, edge.target) for edge in self._loop.get_graph().edges]


def _tools(llm: BaseChatModel, dialect: str, knowledge: KnowledgeBase) -> list[BaseTool]:
    def sql_db_query(query: str, answer: str | None = None) -> str:
        return _inquiry.get().run_query(query, answer or "")

    # The stock checker asks the model to read the query again. The engine can simply compile it.
    def sql_db_query_checker(query: str) -> str:
        return _inquiry.get().compile_query(query)

    def calculate(query: str, code: str, answer: str | None = None) -> str:
        return _inquiry.get().run_query(query, answer or "", code)

    def run_saved(name: str, values: list[str | float], answer: str | None = None) -> str:
        texts = [value if isinstance(value, str) else f"{value:.15g}" for value in values]
        return _inquiry.get().run_saved(name, texts, answer or "")

    def search_documents(words: str) -> str:
        return _inquiry.get().citations.show(knowledge.passages_for(words))

    toolkit = SQLDatabaseToolkit(db=DoorForToolkit(dialect), llm=llm)
    tools = [tool for tool in toolkit.get_tools() if tool.name in (SCHEMA_TOOL, TABLES_TOOL)]
    ours: list[Callable[..., str]] = [
        sql_db_query,
        sql_db_query_checker,
        calculate,
        run_saved,
        search_documents,
    ]
    tools += [StructuredTool.from_function(function, description="-") for function in ours]
    for tool in tools:
        tool.description = DESCRIPTIONS[tool.name]
    return tools


def create_custom_agent(
    llm: BaseChatModel,
    profiler: Profiler,
    memory: Memory,
    prompt: Prompt,
    extras: Extras | None = None,
) -> SqlAgent:
    return SqlAgent(llm, profiler, memory, prompt, extras or Extras())
