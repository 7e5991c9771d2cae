"""The region graph that every hierarchy of connected regions is built on."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.moments import Moments
from huetree.core.progress import advance, stage
from huetree.core.trees import MERGE_COLUMNS, NODE_COLUMNS, Tree, TreeBuilder, leaf_nodes
from huetree.kernels.regions import merging

# Values visited between two looks at Ctrl-C: about a tenth of a second.
WORK_PER_CALL = 1 << 25
WORKSPACE_TYPES = tuple(map(np.dtype, ("f8", "i8", "i4", "i4", "i4", "i4")))


class Criterion(NamedTuple):
    """What orders the merges, besides the rise in squared error.

    Attributes:
        light_bands: how many of the first bands add up to brightness, which orders two children.
        tension: the weight of the boundary term, as a distance between means.
        dimensions: those of the space that the regions lie in, for the boundary term.
    """

    light_bands: int
    tension: float = 0.0
    dimensions: int = 2


class RegionGraph(NamedTuple):
    """Regions as rows of moments, the subtree of each, and rows as `edge_rows` makes them."""

    moments: Moments
    nodes: NDArray[np.int32]
    edges: NDArray[np.int32]


class Workspace(NamedTuple):
    """A region graph that may be merged in place, with the room that this needs."""

    moments: Moments
    choices: NDArray[np.int64]
    nodes: NDArray[np.int32]
    edges: NDArray[np.int32]
    merges: NDArray[np.int32]
    scratch: NDArray[np.int32]

    @classmethod
    def empty(cls, regions: int, edges: int, width: int) -> "Workspace":
        """Arrays in one block, which the allocator reuses. Apart, each is paged in afresh."""
        shapes = [(regions, width), (2, regions), (regions, NODE_COLUMNS)]
        shapes += [(edges, merging.EDGE_COLUMNS), (regions, MERGE_COLUMNS), (2, regions)]
        parts = list(zip(shapes, WORKSPACE_TYPES, strict=True))
        *starts, size = accumulate((a * b * dtype.itemsize for (a, b), dtype in parts), initial=0)
        block = np.empty(size, np.uint8)
        return cls(*(np.ndarray(*part, block, at) for part, at in zip(parts, starts, strict=True)))

    @classmethod
    def joining(cls, graphs: Sequence[RegionGraph], seams: NDArray[np.int32]) -> "Workspace":
        """The graphs in one, their regions numbered in turn, and the `seams` between them."""
        regions = sum(len(graph.nodes) for graph in graphs)
        edges = sum(len(graph.edges) for graph in graphs) + len(seams)
        space = cls.empty(regions, edges, graphs[0].moments.shape[1])
        np.concatenate([graph.moments for graph in graphs], out=space.moments)
        np.concatenate([graph.nodes for graph in graphs], out=space.nodes)
        np.concatenate([*(graph.edges for graph in graphs), seams], out=space.edges)
        first_region = first_edge = 0
        for graph in graphs:
            for end in space.edges[first_edge : first_edge + len(graph.edges), :2].T:
                end += first_region
            first_region += len(graph.nodes)
            first_edge += len(graph.edges)
        return space


def edge_rows(first: NDArray[Any], second: NDArray[Any], lengths: Any = 1.0) -> NDArray[np.int32]:
    """Edges as the kernels take them: two regions, then the bits of their border's length."""
    edges = np.empty((len(first), merging.EDGE_COLUMNS), np.int32)
    edges[:, 0], edges[:, 1], edges.view(np.float32)[:, 2] = first, second, lengths
    return edges


def merge_graph(space: Workspace, criterion: Criterion) -> NDArray[np.int32]:
    """Merge until each connected part is one region, and return the merges."""
    merger = merging.Merger(*space, *criterion)
    while merger.count:
        merger.merge_all(WORK_PER_CALL // space.moments.shape[1])
        advance(1 - merger.count / len(space.nodes))
    return space.merges.copy()


def build_graph_tree(
    moments: Moments, edges: NDArray[np.int32], criterion: Criterion, threads: int | None
) -> Tree:
    """The tree of any nodes, given their `moment_rows` and the `edge_rows` between two of them.

    Weights must be positive, means about 0 to 1, and the ends of an edge in range and unequal.
    """
    builder = TreeBuilder.of_leaves(len(moments))
    graph = RegionGraph(moments, leaf_nodes(len(moments)), edges)
    with stage(0.8):
        merges = merge_graph(Workspace.joining([graph], edges[:0]), criterion)
    return builder.finish(merges, threads)
