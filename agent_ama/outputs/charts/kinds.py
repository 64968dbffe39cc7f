"""The kind of chart that a word asks for, or the nearest one that there is."""

import re

from agent_ama.errors import AmaError
from agent_ama.outputs.charts.model import KINDS
from agent_ama.support.text import listed

_ALSO_CALLED = {"column": "bars", "grouped": "bars", "stack": "stacked", "bridge": "waterfall",
                "donut": "pie", "doughnut": "pie"}  # fmt: skip
_OURS = {kind.removesuffix("s"): kind for kind in KINDS} | _ALSO_CALLED
# With None, the result's shape picks the kind.
_NEAREST = {
    "funnel": "bars", "pareto": "bars", "radar": "bars", "treemap": "bars", "lollipop": "bars",
    "bubble": "scatter", "area": None, "heatmap": None, "map": None, "sankey": None,
    "sunburst": None, "gauge": None, "combo": None, "box": None, "violin": None,
}  # fmt: skip
KIND_WORDS = "|".join(["heat ?map", "tree ?map", *_OURS, *_NEAREST])
_DRAWN_AS = {"bars": "bars", "stacked": "stacked bars", "shares": "stacked bars", "line": "a line"}


def kind_named(word: str) -> tuple[str | None, str]:
    """With the name of the kind that was wanted, if there is no such kind."""
    name = re.sub(r"\s|s$", "", word.lower())
    if name in _OURS:
        return _OURS[name], ""
    if name in _NEAREST:
        return _NEAREST[name], name
    raise AmaError(f"A chart can be {listed(KINDS, 'or')}.")


def in_place_of(wanted: str, kind: str) -> str:
    drawn = _DRAWN_AS.get(kind, f"a {kind} chart")
    return f"There is no {wanted} chart, so this is drawn as {drawn}."
