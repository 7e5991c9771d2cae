"""From clusters to palette entries, and from those to a palette with every entry in use."""

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import is_among
from huetree.core.color import Space
from huetree.palettes.clustering.clusters import Clusters, distances_to
from huetree.palettes.clustering.local_search import improve
from huetree.palettes.histogram import Histogram, packed
from huetree.palettes.points import Points, colors_at, nearest, place

OPAQUE_ROUNDS = 2


def entries_of(
    centres: Points, clusters: Clusters, histogram: Histogram, space: Space
) -> NDArray[np.uint8]:
    """The RGBA colours at the `centres` of clusters, whose first points are the histogram's cells.

    Opaque pixels take only opaque entries. So a cluster that holds some becomes opaque, unless
    that costs more than sending them to an entry that is opaque anyway.
    """
    colors = colors_at(centres, space)
    opaque = np.flatnonzero(histogram.samples[:, 3] == 255)
    if len(opaque) == len(histogram) or not len(opaque):
        return colors
    stray = opaque[colors[clusters.labels[opaque], 3] < 255]
    points, labels = clusters.points[stray], clusters.labels[stray]
    solid = place(colors | np.array([0, 0, 0, 255], np.uint8), space)
    cost = ((solid - clusters.centres) ** 2).sum(axis=1) * clusters.moments[:, 0]
    havens = solid[colors[:, 3] == 255]
    if len(havens):
        detours = (
            distances_to(havens, points, nearest(points, havens)) - clusters.distances()[stray]
        )
        colors[np.bincount(labels, detours * clusters.weights[stray], len(cost)) > cost, 3] = 255
    else:
        shares = np.bincount(labels, clusters.weights[stray], len(cost)) / clusters.moments[:, 0]
        colors[np.argmax(shares), 3] = 255
    return colors


def with_room_for_opaque(clusters: Clusters, histogram: Histogram) -> Clusters:
    """Let opaque colours that lie among soft ones have clusters of their own, where that pays.

    They cannot take a soft entry. So each is moved out along the axis of transparency, as far as
    it would have to go for an opaque entry, and the clusters are improved again.
    """
    opaque = np.flatnonzero(histogram.samples[:, 3] == 255)
    if len(opaque) == len(histogram):
        return clusters
    points = clusters.points.copy()
    for _ in range(OPAQUE_ROUNDS):
        shares = np.bincount(clusters.labels[opaque], clusters.weights[opaque], clusters.count)
        is_opaque = 2 * shares >= clusters.moments[:, 0]
        stray = opaque[~is_opaque[clusters.labels[opaque]]]
        if not len(stray):
            break
        is_opaque[shares.argmax()] = True
        flattened = np.array([1, 1, 1, 0], np.float32)
        havens, strays = clusters.centres[is_opaque] * flattened, points[stray] * flattened
        points[stray, 3] = -np.sqrt(distances_to(havens, strays, nearest(strays, havens)))
        clusters = Clusters(points, clusters.weights, clusters.labels)
        improve(clusters, 2)
    return clusters


def stand_ins(
    colors: NDArray[np.uint8], histogram: Histogram, count: int, space: Space
) -> NDArray[np.uint8]:
    """Up to `count` of the image's own colours that `colors` serves worst, and does not have.

    A pixel that equals an entry takes it, so these are sure to be used.
    """
    others = histogram[~is_among(packed(histogram.samples), packed(colors))]
    if len(others) <= count:
        return others.samples
    points, entries = place(others.samples, space), place(colors, space)
    errors = distances_to(entries, points, nearest(points, entries)) * others.weights
    return others.samples[np.argsort(-errors, kind="stable")[:count]]


def in_order(colors: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """From transparent to opaque, which keeps a PNG's list of alphas short, then dark to light."""
    colors = colors[dark_to_light(colors)]
    return colors[np.argsort(colors[:, 3], kind="stable")]


def dark_to_light(colors: NDArray[np.uint8]) -> NDArray[np.intp]:
    return np.lexsort((packed(colors), colors[:, :3].astype(np.int32).dot((3, 10, 1))))
