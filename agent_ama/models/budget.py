"""Keep each request within the model's context window, without ever dropping the question."""

import json
from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage

from agent_ama.errors import ModelError
from agent_ama.support.text import estimate_tokens


def fit_to_budget(messages: Sequence[AnyMessage], max_tokens: int) -> list[AnyMessage]:
    """Drop the loop's oldest steps, each action with its observation, until the rest fits."""
    kept = list(messages)
    while sum(map(tokens_in, kept)) > max_tokens:
        actions = [i for i, m in enumerate(kept) if isinstance(m, AIMessage) and m.tool_calls]
        if len(actions) < 2:
            raise ModelError(
                "That is too much for one request to the model. Ask in fewer words, start afresh "
                "with /new, or raise AMA_CONTEXT_TOKENS if the model has room."
            )
        del kept[actions[0] : actions[1]]
    return kept


def tokens_in(message: BaseMessage) -> int:
    calls = [call["args"] for call in message.tool_calls] if isinstance(message, AIMessage) else []
    return estimate_tokens(message.text + json.dumps(calls, ensure_ascii=False)) + 4
