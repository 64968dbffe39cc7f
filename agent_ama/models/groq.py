"""Groq's own client."""

import httpx
from langchain_core.caches import BaseCache
from langchain_groq import ChatGroq
from pydantic import SecretStr

from agent_ama.models import hosted
from agent_ama.models.choice import HostedChoice


class RetryingGroq(hosted.Retrying, ChatGroq):
    choice: HostedChoice


def connect(choice: HostedChoice, cache: BaseCache | bool) -> RetryingGroq:
    return RetryingGroq(
        choice=choice,
        model=choice.name,
        api_key=SecretStr(choice.key),
        # Always given: left out, an inherited LangSmith setting can route requests elsewhere.
        base_url=choice.base_url,
        temperature=0,
        max_tokens=choice.reply_tokens,
        reasoning_effort="low" if "gpt-oss" in choice.name else None,
        timeout=hosted.TIMEOUT_SECONDS,
        max_retries=0,
        http_client=httpx.Client(event_hooks=hosted.hooks(choice)),
        disable_streaming=True,
        cache=cache,
    )
