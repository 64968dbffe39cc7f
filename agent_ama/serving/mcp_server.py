"""`--mcp`: the schema, read-only queries and the chat itself, served over stdio."""

import threading
from collections.abc import Callable

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from agent_ama.errors import AmaError
from agent_ama.events import Answer
from agent_ama.serving.shared_tools import SharedTools


def serve(shared: SharedTools, answer: Callable[[str], Answer]) -> None:
    server = MCPServer("agent-ama")
    read_only = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    one_at_a_time = threading.Lock()

    def schema(tables: str = "") -> str:
        try:
            return shared.schema(tables)
        except AmaError as error:
            raise ToolError(str(error)) from None

    def query(sql: str) -> dict[str, object]:
        outcome = shared.query(sql)
        if "error" in outcome:
            raise ToolError(str(outcome["error"]))
        return outcome

    def ask(question: str) -> dict[str, object]:
        """Answer a question about the data in plain words. Follow-up questions work."""
        with one_at_a_time:
            return shared.for_another_model(answer(question))

    tools: list[Callable[..., object]] = [schema, query, ask]
    for tool in tools:
        description = tool.__doc__ or getattr(shared, tool.__name__).__doc__
        server.tool(description=description, annotations=read_only)(tool)
    server.run()
