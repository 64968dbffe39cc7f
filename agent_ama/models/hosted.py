"""The client for the hosted service that was chosen."""

from langchain_core.caches import BaseCache
from langchain_core.language_models import BaseChatModel

from agent_ama.models.choice import HostedChoice


def connect(choice: HostedChoice, cache: BaseCache | bool = False) -> BaseChatModel:
    """Each client takes up to a second to import, so only the chosen one is."""
    if choice.service == "groq":
        from agent_ama.models import groq

        return groq.connect(choice, cache)
    if choice.service == "ollama":
        from agent_ama.models import ollama

        return ollama.connect(choice, cache)
    from agent_ama.models import openai

    return openai.connect(choice, cache)
