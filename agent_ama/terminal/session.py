"""What the terminal has open: the data, the models, the chat, and the rows being looked at."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from agent_ama.arrangement import Arrangement
from agent_ama.chat.view import rows_of, view_after
from agent_ama.conversation import Turn
from agent_ama.errors import AmaError, ModelLoadError, StoreError
from agent_ama.events import Answer, Event, Result, Step
from agent_ama.knowledge.kinship import Kinship
from agent_ama.knowledge.library import NOT_INHERITED, Library
from agent_ama.models.choice import ModelChoice
from agent_ama.outputs.saving import Saver
from agent_ama.settings import Settings
from agent_ama.sources.read_only import Database
from agent_ama.store.store import Store
from agent_ama.support.safe_text import without_secrets
from agent_ama.support.tasks import Task
from agent_ama.terminal.inheriting import ask_whose_it_is, what_is_inherited
from agent_ama.terminal.render import first_page
from agent_ama.terminal.screen import Screen
from agent_ama.terminal.tables import CAUTION
from agent_ama.terminal.welcome import open_data

if TYPE_CHECKING:
    from agent_ama.chat.chat import Chat, Events
    from agent_ama.chat.transcript import Transcript


@dataclass(frozen=True)
class Options:
    """How to open data and a chat on it, and the flags that commands must know of."""

    open_database: Callable[[Sequence[str], dict[str, str]], Database]
    open_chat: Callable[[Database, Sequence[ModelChoice]], "Chat"]
    private: bool = False
    shared_notes: Sequence[str] = ()
    inputs: Sequence[str] = ()
    """Documents and other files that were given, which an export must not replace."""
    observers: Sequence[Callable[[Event], None]] = ()


class Session:
    """`view` is the last answer with rows, as `/sort` and `/more` have left it.

    `subject` is the same, except that it stays put while `/rows` shows its records.
    `chart_kinds` holds the kind of chart that the user chose for a query.
    `sorted_by` is the position of the column that `/sort` went by, and whether downwards.
    `arrangement` is what the user said of their report, whose positions are those of `arranged`.
    """

    def __init__(
        self, screen: Screen, settings: Settings, options: Options, sources: Sequence[str]
    ):
        self.screen, self.settings, self.options = screen, settings, options
        self.models: Sequence[ModelChoice] = ()
        self.is_live = False
        self.usage: Counter[str] = Counter()
        self.sent: list[str] = []
        self.has_failed = False
        self.history_edition = 0
        self._opening: Task[Chat] | None = None
        self._store_trouble = ""
        self._use(open_data(screen, partial(options.open_database, sources)))

    def _use(self, database: Database) -> None:
        self.database, self._told = database, database.known_schema
        self.store = Store(self.settings.store_path, database.identity)
        self.library = Library(self.store, database)
        self.saver = Saver(self.settings, database, self.options.inputs)
        self.history_edition += 1
        self.chart_kinds: dict[str, str] = {}
        self.view: Answer | None = None
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.subject: Answer | None = None
        self.arrangement = Arrangement()
        self.arranged: list[Answer] = []
        self._look_at(None)

    def tell_of_inherited(self) -> None:
        """What was saved on other data and holds here too. In doubt, a live chat asks first."""
        with suppress(StoreError):
            if self.is_live:
                ask_whose_it_is(self.screen, self.library)
            elif self.library.others(Kinship.IN_DOUBT) and not self.library.others(Kinship.SAME):
                self.screen.say(NOT_INHERITED, CAUTION)
            if said := what_is_inherited(self.library):
                self.screen.say(said, "dim")

    def open(self, sources: Sequence[str]) -> None:
        """If the new data cannot be opened, the old stays as it is."""
        database = open_data(self.screen, partial(self.options.open_database, sources))
        self.close()
        self._use(database)

    def use_models(self, models: Sequence[ModelChoice]) -> None:
        before = self.transcript
        self._close_chat()
        self.models = models
        self.transcript.restore(before.thread, before.turns)

    def prepare(self) -> None:
        """Start on the slow imports and the model, so that they happen while the user types."""
        if not self._opening:
            self._opening = Task(partial(self._open_chat, self.database, self.models))

    def _open_chat(self, database: Database, models: Sequence[ModelChoice]) -> "Chat":
        chat = self.options.open_chat(database, models)
        if self.is_live:
            chat.prepare()
        return chat

    @property
    def chat(self) -> "Chat":
        self.prepare()
        assert self._opening
        return self._opening.result()

    @property
    def transcript(self) -> "Transcript":
        return self.chat.transcript

    def apply_corrections(self) -> None:
        """Another chat may have changed the notes. Data that has none waits for nothing."""
        with suppress(AmaError):  # The command will meet it again.
            if self.database.corrections.items or self.options.shared_notes or self.library.notes():
                self.screen.run(lambda: self.chat.knowledge.correct(self.chat.profiler))

    def resume(self, thread: int | None) -> None:
        """A stored conversation, or with None a new one."""
        self.transcript.resume(thread)
        self._start_afresh()
        for turn in self.transcript.turns:
            self._follow_the_subject(turn)

    def follow(self, events: "Events") -> Answer:
        """Show a turn of the chat as it happens. A wish's line of JSON waits until it is met."""
        self.sent = []
        with closing(events):
            answer = self.screen.follow(self._observed(events))
        if isinstance(answer.cause, ModelLoadError) and not self.is_live:
            raise answer.cause
        if answer.evidence or not answer.wish:
            self._show(self.transcript.turns[-1], is_held=self.screen.as_json and bool(answer.wish))
        return answer

    def _observed(self, events: Iterator[Event]) -> Iterator[Event]:
        for event in events:
            if isinstance(event, Step) and event.kind == "request":
                self.sent.append(event.text)
            elif isinstance(event, Step) and event.kind == "thought":
                self.usage.update(calls=1, tokens=event.tokens)
            for observe in self.options.observers:
                observe(event)
            yield event

    def add(self, turn: Turn) -> None:
        """A turn that needed no model."""
        self.sent = []
        self.transcript.add(turn)
        self._show(turn)

    def _show(self, turn: Turn, *, is_held: bool = False) -> None:
        self.has_failed |= turn.answer.status == "failed"
        self._follow_the_subject(turn)
        self.tell_of_a_new_reading()
        if not is_held:
            self.screen.show(turn.answer)
        trouble = self.transcript.store_trouble
        if trouble not in ("", self._store_trouble):
            self.screen.say(f"This conversation is not being saved. {trouble}", CAUTION)
        self._store_trouble = trouble

    def _follow_the_subject(self, turn: Turn) -> None:
        if (view := view_after(self.view, turn)) is not self.view:
            self._look_at(view)
        if not turn.is_an_aside:
            self.subject = self.view

    def rearrange(self, result: Result) -> None:
        """The same answer in view, with its rows sorted or with more of them."""
        assert self.view
        changed = replace(self.view, evidence=(replace(self.view.evidence[-1], result=result),))
        if self.subject is self.view:
            self.subject = changed
        self.view = changed

    def _look_at(self, answer: Answer | None) -> None:
        self.view = answer
        self.sorted_by: tuple[int, bool] | None = None
        self.rows_shown = len(first_page(answer.result)) if answer and answer.result else 0

    def tell_of_a_new_reading(self, *, is_asked_for: bool = False) -> None:
        schema = self.database.known_schema
        if schema.edition != self._told.edition:
            if not is_asked_for:
                self.screen.say("Your data has changed, and was read again.", "dim")
            for note in (note for note in schema.notes if note not in self._told.notes):
                self.screen.say(note, "dim")
        self._told = schema

    def keep_line(self, line: str) -> None:
        with suppress(StoreError):
            self.store.add_line(self.transcript.thread, without_secrets(line))

    def last_result(self) -> tuple[Answer, Result]:
        return rows_of(self.view)

    def words(self) -> list[str]:
        """The names worth completing, the last result's columns first."""
        names = list(self.view.result.columns if self.view and self.view.result else ())
        with suppress(AmaError):
            tables = self.database.known_schema.tables
            names += [*self.library.saved(), *(table.name for table in tables)]
            names += [column.name for table in tables for column in table.columns]
        return list(dict.fromkeys(names))

    def _close_chat(self) -> None:
        opening, self._opening = self._opening, None
        if opening:
            opening.cancel()
            if chat := opening.result_if_ready():
                chat.close()

    def close(self) -> None:
        self._close_chat()
        self.database.close()
