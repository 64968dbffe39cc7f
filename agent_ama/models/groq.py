"""Groq's client, with its limits respected and its failures put into plain words."""

import json
import math
import re
from typing import Any

import groq
from langchain_core.callbacks import CallbackManagerForLLMRun
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_groq import ChatGroq

from agent_ama.errors import ModelError
from agent_ama.events import Step
from agent_ama.models.choice import DEFAULT_GROQ_MODEL, GROQ_KEYS_PAGE, GroqChoice
from agent_ama.models.replies import query_call
from agent_ama.tasks import count_model_call, pause, report
from agent_ama.text import shorten

ATTEMPTS = 4
LONGEST_WAIT_SECONDS = 120
_TOOL_REMINDER = (
    "Your last tool call was malformed. Call sql_db_query with one argument, query, "
    "or answer in plain text."
)


class PatientGroq(ChatGroq):
    """Retries here instead of in the SDK, whose waits are silent and cannot be interrupted."""

    choice: GroqChoice

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **options: Any,
    ) -> ChatResult:
        request, attempt = messages, 0
        while True:
            attempt += 1
            try:
                return super()._generate(request, stop, run_manager, **options)
            except groq.APIStatusError as error:
                details = _details(error)
                if details.get("code") == "tool_use_failed":
                    if query := _intended_query(str(details.get("failed_generation"))):
                        rescued = AIMessage("", tool_calls=[query_call(query)])
                        return ChatResult(generations=[ChatGeneration(message=rescued)])
                    count_model_call(0)
                    request = [*messages, HumanMessage(_TOOL_REMINDER)]
                elif not _may_pass(error):
                    raise self._explain(error) from None
                if attempt == ATTEMPTS:
                    raise self._explain(error) from None
                _wait_before_retrying(error)
            except groq.APITimeoutError:
                raise ModelError(
                    f"{self.choice.host} did not answer in time. Ask again in a moment."
                ) from None
            except groq.APIConnectionError:
                raise ModelError(
                    f"Could not reach {self.choice.host}. Check your internet connection, "
                    "or start with --model local to work offline."
                ) from None
            except (groq.APIError, ValueError, LookupError, TypeError, AttributeError):
                raise ModelError(
                    f"{self.choice.host} sent a reply that makes no sense. "
                    "Ask again, and check GROQ_API_BASE if you have set it."
                ) from None

    def _create_chat_result(self, *arguments: Any, **options: Any) -> ChatResult:
        result = super()._create_chat_result(*arguments, **options)
        if not result.generations:
            raise ValueError("a reply with no choices")
        return result

    def _explain(self, error: groq.APIStatusError) -> ModelError:
        status, details = error.status_code, _details(error)
        code = details.get("code")
        if status == 401:
            text = (
                f"Groq refused the key. Check GROQ_API_KEY, or get a new one at {GROQ_KEYS_PAGE}."
            )
        elif code in ("model_decommissioned", "model_not_found"):
            other = "NAME" if self.choice.name == DEFAULT_GROQ_MODEL else DEFAULT_GROQ_MODEL
            text = (
                f"Groq does not offer the model {self.choice.name}; it may have been retired. "
                f"Choose a current one with --model groq:{other}."
            )
        elif status == 413 or code == "context_length_exceeded":
            text = (
                "The request was too large for this model on your Groq plan. "
                "Ask a shorter question, or choose another model with --model."
            )
        elif status == 429:
            limit = "daily limit" if _is_daily(error) else "rate limit"
            minutes = math.ceil(_retry_after(error) / 60)
            text = (
                f"You have reached Groq's {limit} for this model. Try again in about "
                f"{minutes} min, or start with --model local."
            )
        elif code == "tool_use_failed":
            text = "The model could not form a query. Try asking in other words."
        else:
            said = str(details.get("message", "no reason given")).replace(self.choice.key, "…")
            text = f"Groq answered with error {status} ({shorten(said, 200)}). Try again later."
        return ModelError(text)


def _details(error: groq.APIStatusError) -> dict[str, Any]:
    details = error.body.get("error") if isinstance(error.body, dict) else None
    return details if isinstance(details, dict) else {}


def _is_daily(error: groq.APIStatusError) -> bool:
    return bool(re.search(r"per day|\b[TR]PD\b", str(_details(error).get("message"))))


def _retry_after(error: groq.APIStatusError) -> int:
    header = error.response.headers.get("retry-after", "")
    if re.fullmatch(r"\d+(\.\d+)?", header):
        return math.ceil(float(header))
    return 10 if error.status_code == 429 else 1


def _may_pass(error: groq.APIStatusError) -> bool:
    passing = error.status_code in (408, 409, 429, 498) or error.status_code >= 500
    return passing and not _is_daily(error) and _retry_after(error) <= LONGEST_WAIT_SECONDS


def _wait_before_retrying(error: groq.APIStatusError) -> None:
    if _may_pass(error):
        cause = "Groq's rate limit was reached" if error.status_code == 429 else "Groq is busy"
        for seconds_left in range(_retry_after(error), 0, -1):
            report(Step(f"{cause}; trying again in {seconds_left} s (Ctrl-C stops)", is_wait=True))
            pause(1)
    report(Step("Trying again"))


def _intended_query(failed_generation: str) -> str | None:
    """The SQL inside a tool call that Groq could not parse, if it arrived whole."""
    found = re.search(
        r'"(?:query|sql)"\s*:\s*("(?:[^"\\]|\\.)*")\s*(?:}|,\s*"|$)', failed_generation
    )
    try:
        return str(json.loads(found[1], strict=False)) if found else None
    except ValueError:
        return None
