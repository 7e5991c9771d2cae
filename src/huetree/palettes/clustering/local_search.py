"""How long, and in what order, the default method applies cuts, moves and exchanges.

The numbers gave the least error for their time on photographs, from 8 to 256 colours.
"""

import numpy as np
from numpy.typing import NDArray

from huetree.palettes.clustering.clusters import Clusters
from huetree.palettes.histogram import packed, unpacked
from huetree.palettes.methods.base import FitOptions
from huetree.palettes.points import Points, place

# How many centres a point tries, its own among them.
REACH = 8
# An exchange is made if its split gains this many times less than its merge costs.
BIAS = 1.8
LOOSE = (0.78, 0.78, 0.78)
SETTLING = (0.8, 0.85, 0.9, 1, 1)
NORMAL_ROUNDS, BEST_ROUNDS = 3, 32
# A search goes on from a result that is this close to its best, and else goes back.
TOLERANCE = 1.003
# A locked colour is a point this many times as heavy as the image, which no centre can leave.
ANCHOR = 1e5


def clusters_round_locked(
    points: Points, weights: NDArray[np.float64], options: FitOptions, stress: Points | None = None
) -> Clusters:
    """Cluster the points, and after them a heavy one for each distinct locked colour.

    `stress` scales the axes.
    """
    # Not np.unique, whose first call imports numpy.ma: a tenth of a short run.
    locked = unpacked(np.array(sorted(set(packed(options.locked).tolist())), np.uint32))
    count = options.colors - len(options.locked) + len(locked)
    if len(locked):
        points = np.concatenate([points, place(locked, options.space)])
        weights = np.concatenate([weights, np.full(len(locked), ANCHOR * weights.sum())])
    points = points if stress is None else points * stress
    return find_clusters(points, weights, count, options.effort, options.seed)


def find_clusters(
    points: Points, weights: NDArray[np.float64], count: int, effort: str, seed: int
) -> Clusters:
    """Up to `count` clusters with as little squared error as `effort` allows."""
    clusters = Clusters.by_cuts(points, weights, count)
    if effort == "fast":
        clusters.move((0.8, 1), REACH - 2)
        return clusters
    improve(clusters, NORMAL_ROUNDS)
    return _search(clusters, seed) if effort == "best" else clusters


def improve(clusters: Clusters, rounds: int) -> None:
    """Make `rounds` of exchanges, each after loose moves, and let the borders settle."""
    for _ in range(rounds):
        clusters.move(LOOSE, REACH)
        clusters.exchange(BIAS)
    clusters.move(SETTLING, REACH)


def _search(clusters: Clusters, seed: int) -> Clusters:
    """Try exchanges with random biases, and moves that are less and less loose. Keep the best."""
    random = np.random.default_rng(seed)
    least, best = clusters.error(), clusters.labels.copy()
    # Among many clusters, a little chance already makes many exchanges.
    spread = 1.4 / np.cbrt(clusters.count)
    for slack in np.linspace(0.7, 0.9, BEST_ROUNDS):
        clusters.exchange(BIAS * random.lognormal(0.05, spread, clusters.count))
        clusters.move([slack] * 4, REACH + 2)
        clusters.move([*np.linspace(slack, 1, 4), 1], REACH + 2)
        error = clusters.error()
        if error < least:
            least, best = error, clusters.labels.copy()
        elif error > least * TOLERANCE:
            clusters = Clusters(clusters.points, clusters.weights, best.copy())
    clusters = Clusters(clusters.points, clusters.weights, best)
    clusters.move([1] * 16, 2 * REACH)
    return clusters
