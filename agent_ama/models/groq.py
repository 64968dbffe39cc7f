"""Groq's own client."""

from typing import Any

import httpx
from langchain_core.caches import BaseCache
from langchain_core.messages import BaseMessage
from langchain_groq import ChatGroq
from pydantic import SecretStr

from agent_ama.models import retrying
from agent_ama.models.budget import tokens_in
from agent_ama.models.choice import HostedChoice
from agent_ama.models.network import client_options
from agent_ama.models.refusals import Refusal
from agent_ama.support.text import estimate_tokens

# An allowance of the whole limit would have to wait until nothing was written for a minute.
SHARE_OF_REPLY_LIMIT = 0.75


class RetryingGroq(retrying.Retrying, ChatGroq):
    longest_reply: int = retrying.THINKING_TOKENS

    def _as_options(self, preferences: dict[str, Any]) -> dict[str, Any]:
        if "max_tokens" not in preferences:
            return preferences
        return preferences | {"max_tokens": min(preferences["max_tokens"], self.longest_reply)}

    def _room_to_think(self, prompt_tokens: int) -> int:
        return min(super()._room_to_think(prompt_tokens), self.longest_reply)

    def _adapt(self, refusal: Refusal, messages: list[BaseMessage]) -> bool:
        allowed = int((refusal.reply_limit or 0) * SHARE_OF_REPLY_LIMIT)
        if 0 < allowed < self.longest_reply:
            self.longest_reply = allowed
            return True
        return super()._adapt(refusal, messages)

    def _create_message_dicts(
        self, messages: list[BaseMessage], stop: list[str] | None
    ) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        """gpt-oss expects its reasoning back with a tool's result. It goes if there is room."""
        written, parameters = super()._create_message_dicts(messages, stop)
        room = self.choice.prompt_tokens - sum(map(tokens_in, messages))
        for message, fields in reversed(list(zip(messages, written, strict=True))):
            reasoning = message.additional_kwargs.get("reasoning_content", "")
            room -= estimate_tokens(reasoning)
            if reasoning and room >= 0:
                fields["reasoning"] = reasoning
        return written, parameters


def connect(choice: HostedChoice, cache: BaseCache | bool) -> RetryingGroq:
    network = client_options(choice.base_url)
    return RetryingGroq(
        choice=choice,
        preferences={
            "temperature": 0,
            "max_tokens": choice.reply_tokens,
            "reasoning_effort": "low",
        },
        model=choice.name,
        api_key=SecretStr(choice.key),
        # Always given: left out, an inherited LangSmith setting can route requests elsewhere.
        base_url=choice.base_url,
        timeout=retrying.timeout(choice),
        max_retries=0,
        http_client=httpx.Client(event_hooks=retrying.hooks(choice), **network),
        http_async_client=httpx.AsyncClient(**network),  # Unused, but made if it is not given.
        disable_streaming=True,
        cache=cache,
    )
