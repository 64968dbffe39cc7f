"""What the core tells a front end: steps while it works, then one answer."""

import math
from dataclasses import dataclass, field
from typing import Literal

Cell = str | int | float | None
Row = tuple[Cell, ...]
StepKind = Literal["status", "request", "thought", "action", "observation", "check"]
Status = Literal["answered", "unsure", "clarify", "declined", "failed"]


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
    """Rows from the database, or what `code` made of them.

    `total_rows` is None when there were too many to count.
    """

    sql: str | None
    columns: tuple[str, ...]
    rows: tuple[Row, ...]
    total_rows: int | None
    cells_cut: bool = False
    code: str | None = None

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


@dataclass(frozen=True)
class Answer:
    """The end of a turn. `notes` qualify `text`; `alternative` is an unsure answer's rival.

    `cause` is set when the turn failed for a reason other than the question itself. `used` names
    the user's notes, documents and saved questions that the answer rests on.
    """

    question: str
    status: Status
    text: str
    result: Result | None = None
    how: str | None = None
    notes: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    alternative: "Answer | None" = None
    cause: Exception | None = None
    used: tuple[str, ...] = ()
    steps: tuple[Step, ...] = field(default=(), repr=False)
    model_calls: int = 0
    prompt_tokens: int = 0
    seconds: float = 0.0

    def as_json(self) -> dict[str, object]:
        result = self.result or Result(None, (), (), 0)
        return {
            "question": self.question,
            "status": self.status,
            "answer": " ".join((self.text, *self.notes)),
            "how": self.how,
            "sql": result.sql,
            "code": result.code,
            "used": list(self.used),
            "columns": list(result.columns),
            "rows": [[json_cell(cell) for cell in row] for row in result.rows],
            "truncated": result.truncated,
            "total_rows": result.total_rows,
            "choices": list(self.choices),
            "alternative": self.alternative.as_json() if self.alternative else None,
            "model_calls": self.model_calls,
            "prompt_tokens": self.prompt_tokens,
            "seconds": round(self.seconds, 3),
        }


def json_cell(cell: Cell) -> Cell:
    """JSON has no number for infinity."""
    return str(cell) if isinstance(cell, float) and not math.isfinite(cell) else cell


Event = Step | Answer
