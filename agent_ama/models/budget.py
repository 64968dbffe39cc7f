"""Keep each request within Groq's free plan: 8,000 tokens, reply allowance included."""

import json
from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage

from agent_ama.errors import ModelError
from agent_ama.text import estimate_tokens

MAX_PROMPT_TOKENS = 6_400


def fit_to_budget(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """Drop the loop's oldest steps, each action with its observation, until the rest fits."""
    kept = list(messages)
    while sum(map(_tokens, kept)) > MAX_PROMPT_TOKENS:
        actions = [i for i, m in enumerate(kept) if isinstance(m, AIMessage) and m.tool_calls]
        if len(actions) < 2:
            raise ModelError("That is too much for one request to the model. Ask in fewer words.")
        del kept[actions[0] : actions[1]]
    return kept


def _tokens(message: AnyMessage) -> int:
    calls = [call["args"] for call in message.tool_calls] if isinstance(message, AIMessage) else []
    return estimate_tokens(message.text + json.dumps(calls, ensure_ascii=False)) + 4
