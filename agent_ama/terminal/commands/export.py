"""Charts, exports and reports."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path

from agent_ama.errors import AmaError
from agent_ama.events import Evidence, Result, Row, Step, is_binary
from agent_ama.sources.read_only import Database
from agent_ama.support.tasks import report as report_step
from agent_ama.support.text import counted, listed
from agent_ama.terminal.commands.words import as_path
from agent_ama.terminal.outputs import chart_image, chart_text, exports, page
from agent_ama.terminal.outputs.chart import KINDS, MAX_POINTS, Chart, plan
from agent_ama.terminal.outputs.saving import save_file
from agent_ama.terminal.session import Session

PROGRESS_ROWS = 5_000


@contextmanager
def _every_row(result: Result, database: Database) -> Generator[Iterator[Row]]:
    """The rows that the user saw, if those are all; otherwise the query runs again."""
    if not result.truncated:
        yield iter(result.rows)
    elif not result.source:
        raise AmaError("That calculation gave too many rows to keep. Ask for fewer.")
    else:
        with database.stream(result.source) as (_, rows):
            yield rows


def _with_suffix(argument: str, suffixes: Sequence[str]) -> Path:
    if (path := as_path(argument)).suffix.lower() not in suffixes:
        raise AmaError(f"End the file's name with {listed(suffixes, 'or')}.")
    return path


def export(session: Session, argument: str) -> None:
    path = _with_suffix(argument, list(exports.WRITERS))
    _, result = session.last_result()

    def write(draft: Path) -> str:
        done = 0

        def counting(rows: Iterator[Row]) -> Iterator[Row]:
            nonlocal done
            for done, row in enumerate(rows, 1):
                if done % PROGRESS_ROWS == 0:
                    report_step(Step(f"Exporting row {done:,}", done, result.total_rows or 0))
                yield row

        with _every_row(result, session.database) as rows:
            exports.WRITERS[path.suffix.lower()](draft, result.columns, counting(rows))
        if any(map(is_binary, chain.from_iterable(result.rows))):
            return f"{counted(done, 'row')} (binary values as their size only)"
        return counted(done, "row")

    save_file(session, path, write)


def chart(session: Session, argument: str = "") -> None:
    first, _, rest = argument.partition(" ")
    kind = next((kind for kind in KINDS if first.lower() in (kind, kind.removesuffix("s"))), None)
    name = (rest if kind else argument).strip()
    if name and "." not in name:
        raise AmaError(f"A chart can be {listed(KINDS, 'or')}, and its file .png or .svg.")
    path = _with_suffix(name, (".png", ".svg")) if name else None
    answer, result = session.last_result()
    drawing = session.screen.run(partial(_plan, answer.question, result, kind, session.database))
    if path:
        save_file(
            session,
            path,
            lambda draft: chart_image.save(drawing, draft, path.suffix[1:].lower()),
        )
    else:
        is_plain = not session.screen.out.encoding.startswith("utf")
        session.screen.draw(*chart_text.draw(drawing, session.screen.width, is_plain=is_plain))


def _plan(question: str, result: Result, kind: str | None, database: Database) -> Chart:
    report_step(Step("Gathering the rows"))
    with _every_row(result, database) as rows:
        points = list(islice(rows, MAX_POINTS + 1))
    if len(points) > MAX_POINTS:
        raise AmaError(f"A chart can hold {MAX_POINTS:,} rows. Ask for totals, such as by month.")
    return plan(question, result, points, kind, database)


def report(session: Session, argument: str) -> None:
    path = _with_suffix(argument, (".html", ".htm"))
    if not session.transcript.turns:
        raise AmaError("There is nothing to report yet. Ask a question first.")

    def chart_for(evidence: Evidence) -> Chart | None:
        result = evidence.result
        if not (result.sql and 1 < (result.total_rows or 0) <= page.MAX_CHARTED_ROWS):
            return None
        try:
            drawing = _plan(evidence.title, result, None, session.database)
        except AmaError:
            return None
        return drawing if drawing.is_telling else None

    def write(draft: Path) -> str:
        answers = session.transcript.final_answers()
        draft.write_text(page.as_html(session.database.name, answers, chart_for), "utf-8")
        return "the conversation"

    save_file(session, path, write)
