"""A part that departs from the rest, and how much that counts as evidence."""

import math
from dataclasses import dataclass

import numpy as np

from agent_ama.analysis.chance import surprise
from agent_ama.analysis.drivers.comparison import Part
from agent_ama.analysis.drivers.cube import Cube, Sum
from agent_ama.analysis.drivers.departures import departures

MIN_Z_WITHIN = 2


@dataclass(frozen=True)
class Suspect:
    """`z` takes each row for a piece of news, where it takes `clumping` of them to make one.

    `prior` is the logarithm of the chance of a false cause that this part is allowed.
    """

    cube: Cube
    cell: int
    test: int
    z: float
    excess: float
    share: float
    prior: float
    clumping: float = 1

    @property
    def part(self) -> Part:
        return self.cube.part(self.cell)

    @property
    def evidence(self) -> float:
        """In natural logarithms; above zero is more than chance."""
        return self.prior + surprise(self.z / math.sqrt(self.clumping))

    def is_narrower(self, *, is_ratio: bool) -> bool:
        """Whether a pair departs from the rest of each of its values, not only from everything."""
        for place, value in enumerate(self.part.values):
            cells = [n for n, key in enumerate(self.cube.keys) if key[place] == value]
            z = departures(self.cube.sums[cells], is_ratio=is_ratio).z[cells.index(self.cell)]
            # Deals that were lost have no value to move.
            others = self.cube.sums[[n for n in cells if n != self.cell], :, Sum.XX]
            if z[self.test] * np.sign(self.z) < MIN_Z_WITHIN or not others.any():
                return False
        return True


def evidence(suspect: Suspect) -> float:
    return suspect.evidence
