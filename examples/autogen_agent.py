"""An AutoGen agent that answers a question with Agent-AMA's read-only tools.

    python -m pip install . autogen-agentchat "autogen-ext[openai]"
    python examples/autogen_agent.py DATA "QUESTION"

The agent's own model is reached through OPENAI_API_KEY and, optionally, OPENAI_BASE_URL.
"""

import asyncio
import sys

from agent_ama.main import open_chat
from autogen_agentchat.agents import AssistantAgent
from autogen_ext.models.openai import OpenAIChatCompletionClient


async def answer(data: str, question: str) -> str:
    client = OpenAIChatCompletionClient(model="gpt-4o")
    # The tools need no model of Agent-AMA's own, and none is loaded until it is asked something.
    with open_chat(data) as chat:
        tools = [chat.tools.schema, chat.tools.query]
        analyst = AssistantAgent("analyst", client, tools=tools, max_tool_iterations=5)
        outcome = await analyst.run(task=question)
    await client.close()
    return outcome.messages[-1].to_text()


if __name__ == "__main__":
    print(asyncio.run(answer(*sys.argv[1:])))
