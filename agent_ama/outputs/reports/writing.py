"""Write answers up as a document. Nothing here asks, prints, or looks at what is in the way."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from types import MappingProxyType

from agent_ama.arrangement import Arrangement
from agent_ama.conversation import RoutineStep
from agent_ama.errors import AmaError
from agent_ama.events import Answer, Evidence, Result, Step
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.outputs.charts.model import Chart
from agent_ama.outputs.charts.plan import plan
from agent_ama.outputs.reports.cover import title_for
from agent_ama.outputs.reports.seal import seal
from agent_ama.outputs.reports.withholding import CAVEAT, outline_without_secrets
from agent_ama.outputs.rows import points_of
from agent_ama.sources.read_only import Database
from agent_ama.support.tasks import report as report_step
from agent_ama.support.text import counted

MAX_CHARTED_ROWS = 5_000
# Each is imported on first use, since each brings a library of its own.
WRITERS = {".html": "page", ".htm": "page", ".docx": "word", ".xlsx": "workbook"}


def _is_worth_a_chart(result: Result) -> bool:
    """Two figures are as clear in a sentence, and named records in a table."""
    shape, count = shape_of(result), result.total_rows or 0
    is_a_list = shape.are_records and any(field.role == "code" for field in shape.fields)
    cells = count * sum(field.is_figure for field in shape.fields)
    return (
        bool(result.sql) and count > 1 and cells > 2 and count <= MAX_CHARTED_ROWS and not is_a_list
    )


def write_report(
    path: Path,
    answers: Sequence[Answer],
    database: Database,
    *,
    suffix: str = "",
    arrangement: Arrangement = Arrangement(),  # noqa: B008 - It is frozen.
    chart_kinds: Mapping[str, str] = MappingProxyType({}),
    title: str = "",
    remarks: Sequence[str] = (),
    failed: Mapping[str, RoutineStep] = MappingProxyType({}),
) -> str:
    """Returns a few words on what it wrote. `suffix` names the format, if `path` does not.

    `remarks` are warnings about the whole, and `failed` has the step that some of them are about.
    """
    facts, suffix = DataFacts(database), (suffix or path.suffix).lower()

    def chart_for(
        heading: str, evidence: Evidence, is_open: Callable[[Result], bool]
    ) -> Chart | None:
        result = evidence.result
        chosen = chart_kinds.get(result.sql or "")
        if not (chosen or evidence.is_a_picture or _is_worth_a_chart(result)):
            return None
        try:
            points = points_of(result, database)
        except AmaError:
            return None
        if result.truncated and not is_open(dataclasses.replace(result, rows=points)):
            return None
        for kind in dict.fromkeys((chosen, None)):  # Newer rows may not suit the chosen kind.
            with suppress(AmaError):
                drawing = plan(heading, evidence, points, kind, facts)
                return drawing if kind or drawing.is_telling else None
        return None

    title = (
        arrangement.title or title_for(title, database.name, answers)
    ) + " (incomplete)" * bool(failed)
    report = outline_without_secrets(title, remarks, failed, answers, facts, chart_for, arrangement)
    report_step(Step("Writing the report"))
    resolve_name(f"{__package__}.{WRITERS[suffix]}:write")(report, path)
    seal(path, suffix)
    kind = "a one-page report" if report.is_one_page else "a report"
    has_lost = any(CAVEAT in finding.statement for finding in report.findings)
    asides = ["with passwords, keys and card numbers withheld"] * has_lost + [*report.left_out]
    aside = f" ({'; '.join(asides)})" if asides else ""
    return f"{kind} of {counted(len(report.findings), 'finding')}{aside}"
