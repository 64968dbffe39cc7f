"""The chart of an answer, and its picture."""

from dataclasses import replace
from pathlib import Path

from agent_ama.events import Answer, Evidence
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.charts import image
from agent_ama.outputs.charts.model import Chart
from agent_ama.outputs.charts.plan import plan
from agent_ama.outputs.covers import cover_of
from agent_ama.outputs.headings import heading
from agent_ama.outputs.headlines import headline
from agent_ama.outputs.rows import points_of
from agent_ama.sources.read_only import Database

PICTURES = [".png", ".svg"]


def drawn(
    answer: Answer,
    evidence: Evidence,
    note: str,
    kind: str | None,
    database: Database,
    *,
    is_for_a_file: bool,
) -> Chart:
    """`evidence` holds the answer's rows as they are now, and `note` says if they have changed.

    A picture travels without its sentence, so its title states the finding, if that is certain.
    """
    facts = DataFacts(database)
    chart = planned(heading(answer, facts), evidence, kind, facts)
    if note:
        return replace(chart, notes=(note, *chart.notes))
    is_of_one = answer.analysis.is_of_an_answer if answer.analysis else not answer.evidence[1:]
    if not (is_for_a_file and is_of_one and answer.status == "answered"):
        return chart
    # The finding may leave out a period or a filter, so what is drawn is said under it.
    finding, subject = chart.finding or headline(answer, facts), cover_of(evidence, facts).title
    notes = chart.notes if finding == subject else (f"{subject}.", *chart.notes)
    return replace(chart, title=finding, notes=notes)


def planned(title: str, evidence: Evidence, kind: str | None, facts: DataFacts) -> Chart:
    return plan(title, evidence, points_of(evidence.result, facts.database), kind, facts)


def write_picture(chart: Chart, suffix: str, draft: Path) -> str:
    return image.save(chart, draft, suffix[1:].lower())
