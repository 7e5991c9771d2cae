"""Building the tree of connected regions: tiles on threads first, then what is left of them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.kernels import grid, layout, merging
from huetree.regions.bands import Bands
from huetree.threads import spans, spread
from huetree.trees import FIRST, MERGE_COLUMNS, NODE_COLUMNS, Draft, Tree

Zones = NDArray[np.bool_] | NDArray[np.int32]
Tile = tuple[slice, slice]

# The boundary term at smoothness 1, as a share of the image's variance.
TENSION = 0.1
# Far beyond where the image has any say, yet within the range of float32.
MAX_SMOOTHNESS = 1000
# A tile's graph should stay in cache, yet have few of its pixels on the rim, where they must wait.
TILE_SIDE = 256
# Regions and edges visited between two looks at Ctrl-C: about a tenth of a second.
WORK_PER_CALL = 1 << 23


class Remnant(NamedTuple):
    """The regions that are left of a tile, and the edges between them."""

    moments: NDArray[np.float64]
    nodes: NDArray[np.int32]
    edges: NDArray[np.int32]


def build_tree(
    bands: Bands, zones: Zones, connectivity: int, smoothness: float, threads: int | None
) -> Tree:
    """Merge adjacent regions until each connected part of each zone is one. Zone 0 is left out."""
    tension = TENSION * smoothness * bands.contrast if smoothness else 0.0
    draft = Draft(zones.shape)
    merges = _merge_remnants(bands, zones, connectivity, tension, draft, threads)
    return draft.finish(merges, threads)


def _merge_remnants(
    bands: Bands, zones: Zones, connectivity: int, tension: float, draft: Draft, threads: int | None
) -> NDArray[np.int32]:
    height, width = zones.shape
    rows = spans(height, max(TILE_SIDE, TILE_SIDE**2 // width))
    columns = spans(width, max(TILE_SIDE, TILE_SIDE**2 // height))
    remnants = spread(
        lambda tile: _merge_tile(bands, zones, tile, connectivity, tension, draft),
        [(ys, xs) for ys in rows for xs in columns],
        threads,
    )
    first = 0
    for remnant in remnants:
        remnant.edges[:, 0] += first
        remnant.edges[:, 1] += first
        first += len(remnant.nodes)
    moments = np.concatenate([remnant.moments for remnant in remnants])
    nodes = np.concatenate([remnant.nodes for remnant in remnants])
    seams = np.concatenate(
        _seams(draft.slots, zones, rows, connectivity)
        + _seams(draft.slots.T, zones.T, columns, connectivity)
    )
    seams[:, :2] = np.searchsorted(nodes[:, FIRST], seams[:, :2], "right") - 1
    edges = np.concatenate([remnant.edges for remnant in remnants] + [seams])
    remnants.clear()

    merges = np.empty((len(nodes), MERGE_COLUMNS), np.int32)
    graph = _graph(bands, moments, nodes, edges, merges, tension)
    while graph.count:
        graph.merge_all(WORK_PER_CALL)
    return merges


def _graph(
    bands: Bands,
    moments: NDArray[np.float64],
    nodes: NDArray[np.int32],
    edges: NDArray[np.int32],
    merges: NDArray[np.int32],
    tension: float,
) -> Any:
    choices, scratch = np.empty((2, len(nodes)), np.int64), np.empty((2, len(nodes)), np.int32)
    return merging.Graph(
        moments, nodes, edges, merges, choices, scratch, bands.light_bands, tension
    )


def _merge_tile(
    bands: Bands,
    zones: Zones,
    tile: Tile,
    connectivity: int,
    tension: float,
    draft: Draft,
) -> Remnant:
    ys, xs = tile
    height, width = zones.shape
    inside = np.ascontiguousarray(zones[tile], np.int32)
    values = np.ascontiguousarray(bands.values[tile], np.float64)
    count = np.count_nonzero(inside)
    numbers = np.empty(inside.shape, np.int32)
    moments = np.empty((count, 1 + max(3, values.shape[2])))
    nodes = np.empty((count, NODE_COLUMNS), np.int32)
    edges = np.empty((count * connectivity // 2, 3), np.int32)
    grid.load_pixels(values, inside, bands.low, bands.span, numbers, moments, nodes)
    edges = edges[: grid.link_pixels(inside, numbers, connectivity == 8, edges)]

    on_rim = np.zeros(inside.shape, bool)
    on_rim[0] |= ys.start > 0
    on_rim[-1] |= ys.stop < height
    on_rim[:, 0] |= xs.start > 0
    on_rim[:, -1] |= xs.stop < width
    rim = numbers[on_rim][inside[on_rim] > 0]

    merges = np.empty((count, MERGE_COLUMNS), np.int32)
    graph = _graph(bands, moments, nodes, edges, merges, tension)
    graph.merge_tile(rim)
    left = Remnant(
        moments[: graph.count].copy(), nodes[: graph.count].copy(), edges[: graph.edge_count].copy()
    )
    first_slot = 1 + ys.start * width + xs.start * len(inside)
    slots = draft.add_branches(merges[: graph.merge_count], left.nodes, first_slot)
    layout.renumber(numbers.reshape(-1), slots)
    draft.slots[tile] = numbers
    return left


def _seams(
    slots: NDArray[np.int32], zones: Zones, rows: list[slice], connectivity: int
) -> list[NDArray[np.int32]]:
    """The edges that cross from each row of tiles to the next, between slots."""
    below = np.array([span.start for span in rows[1:]], np.intp)
    whole, left, right = slice(None), slice(None, -1), slice(1, None)
    pairings = [(whole, whole), (left, right), (right, left)]
    seams = []
    for upper, lower in pairings[: 3 if connectivity == 8 else 1]:
        zone = zones[below - 1, upper]
        linked = (zone == zones[below, lower]) & (zone != 0)
        a, b = slots[below - 1, upper][linked], slots[below, lower][linked]
        seams.append(np.column_stack([a, b, np.ones_like(a)]))
    return seams
