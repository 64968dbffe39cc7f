"""The terminal: answers on stdout, everything else on stderr, and a live status line."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from io import TextIOWrapper
from typing import TypeVar

from rich.console import Console, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from agent_ama.events import Answer, Event, Step
from agent_ama.support.exact import to_json
from agent_ama.support.tasks import Task
from agent_ama.support.text import listed
from agent_ama.terminal.render import render, step_line
from agent_ama.terminal.tables import inert

T = TypeVar("T")
PIPE_COLUMNS = 200
LOG_EVERY_SECONDS = 10
TIDYING_SECONDS = 4


class Screen:
    def __init__(self, *, as_json: bool) -> None:
        if isinstance(sys.stdin, TextIOWrapper):
            sys.stdin.reconfigure(errors="replace")
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, TextIOWrapper):
                # Windows would write a file or a pipe in a code page that lacks most scripts.
                is_settled = stream.isatty() or os.environ.get("PYTHONIOENCODING")
                stream.reconfigure(encoding=None if is_settled else "utf-8", errors="replace")
        self.as_json = as_json
        self.shows_all_working = False
        self.interactive = sys.stdin is not None and sys.stdin.isatty()
        self.out = Console(highlight=False, markup=False, emoji=False)
        if not (self.out.is_terminal or os.environ.get("COLUMNS")):
            self.out.width = PIPE_COLUMNS
        self._aside = Console(stderr=True, highlight=False, markup=False, emoji=False)

    def say(self, text: str, style: str = "") -> None:
        self._aside.print(inert(text, style), soft_wrap=not self._aside.is_terminal)

    def write_line(self, line: str) -> None:
        print(line, flush=True)

    def piped_lines(self) -> Iterator[str]:
        """As UTF-8 where they are that, whatever this computer's own code page."""
        if not isinstance(source := sys.stdin, TextIOWrapper):
            yield from (line.removeprefix("\ufeff") for line in source or ())
            return
        for data in source.buffer:
            try:
                yield data.decode("utf-8-sig")
            except UnicodeDecodeError:
                yield data.decode(source.encoding, "replace")

    @property
    def width(self) -> int:
        """The room for content, beside the margin."""
        return self.out.width - 2

    def show(self, answer: Answer) -> None:
        if self.as_json:
            self.write_line(to_json(answer.as_json()))
        else:
            is_whole = self.shows_all_working or not self.out.is_terminal
            parts = render(answer, self.width, is_whole=is_whole)
            self._draw(self._aside if answer.cause else self.out, parts)

    def draw(self, *parts: RenderableType) -> None:
        """What a command has to show. It must not land among lines of JSON."""
        self._draw(self._aside if self.as_json else self.out, parts)

    def draw_aside(self, *parts: RenderableType) -> None:
        """What nobody asked for."""
        self._draw(self._aside, parts)

    @staticmethod
    def _draw(console: Console, parts: Iterable[RenderableType]) -> None:
        console.print()
        for part in (inert(part) if isinstance(part, str) else part for part in parts):
            if not isinstance(part, Text) or (console.is_terminal and part.plain):
                console.print(Padding(part, (0, 0, 0, 2), expand=False))
            else:
                console.print(part, soft_wrap=True)  # Another program wants whole lines.
        console.print()

    def trace(self, step: Step) -> None:
        self._aside.print(step_line(step), soft_wrap=not self._aside.is_terminal)

    def follow(self, events: Iterable[Event]) -> Answer:
        with self.status() as show:
            for event in events:
                if isinstance(event, Answer):
                    return event
                show(event)
        raise AssertionError("Every turn ends with an answer.")

    def wait_for(self, task: Task[T]) -> T:
        with self.status() as show:
            for step in task.steps():
                show(step)
        return task.result()

    def run(self, work: Callable[[], T]) -> T:
        """Do slow work with a status line. Ctrl-C stops it."""
        task = Task(work)
        try:
            return self.wait_for(task)
        finally:
            task.cancel(TIDYING_SECONDS)

    def choose(self, question: str, choices: Sequence[str]) -> int | None:
        """The position of the user's choice, or None if they give none."""
        self.say(question, "bold")
        for number, choice in enumerate(choices, 1):
            self.say(f"  {number}. {choice}")
        numbers = [str(number) for number in range(1, len(choices) + 1)]
        while True:
            self._aside.print(f"Type {listed(numbers, 'or')}: ", end="")
            if (typed := sys.stdin.readline()).strip().lower() in ("exit", "quit") or not typed:
                return None
            if typed.strip() in numbers:
                return numbers.index(typed.strip())

    def ask(self, prompt: str) -> str:
        """One line from the keyboard. Ctrl-D raises EOFError, so that it cannot pass for Enter."""
        self._aside.print(inert(prompt), end="")
        if not (typed := sys.stdin.readline()):
            raise EOFError
        return typed.strip()

    def confirm(self, question: str) -> bool:
        try:
            return self.ask(f"{question} (y/n) ").lower() in ("y", "yes")
        except EOFError:
            return False

    @contextmanager
    def status(self) -> Iterator[Callable[[Step], None]]:
        if not self._aside.is_terminal:
            with closing(_Log(self.say)) as log:
                yield log.show
            return
        line = _StatusLine(plain=not self._aside.encoding.startswith("utf"))
        with Live(
            line, console=self._aside, transient=True, refresh_per_second=8, redirect_stdout=False
        ) as live:

            def show(step: Step) -> None:
                if step.kind != "status":
                    return
                if step.is_news:
                    self.say(step.text, "dim")
                is_new = step.text[:12] != line.step.text[:12]
                line.step = step
                if is_new:
                    live.refresh()

            yield show


class _StatusLine:
    def __init__(self, *, plain: bool) -> None:
        self.step = Step("Starting")
        self._spinner = Spinner("line" if plain else "dots")
        self._started = time.monotonic()

    def __rich__(self) -> RenderableType:
        step = self.step
        words = inert(" ".join(step.text.split()), "dim")
        words.truncate(60 if step.total else 200)
        clock = Text(f"{_amount(step)} {time.monotonic() - self._started:.0f} s", "dim")
        bar = [ProgressBar(step.total, step.done, width=16)] if step.total else []
        grid = Table.grid(padding=(0, 1))
        grid.add_row("", self._spinner, words, *bar, clock)
        return grid


class _Log:
    """With no terminal to redraw, long work and waits leave a line now and then."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._step = Step("Starting")
        self._is_over = threading.Event()
        threading.Thread(target=self._keep_telling, daemon=True).start()

    def show(self, step: Step) -> None:
        self._step = step if step.kind == "status" else self._step
        if step.is_wait or step.is_news:
            self._tell()

    def _keep_telling(self) -> None:
        while not self._is_over.wait(LOG_EVERY_SECONDS):
            self._tell()

    def _tell(self) -> None:
        self._say(f"{' '.join(self._step.text.split())} {_amount(self._step)}".rstrip())

    def close(self) -> None:
        self._is_over.set()


def _amount(step: Step) -> str:
    if step.in_bytes:
        return f"{step.done / 1e6:,.0f} of {step.total / 1e6:,.0f} MB"
    return f"{step.done / step.total:.0%}" if step.total else ""
