"""The chart of an answer, and its picture."""

from dataclasses import replace
from pathlib import Path

from agent_ama.events import Answer, Evidence
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.charts import image
from agent_ama.outputs.charts.model import Chart
from agent_ama.outputs.charts.plan import plan
from agent_ama.outputs.headings import heading
from agent_ama.outputs.rows import points_of
from agent_ama.sources.read_only import Database

PICTURES = [".png", ".svg"]


def drawn(
    answer: Answer, evidence: Evidence, note: str, kind: str | None, database: Database
) -> Chart:
    """`evidence` holds the answer's rows as they are now, and `note` says if they have changed."""
    facts = DataFacts(database)
    chart = planned(heading(answer, facts), evidence, kind, facts)
    return replace(chart, notes=(note, *chart.notes)) if note else chart


def planned(title: str, evidence: Evidence, kind: str | None, facts: DataFacts) -> Chart:
    return plan(title, evidence, points_of(evidence.result, facts.database), kind, facts)


def write_picture(chart: Chart, suffix: str, draft: Path) -> str:
    return image.save(chart, draft, suffix[1:].lower())
