"""The edges between the tiles of a grid, found from their rims."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.moments import moment_rows
from huetree.kernels.regions import pixel_graph
from huetree.regions.features import Features
from huetree.regions.merging.graph import edge_rows
from huetree.regions.merging.grid import Grid, inner_faces

# Along an axis, the pixels that have a neighbour at each offset.
HAVE_NEIGHBOUR = {0: slice(None), 1: slice(None, -1), -1: slice(1, None)}


def seam_edges(
    grid: Grid,
    features: Features,
    labels: NDArray[Any],
    cuts: list[list[slice]],
    rims: Sequence[tuple[NDArray[np.int32], int]],
    softness: float,
) -> NDArray[np.int32]:
    """The edges across `cuts`, given each tile's rim and its count of regions, in reading order."""
    found = [edge_rows(np.empty(0), np.empty(0))]
    if len(rims) == 1:
        return found[0]
    for axis, regions in _regions_beside_seams(labels.shape, cuts, rims).items():
        starts = np.array([span.start for span in cuts[axis][1:]])
        layers = np.stack([starts - 1, starts])
        parts = labels.swapaxes(0, axis)[layers]
        values = features.values.swapaxes(0, axis)[layers] if softness else parts
        for offset, length in _crossings(grid, axis):
            before, after = _with_neighbours(0, offset, 1), _with_neighbours(1, offset, -1)
            linked = (parts[before] == parts[after]) & (parts[before] != 0)
            for earlier in range(axis):
                # A diagonal through a corner of tiles belongs to the first seam that it crosses.
                if offset[place := earlier or axis]:
                    linked.swapaxes(0, place)[[span.start - 1 for span in cuts[earlier][1:]]] = 0
            count = np.count_nonzero(linked)
            edges = edge_rows(np.arange(count), count + np.arange(count), length)
            if softness:
                pixels = np.concatenate([values[before][linked], values[after][linked]])
                pixel_graph.soften_borders(moment_rows(1, features.scaled(pixels)), edges, softness)
            edges[:, 0], edges[:, 1] = regions[before][linked], regions[after][linked]
            found.append(edges)
    return _added_up(np.concatenate(found)) if softness else np.concatenate(found)


def _with_neighbours(layer: int, offset: list[int], sign: int) -> tuple[Any, ...]:
    """The index of the pixels in one layer of all seams that have a neighbour that way."""
    return layer, slice(None), *(HAVE_NEIGHBOUR[sign * step] for step in offset[1:])


def _added_up(edges: NDArray[np.int32]) -> NDArray[np.int32]:
    """One edge for each pair. In pieces, the border between two boxes would seem short."""
    pairs = edges[:, :2].min(axis=1).astype(np.int64) << 32 | edges[:, :2].max(axis=1)
    _, firsts, members = np.unique(pairs, return_index=True, return_inverse=True)
    lengths, order = np.bincount(members, edges.view(np.float32)[:, 2]), np.argsort(firsts)
    return edge_rows(edges[firsts[order], 0], edges[firsts[order], 1], lengths[order])


def _regions_beside_seams(
    shape: tuple[int, ...], cuts: list[list[slice]], rims: Sequence[tuple[NDArray[np.int32], int]]
) -> dict[int, NDArray[np.int32]]:
    """For each axis that is cut, `(2, seams, ...)`: the regions before and after each seam."""
    layers = {
        axis: np.empty((2, len(spans) - 1, *_swapped(shape, axis)[1:]), np.int32)
        for axis, spans in enumerate(cuts)
        if len(spans) > 1
    }
    places = product(*(range(len(spans)) for spans in cuts))
    firsts = accumulate((count for _, count in rims), initial=0)
    for place, window, (rim, _), first in zip(places, product(*cuts), rims, firsts, strict=False):
        for axis, end in inner_faces(window, shape):
            side = (0, place[axis]) if end else (1, place[axis] - 1)
            face = layers[axis][(*side, *_swapped(window, axis)[1:], ...)]
            face[...], rim = first + rim[: face.size].reshape(face.shape), rim[face.size :]
    return layers


def _crossings(grid: Grid, axis: int) -> Iterator[tuple[list[int], float]]:
    """The offsets that lead forward along `axis`, with that axis first, and their borders."""
    forward = [
        (_swapped([step * offset[axis] for step in offset], axis), length)
        for offset, length in zip(grid.offsets, grid.lengths, strict=True)
        if offset[axis]
    ]
    # Ties go to the earlier edge, so the straight one comes first.
    yield from sorted(forward, key=lambda crossing: [step % 3 for step in crossing[0]])


def _swapped(items: Sequence[Any], axis: int) -> list[Any]:
    """The items in the order that `swapaxes(0, axis)` gives."""
    swapped = list(items)
    swapped[0], swapped[axis] = swapped[axis], swapped[0]
    return swapped
