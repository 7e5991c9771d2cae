"""Merging one part of a graph without sight of the rest, on any thread or in any process."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from huetree.kernels.regions import merging
from huetree.regions.merging.blocks import LEAST_PIXELS, LEAST_TENSION, load_blocks
from huetree.regions.merging.graph import Criterion, RegionGraph, Workspace
from huetree.regions.merging.grid import GridTile


class Tile(Protocol):
    """A part of a region graph that makes its rows only when asked, so it is cheap to hand on."""

    def load(self) -> tuple[Workspace, NDArray[np.int32]]:
        """A new graph whose leaves count from 0, and its rim: the regions that touch other tiles.

        The rim may name a region many times, and holds -1 for a place without one.
        """


class MergedTile(NamedTuple):
    """The merges in order, what remains of the graph, and each rim entry's region in that."""

    merges: NDArray[np.int32]
    graph: RegionGraph
    rim: NDArray[np.int32]


def merge_tile(tile: Tile, criterion: Criterion, regions: int = merging.TILE_REGIONS) -> MergedTile:
    """Merge all but the rim, down to about so many regions. This is a pure function."""
    if (
        criterion.tension > LEAST_TENSION
        and isinstance(tile, GridTile)
        and tile.labels.size >= LEAST_PIXELS
    ):
        space, rim, merges = load_blocks(tile, criterion)
    else:
        space, rim = tile.load()
        merges = space.merges
    merger = merging.Merger(*space, *criterion)
    merger.merge_tile(rim, regions)
    # Copies, since the graph outlives the merges and would keep the whole workspace.
    graph = RegionGraph(
        space.moments[: merger.count].copy(),
        space.nodes[: merger.count].copy(),
        space.edges[: merger.edge_count].copy(),
    )
    return MergedTile(merges[: len(merges) - len(space.merges) + merger.merge_count], graph, rim)
