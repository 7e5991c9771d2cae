"""Building the tree of connected regions: tiles on threads first, then what is left of them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spans, spread
from huetree.core.trees import FIRST, MERGE_COLUMNS, NODE_COLUMNS, Tree, TreeBuilder, moment_rows
from huetree.kernels.core import leaf_order
from huetree.kernels.regions import merging, pixel_graph
from huetree.regions.bands import Bands
from huetree.regions.borders import PAIRS_PER_LENGTH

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


class Rows(NamedTuple):
    """The kernel's regions, and the edges between them."""

    moments: NDArray[np.float64]
    nodes: NDArray[np.int32]
    edges: NDArray[np.int32]


class Workspace(NamedTuple):
    """Everything that the kernel's graph works on."""

    moments: NDArray[np.float64]
    choices: NDArray[np.int64]
    nodes: NDArray[np.int32]
    edges: NDArray[np.int32]
    merges: NDArray[np.int32]
    scratch: NDArray[np.int32]

    @classmethod
    def empty(cls, regions: int, edges: int, channels: int) -> "Workspace":
        """Arrays in one block, which the allocator reuses. Apart, each is paged in afresh."""
        shapes = [(regions, 1 + max(channels, 3)), (2, regions), (regions, NODE_COLUMNS)]
        shapes += [(edges, 3), (regions, MERGE_COLUMNS), (2, regions)]
        types = [np.dtype(code) for code in ("f8", "i8", "i4", "i4", "i4", "i4")]
        sizes = [
            math.prod(shape) * dtype.itemsize for shape, dtype in zip(shapes, types, strict=True)
        ]
        block = np.empty(sum(sizes), np.uint8)
        parts = zip(np.split(block, np.cumsum(sizes[:-1])), types, shapes, strict=True)
        return cls(*(part.view(dtype).reshape(shape) for part, dtype, shape in parts))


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
        self.draft = TreeBuilder(zones.shape)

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
        seams = np.concatenate(self._seams(rows, 0) + self._seams(columns, 1))
        space = Workspace.empty(
            first, len(seams) + sum(len(left.edges) for left in remnants), channels
        )
        np.concatenate([remnant.moments for remnant in remnants], out=space.moments)
        np.concatenate([remnant.nodes for remnant in remnants], out=space.nodes)
        seams[:, :2] = np.searchsorted(space.nodes[:, FIRST], seams[:, :2], "right") - 1
        np.concatenate([remnant.edges for remnant in remnants] + [seams], out=space.edges)
        remnants.clear()

        graph = merging.Graph(*space, self.bands.light_bands, self.tension)
        while graph.count:
            graph.merge_all(WORK_PER_CALL // space.moments.shape[1])
        return space.merges.copy()

    def _merge_tile(self, tile: Tile) -> Rows:
        bands, (ys, xs), (height, width) = self.bands, tile, self.zones.shape
        zones = np.ascontiguousarray(self.zones[tile], np.int32)
        values = np.ascontiguousarray(bands.values[tile], np.float64)
        count = int(np.count_nonzero(zones))
        numbers = np.empty(zones.shape, np.int32)
        space = Workspace.empty(count, count * self.connectivity // 2, values.shape[2])
        moments, nodes = space.moments, space.nodes
        pixel_graph.load_pixels(values, zones, bands.low, bands.span, numbers, moments, nodes)
        edges = space.edges[
            : pixel_graph.link_pixels(zones, numbers, self.connectivity == 8, space.edges)
        ]
        if self.tension:
            self._measure(moments, edges)

        on_rim = np.zeros(zones.shape, bool)
        on_rim[0] |= ys.start > 0
        on_rim[-1] |= ys.stop < height
        on_rim[:, 0] |= xs.start > 0
        on_rim[:, -1] |= xs.stop < width
        graph = merging.Graph(*space._replace(edges=edges), bands.light_bands, self.tension)
        graph.merge_tile(numbers[on_rim][zones[on_rim] > 0])

        nodes = nodes[: graph.count].copy()
        first_slot = 1 + ys.start * width + xs.start * len(zones)
        slots = self.draft.add_branches(space.merges[: graph.merge_count], nodes, first_slot)
        leaf_order.renumber(numbers.reshape(-1), slots)
        self.draft.slots[tile] = numbers
        return Rows(moments[: graph.count].copy(), nodes, edges[: graph.edge_count].copy())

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
        pixel_graph.measure_edges(moments, edges, full, softness, edges[:, 2].view(np.float32))
