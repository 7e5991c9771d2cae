"""Refining clusters by Hartigan's method: pixels move wherever they lie."""

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import look_up
from huetree.core.moments import merged_moments, moment_rows
from huetree.core.progress import advance
from huetree.core.threads import spans
from huetree.kernels.regions import color_moves
from huetree.regions.clusters.distinct_values import find_colors
from huetree.regions.clusters.thresholds import optimal_classes
from huetree.regions.features import Features

# Sweeps have stopped helping when one gains less than this share of the error.
TOLERANCE = 3e-4
# A bound on the time, which photographs stay far below.
MOST_SWEEPS = 200
# A colour tries this many of the clusters nearest to its own, listed anew every few sweeps.
NEAREST_CLUSTERS = 16
SWEEPS_PER_LISTING = 4
# Values visited between two looks at Ctrl-C.
VALUES_PER_CALL = 1 << 22


def refine_clusters(
    features: Features, labels: NDArray[np.int32], count: int, error: float
) -> NDArray[np.int32]:
    """Better labels than those with this `error`. A cluster's pixels of one colour move as one."""
    if features.values.shape[-1] == 1 and (best := optimal_classes(features, count)) is not None:
        return best
    colors = find_colors(features.values, features.mask)
    groups = find_colors(np.stack([colors.members, labels], axis=-1), features.mask)
    points = moment_rows(groups.weights, features.scaled(colors.values[groups.values[:, 0] - 1]))
    owners = np.insert(groups.values[:, 1], 0, 0)
    moments = merged_moments(points, owners[1:])
    nearest = np.empty((count + 1, min(count - 1, NEAREST_CLUSTERS)), np.int32)
    distances = np.empty(nearest.shape)
    for sweep in range(MOST_SWEEPS):
        if sweep % SWEEPS_PER_LISTING == 0:
            for span in spans(count, VALUES_PER_CALL // moments.size):
                color_moves.find_nearest(moments, span.start + 1, span.stop + 1, nearest, distances)
        gain = sum(
            color_moves.move_colors(
                points[span], owners[1:][span], nearest, distances, moments, features.least_gain
            )
            for span in spans(len(points), VALUES_PER_CALL // points.shape[1])
        )
        error -= gain
        advance(1 - 0.9 ** (sweep + 1))
        if gain <= TOLERANCE * max(error, 0):
            break
    return look_up(owners, groups.members)
