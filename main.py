"""Agent-AMA: question your own data in plain words. Start here: `python main.py`."""

import sys

if sys.version_info < (3, 11):  # noqa: UP036  (the one place where older Pythons must get this far)
    sys.exit("Agent-AMA needs Python 3.11 or newer. Get it from https://www.python.org/downloads/")

import argparse
import logging
import os
import warnings
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from agent_ama.errors import AmaError, ModelLoadError
from agent_ama.models.choice import ModelChoice, choose_model
from agent_ama.settings import Settings
from agent_ama.sources.door import Database
from agent_ama.sources.files.options import parse_options
from agent_ama.tasks import Task
from agent_ama.terminal.screen import Screen
from agent_ama.terminal.welcome import HELP, greet, make_ready, open_data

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

    from agent_ama.chat import Chat

EXIT_FAILED, EXIT_COULD_NOT_START, EXIT_INTERRUPTED = 1, 2, 130


def open_chat(db: str | Path | None = None, model: str | None = None) -> "Chat":
    """Build the four parts and join them. `db` and `model` are as on the command line."""
    settings = Settings()
    with ExitStack() as resources:
        database = resources.enter_context(
            closing(initialize_database([db] if db else [], settings))
        )
        llm = _open_llm(choose_model(model, settings), settings, resources)
        return _join(llm, database, resources.pop_all())


def _open_llm(
    choice: ModelChoice, settings: Settings, resources: ExitStack, cache: "BaseCache | None" = None
) -> "BaseChatModel":
    # LangChain takes seconds to import, so that happens here, while the user types.
    if TYPE_CHECKING or not __package__:
        from llm import close_llm, create_llm
    else:
        from .llm import close_llm, create_llm

    llm = create_llm(choice, settings, cache)
    resources.callback(close_llm, llm)
    return llm


def _join(llm: "BaseChatModel", database: Database, resources: ExitStack | None = None) -> "Chat":
    from agent_ama.chat import Chat
    from agent_ama.models.plain_sql import PlainSqlModel

    if TYPE_CHECKING or not __package__:
        from agent import create_custom_agent
        from prompt import system_prompt
    else:
        from .agent import create_custom_agent
        from .prompt import system_prompt

    prompt = system_prompt(database, plain_sql=isinstance(llm, PlainSqlModel))
    return Chat(create_custom_agent(llm, database, create_memory(), prompt), resources)


def repl(lines: Iterable[str], opening: "Task[Chat]", screen: Screen, *, live: bool) -> int:
    """Answer each line until `exit`. In a `live` chat, Ctrl-C ends only the current question."""
    status = 0
    for line in map(str.strip, lines):
        if line.lower() in ("exit", "quit", "/exit", "/quit"):
            break
        if line.lower() in ("help", "/help") or (
            line.startswith("/") and line.lower() != "/verify"
        ):
            screen.say(
                HELP if line.lower().endswith("help") else f"There is no such command.\n{HELP}"
            )
        elif line:
            try:
                with closing(screen.wait_for(opening).stream(line)) as events:
                    answer = screen.follow(events)
                if isinstance(answer.cause, ModelLoadError) and not live:
                    raise answer.cause
                screen.show(answer)
            except KeyboardInterrupt:
                if not live:
                    raise
                screen.say("\nStopped.\n", "dim")
            else:
                status = status or EXIT_FAILED * (answer.status == "failed")
    return status


def run_chat(
    flags: argparse.Namespace, settings: Settings, screen: Screen, resources: ExitStack
) -> int:
    database = _open_data(flags, settings, screen, resources)
    choice = _ready_model(flags, settings, screen)
    live = screen.interactive and not flags.ask

    def open_while_the_user_types() -> "Chat":
        chat = _join(_open_llm(choice, settings, resources), database)
        if live:
            chat.warm_up()
        return resources.enter_context(chat)

    if not flags.ask:
        greet(screen, database, choice)
    opening = Task(open_while_the_user_types)
    resources.callback(opening.cancel)
    return repl(flags.ask or screen.lines(), opening, screen, live=live)


def run_sql(
    flags: argparse.Namespace, settings: Settings, screen: Screen, resources: ExitStack
) -> int:
    from agent_ama.direct import answer_sql

    database = _open_data(flags, settings, screen, resources)
    status = 0
    for sql in flags.sql:
        answer = screen.wait_for(Task(partial(answer_sql, sql, database)))
        screen.show(answer)
        status = status or EXIT_FAILED * (answer.status != "answered")
    return status


def run_eval(
    flags: argparse.Namespace, settings: Settings, screen: Screen, resources: ExitStack
) -> int:
    from agent_ama.evaluation.reply_cache import ReplyCache
    from agent_ama.terminal.evaluate import Selection, results_file, run_suite

    cases = Selection(flags.eval, flags.part, flags.sample, flags.seed).cases()
    choice = _ready_model(flags, settings, screen)
    cache = ReplyCache(settings.folder("eval", "replies"))
    llm = _open_llm(choice, settings, resources, cache)
    here = Path(__file__).parent
    code = sorted(
        {*here.glob("*.py"), *(here if __package__ else here / "agent_ama").rglob("*.py")}
    )
    results = results_file(settings.folder("eval"), cases, repr(choice), code)
    run_suite(cases, partial(_join, llm), cache, results, screen)
    return 0


def _open_data(
    flags: argparse.Namespace, settings: Settings, screen: Screen, resources: ExitStack
) -> Database:
    read = parse_options(flags.read)
    database = open_data(
        screen, lambda answers: initialize_database(flags.db, settings, read=read, answers=answers)
    )
    return resources.enter_context(closing(database))


def _ready_model(flags: argparse.Namespace, settings: Settings, screen: Screen) -> ModelChoice:
    if len(flags.model) > 1:
        raise AmaError("Only one model can be used at a time. Pass --model once.")
    spec = next(iter(flags.model), settings.get("AMA_MODEL"))
    return make_ready(screen, choose_model(spec, settings), settings, offer_groq=not spec)


def parse_flags(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Question your own data in plain words.")
    add = partial(parser.add_argument, action="append", default=[])
    add("--db", metavar="FILE", help="a SQLite file (default: northwind.db here, else a demo shop)")
    add("--read", metavar="OPTION=VALUE", help="settle an ambiguous file, as in dates=day-first")
    add(
        "--model",
        metavar="SPEC",
        help="groq:NAME, local, local:FILE.gguf or local:OWNER/REPO/FILE.gguf",
    )
    parser.add_argument(
        "--json", action="store_true", help="print one line of JSON for each answer"
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--ask", action="append", metavar="TEXT", help="answer and exit; repeat for follow-ups"
    )
    mode.add_argument(
        "--sql", action="append", metavar="QUERY", help="run a read-only query and exit"
    )
    mode.add_argument(
        "--eval", type=Path, metavar="SUITE", help="score the chat on questions with known answers"
    )
    suite = parser.add_argument_group("with --eval")
    suite.add_argument("--sample", type=int, metavar="N", help="ask a random sample of N questions")
    suite.add_argument("--seed", type=int, default=1, help="which sample (default: 1)")
    suite.add_argument("--part", choices=("tune", "report"), help="use one half of the databases")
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
    # LangChain refuses to run at all while these retired switches for its tracing are set.
    for switch in ("LANGCHAIN_TRACING", "LANGCHAIN_HANDLER"):
        os.environ.pop(switch, None)
    screen = Screen(as_json=flags.json)
    run = run_eval if flags.eval else run_sql if flags.sql else run_chat
    try:
        with ExitStack() as resources:
            return run(flags, Settings(), screen, resources)
    except AmaError as error:
        screen.say(str(error), "red")
        return EXIT_COULD_NOT_START
    except KeyboardInterrupt:
        screen.say("\nStopped.", "dim")
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        # Python would complain again when it flushes the closed pipe on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_FAILED


if __name__ == "__main__":
    sys.exit(main())
