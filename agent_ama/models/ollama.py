"""Ollama's own client. Its OpenAI-style route cannot set the context window, and cuts prompts."""

from typing import Any

from langchain_core.caches import BaseCache
from langchain_ollama import ChatOllama

from agent_ama.models import retrying
from agent_ama.models.choice import HostedChoice
from agent_ama.models.network import client_options


class RetryingOllama(retrying.Retrying, ChatOllama):
    def _as_options(self, preferences: dict[str, Any]) -> dict[str, Any]:
        return {
            "options": {
                "num_ctx": self.choice.context_tokens,
                "num_predict": preferences.get("max_tokens"),
                "temperature": preferences.get("temperature"),
            },
            "reasoning": preferences.get("think"),
        }


def connect(choice: HostedChoice, cache: BaseCache | bool) -> RetryingOllama:
    return RetryingOllama(
        choice=choice,
        # Unless told not to, a model that can think does, at length.
        preferences={"temperature": 0, "max_tokens": choice.reply_tokens, "think": False},
        model=choice.name,
        base_url=choice.base_url,
        client_kwargs=client_options(choice.base_url),
        sync_client_kwargs={
            "timeout": retrying.timeout(choice),
            "event_hooks": retrying.hooks(choice),
            "headers": {"authorization": f"Bearer {choice.key}"} if choice.key else {},
        },
        disable_streaming=True,
        cache=cache,
    )
