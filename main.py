"""Agent-AMA: question your own data in plain words. Start here: `python main.py`."""

import sys

if sys.version_info < (3, 11):  # noqa: UP036  (the one place where older Pythons must get this far)
    sys.exit("Agent-AMA needs Python 3.11 or newer. Get it from https://www.python.org/downloads/")

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from agent_ama.errors import ModelLoadError
from agent_ama.models.choice import EmbeddedChoice, choose_models
from agent_ama.outputs.saving import Saver
from agent_ama.settings import Settings
from agent_ama.sources.files.options import parse_options
from agent_ama.sources.read_only import Database
from agent_ama.store.store import Store
from agent_ama.support.faults import explain
from agent_ama.support.tasks import Task, report
from agent_ama.terminal.commands.phrases import act_on
from agent_ama.terminal.flags import parse_flags
from agent_ama.terminal.modes import run
from agent_ama.terminal.session import Session

# In a checkout the five parts are neighbours of this file; installed, they are inside the package.
if TYPE_CHECKING or not __package__:
    from database import initialize_database
    from memory import create_memory
else:
    from .database import initialize_database
    from .memory import create_memory

if TYPE_CHECKING:
    from langchain_core.caches import BaseCache
    from langchain_core.language_models import BaseChatModel
    from langchain_core.tools import BaseTool

    from agent_ama.chat.answerer import Answerer
    from agent_ama.chat.chat import Chat
    from agent_ama.knowledge.knowledge_base import DocumentIndex
    from agent_ama.models.choice import ModelChoice


def open_chat(
    db: str | Path | Sequence[str | Path] | Database | None = None,
    model: "str | Sequence[str | ModelChoice] | BaseChatModel | None" = None,
    *,
    tools: Sequence["BaseTool | Callable[..., Any]"] = (),
    instructions: str = "",
    docs: "str | Path | Sequence[str | Path] | DocumentIndex | None" = (),
    notes: Sequence[str] = (),
    private: bool = False,
    tables: str | Sequence[str] = (),
    hide: str | Sequence[str] = (),
    read: str | Sequence[str] = (),
    store: Literal["read", "write", "ignore"] = "read",
    cache: "BaseCache | None" = None,
) -> "Chat":
    """Build the parts and join them. See docs/api.md; most arguments are as their flags."""
    # These are slow to import, and the terminal draws its prompt first.
    from agent_ama.chat.chat import Chat
    from agent_ama.chat.transcript import Transcript
    from agent_ama.knowledge.knowledge_base import KnowledgeBase, index_of
    from agent_ama.knowledge.library import Library
    from agent_ama.models.fallbacks import Fallbacks
    from agent_ama.privacy.pseudonyms import Pseudonymiser
    from agent_ama.privacy.redaction import Redactor
    from agent_ama.profile.profiler import Profiler

    settings, resources = Settings(), ExitStack()
    models = _many(model)
    if all(isinstance(one, str) for one in models):
        models = choose_models(models, settings)
    documents = index_of(_many(docs), settings)
    if isinstance(db, Database):
        database = db
    else:
        database = initialize_database(
            _many(db), settings, parse_options(_many(read)), tables=_many(tables), hide=_many(hide)
        )
        resources.callback(database.close)
    kept = Store(settings.store_path, database.identity)
    library = None if store == "ignore" else Library(kept, database)
    knowledge = KnowledgeBase(library, _many(notes), documents, may_store=store == "write")
    profiler = Profiler(database, private=private)
    redactor = Pseudonymiser(database) if private else Redactor()

    def build(choice: "ModelChoice | BaseChatModel", takes_tools: bool) -> "Answerer":
        profiling = Task(profiler)  # The engine's process samples while this one imports LangChain.
        if TYPE_CHECKING or not __package__:
            from agent import SqlAgent
            from llm import close_llm, create_llm, prompt_tokens
            from prompt import PlainSqlPrompt, ReactPrompt, TrainedPrompt
        else:
            from .agent import SqlAgent
            from .llm import close_llm, create_llm, prompt_tokens
            from .prompt import PlainSqlPrompt, ReactPrompt, TrainedPrompt
        from agent_ama.answering.strategies import Branching, Sampling, ToolCalling
        from agent_ama.chat.answerer import Answerer
        from agent_ama.chat.wish_reader import WishReader
        from agent_ama.models.plain_sql import PlainSqlModel

        llm = create_llm(choice, settings, cache, takes_tools=takes_tools, source=database.identity)
        resources.callback(close_llm, llm)
        budget = prompt_tokens(choice)
        plain = PlainSqlPrompt(database, budget, instructions)
        strategy: Branching | Sampling | ToolCalling
        if not isinstance(llm, PlainSqlModel):
            strategy = ToolCalling(ReactPrompt(database, budget, instructions))
        elif llm.has_adapter:
            strategy = Branching(TrainedPrompt(instructions), plain, llm, knowledge)
        else:
            strategy = Sampling(plain, llm, knowledge)
        agent = SqlAgent(llm, database.dialect, knowledge, redactor, budget, tools)
        for step in profiling.steps():
            report(step)
        use_langsmith = settings.is_on("AMA_LANGSMITH") and not private
        is_hosted = not isinstance(choice, EmbeddedChoice)
        writer = llm if isinstance(llm, PlainSqlModel) else PlainSqlModel(writer=llm, cache=False)
        wishes = WishReader(writer, is_told=isinstance(strategy, ToolCalling))
        return Answerer(
            agent, strategy, wishes, profiler, knowledge, redactor, use_langsmith, is_hosted
        )

    transcript = Transcript(database, create_memory(), kept if store == "write" else None)
    saver = Saver(settings, database, [one for one in _many(docs) if isinstance(one, str | Path)])
    return Chat(
        Fallbacks(models, build), transcript, profiler, knowledge, redactor, saver, resources
    )


def _many(given: object) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]


def repl(lines: Iterable[str], session: Session) -> None:
    """Act on each line until `exit`. In a live chat, Ctrl-C ends only the current line."""
    for line in filter(None, map(str.strip, lines)):
        if line.lower() in ("exit", "quit", "/exit", "/quit"):
            break
        try:
            act_on(session, line)
        except (ModelLoadError, BrokenPipeError):
            raise
        except Exception as error:  # Not even a fault of ours may end the conversation.
            session.screen.say(f"{explain(error)}\n", "red")
            session.has_failed = True
        except KeyboardInterrupt:
            if not session.is_live:
                raise
            session.screen.say("\nStopped.\n", "dim")
        if session.is_live:
            session.keep_line(line)


def main(arguments: Sequence[str] | None = None) -> int:
    return run(parse_flags(arguments), initialize_database, open_chat, repl)


if __name__ == "__main__":
    sys.exit(main())
