"""Quantise weights to llama.cpp's Q4_K layout, which the `gguf` package reads but cannot write.

A block holds 256 weights in 8 groups of 32. A weight is `step * level - offset`, with a 4-bit
level for each weight, and a 6-bit step and offset for each group, scaled by two float16s.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
TOP_LEVEL = 15
TOP_SCALE = 63
REFINEMENTS = 2


def quantise_q4k(rows: Floats) -> NDArray[np.uint8]:
    # Laid out as (weight in group, group), so that every reduction adds up whole contiguous rows.
    groups = np.ascontiguousarray(rows.reshape(-1, 32).T)
    step, offset = _fit(groups)
    step_unit, step_code, step = _six_bits(step)
    offset_unit, offset_code, offset = _six_bits(offset)
    levels = _levels(groups, step, offset).astype(np.uint8).T.reshape(-1, 4, 2, 32)
    blocks = [
        step_unit.view(np.uint8),
        offset_unit.view(np.uint8),
        step_code[:, :4] | (step_code[:, 4:] >> 4 << 6),
        offset_code[:, :4] | (offset_code[:, 4:] >> 4 << 6),
        (step_code[:, 4:] & 15) | (offset_code[:, 4:] << 4),
        (levels[:, :, 0] | (levels[:, :, 1] << 4)).reshape(-1, 128),
    ]
    return np.concatenate(blocks, axis=1).astype(np.uint8).reshape(len(rows), -1)


def _fit(groups: Floats) -> tuple[Floats, Floats]:
    """Start from each group's range, then improve by least squares on the chosen levels."""
    offset = np.maximum(-groups.min(axis=0), 0)
    step = (groups.max(axis=0) + offset) / TOP_LEVEL
    mean = groups.mean(axis=0)
    for _ in range(REFINEMENTS):
        levels = _levels(groups, step, offset)
        mean_level = levels.mean(axis=0)
        levels -= mean_level
        spread = np.einsum("ij,ij->j", levels, levels)
        slope = np.einsum("ij,ij->j", levels, groups) / np.maximum(spread, 1e-6)
        fitted_offset = slope * mean_level - mean
        storable = (spread > 0) & (fitted_offset >= 0)
        step, offset = np.where(storable, slope, step), np.where(storable, fitted_offset, offset)
    return step, offset


def _levels(groups: Floats, step: Floats, offset: Floats) -> Floats:
    levels: Floats = groups + offset
    levels /= np.maximum(step, 1e-20)
    return np.clip(np.rint(levels, out=levels), 0, TOP_LEVEL, out=levels)


def _six_bits(values: Floats) -> tuple[NDArray[np.float16], NDArray[np.uint8], Floats]:
    """Each block's unit, each group's multiple of it, and the values that those stand for."""
    blocks = values.reshape(-1, 8)
    unit = (blocks.max(axis=1, keepdims=True) / TOP_SCALE).astype(np.float16)
    exact_unit = unit.astype(np.float32)
    code = np.rint(blocks / np.maximum(exact_unit, 1e-20)).clip(0, TOP_SCALE)
    return unit, code.astype(np.uint8), (code * exact_unit).reshape(-1)
