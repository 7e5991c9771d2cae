"""The colours of an image as moments in a grid, which is all that fitting a palette needs.

The colour cube is cut into blocks, and a `Grid` holds for each the mask of the bits that tell
its cells apart. So a grid can be fine where pixels crowd and coarse where they are few, and it can
sample the crowds while it counts every pixel of a rare colour.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spans, spread
from huetree.kernels.palettes.conversion import pack_all
from huetree.kernels.palettes.histogram_table import (
    BATCH_SIZE,
    BLOCKS,
    OPAQUE_BLOCKS,
    HistogramTable,
    find_blocks,
)

# Level 0 keeps four bits of each channel, and level 12 all. Green gains first, alpha with it.
_MASKS = np.array(
    [
        sum((256 - (16 >> (level + lead) // 3)) << 8 * at for at, lead in enumerate((1, 2, 0, 2)))
        for level in range(13)
    ],
    np.uint32,
)
# Least squares puts entries at a density of about this power of the pixels' own.
CROWDING = 0.7
# Enough pixels to tell the crowded blocks, and how many of them make a block safe to sample.
PROBES, COMMON = 8192, 3
# Tasks are few, as their cells must be added up afterwards, and none takes over a second.
TASKS, LEAST_TASK, LARGEST_TASK = 4, 200_000, 4_000_000
FIRST_CAPACITY = 1 << 14
_NO_WEIGHTS = np.empty(0, np.uint16)


@dataclass(frozen=True, eq=False)
class Histogram:
    """The occupied cells of a grid.

    `samples` is `(N, 4)` uint8: a real RGBA colour from each cell. `moments` is `(N, 5)` int64:
    each cell's weight and its four channel sums. All transparent pixels count as (0, 0, 0, 0).
    """

    samples: NDArray[np.uint8]
    moments: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, cells: NDArray[np.bool_] | NDArray[np.intp]) -> "Histogram":
        cells = np.flatnonzero(cells) if cells.dtype == bool else cells
        return Histogram(self.samples.take(cells, axis=0), self.moments.take(cells, axis=0))

    @classmethod
    def of_colors(
        cls, colors: NDArray[np.uint8], counts: NDArray[np.intp] | int = 1
    ) -> "Histogram":
        """A cell for each of `(N, 4)` colours."""
        moments = np.empty((len(colors), 5), np.int64)
        moments[:, 0] = counts
        for channel in range(4):
            np.multiply(colors[:, channel], moments[:, 0], out=moments[:, 1 + channel])
        return cls(colors, moments)

    def by_color(self) -> "Histogram":
        """The cells by their samples' red, green and blue, so that ties go to the lowest."""
        keys = packed(self.samples).byteswap()
        return self if (keys[1:] > keys[:-1]).all() else self[np.argsort(keys)]

    def mean_colors(self, labels: NDArray[np.integer] | None = None) -> NDArray[np.uint8]:
        """The RGBA mean of each cell, or of the cells of each label from 0 up."""
        sums = (
            self.moments.T
            if labels is None
            else [np.bincount(labels, column) for column in self.moments.T]
        )
        return np.asarray(np.rint(np.divide(sums[1:], sums[0])).T, np.uint8, order="C")

    @property
    def weights(self) -> NDArray[np.float64]:
        return self.moments[:, 0].astype(np.float64)


class Grid(NamedTuple):
    """For each block, its mask, and how many of its pixels to pass over for each one counted."""

    masks: NDArray[np.uint32]
    skips: NDArray[np.uint8]


def even_grid(bits: int = 8) -> Grid:
    """The grid of 4 to 8 bits a channel. With 8, the cells are the distinct colours."""
    return Grid(np.full(BLOCKS, _MASKS[3 * (bits - 4)]), np.zeros(BLOCKS, np.uint8))


def adapted_grid(
    colors: NDArray[np.uint8], weights: NDArray[np.float64], cells: int, stride: int = 1
) -> Grid:
    """A grid that shares out about `cells` cells as a palette for `(N, C)` colours would need them.

    Roughly half of them come to be occupied. No block goes without, so no rare colour is lost.
    Opaque blocks that hold several of the colours are sampled, at up to `stride`.
    """
    keys = packed(colors)
    totals = np.bincount(block_numbers(keys), weights * (keys > 0), BLOCKS)
    occupied = np.flatnonzero(totals)
    shares = totals[occupied] ** CROWDING
    levels = np.rint(np.log2(cells * shares / shares.sum())).clip(0, len(_MASKS) - 1)
    grid = even_grid(4)
    grid.masks[occupied] = _MASKS[levels.astype(np.intp)]
    # One transparent pixel among soft ones must be seen, as it needs an entry of its own.
    grid.skips[:OPAQUE_BLOCKS][totals[:OPAQUE_BLOCKS] >= COMMON] = (
        1 << max(stride.bit_length() - 1, 0)
    ) - 1
    return grid


def probe_grid(
    pixels: NDArray[np.uint8], weights: NDArray[np.uint16] | None, cells: int, samples: int
) -> Grid:
    """`adapted_grid`, judged from a few of the `(H, W, C)` pixels, that takes about `samples`."""
    flat = pixels.reshape(-1, pixels.shape[-1])
    spaced = spaced_evenly(pixels.shape, PROBES)
    probes = flat[spaced]
    if weights is not None:  # a sample might miss the few pixels that matter
        return adapted_grid(probes, weights.reshape(-1)[spaced].astype(float), cells)
    return adapted_grid(probes, np.ones(len(probes)), cells, min(len(flat) // samples, 256))


def spaced_evenly(shape: tuple[int, ...], count: int) -> slice:
    """About `count` pixels of a flattened picture, from all its rows and columns."""
    step = max(shape[0] * shape[1] // count, 1)
    while math.gcd(step, shape[1]) > 1:  # or only a few columns would be seen
        step += 1
    return slice(None, None, step)


def block_numbers(colors: NDArray[np.uint32]) -> NDArray[np.int32]:
    """The block that each packed colour falls in."""
    blocks = np.empty(colors.shape, np.int32)
    find_blocks(colors.reshape(-1), blocks.reshape(-1))
    return blocks


def gather(
    pixels: NDArray[np.uint8],
    grid: Grid,
    weights: NDArray[np.uint16] | None = None,
    threads: int | None = None,
) -> Histogram:
    """Count `(H, W, C)` pixels, with `(H, W)` weights above 0, in order of first appearance."""
    flat = pixels.reshape(-1, pixels.shape[-1])

    def count_span(span: slice) -> Cells:
        part = flat[span]
        part_weights = _NO_WEIGHTS if weights is None else weights.reshape(-1)[span]
        cells = Cells(grid, min(len(part), FIRST_CAPACITY))
        while (done := cells.table.add_pixels(part, part_weights, grid.skips)) < len(part):
            part, part_weights = part[done:], part_weights[done:]
            cells = Cells(grid, 4 * len(cells.table)).add(cells.histogram())
        return cells

    size = min(max(len(flat) // TASKS + 1, LEAST_TASK), LARGEST_TASK)
    total, *others = spread(count_span, spans(len(flat), size), threads)
    for other in others:
        total = total.add(other.histogram())
    return total.histogram()


def exact_histogram(pixels: NDArray[np.uint8]) -> Histogram:
    """The finest histogram, by colour. Where colours are many, sorting beats a table."""
    keys = packed(pixels).reshape(-1).byteswap(inplace=True)
    keys.sort()
    starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    return Histogram.of_colors(unpacked(keys[starts].byteswap()), np.diff(starts, append=len(keys)))


def combine(histograms: Sequence[Histogram], grid: Grid) -> Histogram:
    """Add up histograms in `grid`. A cell goes, whole, where its sample falls."""
    cells = Cells(grid, sum(map(len, histograms)))
    for histogram in histograms:
        cells = cells.add(histogram)
    return cells.histogram()


class Cells:
    """A hash table of cells, with its arrays."""

    def __init__(self, grid: Grid, capacity: int) -> None:
        self.grid = grid
        capacity += 2 * BATCH_SIZE  # a table stops one batch of pixels short of the end
        self.samples = np.empty(capacity, np.uint32)
        self.moments = np.empty((capacity, 5), np.int64)
        slots = np.zeros(2 << capacity.bit_length(), np.uint32)
        keys = np.empty_like(self.samples)
        self.table = HistogramTable(grid.masks, slots, keys, self.samples, self.moments)

    @classmethod
    def of(cls, histogram: Histogram, least_capacity: int = 0) -> "Cells":
        """The cells of a histogram in the finest grid, to look colours up in."""
        return cls(even_grid(), max(len(histogram), least_capacity)).add(histogram)

    def add(self, histogram: Histogram) -> "Cells":
        """These cells with the histogram's added, or if there is no room a larger copy."""
        needed = len(self.table) + len(histogram)
        if needed > len(self.samples):
            return Cells(self.grid, needed * 3 // 2).add(self.histogram()).add(histogram)
        self.table.add_cells(packed(histogram.samples), histogram.moments)
        return self

    def look_up(self, colors: NDArray[np.uint32]) -> NDArray[np.int32]:
        """In the finest grid, the cell of each packed colour, or -1 where there is none."""
        cells = np.empty(colors.shape, np.int32)
        self.table.look_up(colors.reshape(-1), cells.reshape(-1))
        return cells

    def histogram(self) -> Histogram:
        count = len(self.table)
        return Histogram(unpacked(self.samples[:count]), self.moments[:count])


def packed(colors: NDArray[np.uint8]) -> NDArray[np.uint32]:
    """`(..., C)` colours as one integer each, as the kernels hold them."""
    out = np.empty(colors.shape[:-1], np.uint32)
    if out.size:
        pack_all(np.ascontiguousarray(colors).reshape(out.size, -1), out.reshape(-1))
    return out


def unpacked(colors: NDArray[np.uint32]) -> NDArray[np.uint8]:
    """Packed colours as `(N, 4)` RGBA."""
    return colors.astype("<u4", copy=False).view(np.uint8).reshape(-1, 4)
