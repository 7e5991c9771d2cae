"""Telling a few far values, such as an unmasked -1e9 for no data, from the rest."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import as_plane, blocks

# Outliers lie beyond a gap of so many empty doublings. 8-bit data has no room for one, and a
# long tail leaves none.
GAP_OCTAVES = 8
# So many values are enough to tell where most lie.
SAMPLES = 4096


class Inliers(NamedTuple):
    """The pixels that are no outliers, and a range that holds all their values."""

    mask: NDArray[np.bool_]
    low: float
    span: float


def find_inliers(values: NDArray[Any], mask: NDArray[np.bool_], span: float) -> Inliers | None:
    """None if the `(..., C)` values, whose range is `span`, have no outliers."""
    if values.itemsize == 1:
        return None
    # An odd step does not keep to the same few columns.
    step = int(np.count_nonzero(mask)) * values.shape[-1] // SAMPLES | 1
    places = np.unravel_index(step * np.flatnonzero(mask.reshape(-1)[::step]), mask.shape)
    sample = values[places].astype(np.float64)
    if not len(sample):
        return None
    # Distinct values, so that one which fills most of the image still counts once.
    centre = np.array([_middle(band) for band in sample.T])
    apart = np.abs(sample - centre).max(axis=1)
    if not apart.any() or span < (usual := _middle(apart[apart > 0], lower=True)) * 2**GAP_OCTAVES:
        return None

    octaves, least = np.zeros(mask.shape, np.int16), math.frexp(usual)[1]
    plane, keep, found = (as_plane(each, mask.ndim) for each in (values, mask, octaves))
    for block in blocks(plane.shape):
        apart = np.abs(plane[block] - centre).max(axis=2)
        found[block] = np.frexp(np.where(keep[block], np.maximum(apart, usual), usual))[1] - least
    filled = np.union1d(octaves[octaves > 0], [0])
    gaps = np.flatnonzero(np.diff(filled) > GAP_OCTAVES)
    if not len(gaps):
        return None
    reach = math.ldexp(1, least + int(filled[gaps[0]]))
    inliers = mask & (octaves <= filled[gaps[0]])
    return Inliers(inliers, float(centre.min()) - reach, float(np.ptp(centre)) + 2 * reach)


def _middle(values: NDArray[np.float64], lower: bool = False) -> float:
    distinct = np.unique(values)
    return float(distinct[(len(distinct) - lower) // 2])
