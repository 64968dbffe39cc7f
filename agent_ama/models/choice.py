"""Which model a spec names, and where data would go. Light, so that the greeting need not wait."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from agent_ama.errors import ModelError
from agent_ama.models.embedded.catalogue import DEFAULT_MODEL, KNOWN_MODELS, KnownModel
from agent_ama.settings import Settings

DEFAULT_GROQ_MODEL = "openai/gpt-oss-120b"
GROQ_ORIGIN = "https://api.groq.com"
GROQ_KEYS_PAGE = "https://console.groq.com/keys"


@dataclass(frozen=True)
class GroqChoice:
    name: str
    base_url: str
    key: str = field(repr=False)

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    @property
    def title(self) -> str:
        return f"{self.name} on Groq"

    @property
    def privacy(self) -> str:
        return (
            "Your questions, table and column names, some stored values and the first rows of "
            f"each result go to {self.host}, and nowhere else."
        )


@dataclass(frozen=True)
class EmbeddedChoice:
    """`path` is where the GGUF file is, or will be once it has been fetched."""

    name: str
    path: Path
    hub_path: str | None = None
    known: KnownModel | None = None
    privacy = "Nothing leaves this computer."

    @property
    def title(self) -> str:
        return f"{self.name}, running on this computer"


ModelChoice = GroqChoice | EmbeddedChoice


def choose_model(spec: str | None, settings: Settings) -> ModelChoice:
    default = "groq" if settings.get("GROQ_API_KEY") else "local"
    kind, _, name = (spec or settings.get("AMA_MODEL") or default).partition(":")
    if kind.lower() == "groq":
        return _choose_groq(name or DEFAULT_GROQ_MODEL, settings)
    if kind.lower() == "local":
        return _choose_embedded(name or DEFAULT_MODEL.name, settings)
    raise ModelError(
        "That is not a model Agent-AMA can use. Give --model (or AMA_MODEL) one of: "
        "groq:NAME, local, local:FILE.gguf, local:OWNER/REPO/FILE.gguf."
    )


def is_well_formed_key(key: str) -> bool:
    return bool(re.fullmatch(r"[!-~]+", key))


def _choose_groq(name: str, settings: Settings) -> GroqChoice:
    key = settings.get("GROQ_API_KEY")
    if not is_well_formed_key(key):
        problem = "holds a space or another character that no key has" if key else "is not set"
        raise ModelError(
            f"GROQ_API_KEY {problem}. Copy a free key from {GROQ_KEYS_PAGE} into .env, "
            "or pass --model local."
        )
    base_url = settings.get("GROQ_API_BASE") or GROQ_ORIGIN
    if not re.fullmatch(r"https?://[^\s/]+\S*", base_url):
        raise ModelError(f"GROQ_API_BASE must be a web address, such as {GROQ_ORIGIN}.")
    # The client adds this path itself.
    return GroqChoice(name, base_url.rstrip("/").removesuffix("/openai/v1"), key)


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
