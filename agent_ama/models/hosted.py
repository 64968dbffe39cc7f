"""What hosted services share: waits that can be seen and stopped, and failures in plain words.

The clients' own retries are off, since their waits are silent and cannot be interrupted.
"""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from agent_ama.errors import ModelError, NoToolsError
from agent_ama.events import Step
from agent_ama.models.choice import DEFAULT_GROQ_MODEL, GROQ_KEYS_PAGE, NO_KEY, HostedChoice
from agent_ama.models.replies import query_call
from agent_ama.support.tasks import count_model_call, pause, report
from agent_ama.support.text import estimate_tokens, shorten

TIMEOUT_SECONDS = 45
ATTEMPTS = 4
LONGEST_WAIT_SECONDS = 120
_TOOL_REMINDER = (
    "Your last tool call was malformed. Call sql_db_query with one argument, query, "
    "or answer in plain text."
)
_KEY_ADVICE = {
    "groq": f"Check GROQ_API_KEY, or get a new one at {GROQ_KEYS_PAGE}.",
    "openai": "Check OPENAI_API_KEY.",
    "azure": "Check AZURE_OPENAI_API_KEY.",
    "ollama": "Check OLLAMA_API_KEY.",
}
_NO_TOOLS = re.compile(
    r"(?i)tool.*(not support|unsupported|requires|not allowed|not enabled)|"
    r"(not support|unsupported|unknown|unrecognized).*(tool|function)"
)
_TOO_LONG = re.compile(r"(?i)context[ _](length|size|window)|too many tokens|maximum context")


def hooks(choice: HostedChoice) -> dict[str, list[Callable[..., Any]]]:
    """For the HTTP client: note each request exactly as it is sent, and each reply's limits."""

    def note_request(request: Any) -> None:
        report(Step(request.read().decode(), kind="request"))

    def note_limits(response: Any) -> None:
        headers = response.headers.items()
        choice.limits.update((n, v) for n, v in headers if n.startswith("x-ratelimit-"))

    return {"request": [note_request], "response": [note_limits]}


@dataclass(frozen=True)
class Refusal:
    """An error status, whichever client raised it."""

    status: int
    details: dict[str, Any]
    retry_after: str

    @classmethod
    def of(cls, error: Exception) -> "Refusal | None":
        if not isinstance(status := getattr(error, "status_code", None), int) or status < 400:
            return None
        body = getattr(error, "body", None) or getattr(error, "error", "")
        body = body.get("error", body) if isinstance(body, dict) else body
        headers = getattr(getattr(error, "response", None), "headers", {})
        details = body if isinstance(body, dict) else {"message": body}
        return cls(status, details, headers.get("retry-after", ""))

    @property
    def code(self) -> str:
        return str(self.details.get("code"))

    @property
    def message(self) -> str:
        return str(self.details.get("message") or "no reason given")

    @property
    def is_daily(self) -> bool:
        return bool(re.search(r"per day|\b[TR]PD\b", self.message))

    @property
    def wait_seconds(self) -> int:
        if re.fullmatch(r"\d{1,9}(\.\d+)?", self.retry_after):
            return math.ceil(float(self.retry_after))
        return 10 if self.status == 429 else 1

    @property
    def may_pass(self) -> bool:
        passing = self.status in (408, 409, 429, 498) or self.status >= 500
        lasting = (
            self.is_daily or self.code == "insufficient_quota" or _NO_TOOLS.search(self.message)
        )
        return passing and not lasting and self.wait_seconds <= LONGEST_WAIT_SECONDS


def call_with_retries(
    choice: HostedChoice,
    send: Callable[[list[BaseMessage]], ChatResult],
    messages: list[BaseMessage],
) -> ChatResult:
    request, attempt = messages, 0
    while True:
        attempt += 1
        try:
            result = send(request)
            reply = result.generations[0].message
        except Exception as error:
            if not (refusal := Refusal.of(error)):
                raise _explain_silence(choice, error) from None
        else:
            _notice_a_cut(choice, request, reply)
            return result
        if refusal.code == "tool_use_failed":
            if query := _intended_query(str(refusal.details.get("failed_generation"))):
                rescued = AIMessage("", tool_calls=[query_call(query)])
                return ChatResult(generations=[ChatGeneration(message=rescued)])
            count_model_call(0)
            request = [*messages, HumanMessage(_TOOL_REMINDER)]
        elif not (refusal.may_pass and choice.retries):
            raise _explain(choice, refusal)
        if attempt == ATTEMPTS:
            raise _explain(choice, refusal)
        _wait_before_retrying(choice, refusal)


def _notice_a_cut(choice: HostedChoice, request: list[BaseMessage], reply: BaseMessage) -> None:
    """Some servers drop part of a long prompt without a word. Their token count gives it away."""
    read = (getattr(reply, "usage_metadata", None) or {}).get("input_tokens", 0)
    sent = sum(estimate_tokens(message.text) for message in request)
    if choice.service == "openai" and 400 < read < sent * 0.5:
        raise ModelError(
            f"{choice.provider} read only {read:,} tokens of the request, so it may have lost the "
            "question. Enlarge its context window, or set AMA_CONTEXT_TOKENS to its real size."
        )


def _explain_silence(choice: HostedChoice, error: Exception) -> ModelError:
    # Three clients on two HTTP libraries share no classes, but they do share these words.
    kinds = " ".join(kind.__name__ for kind in type(error).__mro__)
    if "Timeout" in kinds:
        return ModelError(f"{choice.host} did not answer in time. Ask again in a moment.")
    if "Connect" in kinds or "Transport" in kinds:
        return ModelError(
            f"Could not reach {choice.host}. Check the address and your connection, "
            "or start with --model local to work offline."
        )
    return ModelError(
        f"{choice.host} sent a reply that makes no sense. Ask again, and check its address."
    )


def _explain(choice: HostedChoice, refusal: Refusal) -> ModelError:
    provider, status, code = choice.provider, refusal.status, refusal.code
    if status == 401 and choice.key == NO_KEY:
        text = f"{provider} wants a key. Set OPENAI_API_KEY in the same place as its address."
    elif status == 401:
        text = f"{provider} refused the key. {_KEY_ADVICE[choice.service]}"
    elif code == "tool_use_failed":
        text = "The model could not form a query. Try asking in other words."
    elif status == 413 or _TOO_LONG.search(f"{code} {refusal.message}"):
        text = (
            f"The request was too large for this model on {provider}. Ask a shorter question, "
            "or set AMA_CONTEXT_TOKENS to the size of its context window."
        )
    elif _NO_TOOLS.search(refusal.message):
        return NoToolsError(f"{choice.title} does not take tool calls.")
    elif status == 404 or code in ("model_decommissioned", "model_not_found"):
        other = "NAME" if choice.name == DEFAULT_GROQ_MODEL else DEFAULT_GROQ_MODEL
        advice = {
            "groq": f"It may have been retired. Choose a current one with --model groq:{other}.",
            "ollama": f"Fetch it with: ollama pull {choice.name}",
        }.get(choice.service, "Check its name, and the server's address.")
        text = f"{provider} does not offer the model {choice.name}. {advice}"
    elif code == "insufficient_quota":
        text = f"Your credit with {provider} is used up. Add some, or start with --model local."
    elif status == 429:
        limit = "daily limit" if refusal.is_daily else "rate limit"
        text = (
            f"You have reached {provider}'s {limit} for this model. Try again in about "
            f"{math.ceil(refusal.wait_seconds / 60)} min, or start with --model local."
        )
    else:
        said = refusal.message.replace(choice.key or NO_KEY, "…")
        text = f"{provider} answered with error {status} ({shorten(said, 200)}). Try again later."
    return ModelError(text)


def _wait_before_retrying(choice: HostedChoice, refusal: Refusal) -> None:
    if refusal.may_pass:
        cause = choice.provider + (
            "'s rate limit was reached" if refusal.status == 429 else " is busy"
        )
        for seconds_left in range(refusal.wait_seconds, 0, -1):
            report(Step(f"{cause}; trying again in {seconds_left} s (Ctrl-C stops)", is_wait=True))
            pause(1)
    report(Step("Trying again"))


class Retrying:
    """Mixed in before a LangChain chat model that has a `choice`."""

    def _generate(self, messages: list[BaseMessage], *arguments: Any, **options: Any) -> ChatResult:
        generate = super()._generate  # type: ignore[misc]
        choice = self.choice  # type: ignore[attr-defined]
        return call_with_retries(
            choice, lambda sent: generate(sent, *arguments, **options), messages
        )


def _intended_query(failed_generation: str) -> str | None:
    """The SQL inside a tool call that Groq could not parse, if it arrived whole."""
    found = re.search(
        r'"(?:query|sql)"\s*:\s*("(?:[^"\\]|\\.)*")\s*(?:}|,\s*"|$)', failed_generation
    )
    try:
        is_only_a_query = found and not re.search(r'"code"\s*:', failed_generation)
        return str(json.loads(found[1], strict=False)) if found and is_only_a_query else None
    except ValueError:
        return None
