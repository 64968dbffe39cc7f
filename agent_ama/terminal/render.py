"""An answer as things to draw. Text from users, data and models is never read as markup."""

import re
from collections.abc import Iterator, Sequence

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from agent_ama.events import Answer, Evidence, Result, Row, Step
from agent_ama.support.text import listed, shorten
from agent_ama.terminal.tables import CAUTION, GAP, inert, listing, page

PAGE_ROWS = 20
MAX_ROWS_SHOWN_WHOLE = 45
MAX_ROWS_OF_A_RIVAL = 5
MAX_WORKING_LINES = 5
MIN_WIDTH = 10
THE_REST = "… /why has the rest."
_STYLES = {"failed": "red", "unsure": "bold", "clarify": "bold", "answered": "bold"}


def render(answer: Answer, width: int, *, is_whole: bool = True) -> Iterator[RenderableType]:
    """Unless it `is_whole`, How and the SQL are cut short, so that the answer stands out."""
    if answer.alternatives:
        senses = ", or ".join(reading.sense for reading in answer.readings)
        two_ways = "I am not sure. This can be worked out in two ways, and they differ."
        yield inert(f"I am not sure: {senses}?" if answer.sense else two_ways, CAUTION)
        for number, reading in enumerate(answer.readings, 1):
            yield Text()
            yield from _reading(reading, width, number, is_whole)
        yield from _choices(answer)
        choose = "a number" if answer.choices else "1 or 2"
        yield Text(f"\nType {choose} to choose one, or ask again in other words.", CAUTION)
        return
    if answer.status == "unsure":
        yield Text("I am not sure of this answer.", CAUTION)
    if answer.analysis and answer.status != "declined":
        yield from _analysis(answer, answer.analysis.name, width)
        return
    yield from _reading(answer, width, None, is_whole)
    yield from _choices(answer)


def _remarks(answer: Answer) -> Iterator[RenderableType]:
    if answer.movement:
        yield inert(answer.movement.text)
    yield from (inert(note, CAUTION) for note in answer.notes)
    yield from (inert(hint, "dim") for hint in answer.hints)


def _choices(answer: Answer) -> Iterator[RenderableType]:
    if answer.choices and answer.evidence:
        yield Text()
    for number, choice in enumerate(answer.choices, answer.first_choice):
        yield inert(f"{number}. {choice}")


def _analysis(answer: Answer, name: str, width: int) -> Iterator[RenderableType]:
    """Its text is a full account, so only the tables that add to it are drawn, and no SQL."""
    headline, *lines = answer.text.split("\n")
    yield inert(headline, "bold")
    yield from _lines(lines)
    yield from _remarks(answer)
    if answer.used:
        yield inert(f"Using: {listed(answer.used)}")
    hint = "/why has the SQL."
    if name in ("drivers", "forecast"):
        shown = [evidence for evidence in answer.evidence if not evidence.is_detail]
        for evidence in shown or answer.evidence[:1]:
            yield from _titled(evidence, width)
            yield Text()
            yield listing([("How:", evidence.how or "")])
        hint = f"/chart draws it. {hint}" if answer.result and answer.evidence[-1].ends else hint
    elif name == "overview":
        if answer.result and answer.result.rows[1:]:
            yield from _titled(answer.evidence[-1], width)
        hint = f"/describe TABLE lists the columns. /quality looks for faults. {hint}"
    elif answer.evidence[1:]:
        hint = f"/rows N shows the rows of finding N. {hint}"
    if answer.offers:
        yield from _choices(answer)
    elif answer.choices:
        yield Text()
        yield inert("\n  ".join(["You could ask:", *answer.choices]))
    yield Text()
    yield Text(hint, "dim")


def _lines(lines: Sequence[str]) -> Iterator[RenderableType]:
    """Numbered lines hang from their numbers."""
    numbered = [re.fullmatch(r"(\d+\.) (.*)", line) for line in lines]
    if not (lines and all(numbered)):
        yield from map(inert, lines)
        return
    grid = Table.grid(padding=(0, 1))
    grid.add_column(style="bold", justify="right")
    grid.add_column(overflow="fold")
    for line in filter(None, numbered):
        grid.add_row(line[1], inert(line[2]))
    yield Text()
    yield grid


def _titled(evidence: Evidence, width: int) -> Iterator[RenderableType]:
    if rows := first_page(evidence.result):
        yield Text()
        yield inert(evidence.title, "underline")
        yield from page(evidence.result, rows, width)
        if len(rows) < len(evidence.rows):
            yield Text(f"Showing the first {len(rows)} rows.", CAUTION)


def first_page(result: Result) -> Sequence[Row]:
    """Two years of months are one picture. A listing of the schema has no query to narrow."""
    is_modest = not result.rows_cut and len(result.rows) <= MAX_ROWS_SHOWN_WHOLE
    return result.rows if is_modest or not result.sql else result.rows[:PAGE_ROWS]


def _reading(
    answer: Answer, width: int, number: int | None, is_whole: bool
) -> Iterator[RenderableType]:
    first, _, rest = answer.text.partition("\n\n")
    yield inert(f"{number}. {first}" if number else first, _STYLES.get(answer.status, ""))
    if rest:
        yield inert(f"\n{rest}")
    yield from _remarks(answer)
    for evidence in answer.evidence:
        if answer.evidence[1:]:
            yield Text()
            yield inert(evidence.title, "underline")
        is_main = evidence is answer.evidence[-1]
        yield from _evidence(evidence, width, is_a_rival=bool(number), can_page=is_main)
        yield from working(evidence, width, is_whole=is_whole)
    if answer.used:
        if not answer.evidence:
            yield Text()
        yield inert(f"Using: {listed(answer.used)}")


def _evidence(
    evidence: Evidence, width: int, *, is_a_rival: bool, can_page: bool
) -> Iterator[RenderableType]:
    result = evidence.result
    if rows := result.rows[:MAX_ROWS_OF_A_RIVAL] if is_a_rival else first_page(result):
        yield Text()
        yield from page(result, rows, width)
    if rows and len(rows) != result.total_rows:
        total = f"{result.total_rows:,}" if result.total_rows else f"more than {len(result.rows):,}"
        more = " /more shows the next." if can_page and not is_a_rival else ""
        yield Text(f"Showing the first {len(rows)} of {total} rows.{more}", CAUTION)


def working(evidence: Evidence, width: int, *, is_whole: bool = True) -> Iterator[RenderableType]:
    """How a result came about, in words and then as SQL."""
    result, how = evidence.result, evidence.how or ""
    code = "\n".join(text.strip() for text in (result.sql, result.code) if text)
    if result.sql:
        yield Text()
    if not is_whole:
        how, code = _cut_short(how, code, width)
    if how:
        yield listing([("How:", how)])
    if code:
        yield inert(code, "dim")


def _cut_short(how: str, code: str, width: int) -> tuple[str, str]:
    """How has the first claim on the lines, since more people can read it."""
    room = max(width - len("How:") - GAP, MIN_WIDTH)
    steps, sql = _wrapped(how, room), _wrapped(code, width)
    if len(steps) + len(sql) <= MAX_WORKING_LINES:
        return how, code
    sql = _wrapped(" ".join(code.split()), width)
    if len(steps) + len(sql) <= MAX_WORKING_LINES:
        return how, "\n".join(sql)
    if len(steps) >= MAX_WORKING_LINES:
        steps = _wrapped(". ".join(map(str.strip, how.split("\n"))), room)
    if len(steps) >= MAX_WORKING_LINES:
        steps = steps[: MAX_WORKING_LINES - 1]
        steps[-1] = f"{shorten(steps[-1], room - 2)} …"
    sql = sql[: MAX_WORKING_LINES - len(steps)]
    if len(" ".join(sql)) < len(" ".join(code.split())) or (steps[-1:] and steps[-1].endswith("…")):
        start = Text(sql[-1])
        start.truncate(max(width - len(THE_REST), 0))
        sql[-1] = start.plain + THE_REST
    return "\n".join(steps), "\n".join(sql)


def _wrapped(text: str, width: int) -> list[str]:
    lines = inert(text).wrap(Console(width=width), width, overflow="fold") if text else ()
    return [line.plain.rstrip() for line in lines]


def step_line(step: Step) -> Text:
    """One thought, action, check or observation, with what it cost."""
    costs = []
    if step.seconds:
        costs.append(f"{step.seconds:.2f} s")
    if step.tokens:
        costs.append(f"{step.tokens:,} tokens")
    cost = f" ({', '.join(costs)})" if costs else ""
    text = " ".join(step.text.split()) or "(none given)"
    return Text.assemble((f"{step.kind.capitalize()}{cost}: ", "bold"), inert(text))
