"""`segment_graph`: the hierarchy of connected regions of any graph."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huetree.core.checks import check_threads
from huetree.core.progress import Progress, reporting
from huetree.formats.masks import without_nan
from huetree.formats.picture import Picture
from huetree.regions.bands import check_size, find_bands
from huetree.regions.hierarchy import Hierarchy
from huetree.regions.nodes import build_node_tree, with_edges


def segment_graph(
    features: ArrayLike,
    edges: Any,
    *,
    weights: ArrayLike | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Hierarchy:
    """Divide a graph's nodes into connected regions, for every count at once.

    This is Ward's method under a connectivity constraint. A cut has one label for each node.

    Args:
        features: `(N,)` or `(N, C)` numbers. A node with NaN is left out, and gets label 0.
        edges: `(E, 2)` node numbers from 0, or an `(N, N)` SciPy sparse matrix whose non-zero
            entries are edges. Direction, repeats and loops make no difference.
        weights: `(N,)` positive numbers, such as the area that each node stands for.
        threads, progress: as in `segment`.

    >>> import huetree as ht
    >>> ht.segment_graph([1, 2, 9, 1], [(0, 1), (1, 2), (2, 3)]).cut(3).labels.tolist()
    [1, 1, 3, 2]
    """
    threads = check_threads(threads)
    with reporting(progress):
        values = _features(features)
        pairs = _pairs(edges, len(values))
        picture = Picture(values[None], all_bands=True, channel_axis=values.ndim - 1)
        mask = without_nan(picture.pixels, np.ones((1, len(values)), bool))
        bands = find_bands(picture, "rgb", np.atleast_3d(picture.pixels), mask, False)
        bands = with_edges(bands.shaped((len(values),)), pairs, weights)
        return Hierarchy(build_node_tree(bands, threads), bands, "graph", _threads=threads)


def _features(features: ArrayLike) -> NDArray[Any]:
    """A copy, since the hierarchy must not change when the caller's array does."""
    values = np.asanyarray(features)
    if values.dtype.kind not in "buif":
        raise TypeError(f"features must be a dense array of numbers, not of {values.dtype} values")
    if values.ndim not in (1, 2) or not values.size:
        raise ValueError(f"features must be of shape (N,) or (N, C), none 0, not {values.shape}")
    check_size((1, *values.shape))
    if isinstance(values, np.ma.MaskedArray):
        values = np.where(values.mask, np.nan, values.data)
    return np.array(values, values.dtype.newbyteorder("="), order="C")


def _pairs(edges: Any, nodes: int) -> NDArray[Any]:
    if not hasattr(edges, "tocoo"):
        pairs = np.asarray(edges)
        return pairs if pairs.size else np.empty((0, 2), np.int32)
    if edges.shape != (nodes, nodes):
        raise ValueError(
            f"the matrix of edges has shape {edges.shape}, but there are features for {nodes:,} "
            "nodes: give it a row and a column for each"
        )
    return np.column_stack(edges.nonzero())
