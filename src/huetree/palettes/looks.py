"""Where a palette that looks best departs from the one of least squared error."""

import numpy as np
from numpy.typing import NDArray

from huetree.palettes.clusters import Clusters, distances_to
from huetree.palettes.histogram import Histogram
from huetree.palettes.refining import find_clusters

# A colour is distinct if its entry is this far off, and this many times the usual error.
DISTINCT, TIMES_USUAL = 28.0, 3.5
# A spot of another hue is missed sooner than a spot that is lighter or darker.
HUE_STANDS_OUT = np.array([1, 2, 2, 1], np.float32)
# Fewer pixels than this are taken for noise.
LEAST_AREA = 8
# Of so many entries, one may go to a small distinct colour.
ENTRIES_PER_RESCUE = 4
MOST_RESCUES = 32


def evened(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Weights that give less to crowded colours. The eye finds the worst place, not the mean."""
    return np.sqrt(weights)


def with_distinct_colors(
    clusters: Clusters, areas: NDArray[np.float64], effort: str, seed: int
) -> Clusters:
    """Give an entry to each small area of a colour that is far from all entries.

    `areas` has the pixels of the first points; any others are locked colours.
    """
    cells = slice(len(areas))
    losses = (clusters.distances() * clusters.weights)[cells]
    points = clusters.points[cells] * HUE_STANDS_OUT
    distances = distances_to(clusters.centres * HUE_STANDS_OUT, points, clusters.labels[cells])
    usual = float((distances * areas).sum() / areas.sum())
    far = np.flatnonzero(distances > max(DISTINCT**2, TIMES_USUAL**2 * usual))
    weights, rescues = clusters.weights.copy(), 0
    most = min(clusters.count // ENTRIES_PER_RESCUE, MOST_RESCUES)
    for _ in range(4 * most):
        if rescues == most or areas[far].sum() < LEAST_AREA:
            break
        worst = far[np.argmax(distances[far] * np.minimum(areas[far], LEAST_AREA) ** 0.5)]
        apart = ((points[far] - points[worst]) ** 2).sum(axis=1)
        alike = far[apart < distances[worst] / 9]
        if areas[alike].sum() < LEAST_AREA:
            far = far[apart >= distances[worst] / 9]
            continue
        # As heavy as makes leaving them out cost more than any other entry is worth.
        worth = 4 * losses.sum() / clusters.count / losses[alike].sum()
        weights[alike] *= max(worth, 1)
        far, rescues = far[apart >= distances[far] / 2], rescues + 1
    if not rescues:
        return clusters
    return find_clusters(clusters.points, weights, clusters.count, effort, seed)


def on_dominant_colors(
    colors: NDArray[np.uint8], clusters: Clusters, histogram: Histogram
) -> NDArray[np.uint8]:
    """Where one colour makes up half of a cluster, use just that: white paper stays white."""
    labels, weights = clusters.labels[: len(histogram)], histogram.weights
    totals = np.bincount(labels, weights, clusters.count)
    dominant = np.flatnonzero(2 * weights > totals[labels])
    found = np.rint(histogram[dominant].means).astype(np.uint8)
    # An opaque entry stays opaque, for the pixels that must have one.
    allowed = (found[:, 3] == 255) | (colors[labels[dominant], 3] < 255)
    colors = colors.copy()
    colors[labels[dominant[allowed]]] = found[allowed]
    return colors
