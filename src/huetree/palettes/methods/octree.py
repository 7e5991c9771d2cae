"""The octree of Gervautz and Purgathofer."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from huetree.palettes.histogram import Histogram
from huetree.palettes.methods.base import ColorStatistics, Fit, FitOptions, Method

# A channel's bits, each with room for two more below it.
_SPREAD = np.array([int("00".join(f"{value:08b}"), 2) for value in range(256)], np.uint32)


@dataclass(frozen=True)
class Octree(Method):
    """Fold the deepest nodes of an 8-level octree, and take the means of the leaves.

    The least populous node is folded first, and the last only in part, which leaves exactly K.
    """

    name = "octree"

    def fit(self, summary: ColorStatistics, options: FitOptions) -> Fit:
        return Fit(octree_colors(summary.histogram, options.colors))


def octree_colors(histogram: Histogram, count: int) -> NDArray[np.uint8]:
    red, green, blue = _SPREAD[histogram.samples[:, :3]].T
    # A colour's path from the root, three bits a level. In that order a node's leaves adjoin.
    paths = red << 2 | green << 1 | blue
    order = np.argsort(paths)
    paths, leaves = paths[order], histogram[order]
    while len(paths) > count:
        paths >>= 3
        starts = np.flatnonzero(np.append(True, paths[1:] != paths[:-1]))
        if len(starts) < count:
            return leaves.mean_colors(_fold_some(leaves.weights, starts, len(paths) - count))
        leaves = Histogram(leaves.samples[starts], np.add.reduceat(leaves.moments, starts))
        paths = paths[starts]
    return leaves.mean_colors()


def _fold_some(
    weights: NDArray[np.float64], starts: NDArray[np.intp], excess: int
) -> NDArray[np.intp]:
    """Label the leaves, folding the nodes that begin at `starts` until `excess` are gone."""
    labels, ends = np.arange(len(weights)), np.append(starts[1:], len(weights))
    for node in np.argsort(np.add.reduceat(weights, starts), kind="stable"):
        children = starts[node] + np.argsort(weights[starts[node] : ends[node]], kind="stable")
        folded = children[: excess + 1]
        labels[folded] = folded.min()
        excess -= len(folded) - 1
        if excess == 0:
            break
    return np.unique(labels, return_inverse=True)[1]
