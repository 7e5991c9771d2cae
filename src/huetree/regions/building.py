"""Building the tree of connected regions: tiles on threads first, then what is left of them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.kernels import grid, layout, merging
from huetree.regions.bands import Bands
from huetree.regions.borders import PAIRS_PER_LENGTH
from huetree.threads import spans, spread
from huetree.trees import FIRST, MERGE_COLUMNS, NODE_COLUMNS, Draft, Tree, moment_rows

Zones = NDArray[np.bool_] | NDArray[np.int32]
Tile = tuple[slice, slice]

# The kernel's tension at smoothness 1, as a share of the image's standard deviation.
TENSION = 0.25
# Far beyond where the image has any say, yet within the range of float32.
MAX_SMOOTHNESS = 1000
# Border counts for less where its two pixels differ by over this share of the image's variance.
SOFTNESS = 0.03
# A tile's graph should stay in cache, yet have few of its pixels on the rim, where they must wait.
TILE_SIDE = 256
# With many bands, tiles shrink to hold this many values.
VALUES_PER_TILE = 1 << 21
# Values visited between two looks at Ctrl-C: about a tenth of a second.
WORK_PER_CALL = 1 << 25


class Remnant(NamedTuple):
    """The regions that are left of a tile, and the edges between them."""

    moments: NDArray[np.float64]
    nodes: NDArray[np.int32]
    edges: NDArray[np.int32]


def build_tree(
    bands: Bands, zones: Zones, connectivity: int, smoothness: float, threads: int | None
) -> Tree:
    """Merge adjacent regions until each connected part of each zone is one. Zone 0 is left out."""
    builder = _Builder(bands, zones, connectivity, smoothness)
    return builder.draft.finish(builder.merge(threads), threads)


class _Builder:
    def __init__(self, bands: Bands, zones: Zones, connectivity: int, smoothness: float) -> None:
        self.bands, self.zones, self.connectivity = bands, zones, connectivity
        self.tension = smoothness and TENSION * smoothness * np.sqrt(bands.contrast)
        self.draft = Draft(zones.shape)

    def merge(self, threads: int | None) -> NDArray[np.int32]:
        """Add each tile's merges to the draft, and return those that come after."""
        height, width, channels = self.bands.values.shape
        side = min(TILE_SIDE, int(np.sqrt(VALUES_PER_TILE / channels)))
        rows = spans(height, max(side, side**2 // width))
        columns = spans(width, max(side, side**2 // height))
        remnants = spread(self._merge_tile, [(ys, xs) for ys in rows for xs in columns], threads)
        first = 0
        for remnant in remnants:
            remnant.edges[:, 0] += first
            remnant.edges[:, 1] += first
            first += len(remnant.nodes)
        moments = np.concatenate([remnant.moments for remnant in remnants])
        nodes = np.concatenate([remnant.nodes for remnant in remnants])
        seams = np.concatenate(self._seams(rows, 0) + self._seams(columns, 1))
        seams[:, :2] = np.searchsorted(nodes[:, FIRST], seams[:, :2], "right") - 1
        edges = np.concatenate([remnant.edges for remnant in remnants] + [seams])
        remnants.clear()

        graph, merges = self._graph(moments, nodes, edges)
        while graph.count:
            graph.merge_all(WORK_PER_CALL // moments.shape[1])
        return merges

    def _merge_tile(self, tile: Tile) -> Remnant:
        bands, (ys, xs), (height, width) = self.bands, tile, self.zones.shape
        zones = np.ascontiguousarray(self.zones[tile], np.int32)
        values = np.ascontiguousarray(bands.values[tile], np.float64)
        count = np.count_nonzero(zones)
        numbers = np.empty(zones.shape, np.int32)
        moments = np.empty((count, 1 + max(3, values.shape[2])))
        nodes = np.empty((count, NODE_COLUMNS), np.int32)
        edges = np.empty((count * self.connectivity // 2, 3), np.int32)
        grid.load_pixels(values, zones, bands.low, bands.span, numbers, moments, nodes)
        edges = edges[: grid.link_pixels(zones, numbers, self.connectivity == 8, edges)]
        if self.tension:
            self._measure(moments, edges)

        on_rim = np.zeros(zones.shape, bool)
        on_rim[0] |= ys.start > 0
        on_rim[-1] |= ys.stop < height
        on_rim[:, 0] |= xs.start > 0
        on_rim[:, -1] |= xs.stop < width
        graph, merges = self._graph(moments, nodes, edges)
        graph.merge_tile(numbers[on_rim][zones[on_rim] > 0])

        nodes = nodes[: graph.count].copy()
        first_slot = 1 + ys.start * width + xs.start * len(zones)
        slots = self.draft.add_branches(merges[: graph.merge_count], nodes, first_slot)
        layout.renumber(numbers.reshape(-1), slots)
        self.draft.slots[tile] = numbers
        return Remnant(moments[: graph.count].copy(), nodes, edges[: graph.edge_count].copy())

    def _seams(self, tiles: list[slice], axis: int) -> list[NDArray[np.int32]]:
        """The edges from each row or column of tiles to the next, between the pixels' slots."""
        slots, zones, values = (
            array.swapaxes(0, axis) for array in (self.draft.slots, self.zones, self.bands.values)
        )
        starts = np.array([span.start for span in tiles[1:]], np.intp)
        whole, left, right = slice(None), slice(None, -1), slice(1, None)
        pairings = [(whole, whole), (left, right), (right, left)]
        seams = []
        for before, after in pairings[: PAIRS_PER_LENGTH[self.connectivity]]:
            sides = (starts - 1, before), (starts, after)
            linked = (zones[sides[0]] == zones[sides[1]]) & (zones[sides[0]] != 0)
            edges = np.zeros((np.count_nonzero(linked), 3), np.int32)
            if self.tension:
                pixels = np.concatenate([values[side][linked] for side in sides])
                edges[:, :2] = np.arange(len(pixels)).reshape(2, -1).T
                self._measure(moment_rows(1, self.bands.scaled(pixels)), edges)
            edges[:, 0], edges[:, 1] = (slots[side][linked] for side in sides)
            seams.append(edges)
        return seams

    def _measure(self, moments: NDArray[np.float64], edges: NDArray[np.int32]) -> None:
        """Fill the third column of edges between pixels with their length, as a float."""
        full, softness = 1 / PAIRS_PER_LENGTH[self.connectivity], SOFTNESS * self.bands.contrast
        grid.measure_edges(moments, edges, full, softness, edges[:, 2].view(np.float32))

    def _graph(
        self, moments: NDArray[np.float64], nodes: NDArray[np.int32], edges: NDArray[np.int32]
    ) -> tuple[Any, NDArray[np.int32]]:
        """The kernel's graph on these arrays, and the array that it records its merges in."""
        merges = np.empty((len(nodes), MERGE_COLUMNS), np.int32)
        scratch = np.empty((2, len(nodes)), np.int64), np.empty((2, len(nodes)), np.int32)
        options = self.bands.light_bands, self.tension
        return merging.Graph(moments, nodes, edges, merges, *scratch, *options), merges
