"""Every row of a result, for an export or a chart, where the answer holds only the first."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from agent_ama.errors import AmaError
from agent_ama.events import Evidence, Result, Row, Step, is_binary
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs import exports
from agent_ama.outputs.charts.plan import MAX_POINTS
from agent_ama.outputs.covers import Cover, cover_of
from agent_ama.sources.read_only import Database
from agent_ama.sources.worker import Batch, rows_in
from agent_ama.support.tasks import report
from agent_ama.support.text import counted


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


def points_of(result: Result, database: Database) -> tuple[Row, ...]:
    report(Step("Gathering the rows"))
    with _every_batch(result, database) as batches:
        points = tuple(islice(rows_in(batches), MAX_POINTS + 1))
    if len(points) > MAX_POINTS:
        raise AmaError(f"A chart can hold {MAX_POINTS:,} rows. Ask for totals, such as by month.")
    return points


def write_export(
    evidence: Evidence,
    database: Database,
    suffix: str,
    note: str,
    draft: Path,
    *,
    is_readable: bool = False,
) -> str:
    """Returns a few words on what it wrote. One that `is_readable` carries its doubts with it."""
    result, suffix, cover = evidence.result, suffix.lower(), None
    if is_readable and suffix == ".xlsx":
        cover = cover_of(evidence, DataFacts(database), (note, *evidence.notes))
    done = counted(_write(result, database, suffix, draft, cover), "row")
    has_binary = any(map(is_binary, chain.from_iterable(result.rows)))
    return f"{done} (binary values as their size only)" if has_binary else done


def _write(
    result: Result, database: Database, suffix: str, draft: Path, cover: Cover | None
) -> int:
    """Returns the number of rows."""
    if result.truncated and result.source and suffix in (".csv", ".json"):
        report(Step("Exporting"))
        names = [str(exports.inert(n)) if suffix == ".csv" else n for n in result.columns]
        if (count := database.export(result.source, names, suffix, draft)) is not None:
            return count
    done = 0

    def counting(batches: Iterator[Batch]) -> Iterator[Batch]:
        nonlocal done
        for batch in batches:
            yield batch
            done += len(batch[0])
            report(Step(f"Exporting row {done:,}", done, result.total_rows or 0))

    with _every_batch(result, database) as batches:
        exports.write(draft, suffix, result, counting(batches), cover)
    return done
