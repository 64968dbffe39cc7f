"""Which model a spec names, and where data would go. Light, so that the greeting need not wait."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from agent_ama.errors import ModelError
from agent_ama.models.catalogue import DEFAULT_MODEL, KNOWN_MODELS, KnownModel
from agent_ama.settings import Settings

DEFAULT_GROQ_MODEL = "openai/gpt-oss-120b"
GROQ_ORIGIN = "https://api.groq.com"
GROQ_KEYS_PAGE = "https://console.groq.com/keys"
OPENAI_URL = "https://api.openai.com/v1"
# Groq's free plan counts a request's prompt and reply allowance against 8,000 tokens a minute.
# Some models have a lower limit on replies too, which `groq.py` learns from the refusal.
HOSTED_CONTEXT_TOKENS = 8_000
# The usual default of people's own servers, some of which cut a longer prompt silently.
OWN_SERVER_CONTEXT_TOKENS = 4_096
MIN_CONTEXT_TOKENS = 2_048
LONGEST_WAIT_SECONDS = 120
NO_KEY = "no-key-is-set"
SPECS = (
    "groq:NAME, openai:NAME, azure:DEPLOYMENT, ollama:NAME, local, local:FILE.gguf or "
    "local:OWNER/REPO/FILE.gguf"
)
Service = Literal["groq", "openai", "azure", "ollama"]


@dataclass(frozen=True)
class HostedChoice:
    """`limits` holds what the service's last reply said of its rate limits.

    Told to come back in over `longest_wait` seconds, it gives up. With 0 it never tries again.
    """

    service: Service
    name: str
    base_url: str
    key: str = field(repr=False)
    context_tokens: int = HOSTED_CONTEXT_TOKENS
    api_version: str = ""
    longest_wait: int = LONGEST_WAIT_SECONDS
    limits: dict[str, str] = field(default_factory=dict, repr=False, compare=False)

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    @property
    def provider(self) -> str:
        names = {"groq": "Groq", "azure": "Azure", "ollama": "Ollama"}
        return names.get(self.service, "OpenAI" if self.base_url == OPENAI_URL else self.host)

    @property
    def is_own_server(self) -> bool:
        """No public service goes without TLS."""
        return self.service in ("openai", "ollama") and self.base_url.startswith("http://")

    @property
    def title(self) -> str:
        return f"{self.name} on {self.provider}"

    @property
    def reply_tokens(self) -> int:
        return min(1_024, self.context_tokens // 4)

    @property
    def prompt_tokens(self) -> int:
        """What is left for messages, beside the reply and the tools' definitions."""
        return self.context_tokens - self.reply_tokens - self.context_tokens // 14


@dataclass(frozen=True)
class EmbeddedChoice:
    """`path` is where the GGUF file is, or will be once it has been fetched."""

    name: str
    path: Path
    hub_path: str | None = None
    known: KnownModel | None = None
    may_use_gpu: bool = True

    @property
    def title(self) -> str:
        return f"{self.name}, running on this computer"


ModelChoice = HostedChoice | EmbeddedChoice


def choose_models(
    specs: Sequence[str], settings: Settings, longest_wait: int = LONGEST_WAIT_SECONDS
) -> list[ModelChoice]:
    """The first is used, and the others take over in order when it fails. Only the last waits."""
    *earlier, last = [choose_model(spec, settings) for spec in specs or [""]]
    return [*(_waiting(choice, 0) for choice in earlier), _waiting(last, longest_wait)]


def _waiting(choice: ModelChoice, seconds: int) -> ModelChoice:
    return replace(choice, longest_wait=seconds) if isinstance(choice, HostedChoice) else choice


def choose_model(spec: str | None, settings: Settings) -> ModelChoice:
    default = "groq" if settings.get("GROQ_API_KEY") else "local"
    kind, _, name = (spec or settings.get("AMA_MODEL") or default).partition(":")
    if kind.lower() == "local":
        embedded = _choose_embedded(name or DEFAULT_MODEL.name, settings)
        return replace(embedded, may_use_gpu=not settings.is_on("AMA_NO_GPU"))
    choosers = {"groq": _groq, "openai": _openai, "azure": _azure, "ollama": _ollama}
    if kind.lower() not in choosers or not (name or kind.lower() == "groq"):
        raise ModelError(f"That is not a model Agent-AMA can use. Give one of: {SPECS}.")
    choice = choosers[kind.lower()](name, settings)
    if not (given := settings.get("AMA_CONTEXT_TOKENS")):
        return choice
    if not given.isdecimal() or int(given) < MIN_CONTEXT_TOKENS:
        raise ModelError(f"AMA_CONTEXT_TOKENS must be a number, {MIN_CONTEXT_TOKENS} or more.")
    return replace(choice, context_tokens=int(given))


def is_well_formed_key(key: str) -> bool:
    return bool(re.fullmatch(r"[!-~]+", key))


def _key(name: str, key: str, advice: str) -> str:
    if not is_well_formed_key(key):
        problem = "holds a space or another character that no key has" if key else "is not set"
        raise ModelError(f"{name} {problem}. {advice}")
    return key


def _url(name: str, url: str, example: str) -> str:
    if not re.fullmatch(r"https?://([^\s/]*@)?([\w.-]+|\[[\da-fA-F:]+])(:\d{1,5})?(/\S*)?", url):
        raise ModelError(f"{name} must be a web address, such as {example}.")
    return url.rstrip("/")


def _groq(name: str, settings: Settings) -> HostedChoice:
    advice = f"Copy a free key from {GROQ_KEYS_PAGE} into .env, or pass --model local."
    key = _key("GROQ_API_KEY", settings.get("GROQ_API_KEY"), advice)
    url = _url("GROQ_API_BASE", settings.get("GROQ_API_BASE") or GROQ_ORIGIN, GROQ_ORIGIN)
    # The client adds this path itself.
    return HostedChoice("groq", name or DEFAULT_GROQ_MODEL, url.removesuffix("/openai/v1"), key)


def _openai(name: str, settings: Settings) -> HostedChoice:
    setting = "OPENAI_BASE_URL" if settings.get("OPENAI_BASE_URL") else "OPENAI_API_BASE"
    url = _url(setting, settings.get(setting) or OPENAI_URL, "http://localhost:8080/v1")
    url = url.removesuffix("/chat/completions")
    if url == OPENAI_URL:
        key = _key("OPENAI_API_KEY", settings.get("OPENAI_API_KEY"), "Put your key in .env.")
        return HostedChoice("openai", name, url, key)
    # A key that was set elsewhere is for OpenAI itself. The client insists on having one.
    key = _key(
        "OPENAI_API_KEY", settings.beside(setting, "OPENAI_API_KEY") or NO_KEY, "Copy it again."
    )
    return HostedChoice("openai", name, url, key, OWN_SERVER_CONTEXT_TOKENS)


def _azure(name: str, settings: Settings) -> HostedChoice:
    example = "https://NAME.openai.azure.com"
    url = _url("AZURE_OPENAI_ENDPOINT", settings.get("AZURE_OPENAI_ENDPOINT"), example)
    key = _key("AZURE_OPENAI_API_KEY", settings.get("AZURE_OPENAI_API_KEY"), "Put it in .env.")
    # The portal offers a deployment's whole "target URI" to copy.
    target = re.search(r"/deployments/.*[?&]api-version=([\w.-]+)", url)
    version = settings.get("OPENAI_API_VERSION") or (target[1] if target else "")
    endpoint = re.sub(r"(?<!/)/(openai|api/projects)([/?].*)?$", "", url)
    return HostedChoice("azure", name, endpoint, key, api_version=version)


def _ollama(name: str, settings: Settings) -> HostedChoice:
    # 0.0.0.0 is set to have the server listen everywhere, but Windows cannot call it.
    host = re.sub(r"\b0\.0\.0\.0\b", "127.0.0.1", settings.get("OLLAMA_HOST") or "127.0.0.1")
    if "://" not in host:
        host = f"http://{host}" if re.search(r":\d+$", host) else f"http://{host}:11434"
    url = _url("OLLAMA_HOST", host, "http://localhost:11434").removesuffix("/v1")
    return HostedChoice("ollama", name, url, settings.get("OLLAMA_API_KEY"))


def _choose_embedded(name: str, settings: Settings) -> EmbeddedChoice:
    models = settings.home / "models"
    if known := KNOWN_MODELS.get(name.lower()):
        return EmbeddedChoice(known.name, models / f"{known.name}.gguf", known.ready, known)
    path = Path(os.path.expanduser(name))
    if os.path.isfile(path):
        return EmbeddedChoice(path.name, path.absolute())
    if re.fullmatch(r"(\w[\w.-]*/){2,}\w[\w.-]*\.gguf", name):
        return EmbeddedChoice(path.name, models / name.replace("/", "--"), hub_path=name)
    raise ModelError(
        f"There is no model file {name}. Use local, local:FILE.gguf or local:OWNER/REPO/FILE.gguf."
    )
