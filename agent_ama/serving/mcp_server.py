"""`--mcp`: the schema, read-only queries, the analyses and the chat itself, served over stdio."""

import threading
from collections.abc import Callable
from typing import Protocol

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from agent_ama.errors import AmaError
from agent_ama.events import Answer
from agent_ama.serving.bounds import bounded
from agent_ama.serving.shared_tools import SharedTools


class Served(Protocol):
    tools: SharedTools

    def ask(self, question: str) -> Answer: ...
    def drivers(self, *between: str, sql: str = "") -> Answer: ...
    def overview(self) -> Answer: ...
    def quality(self, table: str = "") -> Answer: ...


def serve(chat: Served, cannot_ask: str = "") -> None:
    """`cannot_ask` says why the chat's own model is not to be used, if it is not."""
    server, shared = MCPServer("agent-ama"), chat.tools
    read_only = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    one_at_a_time = threading.Lock()

    def turn(take: Callable[[], Answer]) -> dict[str, object]:
        with one_at_a_time:
            answer = take()
            reply = shared.for_another_model(answer)
        if answer.cause:  # A fault of the set-up, where a failed question is only an answer.
            raise ToolError(str(reply["answer"]))
        return bounded(reply)

    def schema(tables: str = "") -> str:
        try:
            return shared.schema(tables)
        except AmaError as error:
            raise ToolError(str(error)) from None

    def query(sql: str) -> dict[str, object]:
        outcome = shared.query(sql)
        if "error" in outcome:
            raise ToolError(str(outcome["error"]))
        return bounded(outcome)

    def ask(question: str) -> dict[str, object]:
        """Answer a question about the data in plain words. Follow-up questions work."""
        if cannot_ask:
            raise ToolError(cannot_ask)
        return turn(lambda: chat.ask(question))

    def drivers(sql: str = "", before: str = "", after: str = "") -> dict[str, object]:
        """Find where the change in a figure lies, and whether it is more than chance.

        `sql` gives a total, count, average or ratio by period or group; by default it is the last
        answer's. `before` and `after` are periods, such as 2024-05, or groups; by default the last
        two complete periods.
        """
        return turn(lambda: chat.drivers(*filter(None, (before, after)), sql=sql))

    def overview() -> dict[str, object]:
        """Say what the data holds: its tables, span of time, main measures and links."""
        return turn(chat.overview)

    def quality(table: str = "") -> dict[str, object]:
        """Look for duplicates, blanks, misspellings, broken keys, odd values and gaps."""
        return turn(lambda: chat.quality(table))

    tools: list[Callable[..., object]] = [schema, query, ask, drivers, overview, quality]
    for tool in tools:
        description = tool.__doc__ or getattr(shared, tool.__name__).__doc__
        server.tool(description=description, annotations=read_only)(tool)
    server.run()
