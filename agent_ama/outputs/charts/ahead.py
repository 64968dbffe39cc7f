"""A forecast, drawn after the periods that it carries on."""

from collections.abc import Sequence

from agent_ama.events import Evidence, Row
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.outputs.charts import keys
from agent_ama.outputs.charts.model import Chart, Panel, Series
from agent_ama.outputs.plain import one_line

MAX_PANELS = 3


def forecast_chart(evidence: Evidence) -> Chart:
    """Its rows end with the forecast, low and high; those of its `past` with one figure."""
    past, ahead = evidence.past, evidence.rows
    cells = sorted({row[0] for row in (*past, *ahead)}, key=str)
    axis = keys.period(evidence.columns[0], cells, shape_of(evidence.result).fields[0])
    assert axis
    groups = list(dict.fromkeys(row[1:-3] for row in ahead))

    def panel(group: Row) -> Panel:
        before = [row for row in past if row[1:-1] == group]
        known = {row[0]: float(row[-1] or 0) for row in before}
        joint = {row[0]: known[row[0]] for row in before[-1:]}  # So that the lines meet.
        own = [row for row in ahead if row[1:-3] == group]
        lines = {"actual": known} | {
            evidence.columns[at]: joint | {row[0]: float(row[at] or 0) for row in own}
            for at in (-3, -2, -1)
        }
        label = ": ".join([*(one_line(str(cell)) for cell in group), evidence.title])
        series = [Series(name, list(map(line.get, cells))) for name, line in lines.items()]
        return Panel(label, series, has_a_range=True)

    places = [place for place in axis.places if place is not None]
    notes: Sequence[str] = [f"Only {MAX_PANELS} of the groups are drawn."] * (
        len(groups) > MAX_PANELS
    )
    return Chart(
        "line", axis.label, axis.names, list(map(panel, groups[:MAX_PANELS])), places, notes
    )
