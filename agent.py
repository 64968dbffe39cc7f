"""The ReAct loop: LangChain's agent over the SQL toolkit, on our read-only database."""

import json
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import replace
from typing import Annotated, Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, ModelRequest, hook_config
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool
from pydantic import BaseModel, BeforeValidator, Field

from agent_ama.answering import tools
from agent_ama.answering.analysing import run_analysis
from agent_ama.answering.candidate import Approach, Candidate, Ending
from agent_ama.answering.workspace import MAX_MODEL_CALLS, Workspace
from agent_ama.brief.briefer import Brief
from agent_ama.errors import AmaError, ModelError
from agent_ama.events import AnalysisName, Step
from agent_ama.knowledge.knowledge_base import KnowledgeBase
from agent_ama.models.budget import fit_to_budget
from agent_ama.models.calls import think
from agent_ama.models.replies import QUERY_TOOL, final_words, with_usable_calls
from agent_ama.privacy.outgoing import outgoing_messages
from agent_ama.privacy.redaction import Redactor
from agent_ama.support.faults import report_fault
from agent_ama.support.tasks import report

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # The package announces its own retirement on import.
    from langchain_community.agent_toolkits.sql.toolkit import SQLDatabaseToolkit
    from langchain_community.tools.sql_database import tool as stock
    from langchain_community.utilities.sql_database import SQLDatabase

# LangChain, not our code, calls the tools, and carries this over to its own threads.
_workspace: ContextVar[Workspace] = ContextVar("workspace")


class Loop(AgentMiddleware[Any, Any]):
    """Think, act, observe; until the workspace has an answer that can be shown."""

    def __init__(self, max_tokens: int) -> None:
        self._max_tokens = max_tokens

    @hook_config(can_jump_to=["end"])
    def before_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        return {"jump_to": "end"} if _workspace.get().is_over else None

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[..., Any]) -> AIMessage:
        workspace = _workspace.get()
        messages = outgoing_messages(request.messages, workspace.brief)
        request = request.override(
            messages=fit_to_budget(messages, self._max_tokens),
            tools=[t for t in request.tools if tools.is_offered(getattr(t, "name", ""), workspace)],
            model_settings=workspace.request.options,
        )
        reply = think(lambda: handler(request).result[0])
        if any(reply.id == message.id for message in request.messages):
            reply.id = None  # It would replace the earlier reply, where a server repeats its ids.
        return with_usable_calls(reply, may_be_sql=not workspace.has_rows)

    @hook_config(can_jump_to=["model"])
    def after_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        reply = state["messages"][-1]
        if not (objection := _workspace.get().hear(reply)):
            return None
        said = AIMessage(final_words(reply) or "…", id=reply.id)  # Services refuse an empty one.
        return {"messages": [said, HumanMessage(objection)], "jump_to": "model"}

    def wrap_tool_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        if request.tool_call["name"] in (QUERY_TOOL, "calculate", "run_saved", "analyse"):
            return handler(request)  # These report their own steps.
        return _reported(request, handler)


def _reported(request: Any, handler: Callable[[Any], Any]) -> Any:
    name, arguments = request.tool_call["name"], request.tool_call["args"]
    report(Step(f"{name} {json.dumps(arguments, ensure_ascii=False)}", kind="action"))
    started = time.monotonic()
    try:
        outcome = handler(request)
    except AmaError:
        raise
    except Exception as error:
        report_fault(error)
        raise AmaError(f"The tool {name} failed ({type(error).__name__}).") from error
    if isinstance(outcome, ToolMessage):
        report(Step(outcome.text, kind="observation", seconds=time.monotonic() - started))
        if name not in tools.DESCRIPTIONS and outcome.status == "success":
            _workspace.get().citations.add_output(name, outcome.text)
    return outcome


class ReadOnlySQLDatabase(SQLDatabase):
    """Sends the toolkit's tools to our read-only database; the stock class commits writes."""

    def __init__(self, dialect: str) -> None:
        self._dialect = dialect

    @property
    def dialect(self) -> str:
        return self._dialect

    def get_usable_table_names(self) -> Iterable[str]:
        return [tools.name_tables(_workspace.get())]

    def get_table_info(self, table_names: list[str] | None = None, *_: Any, **__: Any) -> str:
        return tools.describe_tables(_workspace.get(), table_names or [])

    def run(self, command: Any, *_: Any, parameters: Any = None, **__: Any) -> str:
        return _workspace.get().run_query(command, (parameters or {}).get("answer") or "")


# A union with null reaches gpt-oss as "any", and a model that sends null anyway is not refused.
Sentence = Annotated[str, BeforeValidator(lambda text: text or ""), Field(description="With slots")]


class QueryAndAnswer(BaseModel):
    query: str
    answer: Sentence = ""


class QueryTool(stock.QuerySQLDatabaseTool):
    """Takes the sentence along with the query, which saves a model call."""

    args_schema: type[BaseModel] = QueryAndAnswer

    def _run(self, query: str, run_manager: Any = None, answer: str = "") -> Any:
        return self.db.run_no_throw(query, parameters={"answer": answer})


class CheckerTool(stock.QuerySQLCheckerTool):
    """The stock checker asks the model to read the query again. The engine can compile it."""

    def _run(self, query: str, run_manager: Any = None) -> str:
        return tools.compile_query(_workspace.get(), query)


class Toolkit(SQLDatabaseToolkit):
    def get_tools(self) -> list[BaseTool]:
        ours = {stock.QuerySQLDatabaseTool: QueryTool, stock.QuerySQLCheckerTool: CheckerTool}
        kinds: list[Any] = [ours.get(type(tool), type(tool)) for tool in super().get_tools()]
        return [kind(db=self.db, llm=self.llm) for kind in kinds]


def _tools(llm: BaseChatModel, dialect: str, knowledge: KnowledgeBase) -> list[BaseTool]:
    def calculate(query: str, code: str, answer: Sentence = "") -> str:
        return _workspace.get().run_query(query, answer, code)

    def run_saved(name: str, values: list[str | float], answer: Sentence = "") -> str:
        return tools.run_saved(_workspace.get(), name, values, answer)

    def analyse(kind: AnalysisName, query: str = "", of: str = "") -> str:
        return run_analysis(_workspace.get(), kind, query, of)

    def search_documents(words: str) -> str:
        return _workspace.get().citations.show(knowledge.passages_for(words))

    made = Toolkit(db=ReadOnlySQLDatabase(dialect), llm=llm).get_tools()
    functions: list[Callable[..., str]] = [calculate, run_saved, analyse, search_documents]
    made += [StructuredTool.from_function(function, description="-") for function in functions]
    for tool in made:
        tool.description = tools.DESCRIPTIONS[tool.name]
    return made


def _cut_short(candidate: Candidate, error: ModelError) -> Candidate:
    """Rows in hand are shown, but not as the answer: they may have been a step on the way."""
    if candidate.ending != Ending.ROWS or not (candidate.main and candidate.main.sql):
        raise error
    doubt = f"The model was cut off before it said whether these rows answer the question. {error}"
    return replace(candidate, confidence=0.5, reservations=(doubt,))


class SqlAgent:
    """`max_tokens` bounds a request's messages."""

    def __init__(
        self,
        llm: BaseChatModel,
        dialect: str,
        knowledge: KnowledgeBase,
        redactor: Redactor,
        max_tokens: int,
        callers_tools: Sequence[BaseTool | Callable[..., Any]] = (),
    ) -> None:
        self._redactor = redactor
        every_tool = [*_tools(llm, dialect, knowledge), *callers_tools]
        self._graph = create_agent(llm, every_tool, middleware=[Loop(max_tokens)])

    def run(self, brief: Brief, approach: Approach) -> Candidate:
        _workspace.set(workspace := Workspace(brief, approach, self._redactor))
        messages: list[Any] = workspace.request.messages
        # One tool at a time keeps the queries, and so the evidence, in order.
        limits: Any = {"recursion_limit": 4 * MAX_MODEL_CALLS + 4, "max_concurrency": 1}
        try:
            self._graph.invoke({"messages": messages}, limits)
        except ModelError as error:
            if not (workspace.has_answered or workspace.analysis):
                return _cut_short(workspace.conclude(), error)
            report(Step(f"The model could not be asked to reconsider. {error}", is_news=True))
        return workspace.conclude()

    def graph(self) -> list[tuple[str, str]]:
        return [(edge.source, edge.target) for edge in self._graph.get_graph().edges]
