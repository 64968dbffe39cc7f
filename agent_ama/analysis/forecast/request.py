"""What is asked of a forecast: so many periods, or whether a target will be met."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent_ama.checks.sentence.figures import figures_in
from agent_ama.errors import AmaError

DEFAULT_PERIODS = 3
_UNIT = r"(?:this )?(?P<unit>day|week|month|quarter|year)s?"
_FORM = re.compile(rf"(?i)(?:target (?P<target>\S+)|(?P<periods>[1-9]\d{{0,2}}))? ?(?:{_UNIT})?")


@dataclass(frozen=True)
class Request:
    """With no `unit`, the periods are the answer's own."""

    periods: int
    unit: str = ""
    target: float | None = None


def request_in(arguments: Sequence[str]) -> Request:
    said = _FORM.fullmatch(" ".join(arguments))
    figures = figures_in(said["target"] or "") if said else []
    target = figures[0].value if figures else None
    if not said or (said["target"] and target is None):
        raise AmaError(
            "Give a number of periods or a target, as in /forecast 6, /forecast 2 quarters or "
            "/forecast target 750,000 year."
        )
    unit = (said["unit"] or "").lower()
    if target is not None:
        return Request(1, unit or "year", target)
    return Request(int(said["periods"] or (1 if unit else DEFAULT_PERIODS)), unit)
