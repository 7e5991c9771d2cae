"""A head start for compact regions: calm areas of a tile merge into small boxes first.

Under tension the first merges there follow shape far more than value, so a fixed order serves.
Pixels that differ are left to the graph, which then has a fraction of its edges.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.moments import row_width
from huetree.kernels.regions import blocks
from huetree.regions.merging.graph import Criterion, Workspace
from huetree.regions.merging.grid import Grid, GridTile, Window, fill_unmasked, framed_shape

# Two halves merge if that costs at most this many times the square of the tension: in a plane, and
# in a volume, whose regions are far larger beside a box.
CALM_PLANE, CALM_VOLUME = 2.0, 8.0
# Nor may it cost over this many times the noise, or a faint edge in a clean image would be lost.
NOISE = 16
NOISE_SAMPLES = 1024
# A box is at most this many pixels wide, if they are cubes.
BOX_SIDE = 4
# A smaller tile has little time to save, and regions not much larger than boxes.
LEAST_PIXELS = 512
# The square of any less would vanish in a level, which is a float32.
LEAST_TENSION = 1e-18


def load_blocks(
    tile: GridTile, criterion: Criterion
) -> tuple[Workspace, NDArray[np.int32], NDArray[np.int32]]:
    """As `tile.load`, with the boxes merged. Their merges are the first rows of the last array."""
    shape, values = tile.labels.shape, tile.rows()
    framed, inside, corners, offsets, faces = _plan(tile.grid, shape)
    pixels = len(values)
    labels, numbers = np.zeros(framed, np.int32), np.full(framed, -1, np.int32)
    labels[inside] = tile.labels
    fill_unmasked(numbers[inside], tile.labels, np.arange(pixels, dtype=np.int32))
    flat, owners = (labels.reshape(-1), numbers.reshape(-1)), np.empty(pixels + 1, np.int32)
    steps, lengths = tile.grid.steps(framed)

    space = Workspace.empty(pixels, pixels * len(steps), row_width(values.shape[1]))
    calm = CALM_VOLUME if criterion.dimensions > 2 else CALM_PLANE
    most_cost = min(calm * criterion.tension**2, NOISE * _noise(values, tile.span))
    plan = corners, offsets, faces, tuple(criterion), most_cost
    # Borders favour the sides of boxes, so in a plane the rim is kept apart, and none ends at a
    # seam. A volume has too much rim for that, and its seams are sides like any other.
    apart = labels.copy()
    for axis, end in tile.faces if len(shape) == 2 else ():
        apart[inside].swapaxes(0, axis)[end] = -tile.labels.swapaxes(0, axis)[end].astype(np.int32)
    count = blocks.merge_blocks(
        values,
        tile.origin,
        tile.span,
        apart.reshape(-1),
        flat[1],
        *plan,
        space.moments,
        space.nodes,
        space.merges,
        owners,
    )
    edges = blocks.link_blocks(
        values,
        tile.span,
        tile.softness,
        *flat,
        owners,
        steps,
        lengths.astype(np.float32),
        space.edges,
    )
    owners[-1] = -1
    rest = space._replace(
        moments=space.moments[:count],
        nodes=space.nodes[:count],
        edges=space.edges[:edges],
        merges=space.merges[pixels - count :],
    )
    return rest, owners[tile.rim(numbers[inside])], space.merges


def _noise(values: NDArray[Any], span: float) -> float:
    """The upper quartile of the cost of merging a pixel with the next."""
    step = len(values) // NOISE_SAMPLES | 1
    apart = np.subtract(values[1::step], values[:-1:step], dtype=np.float64) / span
    costs = np.sort((apart**2).sum(axis=1)) / 2
    return float(costs[len(costs) * 3 // 4]) if len(costs) else 0.0


@lru_cache
def _plan(
    grid: Grid, shape: tuple[int, ...]
) -> tuple[tuple[int, ...], Window, NDArray[np.int32], NDArray[np.int32], NDArray[np.float32]]:
    """A shape with whole boxes and a frame, the tile's place in it, and what the kernel takes."""
    spacing = np.array(grid.spacing or (1,) * grid.dimensions, np.float64)
    spacing /= math.prod(spacing) ** (1 / grid.dimensions)
    long = [axis for axis in reversed(range(len(shape))) if shape[axis] > 1]
    sides, places, faces = np.ones(len(shape), int), np.zeros((1, len(shape)), int), []
    while len(places) < BOX_SIDE ** len(long):
        # A box doubles along the axis on which it is thinnest.
        axis = min(long, key=lambda axis: sides[axis] * spacing[axis])
        if sides[axis] >= shape[axis]:
            break
        faces.append(len(places) / sides[axis] / spacing[axis])
        places = np.concatenate([places, places + sides * (np.arange(len(shape)) == axis)])
        sides[axis] *= 2
    # In a plane, the first whole box starts behind the rim.
    starts = (sides - 1) * (np.array(shape) > 2 * sides) * (len(shape) == 2)
    counts = -(-(starts + shape) // sides)
    framed = tuple(np.maximum(counts * sides, starts + framed_shape(shape)).tolist())
    inside = tuple(map(slice, starts.tolist(), (starts + shape).tolist()))
    corners = np.indices(tuple(counts)).reshape(len(shape), -1) * sides[:, None]
    firsts, offsets = (
        np.asarray(np.ravel_multi_index(each, framed), np.int32) for each in (corners, places.T)
    )
    return framed, inside, firsts, offsets, np.array(faces, np.float32)
