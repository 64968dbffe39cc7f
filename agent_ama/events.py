"""What the core tells a front end: steps while it works, then one answer."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Literal

from agent_ama.shape import Field, Shape

Cell = str | int | float | None
Row = tuple[Cell, ...]
StepKind = Literal["status", "request", "thought", "action", "observation", "check"]
Status = Literal["answered", "unsure", "clarify", "declined", "failed"]
AnalysisName = Literal["compare", "drivers", "forecast", "insights", "overview", "quality"]
WishKind = Literal["report", "chart", "export", "routine", "run"]
Cause = dict[str, Cell]
"""The rows that have these values, by the bare names of their columns."""
_BINARY = "<binary, "


@dataclass(frozen=True)
class Step:
    """A `status` says what is happening now, with `done` and `total` if that can be measured.

    The other kinds record the work: each request to the model and its thought, each action before
    it is taken, and what came of it. `seconds` and `tokens` are what the step cost.
    """

    text: str
    done: int = 0
    total: int = 0
    in_bytes: bool = False
    is_wait: bool = False
    is_news: bool = False
    kind: StepKind = "status"
    seconds: float = 0
    tokens: int = 0


@dataclass(frozen=True)
class Result:
    """Rows from the database, or what `code` made of them. A listing of the schema has no `sql`.

    `total_rows` is None when there were too many to count. `shape` is what it means.
    """

    sql: str | None
    columns: tuple[str, ...]
    rows: tuple[Row, ...]
    total_rows: int | None
    cells_cut: bool = False
    code: str | None = None
    shape: Shape | None = field(default=None, compare=False, repr=False)

    @property
    def rows_cut(self) -> bool:
        return self.total_rows != len(self.rows)

    @property
    def truncated(self) -> bool:
        return self.rows_cut or self.cells_cut

    @property
    def source(self) -> str | None:
        """The query that gives these rows again in full, if one does."""
        return None if self.code else self.sql

    def as_json(self) -> dict[str, object]:
        return {
            "sql": self.sql,
            "code": self.code,
            "columns": list(self.columns),
            "rows": [[json_cell(cell) for cell in row] for row in self.rows],
            "truncated": self.truncated,
            "total_rows": self.total_rows,
        }


@dataclass(frozen=True)
class Evidence:
    """One result that an answer rests on. `how` is its query in plain words, one step a line.

    With `ends`, each a name and a figure, the last column holds the steps from one to the other.
    One that `is_detail` is told well enough by the answer's text, where room is short.
    A forecast is drawn after its `past`.
    """

    title: str
    result: Result
    how: str | None = None
    notes: tuple[str, ...] = ()
    ends: tuple[tuple[str, float], ...] = ()
    is_detail: bool = False
    past: tuple[Row, ...] = ()

    @property
    def is_a_picture(self) -> bool:
        return bool(self.ends or self.past)

    @property
    def sql(self) -> str | None:
        return self.result.sql

    @property
    def columns(self) -> tuple[str, ...]:
        return self.result.columns

    @property
    def rows(self) -> tuple[Row, ...]:
        return self.result.rows

    def as_json(self) -> dict[str, object]:
        return {
            "title": self.title,
            "how": self.how,
            **self.result.as_json(),
            "notes": list(self.notes),
        }


@dataclass(frozen=True)
class Analysis:
    """Work that plain code does, with no model. `sql` is the answer that it is of, if it needs one.

    One that `keeps_to_the_latest` periods does not look for what stands out in earlier ones.
    """

    name: AnalysisName
    arguments: tuple[str, ...] = ()
    sql: str = ""
    keeps_to_the_latest: bool = False

    @property
    def is_of_an_answer(self) -> bool:
        return self.name in ("drivers", "forecast")

    @property
    def lists_findings(self) -> bool:
        """Finding N then has evidence N, and the last evidence sums them up."""
        return self.name in ("compare", "insights", "quality")


@dataclass(frozen=True)
class Offer:
    """A correction that the user can pick by number, which keeps `note` and answers again.

    `sql` is the query to answer with, if that is not the one that ran.
    """

    label: str
    note: str
    sql: str = ""


@dataclass(frozen=True)
class Wish:
    """Something that the user asked in words to have made, which is left to the front end.

    `suffix` is that of its file, if it is to have one. `name` is a file's or a routine's, if the
    user gave one. `style` is a kind of chart, or "one page". `subject` is what must be asked of the
    data first. `instead_of` is a kind that they named and we lack.
    """

    kind: WishKind
    suffix: str = ""
    name: str = ""
    style: str = ""
    subject: str = ""
    instead_of: str = ""


@dataclass(frozen=True)
class Move:
    """One figure at a routine's last run, and now. `label` names its row, if it is not of all."""

    name: str
    field: Field
    before: float
    now: float
    label: str = ""

    @property
    def change(self) -> float:
        return self.now - self.before

    @property
    def percent(self) -> float | None:
        """None where it would mislead: of a percentage, or from or to a loss, or from nothing."""
        is_a_rate = self.field.unit in ("percent", "fraction")
        has_a_base = self.before > 0 and self.now >= 0
        return 100 * self.change / self.before if has_a_base and not is_a_rate else None

    def as_json(self) -> dict[str, object]:
        names = ("name", "label", "before", "now", "change", "percent")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class Movement:
    """How an answer differs from that of its routine's last run, all told in `text`.

    `before` and `now` say what each side is of, as "23 June 2025" or "May 2025". The `figures` of
    the whole come first, the main one leading, and then those of the rows that moved most. `came`
    and `went` name the first of so many rows. `size` is 0 if nothing moved, and at most 1.
    The `summary` is the text without any row's name.
    """

    text: str
    before: str
    now: str
    figures: tuple[Move, ...] = ()
    came: tuple[str, ...] = ()
    went: tuple[str, ...] = ()
    came_count: int = 0
    went_count: int = 0
    size: float = 0
    summary: str = ""

    def as_json(self) -> dict[str, object]:
        lists = {"came": list(self.came), "went": list(self.went)}
        return {**vars(self), **lists, "figures": [one.as_json() for one in self.figures]}


@dataclass(frozen=True)
class Answer:
    """The end of a turn: a sentence, and the `evidence` for it, of which the last is the main one.

    `notes` qualify `text`, and include those of the evidence. `alternatives` are an unsure
    answer's other readings. `cause` is set when the turn failed for a reason other than the
    question itself. `used` names the user's notes, documents and saved questions that it rests on.
    `analysis` is set if one gave the answer. One that `is_a_note` only says what was remembered.
    `offers` are what its `choices` do, if they are corrections. They are numbered after any
    readings. `sense` is what sets this reading apart from the other, as in "by invoice date".
    `causes` are those that an analysis claims, best first. `wording` is what a model wrote for
    `text`, with its slots unfilled. A routine's answer has a `movement` since its last run.
    `hints` say what to type next: they are for the person at the keyboard, and never for a report.
    """

    question: str
    status: Status
    text: str
    evidence: tuple[Evidence, ...] = ()
    notes: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    alternatives: tuple["Answer", ...] = ()
    cause: Exception | None = None
    used: tuple[str, ...] = ()
    analysis: Analysis | None = None
    offers: tuple[Offer, ...] = ()
    is_a_note: bool = False
    sense: str = ""
    causes: tuple[Cause, ...] = ()
    hints: tuple[str, ...] = ()
    wording: str = field(default="", repr=False)
    movement: Movement | None = None
    wish: Wish | None = None
    steps: tuple[Step, ...] = field(default=(), repr=False)
    model_calls: int = 0
    prompt_tokens: int = 0
    seconds: float = 0.0

    @property
    def result(self) -> Result | None:
        return self.evidence[-1].result if self.evidence else None

    @property
    def how(self) -> str | None:
        return self.evidence[-1].how if self.evidence else None

    @property
    def alternative(self) -> "Answer | None":
        return self.alternatives[0] if self.alternatives else None

    @property
    def readings(self) -> tuple["Answer", ...]:
        return (self, *self.alternatives)

    @property
    def first_choice(self) -> int:
        return 1 + len(self.readings) if self.alternatives else 1

    def offering(self, offers: Iterable[Offer]) -> "Answer":
        offers = tuple(dict.fromkeys(offers))
        return replace(self, offers=offers, choices=tuple(offer.label for offer in offers))

    def as_json(self) -> dict[str, object]:
        return {
            "question": self.question,
            "status": self.status,
            "answer": " ".join((self.text, *self.notes, *self.hints)),
            "notes": [*self.notes, *self.hints],
            "how": self.how,
            **(self.result or Result(None, (), (), 0)).as_json(),
            "evidence": [evidence.as_json() for evidence in self.evidence],
            "used": list(self.used),
            "choices": list(self.choices),
            "sense": self.sense,
            "causes": [{name: json_cell(v) for name, v in one.items()} for one in self.causes],
            "movement": self.movement.as_json() if self.movement else None,
            "wish": asdict(self.wish) if self.wish else None,
            "alternative": self.alternative.as_json() if self.alternative else None,
            "model_calls": self.model_calls,
            "prompt_tokens": self.prompt_tokens,
            "seconds": round(self.seconds, 3),
        }


def binary_cell(size: int) -> str:
    """What stands for a BLOB in a result."""
    return f"{_BINARY}{size:,} bytes>"


def is_binary(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.startswith(_BINARY)


def json_cell(cell: Cell) -> Cell:
    """JSON has no number for infinity."""
    return str(cell) if isinstance(cell, float) and not math.isfinite(cell) else cell


Event = Step | Answer
