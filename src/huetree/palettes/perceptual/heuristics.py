"""Where a palette that looks best departs from the one of least squared error."""

import numpy as np
from numpy.typing import NDArray

from huetree.core.color import Space
from huetree.palettes.clusters import Clusters, distances_to, neighbours_of
from huetree.palettes.histogram import Histogram
from huetree.palettes.methods.local_search import improve
from huetree.palettes.points import Points, nearest

# Oklab spreads out the colours below this lightness, though they all look black.
NEARLY_BLACK = 45
# A spot of another hue is missed sooner than a spot that is lighter or darker.
HUE_STANDS_OUT = np.array([1, 1.75, 1.75, 1], np.float32)
# A colour is distinct if its entry is this far off, and this many times the usual error.
DISTINCT, TIMES_USUAL = 28.0, 3.5
# Fewer pixels than this are taken for noise.
LEAST_AREA = 8
# Of so many entries, one may go to a small distinct colour.
ENTRIES_PER_RESCUE, MOST_RESCUES = 8, 32
# A rescued colour is made this many times as costly to leave out as the average cluster.
WORTH = 24
# A cluster is small if it has less than this share of the average one's pixels.
SMALL = 0.1
# How far an entry moves out, as a share of its distance from the mean of so many around it.
WIDENING, AROUND = 0.15, 8


def stress(space: Space, colors: int) -> Points:
    """What to scale the axes by for the fit. Oklab alone lets a small palette lose whole hues."""
    hue = by_size(colors, 1.45, 1.1) if space == "oklab" else 1
    return np.array([1, hue, hue, 1], np.float32)


def by_size(colors: int, small: float, large: float) -> float:
    """A setting that goes from its value for up to 16 colours to that for 256 or more."""
    return float(np.interp(np.log2(colors), (4, 8), (small, large)))


def evened(weights: NDArray[np.float64], points: Points, colors: int) -> NDArray[np.float64]:
    """Weights that give less to crowded colours: the eye finds the worst place, not the mean.

    A small palette has no entries to spare for that. Shades of black get less too, though no
    weight falls below 1.
    """
    darkness = (points[:, 0] / NEARLY_BLACK).clip(0.2, 1)
    evened = weights ** by_size(colors, 1, 0.5)
    return np.asarray(evened * (5 * darkness) ** 2)


def with_distinct_colors(clusters: Clusters, areas: NDArray[np.float64]) -> Clusters:
    """Give an entry to each small area of a colour that is far from all entries.

    `areas` has the pixels of the first points; any others are locked colours.
    """
    points, centres = _as_noticed(clusters.points[: len(areas)]), _as_noticed(clusters.centres)
    labels = clusters.labels[: len(areas)]
    errors = distances_to(centres, points, labels)
    bar = max(DISTINCT**2, TIMES_USUAL**2 * float((errors * areas).sum() / areas.sum()))
    if clusters.count < 3 or areas[errors > bar].sum() < LEAST_AREA:
        return clusters

    # Judged against the large clusters alone, so that one rescue does not undo a small one.
    large = np.bincount(labels, areas, clusters.count) > SMALL * areas.sum() / clusters.count
    large[clusters.labels[len(areas) :]] = True
    distances, exposed = errors.copy(), np.flatnonzero(~large[labels])
    havens = nearest(points[exposed], centres[large])
    distances[exposed] = distances_to(centres[large], points[exposed], havens)
    allowed = min(clusters.count // ENTRIES_PER_RESCUE + 1, MOST_RESCUES)
    groups = _distinct_groups(points, distances, areas, np.flatnonzero(distances > bar), allowed)
    if not any(errors[group].max() > bar for group in groups):
        return clusters

    weights = clusters.weights.copy()
    worth = WORTH * (errors * weights[: len(areas)]).sum() / clusters.count
    for group in groups:
        weights[group] *= max(worth / (distances[group] * weights[group]).sum(), 1)
    clusters = Clusters(clusters.points, weights, clusters.labels)
    improve(clusters, 2)
    return clusters


def _distinct_groups(
    points: Points,
    distances: NDArray[np.float32],
    areas: NDArray[np.float64],
    far: NDArray[np.intp],
    most: int,
) -> list[NDArray[np.intp]]:
    """Up to `most` groups of like points among `far`, those farthest from their centres first."""
    groups: list[NDArray[np.intp]] = []
    for _ in range(4 * most):
        if len(groups) == most or areas[far].sum() < LEAST_AREA:
            break
        worst = far[np.argmax(distances[far] * np.minimum(areas[far], LEAST_AREA) ** 0.5)]
        apart = ((points[far] - points[worst]) ** 2).sum(axis=1)
        alike = apart < distances[worst] / 9
        if areas[far[alike]].sum() >= LEAST_AREA:
            groups.append(far[alike])
            alike |= apart < distances[far] / 2  # the new entry will serve these too
        far = far[~alike]
    return groups


def _as_noticed(points: Points) -> Points:
    noticed = points * HUE_STANDS_OUT
    np.maximum(noticed[:, 0], NEARLY_BLACK, out=noticed[:, 0])
    return noticed


def widened(centres: Points) -> Points:
    """Opaque centres pushed away from their neighbours: dithering reaches only between entries."""
    opaque = np.flatnonzero(centres[:, 3] == 0)
    if len(opaque) < 2:
        return centres
    inner, centres = centres[opaque], centres.copy()
    centres[opaque] += WIDENING * (inner - inner[neighbours_of(inner, AROUND)].mean(axis=1))
    return centres


def on_dominant_colors(
    colors: NDArray[np.uint8], clusters: Clusters, histogram: Histogram
) -> NDArray[np.uint8]:
    """Where one colour makes up half of a cluster, use just that: white paper stays white."""
    labels, weights = clusters.labels[: len(histogram)], histogram.weights
    totals = np.bincount(labels, weights, clusters.count)
    dominant = np.flatnonzero(2 * weights > totals[labels])
    found = histogram[dominant].mean_colors()
    # An opaque entry stays opaque, for the pixels that must have one.
    allowed = (found[:, 3] == 255) | (colors[labels[dominant], 3] < 255)
    colors = colors.copy()
    colors[labels[dominant[allowed]]] = found[allowed]
    return colors
