"""Lets a model that is poor at tool calls take part in the same loop.

The model is asked for plain SQL. What it writes is presented to the loop as a tool call, and the
loop's tool results are presented to it as notes on the question.
"""

import math
import re
from collections.abc import Sequence
from typing import Any

from langchain_core.callbacks import CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from agent_ama.models.embedded.chat_model import EmbeddedChatModel
from agent_ama.models.replies import (
    SCHEMA_TOOL,
    TABLES_TOOL,
    final_words,
    query_call,
    split_off_sql,
    tool_call,
)


class PlainSqlModel(BaseChatModel):
    writer: BaseChatModel

    @property
    def _llm_type(self) -> str:
        return "plain-sql"

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> Any:
        """The plain-SQL prompt explains the actions, so the tools' definitions are not sent."""
        options.pop("tool_choice", None)
        return self.bind(**options)

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **options: Any,
    ) -> ChatResult:
        reply = self.write(_as_text(messages), stop=stop, **options)
        return ChatResult(generations=[ChatGeneration(message=_as_action(reply))])

    @property
    def has_adapter(self) -> bool:
        return isinstance(self.writer, EmbeddedChatModel) and bool(self.writer.runtime.adapter)

    def prepare(self, openings: Sequence[Sequence[BaseMessage]], *, adapted: bool) -> None:
        """Have the embedded model read each prompt's unchanging start, into a slot of its own.

        If `adapted`, the first is read with the adapter.
        """
        if isinstance(self.writer, EmbeddedChatModel):
            for slot, opening in enumerate(openings):
                self.writer.prepare(opening, slot, adapted=adapted and slot == 0)

    def write(self, messages: Sequence[BaseMessage], **options: Any) -> AIMessage:
        """Only the embedded model can be told how its reply starts and where it stops."""
        is_embedded = isinstance(self.writer, EmbeddedChatModel)
        return self.writer.invoke(messages, **(options if is_embedded else {}))


def _as_text(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Errors join the question as a note. Shown its failed query, a small model just copies it."""
    kept = [
        m for m in messages if not (isinstance(m, ToolMessage) or getattr(m, "tool_calls", None))
    ]
    if notes := [str(message.text) for message in messages if isinstance(message, ToolMessage)]:
        kept[-1] = HumanMessage(
            "\n".join([f"{kept[-1].text}\n\nAn earlier try was wrong.", *notes])
        )
    return kept


def _as_action(reply: AIMessage) -> AIMessage:
    written = final_words(reply)
    words, sql = split_off_sql(written)
    calls, metadata = [], reply.response_metadata
    if sql:
        calls = [query_call(sql)]
        if logs := metadata.get("log_probabilities"):  # Any one token can make a query wrong.
            metadata = metadata | {"confidence": math.exp(sum(logs))}
    elif re.match(r"TABLES\b", words):
        calls = [tool_call(TABLES_TOOL)]
    elif described := re.match(r"COLUMNS:? *(.+)", words):
        calls = [tool_call(SCHEMA_TOOL, table_names=described[1])]
    return AIMessage(
        words,
        tool_calls=calls,
        response_metadata=metadata,
        usage_metadata=reply.usage_metadata,
    )
