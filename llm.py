"""Build the LangChain chat model that the user chose."""

from importlib import import_module

from langchain_core.caches import BaseCache
from langchain_core.language_models import BaseChatModel

from agent_ama.models.choice import HostedChoice, ModelChoice
from agent_ama.models.embedded.chat_model import EmbeddedChatModel
from agent_ama.models.embedded.install import install
from agent_ama.models.embedded.runtime import Runtime
from agent_ama.models.plain_sql import PlainSqlModel
from agent_ama.settings import Settings

# Each client takes up to a second to import, so only the chosen one is.
CLIENTS = {"groq": "groq", "openai": "openai", "azure": "openai", "ollama": "ollama"}


def create_llm(
    choice: ModelChoice, settings: Settings, cache: BaseCache | None = None
) -> BaseChatModel:
    """`cache` replays earlier replies to identical requests; only evaluations use it."""
    if isinstance(choice, HostedChoice):
        client = import_module(f"agent_ama.models.{CLIENTS[choice.service]}")
        hosted: BaseChatModel = client.connect(choice, cache or False)
        return hosted
    install(choice, settings)
    runtime = Runtime(choice, settings.folder("prompts"))
    writer = EmbeddedChatModel(runtime=runtime, cache=cache or False)
    return PlainSqlModel(writer=writer, cache=False)


def close_llm(llm: BaseChatModel) -> None:
    if isinstance(llm, PlainSqlModel) and isinstance(llm.writer, EmbeddedChatModel):
        llm.writer.runtime.close()
