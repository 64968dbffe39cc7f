"""OpenAI's own client: for OpenAI, for Azure, and for any compatible server."""

import re
from typing import Any

import openai
from langchain_core.caches import BaseCache
from langchain_core.language_models import BaseChatModel
from langchain_openai import AzureChatOpenAI, ChatOpenAI

from agent_ama.models import hosted
from agent_ama.models.choice import OPENAI_URL, HostedChoice

# Reasoning models refuse any temperature, and on Azure a deployment's name may hide one.
_TAKES_A_TEMPERATURE = re.compile(r"gpt-[34]")


class RetryingOpenAI(hosted.Retrying, ChatOpenAI):
    choice: HostedChoice


class RetryingAzure(hosted.Retrying, AzureChatOpenAI):
    choice: HostedChoice


def connect(choice: HostedChoice, cache: BaseCache | bool) -> BaseChatModel:
    is_own_server = choice.service == "openai" and choice.base_url != OPENAI_URL
    options: dict[str, Any] = {
        "choice": choice,
        "model": choice.name,
        "api_key": choice.key,
        "temperature": 0 if is_own_server or _TAKES_A_TEMPERATURE.match(choice.name) else None,
        "timeout": hosted.TIMEOUT_SECONDS,
        "max_retries": 0,
        "http_client": openai.DefaultHttpxClient(event_hooks=hosted.hooks(choice)),
        "use_responses_api": False,
        "disable_streaming": True,
        "cache": cache,
    }
    if is_own_server:  # Many know only the older name for this.
        options["extra_body"] = {"max_tokens": choice.reply_tokens}
    if choice.api_version:
        return RetryingAzure(
            azure_endpoint=choice.base_url,
            azure_deployment=choice.name,
            api_version=choice.api_version,
            base_url=None,
            validate_base_url=False,
            **options,
        )
    path = "/openai/v1" if choice.service == "azure" else ""
    return RetryingOpenAI(base_url=choice.base_url + path, **options)
