"""Building a grid's tree of connected regions: tiles on threads, then what remains of them."""

from __future__ import annotations

import math
from itertools import accumulate, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.progress import stage
from huetree.core.threads import spread
from huetree.core.trees import Tree, TreeBuilder
from huetree.regions.features import Features
from huetree.regions.merging.graph import Criterion, RegionGraph, Workspace, merge_graph
from huetree.regions.merging.grid import (
    Grid,
    GridTile,
    Window,
    cut_axes,
    fill_unmasked,
    inner_faces,
)
from huetree.regions.merging.seams import seam_edges
from huetree.regions.merging.tiles import merge_tile

# The kernel's tension at smoothness 1, as a share of the image's standard deviation.
TENSION = 0.25
# Far beyond where the image has any say, yet within the range of float32.
MAX_SMOOTHNESS = 1000
# Border counts for less where its two pixels differ by over this share of the image's variance.
SOFTNESS = 0.03
# A tile's graph should stay in cache, yet have few of its pixels on the rim, where they must wait.
TILE_SIDE = 256
# A cube has far more of its pixels on the rim than a square, so it is so many times as large.
VOLUME_TILE_FACTOR = 4
# With many bands, tiles shrink to hold this many values.
VALUES_PER_TILE = 1 << 21


def build_grid_tree(
    features: Features, labels: NDArray[Any], grid: Grid, smoothness: float, threads: int | None
) -> Tree:
    """Merge neighbours until each connected part of each label is one. Label 0 is left out."""
    builder = TreeBuilder(labels.shape)
    criterion, softness = find_criterion(features, grid, smoothness)
    cuts = cut_tiles(features)
    windows = list(product(*cuts))
    first_slots = accumulate((labels[window].size for window in windows[:-1]), initial=1)

    def add_tile(task: tuple[Window, int]) -> tuple[RegionGraph, NDArray[np.int32]]:
        window, first_slot = task
        faces, scale = inner_faces(window, labels.shape), (features.origin, features.span)
        tile = GridTile(grid, features.values[window], labels[window], faces, *scale, softness)
        merges, graph, rim = merge_tile(tile, criterion)
        slots = builder.add_branches(merges, graph.nodes, first_slot)
        fill_unmasked(builder.slots[window], tile.labels, slots)
        return graph, rim

    def merge_remaining() -> NDArray[np.int32]:
        merged = spread(add_tile, list(zip(windows, first_slots, strict=True)), threads, 0.7)
        rims = [(rim, len(graph.nodes)) for graph, rim in merged]
        seams = seam_edges(grid, features, labels, cuts, rims, softness)
        space = Workspace.joining([graph for graph, _ in merged], seams)
        del merged, rims, seams  # to lower the peak of memory
        with stage(0.5):
            return merge_graph(space, criterion)

    return builder.finish(merge_remaining(), threads)


def find_criterion(features: Features, grid: Grid, smoothness: float) -> tuple[Criterion, float]:
    """What `smoothness` means to the merging, and the softness of borders between pixels."""
    variance = smoothness and features.variance
    tension = TENSION * smoothness * math.sqrt(variance)
    dimensions = min(grid.dimensions, sum(size > 1 for size in features.mask.shape))
    return Criterion(features.light_bands, tension, dimensions), SOFTNESS * variance


def cut_tiles(features: Features) -> list[list[slice]]:
    """The spans of the tiles along each axis."""
    *shape, bands = features.values.shape
    pixels = TILE_SIDE**2 * (VOLUME_TILE_FACTOR if sum(size > 1 for size in shape) > 2 else 1)
    return cut_axes(tuple(shape), min(pixels, math.isqrt(VALUES_PER_TILE // bands) ** 2))
