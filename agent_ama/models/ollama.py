"""Ollama's own client. Its OpenAI-style route cannot set the context window, and cuts prompts."""

from langchain_core.caches import BaseCache
from langchain_ollama import ChatOllama

from agent_ama.models import hosted
from agent_ama.models.choice import HostedChoice

# The first request also waits for Ollama to load the model.
SLOWER_THAN_HOSTED = 4


class RetryingOllama(hosted.Retrying, ChatOllama):
    choice: HostedChoice


def connect(choice: HostedChoice, cache: BaseCache | bool) -> RetryingOllama:
    return RetryingOllama(
        choice=choice,
        model=choice.name,
        base_url=choice.base_url,
        temperature=0,
        num_ctx=choice.context_tokens,
        num_predict=choice.reply_tokens,
        sync_client_kwargs={
            "timeout": hosted.TIMEOUT_SECONDS * SLOWER_THAN_HOSTED,
            "event_hooks": hosted.hooks(choice),
            "headers": {"authorization": f"Bearer {choice.key}"} if choice.key else {},
        },
        disable_streaming=True,
        cache=cache,
    )
