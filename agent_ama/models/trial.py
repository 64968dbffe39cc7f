"""The smallest exchanges that show a hosted model to work. They hold nothing of the user's."""

from langchain_core.messages import BaseMessage, HumanMessage, ToolMessage

from agent_ama.models.choice import HostedChoice
from agent_ama.models.hosted import connect

_STOCK = "4172"
_TOOL = {
    "name": "stock_of",
    "description": "How many of a product the demo shop has in stock.",
    "parameters": {
        "type": "object",
        "properties": {"product": {"type": "string"}},
        "required": ["product"],
    },
}


def first_reply(choice: HostedChoice) -> None:
    connect(choice).invoke([HumanMessage("Reply with the one word: ready")])


def uses_a_tool(choice: HostedChoice) -> bool:
    """The second turn is where a service asks for its reasoning back."""
    model = connect(choice).bind_tools([_TOOL])
    messages: list[BaseMessage] = [HumanMessage("How much tea is in stock? Answer in digits.")]
    reply = model.invoke(messages)
    if not reply.tool_calls:
        return False
    messages += [reply, *(ToolMessage(_STOCK, tool_call_id=c["id"]) for c in reply.tool_calls)]
    return _STOCK in "".join(filter(str.isdigit, model.invoke(messages).text))
