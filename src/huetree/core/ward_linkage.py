"""Ward's linkage of weighted points, for clusters of regions and for palettes that nest."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.moments import WEIGHT, moment_rows
from huetree.core.progress import advance
from huetree.core.trees import MERGE_COLUMNS, Tree, TreeBuilder, leaf_nodes
from huetree.kernels.core import kd_order, neighbour_chain

# Trying this many points costs about as much as another level of boxes.
POINTS_PER_LEAF = 12
# The k-d tree is built anew whenever all but one in this many of its points have merged.
SHRINKAGE = 3
# Values compared between two looks at Ctrl-C: about a tenth of a second.
WORK_PER_CALL = 1 << 23


def link_colors(
    colors: NDArray[Any],
    weights: NDArray[Any],
    light_bands: int,
    threads: int | None = None,
    origin: float | None = None,
) -> Tree:
    """The tree of `(N, C)` distinct colours. It does not depend on their order, depth or range.

    `tree.labels(count)` then gives each colour's cluster, from 1. Gains are those of colours scaled
    to run from 0 to 1. The first `light_bands` add up to brightness. Beside outliers, an
    `origin` near the other colours keeps their digits.
    """
    low, high = (float(colors.min()), float(colors.max())) if len(colors) else (0, 0)
    origin = low if origin is None else origin
    means = np.subtract(colors, origin, dtype=np.float64) / (high - low or 1)
    # Colours on a lattice tie all the time, and ties go by the order.
    return link(moment_rows(weights, means), np.lexsort(colors.T), light_bands, threads)


def link(
    moments: NDArray[np.float64], order: NDArray[Any], light_bands: int, threads: int | None
) -> Tree:
    """The tree of rows of moments, taken in `order`."""
    builder, nodes = TreeBuilder.of_leaves(len(moments)), leaf_nodes(len(moments))
    merges = np.empty((len(moments), MERGE_COLUMNS), np.int32)
    while count := len(order):
        depth = ((count - 1) // POINTS_PER_LEAF).bit_length()
        order, keys = order.astype(np.int32), np.empty(count, np.float32)
        for level in range(depth):
            kd_order.halve_runs(moments, order, keys, 1 << level)
        moments, nodes = moments.take(order, axis=0), nodes.take(order, axis=0)
        boxes, chain = np.zeros((2 << depth, 2, moments.shape[1])), np.empty(count + 1, np.int32)
        linkage = neighbour_chain.Linkage(
            moments, nodes, merges[-count:], boxes, chain, light_bands
        )
        left = count // SHRINKAGE
        while linkage.count > left:
            linkage.merge(left, WORK_PER_CALL)
            advance(0.9 * (1 - linkage.count / len(merges)))
        order = np.flatnonzero(moments[:, WEIGHT])[:left]
    return builder.finish(merges, threads)
