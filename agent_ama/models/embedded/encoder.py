"""all-MiniLM-L6-v2, which turns a text into a vector of its meaning.

Its six layers are run with numpy. The usual runtimes are far larger than the model, and ONNX
Runtime sends telemetry unless told not to.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import httpx
import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from agent_ama.errors import ModelError
from agent_ama.events import Step
from agent_ama.models.embedded.download import Hub
from agent_ama.settings import Settings
from agent_ama.support.tasks import report

REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
FILES = ("vocab.txt", "model.safetensors")
LAYERS, HEADS, MAX_TOKENS = 6, 12, 256
Vectors = NDArray[np.float32]


def fetch_encoder(settings: Settings) -> "Encoder":
    """It is downloaded once. Raises ModelError if it cannot be had."""
    folder = settings.folder("models", REPOSITORY.partition("/")[2])
    try:
        if not all((folder / name).exists() for name in FILES):
            _download(folder, Hub(settings.get("HF_ENDPOINT") or "https://huggingface.co"))
        return Encoder(folder)
    except (httpx.HTTPError, OSError):
        raise ModelError("The search model could not be downloaded.") from None
    except (SafetensorError, ValueError):
        raise ModelError(
            f"The search model is damaged. Delete {folder} to fetch it again."
        ) from None


def _download(folder: Path, hub: Hub) -> None:
    def show(total: int, done: int) -> None:
        report(Step("Downloading a small search model, once", done, total, in_bytes=True))

    report(Step("Looking for the search model"))
    with FileLock(folder / "lock", mode=0o600), hub.client:
        for name in FILES:
            if not (file := hub.find(REPOSITORY, REVISION, name)):
                raise ModelError("This network does not serve the search model.")
            hub.fetch(file, folder, partial(show, file.size))


class Encoder:
    def __init__(self, folder: Path) -> None:
        vocabulary = (folder / "vocab.txt").read_text("utf-8").split("\n")
        self._ids = {piece: number for number, piece in enumerate(vocabulary)}
        self._weights = load_file(folder / "model.safetensors")

    def encode(self, text: str) -> Vectors:
        ids = [self._ids["[CLS]"], *list(self._tokens(text))[: MAX_TOKENS - 2], self._ids["[SEP]"]]
        word, position, kind = (
            self._weights[f"embeddings.{part}_embeddings.weight"]
            for part in ("word", "position", "token_type")
        )
        x = self._norm(word[ids] + position[: len(ids)] + kind[0], "embeddings")
        for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
            attended = self._linear(self._attend(x, layer), f"{layer}.attention.output.dense")
            x = self._norm(x + attended, f"{layer}.attention.output")
            wide = self._linear(x, f"{layer}.intermediate.dense")
            wide *= 0.5 * (1 + np.tanh(0.79788456 * wide * (1 + 0.044715 * wide * wide)))  # GELU
            x = self._norm(x + self._linear(wide, f"{layer}.output.dense"), f"{layer}.output")
        mean: Vectors = x.mean(axis=0)
        return mean / np.linalg.norm(mean)

    def _tokens(self, text: str) -> Iterator[int]:
        """WordPiece: of each word, the longest known start, again and again."""
        plain = "".join(
            c for c in unicodedata.normalize("NFD", text.lower()) if not unicodedata.combining(c)
        )
        for word in re.findall(r"[^\W_]{1,40}|\S", plain):
            mark = ""
            while word:
                end = next((n for n in range(len(word), 0, -1) if mark + word[:n] in self._ids), 0)
                yield self._ids[mark + word[:end] if end else "[UNK]"]
                word, mark = word[end or len(word) :], "##"

    def _attend(self, x: Vectors, layer: str) -> Vectors:
        query, key, value = (
            self._linear(x, f"{layer}.attention.self.{part}")
            .reshape(len(x), HEADS, -1)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / query.shape[-1] ** 0.5
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed: Vectors = (shares / shares.sum(axis=-1, keepdims=True)) @ value
        return mixed.swapaxes(0, 1).reshape(x.shape)

    def _linear(self, x: Vectors, name: str) -> Vectors:
        outcome: Vectors = x @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]
        return outcome

    def _norm(self, x: Vectors, name: str) -> Vectors:
        scaled = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-12)
        gain, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        outcome: Vectors = scaled * gain + bias
        return outcome
