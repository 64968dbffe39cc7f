"""An answer as things to draw. Text from users, data and models is never read as markup."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from agent_ama.events import Answer, Step
from agent_ama.support.text import listed
from agent_ama.terminal.tables import CAUTION, inert, page

PAGE_ROWS = 20
MAX_ROWS_OF_A_RIVAL = 5
_STYLES = {"failed": "red", "unsure": "bold", "clarify": "bold", "answered": "bold"}


def render(answer: Answer, width: int) -> Iterator[RenderableType]:
    if answer.alternative:
        yield Text("I am not sure. I worked this out in two ways, and they differ.", CAUTION)
        for number, reading in enumerate((answer, answer.alternative), 1):
            yield Text()
            yield from _reading(reading, width, f"{number}. ", MAX_ROWS_OF_A_RIVAL)
        yield Text("\nType 1 or 2 to choose one, or ask again in other words.", CAUTION)
        return
    if answer.status == "unsure":
        yield Text("I am not sure of this answer.", CAUTION)
    yield from _reading(answer, width, "", PAGE_ROWS)
    for number, choice in enumerate(answer.choices, 1):
        yield inert(f"{number}. {choice}")


def _reading(answer: Answer, width: int, label: str, max_rows: int) -> Iterator[RenderableType]:
    yield inert(label + answer.text, _STYLES.get(answer.status, ""))
    for note in answer.notes:
        yield inert(note, CAUTION)
    result = answer.result
    if result and result.rows:
        yield Text()
        # A list of tables or columns has no query to narrow, so all of it is shown.
        rows = result.rows[: max_rows if result.sql else None]
        yield from page(result.columns, rows, width)
        if len(rows) != result.total_rows:
            total = (
                f"{result.total_rows:,}" if result.total_rows else f"more than {len(result.rows):,}"
            )
            more = "" if label else " /more shows the next."
            yield Text(f"Showing the first {len(rows)} of {total} rows.{more}", CAUTION)
    if answer.used or (result and result.sql):
        yield Text()
    if answer.how:
        yield inert(f"How: {answer.how}")
    if answer.used:
        yield inert(f"Using: {listed(answer.used)}")
    for text in filter(None, (result.sql, result.code) if result else ()):
        yield inert(text.strip(), "dim")


def step_line(step: Step) -> Text:
    """One thought, action, check or observation, with what it cost."""
    costs = [f"{step.seconds:.2f} s"] * bool(step.seconds) + [f"{step.tokens:,} tokens"] * bool(
        step.tokens
    )
    cost = f" ({', '.join(costs)})" if costs else ""
    text = " ".join(step.text.split()) or "(none given)"
    return Text.assemble((f"{step.kind.capitalize()}{cost}: ", "bold"), inert(text))
