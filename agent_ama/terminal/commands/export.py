"""Save every row of a result."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from agent_ama.errors import AmaError
from agent_ama.events import Result, Row, Step, is_binary
from agent_ama.outputs import exports
from agent_ama.sources.read_only import Database
from agent_ama.sources.worker import Batch, rows_in
from agent_ama.support.tasks import report as report_step
from agent_ama.support.text import counted, listed
from agent_ama.terminal.commands.freshness import view_as_of_now
from agent_ama.terminal.commands.words import as_path
from agent_ama.terminal.saving import save_file
from agent_ama.terminal.session import Session
from agent_ama.terminal.tables import CAUTION


@contextmanager
def _every_batch(result: Result, database: Database) -> Generator[Iterator[Batch]]:
    """The rows that the user saw, if those are all; otherwise the query runs again."""
    if not result.truncated:
        yield iter([list(zip(*result.rows, strict=True))] if result.rows else [])
    elif not result.source:
        raise AmaError("That calculation gave too many rows to keep. Ask for fewer.")
    else:
        with database.batches(result.source) as (_, batches):
            yield batches


@contextmanager
def every_row(result: Result, database: Database) -> Generator[Iterator[Row]]:
    with _every_batch(result, database) as batches:
        yield rows_in(batches)


def with_suffix(argument: str, suffixes: Sequence[str]) -> Path:
    if (path := as_path(argument)).suffix.lower() not in suffixes:
        raise AmaError(f"End the file's name with {listed(suffixes, 'or')}.")
    return path


def export(session: Session, argument: str) -> None:
    path = with_suffix(argument, list(exports.WRITERS))
    session.last_result()  # With no rows, there is no need to ask about replacing a file.
    note = ""

    def write(draft: Path) -> str:
        nonlocal note
        evidence, note = view_as_of_now(session)
        result = evidence.result
        done = _write(result, session.database, path.suffix.lower(), draft)
        if any(map(is_binary, chain.from_iterable(result.rows))):
            return f"{counted(done, 'row')} (binary values as their size only)"
        return counted(done, "row")

    save_file(session, path, write)
    if note:
        session.screen.say(note, CAUTION)


def _write(result: Result, database: Database, suffix: str, draft: Path) -> int:
    """Returns the number of rows."""
    if result.truncated and result.source and suffix in (".csv", ".json"):
        report_step(Step("Exporting"))
        names = [str(exports.inert(n)) if suffix == ".csv" else n for n in result.columns]
        if (count := database.export(result.source, names, suffix, draft)) is not None:
            return count
    done = 0

    def counting(batches: Iterator[Batch]) -> Iterator[Batch]:
        nonlocal done
        for batch in batches:
            yield batch
            done += len(batch[0])
            report_step(Step(f"Exporting row {done:,}", done, result.total_rows or 0))

    with _every_batch(result, database) as batches:
        exports.WRITERS[suffix](draft, result.columns, counting(batches))
    return done
