"""A grid of pixels in any dimension, as a source of region graphs."""

import math
from functools import cache, lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import for_kernels
from huetree.core.moments import row_width
from huetree.core.threads import spans
from huetree.kernels.regions import pixel_graph
from huetree.regions.merging.graph import Workspace

Offset = tuple[int, ...]
Window = tuple[slice, ...]


class Grid(NamedTuple):
    """Which pixels are neighbours, and how much border lies between two.

    Attributes:
        dimensions: the number of axes.
        connectivity: the neighbours of a pixel: 4 or 8 in a plane, and 6, 18 or 26 in a volume.
        spacing: the distance between pixels along each axis, in any unit. None is 1 on all.
    """

    dimensions: int
    connectivity: int
    spacing: tuple[float, ...] | None = None

    @property
    def offsets(self) -> tuple[Offset, ...]:
        """Where a pixel's earlier neighbours lie: in its row, then its plane, and so on."""
        return _offsets(self.dimensions, self.connectivity)

    @property
    def lengths(self) -> NDArray[np.float64]:
        """The border across each offset, in units that give a pixel a size of 1.

        The pairs that cross a flat border along an axis add up to its true length or area.
        """
        return _lengths(self.offsets, self.spacing or (1,) * self.dimensions)

    def steps(self, shape: tuple[int, ...]) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """How far back each earlier neighbour lies in a flattened array, and its border.

        An axis of length 1 has no neighbours, so it needs no frame.
        """
        return _steps(self, shape)


class GridTile(NamedTuple):
    """A block of pixels, each joined to its neighbours with the same label.

    Attributes:
        values: `(..., C)`, which the graph holds as `(values - origin) / span`.
        labels: a mask, or any partition. Label 0 is left out.
        faces: the axis and the end, 0 or -1, of each face that touches another tile. The rim
            lists their pixels in turn.
        softness: as `soften_borders` takes it, or 0 to leave borders their full length.
    """

    grid: Grid
    values: NDArray[Any]
    labels: NDArray[Any]
    faces: tuple[tuple[int, int], ...]
    origin: float
    span: float
    softness: float

    def load(self) -> tuple[Workspace, NDArray[np.int32]]:
        framed = np.zeros(framed_shape(self.labels.shape), np.int32)
        inside = tuple(map(slice, self.labels.shape))
        framed[inside] = self.labels
        values, (steps, lengths) = self.rows(), self.grid.steps(framed.shape)
        count = len(values)
        space = Workspace.empty(count, count * len(steps), row_width(values.shape[1]))
        pixel_graph.load_pixels(values, self.origin, self.span, space.moments, space.nodes)
        numbers = np.empty_like(framed)
        edges = pixel_graph.link_pixels(
            framed.reshape(-1), steps, lengths.astype(np.float32), numbers.reshape(-1), space.edges
        )
        space = space._replace(edges=space.edges[:edges])
        if self.softness:
            pixel_graph.soften_borders(space.moments, space.edges, self.softness)
        return space, self.rim(numbers[inside])

    def rows(self) -> NDArray[Any]:
        """The values of the pixels that take part, in reading order."""
        values = for_kernels(self.values).reshape(self.labels.size, -1)
        return values if self.labels.all() else values.compress(self.labels.reshape(-1), axis=0)

    def rim(self, numbers: NDArray[np.int32]) -> NDArray[np.int32]:
        """The `numbers` of the pixels on each of the faces in turn."""
        rim = [numbers.swapaxes(0, axis)[end].reshape(-1) for axis, end in self.faces]
        return np.concatenate([np.empty(0, np.int32), *rim])


def fill_unmasked(target: NDArray[np.int32], labels: NDArray[Any], values: NDArray[Any]) -> None:
    """Write `values`, in reading order, where `labels` is not 0."""
    if len(values) == target.size:
        target[...] = values.reshape(target.shape)
    else:
        target[labels != 0] = values


def connectivities(dimensions: int) -> list[int]:
    """The neighbours of a pixel if they may differ from it along one axis, two, and so on."""
    counts = [math.comb(dimensions, axes) << axes for axes in range(1, dimensions + 1)]
    return [sum(counts[: axes + 1]) for axes in range(dimensions)]


def framed_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """With a layer at the end of each axis, which also comes before the next row."""
    return tuple(size + (size > 1) for size in shape)


def cut_axes(shape: tuple[int, ...], pixels: int) -> list[list[slice]]:
    """Cut each axis so that tiles are near cubes of at most so many pixels."""
    sides = {}
    # What a short axis cannot use goes to the longer ones.
    for done, axis in enumerate(sorted(range(len(shape)), key=shape.__getitem__)):
        side = max(int(pixels ** (1 / (len(shape) - done)) + 1e-9), 1)
        sides[axis] = side
        pixels //= min(side, shape[axis])
    return [spans(size, sides[axis]) for axis, size in enumerate(shape)]


def inner_faces(window: Window, shape: tuple[int, ...]) -> tuple[tuple[int, int], ...]:
    """The faces of a window that do not lie on the outside of the whole."""
    return tuple(
        (axis, end)
        for axis, span in enumerate(window)
        for end, is_inner in ((0, span.start > 0), (-1, span.stop < shape[axis]))
        if is_inner
    )


@cache
def _offsets(dimensions: int, connectivity: int) -> tuple[Offset, ...]:
    most_axes = 1 + connectivities(dimensions).index(connectivity)
    return tuple(
        (*[0] * axis, -1, *rest)
        for axis in reversed(range(dimensions))
        for rest in product((-1, 0, 1), repeat=dimensions - axis - 1)
        if np.count_nonzero(rest) < most_axes
    )


@lru_cache
def _steps(grid: Grid, shape: tuple[int, ...]) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    offsets = np.array(grid.offsets)
    possible = ~offsets[:, np.equal(shape, 1)].any(axis=1)
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    return (-offsets[possible] @ strides).astype(np.int32), grid.lengths[possible]


def _lengths(offsets: tuple[Offset, ...], spacing: tuple[float, ...]) -> NDArray[np.float64]:
    faces = math.prod(spacing) ** (1 / len(spacing)) / np.array(spacing, np.float64)
    crosses = np.array(offsets, bool)
    # Each pair takes an even share of the least face that it crosses.
    lengths = np.where(crosses, faces, np.inf).min(axis=1) / crosses[:, 0].sum()
    # The pair straight across a face makes up the rest.
    straight = crosses.sum(axis=1) == 1
    lengths[straight] += crosses[straight] @ (faces - lengths @ crosses)
    return np.asarray(lengths)
