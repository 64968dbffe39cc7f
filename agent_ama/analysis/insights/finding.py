"""Something that may be worth telling, before the findings are weighed against each other."""

from dataclasses import dataclass

from agent_ama.analysis.drivers.comparison import Part
from agent_ama.analysis.insights.scope import Figure
from agent_ama.analysis.series.contrast import Pool
from agent_ama.analysis.series.patterns import Pattern


@dataclass(frozen=True)
class Movement:
    """A pattern in time, in a `part` or in the whole. With no `figure`, rows are counted.

    `own` and `rest` are the figure in each of the two `pools`. `worth` is from 0 to about 1.
    """

    part: Part | None
    figure: Figure | None
    pattern: Pattern
    pools: tuple[Pool, Pool]
    own: tuple[float, float]
    rest: tuple[float, float]
    worth: float

    @property
    def surprise(self) -> float:
        return self.pattern.surprise


@dataclass(frozen=True)
class OddGroup:
    """A part whose average is unlike that of the `rest`."""

    part: Part
    figure: Figure
    own: float
    rest: float
    worth: float
    surprise: float
