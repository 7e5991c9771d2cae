"""Regions whose leaves are the nodes of any graph, and not the pixels of a grid."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huetree.core.moments import Moments, moment_rows
from huetree.core.trees import Tree
from huetree.regions.bands import Bands
from huetree.regions.features import Features
from huetree.regions.merging.borders import Borders
from huetree.regions.merging.graph import Criterion, build_graph_tree, edge_rows

# Each edge is listed under both its ends, and places in those lists have 32 bits.
MAX_EDGES = 2**30 - 1
# Costs are ordered as float32, so weights must leave them within its range.
LEAST_WEIGHT, MOST_WEIGHT = 1e-18, 1e18


def with_edges(bands: Bands, pairs: NDArray[Any], weights: ArrayLike | None) -> Bands:
    """The bands of `(N, C)` features with their graph, which is checked."""
    nodes = len(bands.mask)
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise ValueError(
            f"edges must be of shape (E, 2) or a SciPy sparse matrix, not of shape {pairs.shape}: "
            "for a dense matrix, pass np.argwhere(matrix)"
        )
    if pairs.dtype.kind not in "iu":
        raise TypeError(f"edges must be whole numbers, not {pairs.dtype} values")
    if len(pairs) > MAX_EDGES:
        raise ValueError(f"{len(pairs):,} edges are over the limit of {MAX_EDGES:,}")
    if pairs.min(initial=0) < 0 or pairs.max(initial=0) >= nodes:
        stray = pairs.min() if pairs.min() < 0 else pairs.max()
        raise ValueError(f"edges must be between nodes 0 to {nodes - 1}, but one names {stray}")
    if not bands.mask.all():
        pairs = pairs[bands.mask[pairs].all(axis=1)]
    links = Borders.of_pairs(pairs.astype(np.int32) + 1, np.ones(len(pairs)), nodes)
    links.lengths.fill(1)
    return replace(
        bands, links=links, weights=None if weights is None else _checked(weights, nodes)
    )


def _checked(weights: ArrayLike, nodes: int) -> NDArray[np.float64]:
    given = np.asarray(weights)
    if given.dtype.kind not in "buif" or given.shape != (nodes,):
        raise ValueError(
            f"weights must be {nodes:,} numbers, one a node, not {given.dtype} values of shape "
            f"{given.shape}"
        )
    checked = given.astype(np.float64)
    if not (fits := (checked >= LEAST_WEIGHT) & (checked <= MOST_WEIGHT)).all():
        raise ValueError(
            f"weights must be from {LEAST_WEIGHT:g} to {MOST_WEIGHT:g}, not {checked[~fits][0]:g}: "
            "to leave a node out, set its features to NaN"
        )
    return checked


def node_moments(features: Features) -> Moments:
    """A row for each node after an empty one. Nodes that are left out stand at the origin."""
    rows = moment_rows(
        1 if features.weights is None else features.weights, features.scaled(features.values)
    )
    rows[~features.mask, 1:] = 0
    return np.insert(rows, 0, 0, axis=0)


def build_node_tree(bands: Bands, threads: int | None) -> Tree:
    """Merge neighbours until each connected part of the graph is one region."""
    assert bands.links is not None
    first, second, _ = bands.links.pairs()
    moments, kept = node_moments(Features.of(bands))[1:], bands.mask
    leaves = np.cumsum(np.append(-1, kept), dtype=np.int32)
    edges = edge_rows(leaves[first], leaves[second])
    moments = moments if kept.all() else moments[kept]
    tree = build_graph_tree(moments, edges, Criterion(bands.light_bands), threads)
    positions = np.zeros(len(kept), np.int32)
    positions[kept] = tree.positions
    return replace(tree, positions=positions)
