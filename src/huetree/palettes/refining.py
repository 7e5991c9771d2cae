"""How long, and in what order, the default method applies cuts, moves and exchanges."""

import numpy as np
from numpy.typing import NDArray

from huetree.palettes.clusters import Clusters
from huetree.palettes.points import Points

# How many centres a point tries, its own among them.
REACH = 8
BIAS = 1.8


def find_clusters(
    points: Points, weights: NDArray[np.float64], count: int, effort: str, seed: int
) -> Clusters:
    clusters = Clusters.by_cuts(points, weights, count)
    refine(clusters, 0 if effort == "fast" else 2)
    return clusters


def refine(clusters: Clusters, rounds: int) -> None:
    for _ in range(rounds):
        clusters.move([0.78] * 3, REACH)
        clusters.exchange(BIAS)
    clusters.move([0.8, 0.85, 0.9, 1, 1, 1], REACH)
