"""Build the LangChain chat model that the user chose. One is never swapped for another."""

from langchain_core.caches import BaseCache
from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from agent_ama.models.choice import EmbeddedChoice, GroqChoice, ModelChoice
from agent_ama.models.embedded.chat_model import EmbeddedChatModel
from agent_ama.models.embedded.install import install
from agent_ama.models.embedded.runtime import Runtime
from agent_ama.models.groq import PatientGroq
from agent_ama.models.plain_sql import PlainSqlModel
from agent_ama.settings import Settings

TIMEOUT_SECONDS = 45
# Groq counts the prompt plus this allowance against the free plan's 8,000 tokens a minute.
MAX_REPLY_TOKENS = 1_024


def create_llm(
    choice: ModelChoice, settings: Settings, cache: BaseCache | None = None
) -> BaseChatModel:
    """`cache` replays earlier replies to identical requests; only evaluations use it."""
    if isinstance(choice, GroqChoice):
        return _groq(choice, cache)
    return _embedded(choice, settings, cache)


def close_llm(llm: BaseChatModel) -> None:
    if isinstance(llm, PlainSqlModel):
        llm.writer.runtime.close()


def _groq(choice: GroqChoice, cache: BaseCache | None) -> BaseChatModel:
    return PatientGroq(
        choice=choice,
        model=choice.name,
        api_key=SecretStr(choice.key),
        # Always given: left out, an inherited LangSmith setting can route requests elsewhere.
        base_url=choice.base_url,
        temperature=0,
        max_tokens=MAX_REPLY_TOKENS,
        reasoning_effort="low" if "gpt-oss" in choice.name else None,
        timeout=TIMEOUT_SECONDS,
        max_retries=0,
        disable_streaming=True,
        cache=cache or False,
    )


def _embedded(choice: EmbeddedChoice, settings: Settings, cache: BaseCache | None) -> BaseChatModel:
    install(choice, settings)
    runtime = Runtime(choice, settings.folder("prompts"))
    return PlainSqlModel(
        writer=EmbeddedChatModel(runtime=runtime, cache=cache or False), cache=False
    )
