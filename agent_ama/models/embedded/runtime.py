"""Text in, text out, from the embedded model.

On a CPU, reading a long prompt takes a minute. So a prompt's unchanging opening stays in one of
the server's slots and is saved to disk, and only what follows it is read for each question.
"""

import hashlib
import json
import math
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx

from agent_ama.errors import ModelError
from agent_ama.events import Step
from agent_ama.models.choice import EmbeddedChoice
from agent_ama.models.embedded.adapter_text import END_OF_REPLY, adapter_text
from agent_ama.models.embedded.server import CONTEXT_TOKENS, SLOTS, Server, start_server
from agent_ama.support.tasks import holding, report, stop_if_cancelled

MAX_REPLY_TOKENS = 256
LOOP_CHARACTERS, LOOP_REPEATS = 30, 4
MIN_FORK, TOKENS_WEIGHED = 0.005, 4
MAX_SAVED_BYTES = 2_000_000_000
Message = dict[str, str]


@dataclass
class Completion:
    text: str = ""
    prompt_tokens: int = 0
    cached_tokens: int = 0
    reply_tokens: int = 0
    log_probabilities: list[float] = field(default_factory=list)
    cut: bool = False
    forks: list[tuple[float, str]] = field(default_factory=list)
    """Each other way that the text nearly went: its probability, and the text so far."""

    def add(self, content: str, tokens: Sequence[dict[str, Any]]) -> None:
        chance = math.exp(sum(self.log_probabilities))
        others = tokens[0].get("top_logprobs", ()) if len(tokens) == 1 else ()
        for other in others:
            probability = chance * math.exp(other["logprob"])
            if other["id"] != tokens[0]["id"] and probability >= MIN_FORK:
                self.forks.append((probability, self.text + (other["token"] or END_OF_REPLY)))
        self.text += content
        self.log_probabilities += [token["logprob"] for token in tokens]


class Runtime:
    """The server starts on first use, and again if it has died.

    The names of saved prompts that tell of the data start with `mark`, so that they can be deleted.
    """

    def __init__(self, choice: EmbeddedChoice, saved_prompts: Path, mark: str = "") -> None:
        self.choice = choice
        self._mark = mark
        self._saved_prompts = saved_prompts
        self._lock = threading.Lock()
        self._server: Server | None = None
        self._openings: dict[int, str] = {}

    @property
    def adapter(self) -> Path | None:
        return self.choice.known.adapter if self.choice.known else None

    def prepare(self, opening: Sequence[Message], slot: int, *, adapted: bool = False) -> None:
        with self._serving() as client:
            self._load_opening(client, opening, slot % SLOTS, adapted, self._mark)

    def complete(
        self,
        messages: Sequence[Message],
        *,
        opening: int,
        slot: int,
        start: str,
        stop: list[str],
        adapted: bool = False,
        opens_with_data: bool = True,
        grammar: str = "",
    ) -> Completion:
        """The first `opening` messages never change. The reply carries on from `start`.

        The adapter is used only if `adapted`, so one process holds two models. `grammar` limits
        what follows `start`.
        """
        if start.endswith(END_OF_REPLY):
            return Completion(start.removesuffix(END_OF_REPLY), log_probabilities=[0])
        with self._serving() as client:
            if opening:
                mark = self._mark if opens_with_data else ""
                self._load_opening(client, messages[:opening], slot % SLOTS, adapted, mark)
            prompt = _fitted(client, messages, opening, adapted) + start
            report(Step(prompt, kind="request"))
            report(Step("Reading the question"))
            request = self._in_slot(slot % SLOTS, adapted) | {
                "prompt": prompt,
                "n_predict": MAX_REPLY_TOKENS,
                "n_probs": TOKENS_WEIGHED if adapted else 1,
                "grammar": grammar,
                "stop": stop,
            }
            completion = Completion(start)
            for chunk in _stream(client, request):
                completion.add(chunk["content"], chunk.get("completion_probabilities", ()))
                completion.prompt_tokens = chunk.get("tokens_evaluated", 0)
                if progress := chunk.get("prompt_progress"):
                    completion.cached_tokens = progress["cache"]
                completion.cut = chunk.get("stop_type") == "limit"
                completion.reply_tokens = chunk.get("tokens_predicted", 0)
                if chunk["content"]:
                    report(Step(completion.text))
                if _goes_round_in_circles(completion.text):
                    completion.cut = True
                    break
            return completion

    @contextmanager
    def _serving(self) -> Iterator[httpx.Client]:
        with holding(self._lock):
            if not (self._server and self._server.alive):
                self.close()
                report(Step(f"Loading {self.choice.name}"))
                self._server = start_server(self.choice, self._saved_prompts)
            try:
                yield self._server.client
            except httpx.HTTPError as error:
                self.close()
                raise ModelError(
                    "The embedded model stopped, perhaps for lack of memory. "
                    "Ask again to restart it."
                ) from error

    def _in_slot(self, slot: int, adapted: bool) -> dict[str, Any]:
        scales = {"lora": [{"id": 0, "scale": int(adapted)}]} if self.adapter else {}
        return {"id_slot": slot, **scales}

    def _load_opening(
        self, client: httpx.Client, messages: Sequence[Message], slot: int, adapted: bool, mark: str
    ) -> None:
        endings = [
            _render(client, [*messages, {"role": "user", "content": c}], adapted) for c in "AB"
        ]
        text = os.path.commonprefix(endings)  # noqa: RUF071  (text, not paths)
        files = [self.choice.path, *([self.adapter] if adapted and self.adapter else [])]
        identity = " ".join([*map(_version, files), text])
        if self._openings.get(slot) == identity:
            return
        self._openings.pop(slot, None)
        request = self._in_slot(slot, adapted) | {"n_predict": 1}
        saved = self._saved_prompts / f"{mark}{hashlib.sha256(identity.encode()).hexdigest()}"
        if saved.exists() and self.adapter:
            # A slot forgets what it holds when its scale changes, so that must happen first.
            list(_stream(client, request | {"prompt": " "}))
        if saved.exists() and _slot_action(client, slot, "restore", saved):
            with suppress(OSError):
                saved.touch()
        else:
            for chunk in _stream(client, request | {"prompt": text}):
                if progress := chunk.get("prompt_progress"):
                    learning = "Learning this database (needed only once)"
                    report(Step(learning, progress["processed"], progress["total"]))
            with suppress(OSError):  # Without the copy, the next run is only slower.
                self._save_opening(client, slot, saved)
        self._openings[slot] = identity

    def _save_opening(self, client: httpx.Client, slot: int, saved: Path) -> None:
        draft = saved.with_name(f"{saved.name}.{os.getpid()}")
        if _slot_action(client, slot, "save", draft):
            draft.replace(saved)
        draft.unlink(missing_ok=True)
        kept_bytes = 0
        for path in sorted(self._saved_prompts.iterdir(), key=os.path.getmtime, reverse=True):
            kept_bytes += path.stat().st_size
            if kept_bytes > MAX_SAVED_BYTES:
                path.unlink()

    def close(self) -> None:
        server, self._server = self._server, None
        self._openings.clear()
        if server:
            server.close()


def _version(file: Path) -> str:
    return f"{file} {file.stat().st_size} {file.stat().st_mtime_ns}"


def _goes_round_in_circles(text: str) -> bool:
    """A small model that has started to repeat itself carries on to its last token."""
    return len(text) > LOOP_CHARACTERS and text.count(text[-LOOP_CHARACTERS:]) > LOOP_REPEATS


def _slot_action(client: httpx.Client, slot: int, action: str, file: Path) -> bool:
    response = client.post(f"/slots/{slot}?action={action}", json={"filename": file.name})
    return response.is_success


def _render(client: httpx.Client, messages: Sequence[Message], adapted: bool) -> str:
    # The server would read "<|im_start|>" inside a question or a stored value as a change of turn.
    inert = [
        {**message, "content": message["content"].replace("<|", "< |")} for message in messages
    ]
    if adapted:
        return adapter_text(inert)
    response = client.post("/apply-template", json={"messages": inert})
    if response.is_error:
        raise ModelError("This model file has no usable chat template. Choose an instruct model.")
    return str(response.json()["prompt"])


def _fitted(client: httpx.Client, messages: Sequence[Message], opening: int, adapted: bool) -> str:
    """The prompt, less as many of the oldest turns as the context has no room for."""
    kept = list(messages)
    while True:
        prompt = _render(client, kept, adapted)
        if len(kept) < opening + 3 or len(prompt) < CONTEXT_TOKENS:
            return prompt
        tokens = client.post("/tokenize", json={"content": prompt}).json()["tokens"]
        if len(tokens) + MAX_REPLY_TOKENS <= CONTEXT_TOKENS:
            return prompt
        del kept[opening : opening + 2]


def _stream(client: httpx.Client, request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Leaving early closes the connection, which makes the server drop the request."""
    request |= {"stream": True, "return_progress": True, "temperature": 0, "top_k": 1}
    with client.stream("POST", "/completion", json=request) as response:
        for line in response.iter_lines():
            stop_if_cancelled()
            if not line.startswith(("data: ", "{")):
                continue
            chunk = json.loads(line.removeprefix("data: "))
            if error := chunk.get("error"):
                if error.get("type") == "exceed_context_size_error":
                    raise ModelError(
                        "That is too much text for the embedded model. Ask in fewer words."
                    )
                raise ModelError(f"The embedded model failed: {error.get('message')}")
            yield chunk
