"""A partition of weighted points, and the operations that lower its squared error."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from huetree.kernels.palettes import cuts, hartigan, partition
from huetree.palettes.points import Points

# Thresholds tried across a cluster when it is cut. More gain nothing once points may move.
BINS = 12


def sum_moments(
    points: Points, weights: NDArray[np.float64], labels: NDArray[np.int32], count: int
) -> NDArray[np.float64]:
    """For each of `count` labels, the weight of its points and their four weighted sums."""
    moments = np.zeros((count, 5))
    partition.sum_moments(points, weights, labels, moments)
    return moments


def distances_to(centres: Points, points: Points, labels: NDArray[np.int32]) -> NDArray[np.float32]:
    """Each point's squared distance to the centre that its label names."""
    distances = np.empty(len(points), np.float32)
    partition.measure(points, labels, centres, distances)
    return distances


def neighbours_of(centres: Points, count: int) -> NDArray[np.int32]:
    """For each centre the `count` nearest, in order, of which it is itself the first."""
    neighbours = np.empty((len(centres), min(count, len(centres))), np.int32)
    partition.find_neighbours(np.ascontiguousarray(centres.T), neighbours)
    return neighbours


class Clusters:
    """Points with their labels, from 0 up with none missing. `centres` are always the means."""

    moments: NDArray[np.float64]
    centres: Points
    _neighbours: NDArray[np.int32] | None

    def __init__(
        self, points: Points, weights: NDArray[np.float64], labels: NDArray[np.int32]
    ) -> None:
        self.points, self.weights, self.labels = points, weights, labels
        self.count = int(labels.max()) + 1
        self._recount()

    @classmethod
    def by_cuts(
        cls, points: Points, weights: NDArray[np.float64], count: int, bins: int = BINS
    ) -> "Clusters":
        """At most `count` boxes, from making again and again the cut that gains most."""
        labels = np.empty(len(points), np.int32)
        cuts.cut_boxes(points, weights, bins, False, count, labels)
        return cls(points, weights, labels)

    def distances(self) -> NDArray[np.float32]:
        return distances_to(self.centres, self.points, self.labels)

    def error(self) -> float:
        return float((self.distances() * self.weights).sum())

    def move(self, slacks: Sequence[float], reach: int) -> int:
        """Move points among the `reach` centres nearest to their own, and count the moves.

        There is a pass for each slack. A point moves if its cost there, times the slack, is less
        than its gain from leaving. At 1 the error only falls; below that, borders tremble and slide
        past small bumps.
        """
        neighbours = self._neighbours = neighbours_of(self.centres, reach)
        members, starts = self._group()
        state = self.labels, self.moments, self.centres
        points = self.points, self.weights, members, starts
        return int(hartigan.move_points(*points, neighbours, np.array(slacks, np.float32), *state))

    def exchange(self, bias: float | NDArray[np.float64] = 1.0) -> int:
        """Split clusters and merge as many pairs. Count the exchanges.

        One is made if the split's gain, times `bias`, exceeds the merge's cost. Moves will add to
        the gain and take from the cost, so a bias above 1 pays.
        """
        if self.count < 3:
            return 0
        members, starts = self._group()
        gains, middles = np.empty(self.count), np.empty(self.count, np.int32)
        cuts.cut_each(self.points, self.weights, members, starts, BINS, gains, middles)
        gains *= bias
        costs, partners = np.empty(self.count), np.empty(self.count, np.int32)
        neighbours = (
            neighbours_of(self.centres, 8) if self._neighbours is None else self._neighbours
        )
        partition.cheapest_merges(self.centres, self.moments, neighbours, costs, partners)
        splits = gains, np.argsort(-gains, kind="stable")
        merges = costs, np.argsort(costs, kind="stable"), partners
        made = int(partition.exchange(*splits, *merges, members, starts, middles, self.labels))
        self._recount()
        return made

    def _recount(self) -> None:
        self._neighbours = None
        self.moments = sum_moments(self.points, self.weights, self.labels, self.count)
        self.centres = (self.moments[:, 1:] / self.moments[:, :1]).astype(np.float32)

    def _group(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        members, starts = np.empty_like(self.labels), np.zeros(self.count + 1, np.int32)
        partition.group(self.labels, members, starts)
        return members, starts
