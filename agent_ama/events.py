"""What the core tells a front end: steps while it works, then one answer."""

import math
from dataclasses import dataclass
from typing import Literal

Cell = str | int | float | None
Row = tuple[Cell, ...]
Status = Literal["answered", "unsure", "clarify", "declined", "failed"]


@dataclass(frozen=True)
class Step:
    """What is happening now. `done` and `total` are set where the work can be measured."""

    text: str
    done: int = 0
    total: int = 0
    in_bytes: bool = False
    is_wait: bool = False


@dataclass(frozen=True)
class Result:
    """Rows from the database. `total_rows` is None when there were too many to count."""

    sql: str | None
    columns: tuple[str, ...]
    rows: tuple[Row, ...]
    total_rows: int | None
    cells_cut: bool = False

    @property
    def rows_cut(self) -> bool:
        return self.total_rows != len(self.rows)

    @property
    def truncated(self) -> bool:
        return self.rows_cut or self.cells_cut


@dataclass(frozen=True)
class Answer:
    """The end of a turn. `notes` qualify `text`; `alternative` is an unsure answer's rival.

    `cause` is set when the turn failed for a reason other than the question itself.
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
            "columns": list(result.columns),
            "rows": [[_json_cell(cell) for cell in row] for row in result.rows],
            "truncated": result.truncated,
            "total_rows": result.total_rows,
            "choices": list(self.choices),
            "alternative": self.alternative.as_json() if self.alternative else None,
            "model_calls": self.model_calls,
            "prompt_tokens": self.prompt_tokens,
            "seconds": round(self.seconds, 3),
        }


def _json_cell(cell: Cell) -> Cell:
    """JSON has no number for infinity."""
    return str(cell) if isinstance(cell, float) and not math.isfinite(cell) else cell


Event = Step | Answer
