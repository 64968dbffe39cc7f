"""The embedded runtime as a LangChain chat model that reads and writes plain text."""

from collections.abc import Sequence
from typing import Any

from langchain_core.callbacks import CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from agent_ama.models.embedded.runtime import Message, Runtime

_ROLES = {"system": "system", "ai": "assistant"}


class EmbeddedChatModel(BaseChatModel):
    """Takes the call options `opening`, `slot` and `start` of `Runtime.complete`."""

    runtime: Runtime

    @property
    def _llm_type(self) -> str:
        return "embedded"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        choice = self.runtime.choice
        return {"model": choice.name, "bytes": choice.path.stat().st_size}

    def prepare(self, opening: Sequence[BaseMessage], slot: int) -> None:
        self.runtime.prepare(_plain(opening), slot)

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **options: Any,
    ) -> ChatResult:
        completion = self.runtime.complete(
            _plain(messages),
            opening=options.get("opening", 0),
            slot=options.get("slot", 0),
            start=options.get("start", ""),
            stop=stop or [],
        )
        written = completion.reply_tokens
        reply = AIMessage(
            completion.text,
            response_metadata={
                "finish_reason": "length" if completion.cut else "stop",
                "confidence": completion.first_token_probability or 0,
            },
            usage_metadata={
                "input_tokens": completion.prompt_tokens,
                "output_tokens": written,
                "total_tokens": completion.prompt_tokens + written,
            },
        )
        return ChatResult(generations=[ChatGeneration(message=reply)])


def _plain(messages: Sequence[BaseMessage]) -> list[Message]:
    return [{"role": _ROLES.get(m.type, "user"), "content": str(m.text)} for m in messages]
