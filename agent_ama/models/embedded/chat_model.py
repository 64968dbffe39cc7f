"""The embedded runtime as a LangChain chat model that reads and writes plain text."""

import math
import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from langchain_core.callbacks import CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from agent_ama.models.embedded.runtime import Message, Runtime

_ROLES = {"system": "system", "ai": "assistant"}


class EmbeddedChatModel(BaseChatModel):
    """Takes the keyword arguments of `Runtime.complete` as call options."""

    runtime: Runtime

    @property
    def _llm_type(self) -> str:
        return "embedded"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        choice = self.runtime.choice
        return {"model": choice.name, "bytes": choice.path.stat().st_size, "adapter": self._adapter}

    @cached_property
    def _adapter(self) -> int:
        """All versions of it are of one size."""
        return zlib.crc32(self.runtime.adapter.read_bytes()) if self.runtime.adapter else 0

    def prepare(self, opening: Sequence[BaseMessage], slot: int, *, adapted: bool) -> None:
        self.runtime.prepare(plain_messages(opening), slot, adapted=adapted)

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **options: Any,
    ) -> ChatResult:
        completion = self.runtime.complete(
            plain_messages(messages),
            opening=options.get("opening", 0),
            slot=options.get("slot", 0),
            start=options.get("start", ""),
            stop=stop or [],
            adapted=options.get("adapted", False),
            opens_with_data=options.get("opens_with_data", True),
            grammar=options.get("grammar", ""),
        )
        written, logs = completion.reply_tokens, completion.log_probabilities
        reply = AIMessage(
            completion.text,
            response_metadata={
                "finish_reason": "length" if completion.cut else "stop",
                "confidence": math.exp(logs[0]) if logs else 0,
                "log_probabilities": logs if options.get("adapted") else [],
                "forks": completion.forks,
            },
            usage_metadata={
                "input_tokens": completion.prompt_tokens,
                "output_tokens": written,
                "total_tokens": completion.prompt_tokens + written,
            },
        )
        return ChatResult(generations=[ChatGeneration(message=reply)])


def plain_messages(messages: Sequence[BaseMessage]) -> list[Message]:
    return [{"role": _ROLES.get(m.type, "user"), "content": str(m.text)} for m in messages]
