"""Save every row of a result."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from agent_ama.errors import AmaError
from agent_ama.events import Result, Row, Step, is_binary
from agent_ama.sources.read_only import Database
from agent_ama.support.tasks import report as report_step
from agent_ama.support.text import counted, listed
from agent_ama.terminal.commands.words import as_path
from agent_ama.terminal.outputs import exports
from agent_ama.terminal.outputs.saving import save_file
from agent_ama.terminal.session import Session

PROGRESS_ROWS = 5_000


@contextmanager
def every_row(result: Result, database: Database) -> Generator[Iterator[Row]]:
    """The rows that the user saw, if those are all; otherwise the query runs again."""
    if not result.truncated:
        yield iter(result.rows)
    elif not result.source:
        raise AmaError("That calculation gave too many rows to keep. Ask for fewer.")
    else:
        with database.stream(result.source) as (_, rows):
            yield rows


def with_suffix(argument: str, suffixes: Sequence[str]) -> Path:
    if (path := as_path(argument)).suffix.lower() not in suffixes:
        raise AmaError(f"End the file's name with {listed(suffixes, 'or')}.")
    return path


def export(session: Session, argument: str) -> None:
    path = with_suffix(argument, list(exports.WRITERS))
    _, result = session.last_result()

    def write(draft: Path) -> str:
        done = 0

        def counting(rows: Iterator[Row]) -> Iterator[Row]:
            nonlocal done
            for done, row in enumerate(rows, 1):
                if done % PROGRESS_ROWS == 0:
                    report_step(Step(f"Exporting row {done:,}", done, result.total_rows or 0))
                yield row

        with every_row(result, session.database) as rows:
            exports.WRITERS[path.suffix.lower()](draft, result.columns, counting(rows))
        if any(map(is_binary, chain.from_iterable(result.rows))):
            return f"{counted(done, 'row')} (binary values as their size only)"
        return counted(done, "row")

    save_file(session, path, write)
