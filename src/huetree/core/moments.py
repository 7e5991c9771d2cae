"""A cluster summed up as one row of numbers: its weight, then one column a channel.

Regions keep means in those columns, since merging compares means far more often than it changes
them. Palettes keep weighted sums. `kernels/core/moments.pxd` has the arithmetic of both.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Moments = NDArray[np.float64]

WEIGHT = 0
CHANNELS = slice(1, None)
# The kernels of regions read three channels without a loop, so fewer are padded with zeros.
LEAST_CHANNELS = 3


def row_width(channels: int) -> int:
    """The columns of a row of moments for the kernels of regions."""
    return 1 + max(channels, LEAST_CHANNELS)


def moment_rows(weights: NDArray[Any] | int, means: NDArray[Any]) -> Moments:
    """Weights and `(N, C)` means side by side."""
    rows = np.zeros((len(means), row_width(means.shape[1])))
    rows[:, WEIGHT], rows[:, 1 : 1 + means.shape[1]] = weights, means
    return rows


def merged_moments(moments: Moments, owners: NDArray[np.int32]) -> Moments:
    """The weight and the mean of each group that `owners` makes of the rows."""
    weights = moments[:, WEIGHT]
    totals = np.bincount(owners, weights)
    sums = [np.bincount(owners, weights * mean) for mean in moments[:, CHANNELS].T]
    return np.column_stack([totals, *(band / np.where(totals, totals, 1) for band in sums)])
