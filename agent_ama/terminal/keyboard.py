"""Typing in a terminal: history with search, completion, and pasted lines as one question."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.history import History
from prompt_toolkit.output import create_output

from agent_ama.errors import StoreError
from agent_ama.support.safe_text import visible, without_secrets
from agent_ama.terminal.commands.registry import COMMANDS
from agent_ama.terminal.session import Session

MAX_COMPLETIONS = 100


class _Lines(History):
    """The session stores each line itself, once it knows which conversation the line belongs to."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def load_history_strings(self) -> Iterator[str]:
        with suppress(StoreError):
            yield from self._session.store.lines()

    def append_string(self, string: str) -> None:
        super().append_string(without_secrets(string))

    def store_string(self, string: str) -> None:
        pass


class _Words(Completer):
    def __init__(self, session: Session) -> None:
        self._session = session

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterable[Completion]:
        typed = document.text_before_cursor
        name, space, rest = typed.partition(" ")
        if typed.startswith("/") and not space:
            fitting = (command for command in COMMANDS.values() if command.name.startswith(typed))
            return [Completion(c.name, -len(typed), display_meta=c.summary) for c in fitting]
        if name in COMMANDS and COMMANDS[name].takes_a_path:
            return PathCompleter(expanduser=True).get_completions(Document(rest), event)
        word = document.get_word_before_cursor()
        fitting_names = [n for n in self._session.words() if n.lower().startswith(word.lower())]
        return [Completion(visible(n), -len(word)) for n in fitting_names[:MAX_COMPLETIONS]]


def typed_lines(session: Session, when_shown: Callable[[], None]) -> Iterator[str]:
    """Until Ctrl-D. `when_shown` runs each time that the prompt has been drawn."""
    screen = session.screen
    output = create_output(sys.stderr if screen.as_json or not screen.out.is_terminal else None)
    # Asking where the cursor is stalls, and then warns, on a terminal that does not answer.
    output.enable_cpr = False  # type: ignore[attr-defined]
    mark = "› " if screen.out.encoding.startswith("utf") else "> "
    while True:
        edition = session.history_edition
        prompt: PromptSession[str] = PromptSession(
            mark,
            history=_Lines(session),
            completer=_Words(session),
            output=output,
            reserve_space_for_menu=4,
            complete_while_typing=False,
            enable_history_search=True,
        )
        prompt.app.after_render += lambda _: when_shown()
        while edition == session.history_edition:
            try:
                yield prompt.prompt()
            except EOFError:
                return
            except KeyboardInterrupt:
                screen.say("Type exit to leave.", "dim")
