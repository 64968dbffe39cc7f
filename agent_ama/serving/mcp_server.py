"""`--mcp`: the schema, read-only queries, the analyses and the chat itself, served over stdio."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import closing
from itertools import count
from typing import Protocol, TypeVar

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from agent_ama.errors import AmaError
from agent_ama.events import Answer
from agent_ama.serving.bounds import bounded
from agent_ama.serving.shared_tools import SharedTools
from agent_ama.support.faults import explain
from agent_ama.support.tasks import Task, holding

T = TypeVar("T")
PROGRESS_SECONDS = 2


class Served(Protocol):
    tools: SharedTools

    def ask(self, question: str) -> Answer: ...
    def drivers(self, *between: str, sql: str = "") -> Answer: ...
    def overview(self) -> Answer: ...
    def quality(self, table: str = "") -> Answer: ...
    def insights(self, table: str = "") -> Answer: ...
    def forecast(self, periods: int | None = None, sql: str = "") -> Answer: ...
    def compare(self, first: str = "", second: str = "") -> Answer: ...


class _Opening:
    """The chat, opened in the background: a client soon gives up on a server that does not greet.

    It outlives a call that is cancelled, so that the next call need not start again.
    """

    def __init__(self, open_chat: Callable[[], Served]) -> None:
        self._open_chat = open_chat
        self._lock = threading.Lock()
        self._task: Task[Served] | None = Task(open_chat)

    @property
    def is_open(self) -> bool:
        return bool((task := self._task) and task.result_if_ready())

    def chat(self) -> Served:
        """After a fault has been told, the next call tries again: the user may have mended it."""
        with holding(self._lock):
            self._task = self._task or Task(self._open_chat)
            try:
                return self._task.wait()
            except Exception:
                self._task = None
                raise

    def close(self) -> None:
        if task := self._task:
            task.cancel()


def serve(open_chat: Callable[[], Served], require_a_model: Callable[[], None]) -> None:
    """`require_a_model` raises if the chat's own model is not to be used."""
    with closing(_Opening(open_chat)) as opening:
        _server(opening, require_a_model).run()


async def _call(context: Context, opening: _Opening, work: Callable[[Served], T]) -> T:
    """Do the work on a thread, and stop it if the request is cancelled."""
    task = Task(lambda: work(opening.chat()))
    progress = asyncio.create_task(_tell_progress(context, opening))
    try:
        return await asyncio.to_thread(task.wait)
    except Exception as error:
        raise ToolError(explain(error)) from None
    finally:
        task.cancel()
        progress.cancel()


async def _tell_progress(context: Context, opening: _Opening) -> None:
    """In fixed words, since the text of a step can quote rows that the client may not see."""
    for seconds in count(0, PROGRESS_SECONDS):
        doing = "Working" if opening.is_open else "Opening the data"
        await context.report_progress(seconds, message=doing)
        await asyncio.sleep(PROGRESS_SECONDS)


def _server(opening: _Opening, require_a_model: Callable[[], None]) -> MCPServer:
    one_at_a_time = threading.Lock()

    async def turn(context: Context, take: Callable[[Served], Answer]) -> dict[str, object]:
        def work(chat: Served) -> dict[str, object]:
            with holding(one_at_a_time):
                answer = take(chat)
                reply = chat.tools.for_another_model(answer)
            if answer.cause:  # A fault of the set-up, where a failed question is only an answer.
                raise AmaError(str(reply["answer"]))
            return bounded(reply)

        return await _call(context, opening, work)

    async def schema(context: Context, tables: str = "") -> str:
        return await _call(context, opening, lambda chat: chat.tools.schema(tables))

    async def query(context: Context, sql: str) -> dict[str, object]:
        outcome = await _call(context, opening, lambda chat: chat.tools.query(sql))
        if "error" in outcome:
            raise ToolError(str(outcome["error"]))
        return bounded(outcome)

    async def ask(context: Context, question: str) -> dict[str, object]:
        """Answer a question about the data in plain words. Follow-up questions work."""

        def take(chat: Served) -> Answer:
            require_a_model()
            return chat.ask(question)

        return await turn(context, take)

    async def drivers(
        context: Context, sql: str = "", before: str = "", after: str = ""
    ) -> dict[str, object]:
        """Find where the change in a figure lies, and whether it is more than chance.

        `sql` gives a total, count, average or ratio by period or group; by default it is the last
        answer's. `before` and `after` are periods, such as 2024-05, or groups; by default
        whatever stands out, or else the last two complete periods.
        """
        between = filter(None, (before, after))
        return await turn(context, lambda chat: chat.drivers(*between, sql=sql))

    async def overview(context: Context) -> dict[str, object]:
        """Say what the data holds: its tables, span of time, main measures and links."""
        return await turn(context, lambda chat: chat.overview())

    async def quality(context: Context, table: str = "") -> dict[str, object]:
        """Look for duplicates, blanks, misspellings, broken keys, odd values and gaps."""
        return await turn(context, lambda chat: chat.quality(table))

    async def insights(context: Context, table: str = "") -> dict[str, object]:
        """Find the five things most worth knowing: trends, shifts, spikes and odd groups."""
        return await turn(context, lambda chat: chat.insights(table))

    async def forecast(context: Context, sql: str = "", periods: int = 0) -> dict[str, object]:
        """Carry a figure by period on, with a likely range. `sql` defaults to the last answer's."""
        return await turn(context, lambda chat: chat.forecast(periods or None, sql))

    async def compare(context: Context, first: str = "", second: str = "") -> dict[str, object]:
        """Say what was added, went and changed between two tables, or which rows have no match."""
        return await turn(context, lambda chat: chat.compare(first, second))

    server = MCPServer("agent-ama")
    read_only = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    tools: list[Callable[..., object]] = [schema, query, ask, drivers, overview, quality]
    for tool in (*tools, insights, forecast, compare):
        description = tool.__doc__ or getattr(SharedTools, tool.__name__).__doc__
        server.tool(description=description, annotations=read_only)(tool)
    return server
