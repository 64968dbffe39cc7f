"""Agent-AMA: question your own data in plain words. Start here: `python main.py`."""

import sys

if sys.version_info < (3, 11):  # noqa: UP036  (the one place where older Pythons must get this far)
    sys.exit("Agent-AMA needs Python 3.11 or newer. Get it from https://www.python.org/downloads/")

import argparse
import gc
import logging
import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from agent_ama.conversation import Memory
from agent_ama.errors import AmaError, ModelLoadError
from agent_ama.events import Event, Step
from agent_ama.models.choice import SPECS, HostedChoice, ModelChoice, choose_models
from agent_ama.settings import Settings
from agent_ama.sources.files.options import parse_options
from agent_ama.sources.read_only import Database
from agent_ama.store import Store
from agent_ama.support.faults import explain
from agent_ama.support.safe_text import without_secrets
from agent_ama.support.tasks import Task, report
from agent_ama.terminal.commands.phrases import act_on
from agent_ama.terminal.commands.registry import dispatch
from agent_ama.terminal.screen import Screen
from agent_ama.terminal.session import Parts, Session
from agent_ama.terminal.welcome import greet, make_ready, open_data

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

    from agent_ama.chat.chat import Agent, Chat
    from agent_ama.knowledge.knowledge_base import DocumentIndex
    from agent_ama.profile.profiler import Profiler

EXIT_FAILED, EXIT_COULD_NOT_START, EXIT_INTERRUPTED = 1, 2, 130
MAX_INSTRUCTION_CHARACTERS = 4_000


@dataclass(frozen=True)
class Setup:
    """What stays the same for every chat of one run, whichever data or model is open."""

    settings: Settings
    private: bool = False
    instructions: str = ""
    tools: Sequence["BaseTool | Callable[..., Any]"] = ()
    notes: Sequence[str] = ()
    documents: "DocumentIndex | None" = None
    uses_the_store: bool = True


def open_chat(
    db: str | Path | Sequence[str | Path] | None = None,
    model: "str | Sequence[str] | BaseChatModel | None" = None,
    *,
    tools: Sequence["BaseTool | Callable[..., Any]"] = (),
    instructions: str = "",
    docs: str | Path | Sequence[str | Path] = (),
    notes: Sequence[str] = (),
    private: bool = False,
    tables: str | Sequence[str] = (),
    hide: str | Sequence[str] = (),
    read: str | Sequence[str] = (),
) -> "Chat":
    """Build the four parts and join them. See docs/api.md; most arguments are as their flags."""
    settings = Settings()
    documents = _read_library(_many(docs), settings)[0]
    setup = Setup(settings, private, instructions, tools, _many(notes), documents)
    is_a_spec = model is None or isinstance(model, str | list | tuple)
    models: Sequence[Any] = choose_models(_many(model), settings) if is_a_spec else [model]
    with ExitStack() as resources:
        database = initialize_database(
            _many(db),
            settings,
            read=parse_options(_many(read)),
            tables=_many(tables),
            hide=_many(hide),
        )
        resources.callback(database.close)
        llms = resources.enter_context(closing(Llms(settings)))
        return _join(models, llms, database, create_memory(), setup, resources.pop_all())


def _many(given: object) -> list[Any]:
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


class Llms:
    """Each chosen model is built once, when it is first needed."""

    def __init__(self, settings: Settings, cache: "BaseCache | None" = None) -> None:
        self._settings, self._cache = settings, cache
        self._built: list[tuple[ModelChoice, BaseChatModel, Callable[[], None]]] = []

    def get(self, choice: ModelChoice) -> "BaseChatModel":
        # LangChain takes seconds to import, so that happens here, while the user types.
        if TYPE_CHECKING or not __package__:
            from llm import close_llm, create_llm
        else:
            from .llm import close_llm, create_llm

        if not any(built is choice for built, _, _ in self._built):
            llm = create_llm(choice, self._settings, self._cache)
            self._built.append((choice, llm, partial(close_llm, llm)))
        return next(llm for built, llm, _ in self._built if built is choice)

    def close(self, keeping: Sequence[ModelChoice] = ()) -> None:
        for choice, _, close in self._built:
            if not any(choice is kept for kept in keeping):
                close()


def _join(
    models: Sequence["ModelChoice | BaseChatModel"],
    llms: Llms,
    data: "Database | Profiler",
    memory: Memory,
    setup: Setup,
    resources: ExitStack | None = None,
) -> "Chat":
    from agent_ama.chat.chat import Chat
    from agent_ama.knowledge.knowledge_base import KnowledgeBase
    from agent_ama.models.fallbacks import Runner
    from agent_ama.privacy.pseudonyms import Pseudonymiser
    from agent_ama.privacy.redaction import Redactor
    from agent_ama.profile.profiler import Profiler
    from agent_ama.serving.shared_tools import SharedTools

    profiler = Profiler(data, private=setup.private) if isinstance(data, Database) else data
    database, settings = profiler.database, setup.settings
    store = Store(settings.store_path, database.identity) if setup.uses_the_store else None
    knowledge = KnowledgeBase(store, setup.notes, setup.documents)
    redactor = Pseudonymiser(database) if setup.private else Redactor()
    use_langsmith = settings.get("AMA_LANGSMITH").lower() in ("1", "true") and not setup.private
    # LangChain refuses to run at all while these retired switches for its tracing are set.
    for switch in ("LANGCHAIN_TRACING", "LANGCHAIN_HANDLER"):
        os.environ.pop(switch, None)

    def build(model: "ModelChoice | BaseChatModel", without_tools: bool) -> "Agent":
        profiling = Task(profiler)  # The engine's process samples while this one imports.
        from agent_ama.models.plain_sql import PlainSqlModel

        if TYPE_CHECKING or not __package__:
            from agent import Extras, create_custom_agent
            from prompt import MAX_TOKENS, system_prompt
        else:
            from .agent import Extras, create_custom_agent
            from .prompt import MAX_TOKENS, system_prompt

        llm = llms.get(model) if isinstance(model, ModelChoice) else model
        llm = PlainSqlModel(writer=llm, cache=False) if without_tools else llm
        prompt = system_prompt(
            database,
            plain_sql=isinstance(llm, PlainSqlModel),
            max_tokens=model.prompt_tokens if isinstance(model, HostedChoice) else MAX_TOKENS,
            instructions=setup.instructions,
        )
        for step in profiling.steps():
            report(step)
        extras = Extras(knowledge, redactor, setup.tools, use_langsmith)
        return create_custom_agent(llm, profiler, memory, prompt, extras)

    titles = [m.title if isinstance(m, ModelChoice) else type(m).__name__ for m in models]
    runners = [Runner(title, partial(build, m)) for title, m in zip(titles, models, strict=True)]
    return Chat(runners, memory, SharedTools(profiler, redactor), resources)


def repl(lines: Iterable[str], session: Session) -> int:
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
    return EXIT_FAILED * session.has_failed


class Run:
    """One run of the program, in whichever mode the flags chose."""

    def __init__(self, flags: argparse.Namespace, screen: Screen, resources: ExitStack) -> None:
        self.flags, self.screen, self.resources = flags, screen, resources
        self.settings = Settings()

    def chat(self) -> int:
        flags, screen = self.flags, self.screen
        setup, memory = self._setup(), create_memory()
        llms = self.resources.enter_context(closing(Llms(self.settings)))

        def open_chat_on(database: Database, models: Sequence[ModelChoice]) -> "Chat":
            llms.close(keeping=models)
            return _join(models, llms, database, memory, setup)

        inputs = [*flags.docs, *flags.notes, *filter(None, [flags.prompt])]
        parts = Parts(
            self._open_database,
            open_chat_on,
            memory,
            flags.private,
            setup.notes,
            inputs,
            self._observers(),
        )
        session = self.resources.enter_context(
            closing(Session(screen, self.settings, parts, flags.db))
        )
        session.use_models(self._ready_models())
        session.is_live = screen.interactive and not flags.ask
        if not flags.ask:
            greet(screen, session.database, session.models, private=flags.private)
        if flags.resume is not None:
            dispatch(session, f"/resume {flags.resume}")
        if not session.is_live:
            return repl(flags.ask or screen.piped_lines(), session)
        from agent_ama.terminal.keyboard import typed_lines

        return repl(typed_lines(session, session.prepare), session)

    def sql(self) -> int:
        from agent_ama.answering.direct import answer_sql

        database, status = self._database(), 0
        for sql in self.flags.sql:
            self.screen.show(answer := self.screen.run(partial(answer_sql, sql, database)))
            status = status or EXIT_FAILED * (answer.status != "answered")
        return status

    def mcp(self) -> int:
        from agent_ama.serving.mcp_server import serve

        database, models = self._database(), choose_models(self.flags.model, self.settings)
        llms = self.resources.enter_context(closing(Llms(self.settings)))
        serve(_join(models, llms, database, create_memory(), self._setup()))
        return 0

    def evaluate(self) -> int:
        from agent_ama.evaluation.reply_cache import ReplyCache
        from agent_ama.terminal.evaluate import Selection, results_file, run_suite

        flags, settings = self.flags, self.settings
        if flags.private or flags.tables or flags.hide or flags.db[1:]:
            raise AmaError("--eval takes one --db at most, and no --private, --tables or --hide.")
        database = Path(flags.db[0]) if flags.db else None
        selection = Selection(
            flags.eval, flags.part, flags.sample, flags.seed, flags.hints, database
        )
        cases, setup = selection.cases(), replace(self._setup(), uses_the_store=False)
        models, cache = self._ready_models(), ReplyCache(settings.folder("eval", "replies"))
        llms = self.resources.enter_context(closing(Llms(settings, cache)))

        def new_chat(profiler: "Profiler") -> "Chat":
            notes = [*setup.notes, *selection.notes_for(profiler.database.name)]
            return _join(models, llms, profiler, create_memory(), replace(setup, notes=notes))

        knowledge = (
            flags.hints,
            setup.notes,
            setup.instructions,
            setup.documents and setup.documents.passages,
        )
        results = results_file(
            settings.folder("eval"), cases, repr((models, knowledge)), Path(__file__).parent
        )
        run_suite(cases, new_chat, cache, results, self.screen)
        return 0

    def _open_database(self, sources: Sequence[str], answers: dict[str, str]) -> Database:
        flags = self.flags
        return initialize_database(
            sources,
            self.settings,
            read=parse_options(flags.read),
            answers=answers,
            tables=flags.tables,
            hide=flags.hide,
        )

    def _database(self) -> Database:
        database = open_data(self.screen, partial(self._open_database, self.flags.db))
        return self.resources.enter_context(closing(database))

    def _ready_models(self) -> list[ModelChoice]:
        is_unchosen = not (self.flags.model or self.settings.get("AMA_MODEL"))
        chosen = choose_models(self.flags.model, self.settings)
        return [
            make_ready(self.screen, one, self.settings, offer_groq=is_unchosen) for one in chosen
        ]

    def _setup(self) -> Setup:
        flags, setup = self.flags, Setup(self.settings, self.flags.private)
        if not (flags.docs or flags.notes or flags.prompt):
            return setup
        from agent_ama.knowledge.notes import read_notes
        from agent_ama.sources.files.decoding import read_text

        instructions = read_text(Path(flags.prompt)).strip() if flags.prompt else ""
        if len(instructions) > MAX_INSTRUCTION_CHARACTERS:
            raise AmaError(
                f"{flags.prompt} is over {MAX_INSTRUCTION_CHARACTERS:,} characters, and would be "
                "sent with every question. Pass it with --docs instead."
            )
        notes = [note for path in flags.notes for note in read_notes(Path(path))]
        documents, left_out = self.screen.run(partial(_read_library, flags.docs, self.settings))
        for line in left_out:
            self.screen.say(line, "dim")
        return replace(setup, instructions=instructions, notes=notes, documents=documents)

    def _observers(self) -> list[Callable[[Event], None]]:
        if not self.flags.trace:
            return []
        from agent_ama.serving.telemetry import Spans, endpoint

        def print_step(event: Event) -> None:
            if isinstance(event, Step) and event.kind not in ("status", "request"):
                self.screen.trace(event)

        if not (url := endpoint(self.settings)):
            return [print_step]
        return [print_step, self.resources.enter_context(closing(Spans(url))).note]


def _read_library(
    sources: Sequence[str | Path], settings: Settings
) -> tuple["DocumentIndex | None", list[str]]:
    if not sources:
        return None, []
    from agent_ama.knowledge.search import open_documents

    return open_documents(sources, settings)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(without_secrets(message))  # It quotes what it did not understand.


def parse_flags(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(description="Question your own data in plain words.")
    one, many = parser.add_argument, partial(parser.add_argument, action="append", default=[])
    switch = partial(parser.add_argument, action="store_true")
    many(
        "--db",
        metavar="SOURCE",
        help="a data file, a folder or a server's address (default: a demo)",
    )
    many("--read", metavar="OPTION=VALUE", help="settle an ambiguous file, as in dates=day-first")
    many("--model", metavar="SPEC", help=f"{SPECS}; repeat for fallbacks")
    one("--resume", nargs="?", const="", metavar="ID", help="go on with the last conversation")
    many("--docs", metavar="PATH", help="a handbook or data dictionary: a file, folder or URL")
    many("--notes", metavar="FILE", help="definitions shared by a team, one a line")
    one("--prompt", metavar="FILE", help="further instructions for the model")
    switch("--private", help="never send the model a stored value")
    many("--tables", metavar="NAMES", help="show only these tables")
    many("--hide", metavar="COLUMNS", help="remove these columns: COLUMN or TABLE.COLUMN")
    switch("--json", help="print one line of JSON for each answer")
    switch("--trace", help="print each thought, action and observation")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--ask", action="append", metavar="TEXT", help="answer and exit; repeat for follow-ups")
    mode("--sql", action="append", metavar="QUERY", help="run a read-only query and exit")
    mode("--mcp", action="store_true", help="serve the data to another agent, over stdio")
    mode("--eval", type=Path, metavar="SUITE", help="score it on questions with known answers")
    suite = parser.add_argument_group("with --eval").add_argument
    suite("--sample", type=int, metavar="N", help="ask a random sample of N questions")
    suite("--seed", type=int, default=1, help="which sample (default: 1)")
    suite("--part", choices=("tune", "report"), help="use one half of the databases")
    suite(
        "--hints",
        choices=("given", "none", "notes"),
        default="given",
        help="how the suite's hints are used",
    )
    flags = parser.parse_args(arguments)
    if flags.sample is not None and flags.sample < 1:
        parser.error("--sample must be 1 or more")
    if not all(question.strip() for question in flags.ask or ()):
        parser.error("--ask needs a question")
    return flags


def main(arguments: Sequence[str] | None = None) -> int:
    flags = parse_flags(arguments)
    warnings.simplefilter("ignore")
    logging.disable()
    gc.set_threshold(50_000)  # Importing LangChain sets off the collector thousands of times.
    screen = Screen(as_json=flags.json)
    mode = (
        Run.evaluate if flags.eval else Run.sql if flags.sql else Run.mcp if flags.mcp else Run.chat
    )
    try:
        with ExitStack() as resources:
            return mode(Run(flags, screen, resources))
    except KeyboardInterrupt:
        screen.say("\nStopped.", "dim")
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        # Python would complain again when it flushes the closed pipe on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_FAILED
    except Exception as error:
        screen.say(explain(error), "red")
        return EXIT_COULD_NOT_START


if __name__ == "__main__":
    sys.exit(main())
