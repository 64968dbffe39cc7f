"""Turn labelled conversations into the very requests that the product would send."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from agent_ama.answering.strategies.references import with_last_answer
from agent_ama.answering.strategies.small_model import SmallModel
from agent_ama.brief.briefer import Briefer
from agent_ama.chat.entities import record_of
from agent_ama.checks.query_run import QueryRun
from agent_ama.conversation import MemoryRecord, Question
from agent_ama.errors import QueryError
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.short.expand import expand
from agent_ama.models.embedded.chat_model import plain_messages
from agent_ama.profile.profiler import Profile
from agent_ama.sources.dialects import literal
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from llm import DEFAULT_PROMPT_TOKENS
from memory import create_memory
from prompt import PlainSqlPrompt, TrainedPrompt
from training.labels import canonical

MARKERS = ("OFFTOPIC", "MISSING", "ASK", "READONLY", "TABLES", "COLUMNS")


@dataclass(frozen=True)
class Turn:
    """`reply` is a short query, or starts with a marker."""

    question: str
    reply: str
    hint: str = ""


Conversation = Sequence[Turn]


class Renderer:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.rejected: list[str] = []
        self._profile = Profile(database)
        self.model = model_of(self._profile)
        budget = PlainSqlPrompt(database, DEFAULT_PROMPT_TOKENS).schema_tokens
        self._briefer = Briefer(self._profile, budget, most_tables=SmallModel.most_tables)

    @property
    def schema_text(self) -> str:
        return TrainedPrompt().opening(self._profile, self._briefer.overview)[0].text

    def examples(self, conversations: Sequence[Conversation]) -> Iterator[dict]:
        """One for each turn of these, asked one after another. A query that fails ends its own."""
        memory = create_memory()
        for conversation in conversations:
            last = ""
            for turn in conversation:
                question = Question(turn.question, (turn.hint,) if turn.hint else ())
                brief = self._briefer.brief(question, memory.recall(turn.question))
                request, reply = TrainedPrompt().request(with_last_answer(brief)), turn.reply
                if reply.startswith("ASK"):
                    memory.remember(MemoryRecord(question, request.context, reply=reply))
                elif not reply.startswith(MARKERS):
                    try:
                        is_about_it = "{last}" in reply
                        last = (
                            (last or literal(brief.recall.latest[0].value)) if is_about_it else ""
                        )
                        record = self._record(reply.replace("{last}", last), question)
                    except (QueryError, IndexError) as error:
                        self.rejected.append(f"{turn.question} | {reply} | {error!r} {error}")
                        break
                    memory.remember(replace(record, context=request.context))
                    reply = record.short
                yield {"messages": plain_messages(request.messages), "reply": reply}

    def _record(self, label: str, question: Question) -> MemoryRecord:
        short = canonical(label, self.model)
        expansion = expand(short, self.model)
        if expansion.unknown_values:
            raise QueryError(f"Not stored: {expansion.unknown_values}")
        sql = expansion.sql
        query = Query.parse(sql, self.database.schema(), self.database.dialect)
        run = QueryRun(sql, query, self.database.run(sql))
        return replace(record_of(run, question, self._profile), short=short)
