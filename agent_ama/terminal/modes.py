"""One run of the program, in whichever mode the flags chose. main.py hands in the parts."""

import argparse
import gc
import logging
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, filterfalse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_ama.errors import AmaError
from agent_ama.events import Event, Step
from agent_ama.knowledge.library import Library
from agent_ama.models.choice import EmbeddedChoice, ModelChoice, choose_models
from agent_ama.settings import Settings
from agent_ama.sources.files.options import parse_options
from agent_ama.sources.read_only import Database
from agent_ama.store.store import Store
from agent_ama.support.faults import explain
from agent_ama.terminal.commands.phrases import may_need_a_model
from agent_ama.terminal.commands.registry import dispatch
from agent_ama.terminal.screen import Screen
from agent_ama.terminal.session import Options, Session
from agent_ama.terminal.welcome import greet, make_ready, open_data

if TYPE_CHECKING:
    from agent_ama.chat.chat import Chat

EXIT_FAILED, EXIT_COULD_NOT_START, EXIT_INTERRUPTED = 1, 2, 130
MAX_INSTRUCTION_CHARACTERS = 4_000
# Some clients give up on a call after a minute, and a model may be tried again three times.
MCP_WAIT_SECONDS = 10
NO_MODEL_YET = (
    "`ask` needs a model, and none is set up. Put GROQ_API_KEY in this server's env, or start "
    "Agent-AMA once in a terminal to download the embedded model. The other tools need neither."
)
Repl = Callable[[Iterable[str], Session], None]


def run(
    flags: argparse.Namespace,
    initialize_database: Callable[..., Database],
    open_chat: Callable[..., "Chat"],
    repl: Repl,
) -> int:
    """Returns the exit status."""
    warnings.simplefilter("ignore")
    logging.disable()
    gc.set_threshold(50_000)  # Importing LangChain sets off the collector thousands of times.
    screen = Screen(as_json=flags.json)
    try:
        with ExitStack() as resources:
            modes = _Modes(flags, screen, resources, initialize_database, open_chat)
            screen.shows_all_working = modes.settings.is_on("AMA_FULL_HOW")
            if flags.check:
                return modes.check()
            if flags.eval:
                return modes.evaluate()
            if flags.routine:
                return modes.routine()
            if flags.sql:
                return modes.sql()
            return modes.mcp() if flags.mcp else modes.chat(repl)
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


def _needs_a_download(model: ModelChoice) -> bool:
    return isinstance(model, EmbeddedChoice) and not model.path.exists()


@dataclass
class _Modes:
    flags: argparse.Namespace
    screen: Screen
    resources: ExitStack
    initialize_database: Callable[..., Database]
    open_chat: Callable[..., "Chat"]
    settings: Settings = field(default_factory=Settings)

    def _session(self) -> Session:
        flags, screen, knowledge = self.flags, self.screen, self._knowledge()
        options = Options(
            self._open_database,
            partial(self.open_chat, private=flags.private, store="write", **knowledge),
            flags.private,
            knowledge["notes"],
            inputs=[*flags.docs, *flags.notes, *filter(None, [flags.prompt])],
            observers=self._observers(),
        )
        session = Session(screen, self.settings, options, flags.db)
        self.resources.callback(session.close)
        return session

    def routine(self) -> int:
        self.screen.interactive = False  # Nobody may be there to answer.
        session = self._session()
        from agent_ama.terminal.commands.routine import run_unattended

        session.apply_corrections()
        run_unattended(session, self.flags.routine, self.flags.report)
        return EXIT_FAILED if session.has_failed else 0

    def chat(self, repl: Repl) -> int:
        flags, screen, session = self.flags, self.screen, self._session()
        if screen.interactive and (not flags.ask or any(map(may_need_a_model, flags.ask))):
            session.models = self._ready_models()  # The user may rather give a key.
        else:
            session.models = choose_models(flags.model, self.settings)
        session.is_live = screen.interactive and not flags.ask
        if not flags.ask:
            greet(screen, session.database, session.models, private=flags.private)
        session.tell_of_inherited()
        if flags.resume is not None:
            dispatch(session, f"/resume {flags.resume}")
        if session.is_live:
            from agent_ama.terminal.keyboard import typed_lines

            repl(typed_lines(session, session.prepare), session)
        else:
            repl(self._with_models(flags.ask or screen.piped_lines(), session.models), session)
        return EXIT_FAILED if session.has_failed else 0

    def _with_models(self, lines: Iterable[str], models: Sequence[ModelChoice]) -> Iterator[str]:
        """A script downloads a model only when it comes to a line that may need one.

        One that only starts the chat and leaves is there to set it up.
        """
        for at, line in enumerate(chain(lines, ["exit"])):
            is_a_set_up = at == 0 and line.strip() == "exit"
            if any(map(_needs_a_download, models)) and (is_a_set_up or may_need_a_model(line)):
                for model in models:
                    make_ready(self.screen, model, self.settings, offer_groq=False)
            yield line

    def sql(self) -> int:
        from agent_ama.answering.direct import answer_sql

        database, status = self._database(), 0
        self._apply_corrections(database)
        for sql in self.flags.sql:
            self.screen.show(answer := self.screen.run(partial(answer_sql, sql, database)))
            if answer.status != "answered":
                status = EXIT_FAILED
        return status

    def _apply_corrections(self, database: Database) -> None:
        store = Store(self.settings.store_path, database.identity)
        if self.flags.notes or store.has_notes():
            from agent_ama.knowledge.knowledge_base import KnowledgeBase
            from agent_ama.profile.profiler import Profiler

            knowledge = KnowledgeBase(Library(store, database), self._knowledge()["notes"])
            self.screen.run(partial(knowledge.correct, Profiler(database)))

    def check(self) -> int:
        from agent_ama.terminal.check import check_setup

        flags, open_database = self.flags, partial(self._open_database, answers={})
        works = check_setup(
            self.screen, self.settings, flags.model, flags.db, open_database, self.open_chat
        )
        return 0 if works else EXIT_FAILED

    def mcp(self) -> int:
        from agent_ama.serving.mcp_server import serve

        def require_a_model() -> None:
            if _needs_a_download(choose_models(self.flags.model, self.settings)[0]):
                raise AmaError(NO_MODEL_YET)

        self.screen.interactive = False  # Standard input is the client's.
        serve(self._served_chat, require_a_model)
        return 0

    def _served_chat(self) -> "Chat":
        try:
            first, *fallbacks = choose_models(self.flags.model, self.settings, MCP_WAIT_SECONDS)
            # A client would show no notice, and give up long before a download ends.
            models = [first, *filterfalse(_needs_a_download, fallbacks)]
            knowledge = self._knowledge()
            chat = self.open_chat(self._database(), models, private=self.flags.private, **knowledge)
        except AmaError as error:
            self.screen.say(str(error), "red")  # For the client's log, before any tool is called.
            raise
        return self.resources.enter_context(chat)

    def evaluate(self) -> int:
        from agent_ama.evaluation.reply_cache import ReplyCache
        from agent_ama.evaluation.run import results_file
        from agent_ama.evaluation.suite import Selection
        from agent_ama.terminal.evaluate import run_suite

        flags, settings = self.flags, self.settings
        if flags.private or flags.tables or flags.hide or flags.db[1:]:
            raise AmaError("--eval takes one --db at most, and no --private, --tables or --hide.")
        path = Path(flags.db[0]) if flags.db else None
        selection = Selection(flags.eval, flags.part, flags.sample, flags.seed, flags.hints, path)
        cases, knowledge, models = selection.cases(), self._knowledge(), self._ready_models()
        cache = ReplyCache(settings.folder("eval", "replies"))

        def chat_on(database: Database) -> "Chat":
            notes = [*knowledge["notes"], *selection.notes_for(database.name)]
            given = knowledge | {"notes": notes}
            return self.open_chat(database, models, store="ignore", cache=cache, **given)

        passages = knowledge["docs"].passages if knowledge["docs"] else ()
        setup = repr((models, flags.hints, knowledge["notes"], knowledge["instructions"], passages))
        results = results_file(settings.folder("eval"), cases, setup)
        run_suite(cases, chat_on, cache, results, self.screen)
        return 0

    def _open_database(self, sources: Sequence[str], answers: dict[str, str]) -> Database:
        flags, read = self.flags, parse_options(self.flags.read)
        return self.initialize_database(
            sources, self.settings, read, answers=answers, tables=flags.tables, hide=flags.hide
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

    def _knowledge(self) -> dict[str, Any]:
        """What `--prompt`, `--notes` and `--docs` hold, as arguments for `open_chat`."""
        flags = self.flags
        if not (flags.docs or flags.notes or flags.prompt):
            return {"instructions": "", "notes": [], "docs": None}
        from agent_ama.knowledge.notes import read_notes
        from agent_ama.knowledge.search import open_documents
        from agent_ama.sources.files.formats.decoding import read_text

        instructions = read_text(Path(flags.prompt)).strip() if flags.prompt else ""
        if len(instructions) > MAX_INSTRUCTION_CHARACTERS:
            raise AmaError(
                f"{flags.prompt} is over {MAX_INSTRUCTION_CHARACTERS:,} characters, and would be "
                "sent with every question. Pass it with --docs instead."
            )
        notes = [note for path in flags.notes for note in read_notes(Path(path))]
        documents = None
        if flags.docs:
            documents, remarks = self.screen.run(partial(open_documents, flags.docs, self.settings))
            for remark in remarks:
                self.screen.say(remark, "dim")
        return {"instructions": instructions, "notes": notes, "docs": documents}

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
