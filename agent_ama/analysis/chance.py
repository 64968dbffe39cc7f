"""How unlikely a departure is."""

import math

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def as_normal(t: Array, freedom: Array | float) -> Array:
    """The z that is about as unlikely as this value of Student's t."""
    return np.asarray(np.sign(t) * np.sqrt((freedom - 0.5) * np.log1p(t**2 / freedom)))


def surprise(z: float) -> float:
    """Minus the natural logarithm of the chance of a z as far from zero."""
    chance = math.erfc(abs(z) / math.sqrt(2))
    return -math.log(chance) if chance else z * z / 2 + math.log(abs(z))
