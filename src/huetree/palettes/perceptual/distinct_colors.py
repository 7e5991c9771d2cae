"""Keeping an entry for each small area of a distinct colour, which no mean error would do."""

import numpy as np
from numpy.typing import NDArray

from huetree.palettes.clustering.clusters import Clusters, distances_to
from huetree.palettes.clustering.local_search import improve
from huetree.palettes.perceptual.seeding import NEARLY_BLACK
from huetree.palettes.points import Points, nearest

# A spot of another hue is missed sooner than a spot that is lighter or darker.
HUE_STANDS_OUT = np.array([1, 1.75, 1.75, 1], np.float32)
# A colour is distinct if its entry is this far off, and this many times the usual error.
DISTINCT, TIMES_USUAL = 28.0, 3.5
# Fewer pixels than this are taken for noise.
LEAST_AREA = 8
# It must also make up this share of the pixels that lie within this distance of it.
ISOLATION, NEARBY = 0.7, 22.0
# Of so many entries, one may go to a small distinct colour.
ENTRIES_PER_RESCUE, MOST_RESCUES = 8, 32
# A rescued colour is made this many times as costly to leave out as the average cluster.
WORTH = 24
# No dither hides the error of a flat area. So all rescues but one are given up if, in such areas
# that end this far off, they add this share to the whole error.
NOTICED, MOST_HARM = 14.0, 0.2
# A cluster is small if it has less than this share of the average one's pixels.
SMALL = 0.1


def with_distinct_colors(
    clusters: Clusters, areas: NDArray[np.float64], flats: slice
) -> tuple[Clusters, list[int]]:
    """Give an entry to each small area of a colour that is far from all entries.

    `areas` has the pixels of the first points; any others are locked colours. `flats` are the
    points of flat areas. The clusters of the small areas are returned too.
    """
    points, centres = _as_noticed(clusters.points[: len(areas)]), _as_noticed(clusters.centres)
    labels = clusters.labels[: len(areas)]
    errors = distances_to(centres, points, labels)
    bar = max(DISTINCT**2, TIMES_USUAL**2 * float((errors * areas).sum() / max(areas.sum(), 1)))
    if clusters.count < 3 or areas[errors > bar].sum() < LEAST_AREA:
        return clusters, []

    # Judged against the large clusters alone, so that one rescue does not undo a small one.
    large = np.bincount(labels, areas, clusters.count) > SMALL * areas.sum() / clusters.count
    large[clusters.labels[len(areas) :]] = True
    distances, exposed = errors.copy(), np.flatnonzero(~large[labels])
    havens = nearest(points[exposed], centres[large])
    distances[exposed] = distances_to(centres[large], points[exposed], havens)
    allowed = min(clusters.count // ENTRIES_PER_RESCUE + 1, MOST_RESCUES)
    groups = _distinct_groups(points, distances, areas, np.flatnonzero(distances > bar), allowed)
    if not any(errors[group].max() > bar for group in groups):
        return clusters, []

    total = (errors * clusters.weights[: len(areas)]).sum()
    while True:
        rescued = _rescued(clusters, groups, distances, WORTH * total / clusters.count)
        after = distances_to(_as_noticed(rescued.centres), points[flats], rescued.labels[flats])
        harm = ((after - errors[flats]) * clusters.weights[flats])[after > NOTICED**2].sum()
        if len(groups) == 1 or harm <= MOST_HARM * total:
            return rescued, [int(rescued.labels[group[areas[group].argmax()]]) for group in groups]
        groups.pop()


def _rescued(
    clusters: Clusters, groups: list[NDArray[np.intp]], distances: NDArray[np.float32], worth: float
) -> Clusters:
    """The clusters once each group weighs enough for its error to be `worth` so much."""
    weights = clusters.weights.copy()
    for group in groups:
        weights[group] *= max(worth / (distances[group] * weights[group]).sum(), 1)
    rescued = Clusters(clusters.points, weights, clusters.labels.copy())
    improve(rescued, 2)
    return rescued


def _distinct_groups(
    points: Points,
    distances: NDArray[np.float32],
    areas: NDArray[np.float64],
    far: NDArray[np.intp],
    most: int,
) -> list[NDArray[np.intp]]:
    """Up to `most` groups of like points among `far` that are far from their centres."""
    groups: list[NDArray[np.intp]] = []
    for _ in range(4 * most):
        if len(groups) == 2 * most or areas[far].sum() < LEAST_AREA:
            break
        worst = far[np.argmax(distances[far] * np.minimum(areas[far], LEAST_AREA) ** 0.5)]
        apart = ((points[far] - points[worst]) ** 2).sum(axis=1)
        alike = apart < distances[worst] / 9
        # The end of a gradient, or of a highlight, has more pixels on the way to it than in it.
        on_the_way = areas[((points - points[worst]) ** 2).sum(axis=1) < NEARBY**2].sum()
        if areas[far[alike]].sum() >= max(LEAST_AREA, on_the_way * ISOLATION):
            groups.append(far[alike])
            alike |= apart < distances[far] / 2  # the new entry will serve these too
        far = far[~alike]
    # An area of one plain colour was drawn on purpose, and comes before a scatter of shades.
    groups.sort(key=lambda group: -distances[group].max() * areas[group].max() / areas[group].sum())
    return groups[:most]


def _as_noticed(points: Points) -> Points:
    noticed = points * HUE_STANDS_OUT
    np.maximum(noticed[:, 0], NEARLY_BLACK, out=noticed[:, 0])
    return noticed
