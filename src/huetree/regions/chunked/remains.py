"""Merging a box of pixels as far as it can go alone, and joining what remains of two boxes.

All are pure functions, so any worker may run them, and run them again if their result is lost.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from huetree.core.moments import WEIGHT
from huetree.core.trees import COST, FIRST_LEAF, LEAVES
from huetree.kernels.core import leaf_order
from huetree.kernels.regions.merging import TILE_REGIONS
from huetree.regions.features import Features
from huetree.regions.merging.building import cut_tiles
from huetree.regions.merging.graph import Criterion, RegionGraph, Workspace
from huetree.regions.merging.grid import Grid, GridTile, Window, fill_unmasked, inner_faces
from huetree.regions.merging.seams import seam_edges
from huetree.regions.merging.tiles import MergedTile, merge_tile
from huetree.regions.outliers import Inliers

Numbers: TypeAlias = NDArray[np.int32]
Result = TypeVar("Result")

# A box keeps this many times its share of the regions at the top, as detail is never spread evenly.
UNEVENNESS = 16
# One round of merging can take away most regions, so a box stops this far above what it must keep.
MARGIN = 3
# Each pixel of a rim holds up a few regions behind it. Far more are held up by a uniform area.
WAITING_PER_RIM_PIXEL = 8
# What a merge costs hardly depends on the size of a side that is so many times the usual.
VAST = 64
# Merging stalls while a uniform area becomes whole, which takes a few rounds.
MOST_RETRIES = 16


class Rules(NamedTuple):
    """What all boxes must agree on: the image's shape, the levels to keep, and as in `GridTile`."""

    shape: tuple[int, ...]
    top_regions: int
    grid: Grid
    criterion: Criterion
    origin: float
    span: float
    softness: float


class Face(NamedTuple):
    """The outer layer of a box: each pixel's region or -1, and its values if borders are soft."""

    regions: Numbers
    values: NDArray[Any]


class Remains(NamedTuple):
    """A box's regions, its faces that touch other boxes, and the squared error so far."""

    box: Window
    graph: RegionGraph
    faces: dict[tuple[int, int], Face]
    error: float


class Owners(NamedTuple):
    """For each region of two boxes, the region of their union that it went into."""

    first: Numbers
    second: Numbers


class _Joined(NamedTuple):
    """A `Tile` of graphs that were merged before."""

    graphs: list[RegionGraph]
    seams: Numbers
    rim: Numbers

    def load(self) -> tuple[Workspace, Numbers]:
        space = Workspace.joining(self.graphs, self.seams)
        space.nodes[:, FIRST_LEAF], space.nodes[:, LEAVES] = np.arange(len(space.nodes)), 1
        return space, self.rim.copy()


def fold(
    cuts: list[list[slice]],
    single: Callable[[Window], Result],
    pair: Callable[[Result, Result], Result],
) -> Result:
    """Combine the boxes of a grid two at a time, so that seams are as short as can be."""
    divided = [axis for axis, spans in enumerate(cuts) if len(spans) > 1]
    if not divided:
        return single(tuple(spans[0] for spans in cuts))
    axis = max(divided, key=lambda axis: cuts[axis][-1].stop - cuts[axis][0].start)
    middle = len(cuts[axis]) // 2
    halves = cuts[axis][:middle], cuts[axis][middle:]
    return pair(*(fold([*cuts[:axis], half, *cuts[axis + 1 :]], single, pair) for half in halves))


def merge_block(
    values: NDArray[Any], mask: NDArray[np.bool_], box: Window, rules: Rules
) -> tuple[Remains, Callable[[Numbers, Numbers], None]]:
    """Merge a block's tiles, then their remains.

    Also returns `paint(table, target)`, which gives each pixel its region's entry in `table`.
    """

    def single(window: Window) -> Any:
        place = tuple(
            slice(outer.start + span.start, outer.start + span.stop)
            for outer, span in zip(box, window, strict=True)
        )
        remains, owners = _merge_pixels(values[window], mask[window], place, rules)
        return remains, lambda table, out: fill_unmasked(out[window], mask[window], table[owners])

    def pair(first: Any, second: Any) -> Any:
        remains, owners = join(first[0], second[0], rules)
        painters = first[1], second[1]

        def paint(table: Numbers, target: Numbers) -> None:
            for painter, half in zip(painters, owners, strict=True):
                painter(table[half], target)

        return remains, paint

    return fold(cut_tiles(_features(values, mask, rules)), single, pair)  # type: ignore[no-any-return]


def join(first: Remains, second: Remains, rules: Rules) -> tuple[Remains, Owners]:
    """Close the seam between two boxes, and merge on until only the union's rim has to wait."""
    axis = next(axis for axis, span in enumerate(first.box) if span != second.box[axis])
    box = (*first.box[:axis], slice(first.box[axis].start, second.box[axis].stop))
    box += first.box[axis + 1 :]
    count = len(first.graph.nodes)
    faces = {}
    for side in inner_faces(box, rules.shape):
        before, after = first.faces.get(side), second.faces.get(side)
        if after:
            after = after._replace(regions=after.regions + np.int32(count) * (after.regions >= 0))
        parts: list[Any] = [before, after] if side[0] != axis else [after if side[1] else before]
        faces[side] = Face(*(np.concatenate(each, axis) for each in zip(*parts, strict=True)))
    rim = np.concatenate([np.empty(0, np.int32), *(f.regions.ravel() for f in faces.values())])
    tile = _Joined([first.graph, second.graph], _seam(first, second, axis, rules), rim)
    graph, owners, error = _merge_joined(tile, _regions_to_keep(box, rules), rules)
    renumbered = np.append(owners, np.int32(-1))
    faces = {side: Face(renumbered[face.regions], face.values) for side, face in faces.items()}
    remains = Remains(box, graph, faces, first.error + second.error + error)
    return remains, Owners(owners[:count], owners[count:])


def _merge_pixels(
    values: NDArray[Any], mask: NDArray[np.bool_], box: Window, rules: Rules
) -> tuple[Remains, Numbers]:
    """What remains of one tile, and the region of each pixel in `mask`."""
    sides = inner_faces(box, rules.shape)
    tile = GridTile(rules.grid, values, mask, sides, rules.origin, rules.span, rules.softness)
    merged = merge_tile(tile, rules.criterion, _regions_to_keep(box, rules))
    faces, rim = {}, merged.rim
    for axis, end in sides:
        layer = values[..., : None if rules.softness else 0].take([end], axis)
        shape = layer.swapaxes(0, axis).shape[:-1]
        regions, rim = np.split(rim, [math.prod(shape)])
        faces[axis, end] = Face(regions.reshape(shape).swapaxes(0, axis), layer)
    return Remains(box, merged.graph, faces, _error_of(merged)), _owners_of(merged)


def _merge_joined(tile: _Joined, keep: int, rules: Rules) -> tuple[RegionGraph, Numbers, float]:
    """The merged graph, the owner of each old region, and the rise in error."""
    merged = merge_tile(tile, rules.criterion, keep)
    graph, owners, error = merged.graph, _owners_of(merged), _error_of(merged)
    for _ in range(MOST_RETRIES):
        if len(graph.nodes) <= keep + WAITING_PER_RIM_PIXEL * len(tile.rim):
            break
        # Specks on a flat background would otherwise all wait for the last level.
        weights, rim = graph.moments[:, WEIGHT], owners[tile.rim[tile.rim >= 0]]
        rim = rim[weights[rim] < VAST * np.median(weights)]
        merged = merge_tile(_Joined([graph], graph.edges[:0], rim), rules.criterion, keep)
        graph, owners, error = merged.graph, _owners_of(merged)[owners], error + _error_of(merged)
        if not len(merged.merges):
            break
    return graph, owners, error


def _seam(first: Remains, second: Remains, axis: int, rules: Rules) -> Numbers:
    """The edges between two boxes, as those between the two layers of a thin image."""
    faces = first.faces[axis, -1], second.faces[axis, 0]
    regions, values = (np.concatenate(each, axis) for each in zip(*faces, strict=True))
    cuts = [[slice(0, size)] for size in regions.shape]
    cuts[axis] = [slice(0, 1), slice(1, 2)]
    rims = [
        (face.regions.swapaxes(0, axis).ravel(), len(remains.graph.nodes))
        for face, remains in zip(faces, (first, second), strict=True)
    ]
    mask = regions >= 0
    return seam_edges(rules.grid, _features(values, mask, rules), mask, cuts, rims, rules.softness)


def _features(values: NDArray[Any], mask: NDArray[np.bool_], rules: Rules) -> Features:
    features = Features(values, mask, rules.origin, rules.span, rules.criterion.light_bands)
    # A part must keep to the scale of the whole, and not look for outliers of its own.
    vars(features)["inliers"] = Inliers(mask, rules.origin, rules.span)
    return features


def _regions_to_keep(box: Window, rules: Rules) -> int:
    share = math.prod(span.stop - span.start for span in box) / math.prod(rules.shape)
    return max(int(rules.top_regions * min(UNEVENNESS * share, MARGIN)), TILE_REGIONS)


def _owners_of(merged: MergedTile) -> Numbers:
    """The remaining region that each leaf of a tile is part of."""
    nodes = merged.graph.nodes
    owners = np.empty(len(merged.merges) + len(nodes), np.int32)
    owners[nodes[:, FIRST_LEAF]] = np.arange(len(nodes))
    leaf_order.inherit_labels(merged.merges, owners)
    return owners


def _error_of(merged: MergedTile) -> float:
    return float(merged.merges.view(np.float32)[:, COST].sum(dtype=np.float64))
