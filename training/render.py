"""Turn labelled conversations into the very requests that the product would send."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from agent_ama.answering.strategies.references import with_recall_narrowed
from agent_ama.answering.strategies.sampling import Sampling
from agent_ama.brief.briefer import Briefer
from agent_ama.chat.entities import record_of
from agent_ama.checks.query_run import QueryRun
from agent_ama.conversation import MemoryRecord, Question
from agent_ama.errors import QueryError
from agent_ama.models.embedded.chat_model import plain_messages
from agent_ama.profile.profiler import Profile
from agent_ama.sources.dialects import literal
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from llm import DEFAULT_PROMPT_TOKENS
from memory import create_memory
from prompt import TABLES_THEN_SQL, TrainedPrompt

MARKERS = ("OFFTOPIC", "MISSING", "ASK", "READONLY", "TABLES", "COLUMNS")


@dataclass(frozen=True)
class Turn:
    """`reply` is a query, or starts with a marker."""

    question: str
    reply: str
    hint: str = ""


Conversation = Sequence[Turn]


class Renderer:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.rejected: list[str] = []
        self._profile = Profile(database)
        self._prompt = TrainedPrompt(database, DEFAULT_PROMPT_TOKENS)
        self._briefer = Briefer(
            self._profile, self._prompt.schema_tokens, most_tables=Sampling.most_tables
        )

    @property
    def schema_text(self) -> str:
        return self._briefer.overview.annotated

    def examples(self, conversation: Conversation) -> Iterator[dict]:
        """One for each turn, up to the first whose query does not run."""
        memory, last = create_memory(), ""
        for turn in conversation:
            question = Question(turn.question, (turn.hint,) if turn.hint else ())
            brief = self._briefer.brief(question, memory.recall(turn.question))
            request = self._prompt.first(with_recall_narrowed(brief))
            if (reply := turn.reply).startswith("ASK"):
                memory.remember(MemoryRecord(question, request.context, reply=reply))
            elif not reply.startswith(MARKERS):
                if "{last}" in reply:
                    last = last or literal(brief.recall.latest[0].value)
                    reply = reply.replace("{last}", last)
                else:
                    last = ""
                try:
                    record = record_of(self._run(reply), question, self._profile)
                except QueryError as error:
                    self.rejected.append(f"{turn.question} {reply}: {error}")
                    return
                memory.remember(replace(record, context=request.context))
                reply = TABLES_THEN_SQL.format(tables=", ".join(record.tables), sql=record.sql)
            yield {"messages": plain_messages(request.messages), "reply": reply}

    def _run(self, sql: str) -> QueryRun:
        query = Query.parse(sql, self.database.schema(), self.database.dialect)
        return QueryRun(sql, query, self.database.run(sql))
