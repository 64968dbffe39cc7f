"""One call to a model: counted, timed and recorded."""

import time
from collections.abc import Callable
from typing import Any

from langchain_core.messages import AIMessage

from agent_ama.errors import AmaError, ModelError
from agent_ama.events import Step
from agent_ama.models.replies import thought_in
from agent_ama.support.faults import report_fault
from agent_ama.support.tasks import count_model_call, report


def think(call: Callable[[], Any]) -> AIMessage:
    report(Step("Thinking"))
    started = time.monotonic()
    try:
        reply: AIMessage = call()
    except AmaError:
        raise
    except Exception as error:  # A caller's own model fails in ways that we cannot explain.
        report_fault(error)
        raise ModelError(f"The model failed ({type(error).__name__}). Ask again.") from error
    tokens = reply.usage_metadata["input_tokens"] if reply.usage_metadata else 0
    count_model_call(tokens)
    seconds = time.monotonic() - started
    report(Step(thought_in(reply), kind="thought", seconds=seconds, tokens=tokens))
    return reply
