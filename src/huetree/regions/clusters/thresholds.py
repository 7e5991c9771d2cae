"""The classes of one band with the least squared error: multi-Otsu, or k-means in one dimension.

Dynamic programming finds the best runs of sorted values at a price for each. The least error is
convex in the count, so some price gives any count (Aggarwal, Schieber and Tokuyama, Finding a
minimum-weight k-link path in graphs with the concave Monge property, 1994).
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import as_plane, blocks, look_up
from huetree.core.progress import advance
from huetree.kernels.regions import intervals
from huetree.regions.clusters.distinct_values import find_colors
from huetree.regions.features import Features

Bounds = NDArray[np.intp]


def optimal_classes(features: Features, count: int) -> NDArray[np.int32] | None:
    """Labels from dark to bright, or None if there are fewer distinct values than `count`."""
    colors = find_colors(features.values, features.mask)
    # Equal values may differ in their bytes, as 0 and -0 do.
    values, places = np.unique(features.scaled(colors.values[:, 0]), return_inverse=True)
    if len(values) < count:
        return None
    bounds = optimal_bounds(values, np.bincount(places, colors.weights), count)
    classes = np.arange(1, count + 1, dtype=np.int32).repeat(np.diff(bounds))
    return look_up(np.insert(classes[places], 0, 0), colors.members)


def optimal_bounds(values: NDArray[np.float64], weights: NDArray[Any], count: int) -> Bounds:
    """The `count + 1` places that cut rising values into the runs with the least squared error."""
    # Sums run outwards from the middle, so that a far value spoils no digits but its own.
    middle = len(values) // 2
    values = values - values[middle]
    terms = np.column_stack([weights, weights * values, weights * values**2])
    below = -terms[:middle][::-1].cumsum(axis=0)[::-1]
    sums = np.concatenate([below, np.zeros((1, 3)), terms[middle:].cumsum(axis=0)])
    totals, scratch = np.empty(len(sums)), np.empty((3, len(sums)), np.int32)

    def error_of(bounds: Bounds) -> float:
        sizes = np.diff(bounds)
        weight, total = np.add.reduceat(terms[:, :2], bounds[:-1]).T
        means = np.where(sizes == 1, values[bounds[:-1]], total / weight)
        return float((weights * (values - means.repeat(sizes)) ** 2).sum())

    fewer, more = np.array([0, len(values)]), np.arange(len(values) + 1)
    higher, lower = error_of(fewer), 0.0
    while count + 1 not in (len(fewer), len(more)):
        # At this price the two tie, so any count between them that does better will show.
        price = (higher - lower) / (len(more) - len(fewer))
        runs = intervals.cheapest_runs(sums, price, totals, scratch)
        if not len(fewer) < runs + 1 < len(more):
            return _spliced(fewer, more, count)
        found = np.insert(scratch[1, :runs][::-1].astype(np.int64), 0, 0)
        if runs < count:
            fewer, higher = found, error_of(found)
        else:
            more, lower = found, error_of(found)
        advance()
    return fewer if len(fewer) == count + 1 else more


def _spliced(fewer: Bounds, more: Bounds, count: int) -> Bounds:
    """Of two solutions that are best at one price, the start of one and the end of the other.

    They join where a run of `more` lies within one of `fewer`, which makes the result as good.
    """
    extra = count + 1 - len(fewer)
    run = int(np.argmax(more[extra + 1 : count + 1] <= fewer[1:]))
    return np.concatenate([more[: run + extra + 1], fewer[run + 1 :]])


def thresholds_between(
    band: NDArray[Any], labels: NDArray[np.int32], count: int
) -> NDArray[np.float64] | None:
    """Halfway between the values of each class and the next, or None if two classes overlap."""
    band, labels = as_plane(band, band.ndim), as_plane(labels, labels.ndim)
    least, most = np.full(count + 1, np.inf), np.full(count + 1, -np.inf)
    for block in blocks(labels.shape):
        keep = labels[block] > 0
        members, values = labels[block][keep], band[block][keep].astype(np.float64)
        np.minimum.at(least, members, values)
        np.maximum.at(most, members, values)
    return (most[1:-1] + least[2:]) / 2 if (most[1:-1] < least[2:]).all() else None
