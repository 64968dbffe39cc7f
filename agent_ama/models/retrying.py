"""What hosted services share: one call, tried again in whatever way its failure calls for.

The clients' own retries are off, since their waits are silent and cannot be interrupted.
"""

from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic import BaseModel

from agent_ama.errors import ModelError
from agent_ama.events import Step
from agent_ama.models.choice import HostedChoice
from agent_ama.models.refusals import Refusal, explain_refusal, explain_silence
from agent_ama.models.replies import QUERY_TOOL, is_cut, tool_call, without_thinking
from agent_ama.models.stray_calls import intended_query, tool_named_in
from agent_ama.models.typography import unless_copied
from agent_ama.support.tasks import count_model_call, pause, report
from agent_ama.support.text import estimate_tokens

TIMEOUT_SECONDS = 45
# It may have a model to load, and only a CPU to run it on.
OWN_SERVER_IS_SLOWER = 4
ATTEMPTS = 4
THINKING_TOKENS = 8_192
# At 0, a model would make the same slip again.
RETRY_TEMPERATURE = 0.5
_TOOL_REMINDER = "Your last reply was malformed. Call one of the tools given, or use plain text."


def timeout(choice: HostedChoice) -> float:
    is_slow = choice.is_own_server or choice.service == "ollama"
    return TIMEOUT_SECONDS * (OWN_SERVER_IS_SLOWER if is_slow else 1)


def hooks(choice: HostedChoice) -> dict[str, list[Callable[..., Any]]]:
    """For the HTTP client: note each request exactly as it is sent, and each reply's limits."""

    def note_request(request: Any) -> None:
        report(Step(request.read().decode(), kind="request"))

    def note_limits(response: Any) -> None:
        headers = response.headers.items()
        choice.limits.update((n, v) for n, v in headers if n.startswith("x-ratelimit-"))

    return {"request": [note_request], "response": [note_limits]}


class Retrying(BaseModel):
    """Mixed in before a LangChain chat model.

    `preferences` are parameters that we would like, but can do without. Which model takes which
    changes monthly, so all are sent, and one that is refused is left out from then on.
    """

    choice: HostedChoice
    preferences: dict[str, Any]

    def _as_options(self, preferences: dict[str, Any]) -> dict[str, Any]:
        """In the form that the client takes."""
        return preferences

    def _adapt(self, refusal: Refusal, messages: list[BaseMessage]) -> bool:
        """Change what the service objects to. Says whether there was anything to change."""
        blamed = [name for name in self.preferences if refusal.blames(name)]
        for name in blamed:
            del self.preferences[name]
        return bool(blamed)

    def _room_to_think(self, prompt_tokens: int) -> int:
        """The longest reply to allow a model that spent its first on reasoning."""
        return min(THINKING_TOKENS, self.choice.context_tokens - prompt_tokens - 100)

    def _generate(self, messages: list[BaseMessage], *arguments: Any, **options: Any) -> ChatResult:
        generate = super()._generate  # type: ignore[misc]
        choice, request, failures = self.choice, messages, 0
        changes: dict[str, Any] = {}
        while True:
            preferences = {name: changes.get(name, v) for name, v in self.preferences.items()}
            try:
                result: ChatResult = generate(
                    request, *arguments, **options, **self._as_options(preferences)
                )
                reply = result.generations[0].message
                refusal = Refusal.in_reply(result.generations[0].generation_info or {})
            except Exception as error:
                if not (refusal := Refusal.of(error)):
                    raise explain_silence(choice, error) from None
            if not refusal:
                _notice_a_cut_prompt(choice, request, reply)
                if not _ran_out_thinking(result, choice):
                    _make_values_plain(reply, request)
                    return result
                changes["max_tokens"] = self._more_room(reply, preferences.get("max_tokens"))
                continue
            if refusal.unparsed is not None:
                if rescued := _rescued(refusal.unparsed, options.get("tools", ())):
                    _make_values_plain(rescued, request)
                    return ChatResult(generations=[ChatGeneration(message=rescued)])
                count_model_call(0)
                request = [*messages, HumanMessage(_TOOL_REMINDER)]
                changes["temperature"] = RETRY_TEMPERATURE
            elif self._adapt(refusal, request):
                continue
            elif not refusal.is_worth_waiting_for(choice):
                raise explain_refusal(choice, refusal)
            if (failures := failures + 1) == ATTEMPTS:
                raise explain_refusal(choice, refusal)
            _wait_before_retrying(choice, refusal)

    def _more_room(self, reply: BaseMessage, allowed: int | None) -> int:
        count_model_call(read := _usage(reply, "input_tokens"))
        if not allowed or (room := self._room_to_think(read)) <= allowed:
            raise ModelError(
                f"{self.choice.title} used up its reply on reasoning. Ask a simpler question, "
                "raise AMA_CONTEXT_TOKENS if it has room, or choose a model that reasons less."
            )
        # Groq counts the allowance against the minute's limit, even if it goes unused.
        if self.choice.service != "groq":
            self.preferences["max_tokens"] = room
        report(Step("The model needs longer to think"))
        return room


def _rescued(unparsed: str, tools: Sequence[Any]) -> AIMessage | None:
    others = {tool["function"]["name"] for tool in tools} - {QUERY_TOOL}
    if tool_named_in(unparsed) in others or not (arguments := intended_query(unparsed)):
        return None
    if not tools:
        return AIMessage(f"```sql\n{arguments['query']}\n```")
    return AIMessage("", tool_calls=[tool_call(QUERY_TOOL, **arguments)])


def _make_values_plain(reply: BaseMessage, request: list[BaseMessage]) -> None:
    """Only here is it known whether an odd space in a query was copied from the data."""
    seen = "\n".join(message.text for message in request if message.type != "ai")
    for call in getattr(reply, "tool_calls", ()):
        if isinstance(query := call["args"].get("query"), str):
            call["args"]["query"] = unless_copied(query, seen)


def _usage(reply: BaseMessage, name: str) -> int:
    return int((getattr(reply, "usage_metadata", None) or {}).get(name, 0))


def _ran_out_thinking(result: ChatResult, choice: HostedChoice) -> bool:
    """More room would not help a model that rambles aloud."""
    generation = result.generations[0]
    reply = generation.message
    ending = reply.response_metadata | (generation.generation_info or {})
    if not is_cut(ending) or getattr(reply, "tool_calls", None):
        return False
    words = without_thinking(reply.text)
    unseen = _usage(reply, "total_tokens") - _usage(reply, "input_tokens") - estimate_tokens(words)
    return not words or unseen > choice.reply_tokens / 2


def _notice_a_cut_prompt(
    choice: HostedChoice, request: list[BaseMessage], reply: BaseMessage
) -> None:
    """Some servers drop part of a long prompt without a word. Their token count gives it away."""
    read = _usage(reply, "input_tokens")
    sent = sum(estimate_tokens(message.text) for message in request)
    if choice.service == "openai" and 400 < read < sent * 0.5:
        raise ModelError(
            f"{choice.provider} read only {read:,} tokens of the request, so it may have lost the "
            "question. Enlarge its context window, or set AMA_CONTEXT_TOKENS to its real size."
        )


def _wait_before_retrying(choice: HostedChoice, refusal: Refusal) -> None:
    if refusal.unparsed is None:
        cause = choice.provider + (
            "'s rate limit was reached" if refusal.status == 429 else " is busy"
        )
        for seconds_left in range(refusal.wait_seconds, 0, -1):
            report(Step(f"{cause}; trying again in {seconds_left} s (Ctrl-C stops)", is_wait=True))
            pause(1)
    report(Step("Trying again"))
