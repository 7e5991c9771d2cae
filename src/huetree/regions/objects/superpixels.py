"""The graph of an image's superpixels, with the cues of each and of each border."""

import math
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import look_up
from huetree.core.progress import advance
from huetree.core.threads import spread
from huetree.core.trees import Tree
from huetree.kernels.regions.objects import cues
from huetree.regions.merging.borders import FramedLabels
from huetree.regions.merging.grid import Grid
from huetree.regions.objects.cues import Histogram, find_histograms_and_edges
from huetree.regions.objects.thumbnail import Plane, Thumbnail

# The kernel compares histograms this many bins at a time.
LANES = 8
PIXELS_PER_CALL = 1 << 22


class SuperpixelGraph(NamedTuple):
    """Areas are shares of the whole, and lengths shares of its side, at any size of image.

    Attributes:
        labels: each region's label in the cut.
        regions: rows of area, perimeter, perimeter on the outside, and histograms.
        bounds: the columns at which the histograms begin, and the last ends.
        ends: the two regions of each border.
        borders: rows of length and the mean of each cue.
        colorfulness: as `Thumbnail` has it.
    """

    labels: NDArray[np.int32]
    regions: Plane
    bounds: NDArray[np.int32]
    ends: NDArray[np.int32]
    borders: Plane
    colorfulness: float


def describe_superpixels(
    tree: Tree,
    count: int,
    labels: NDArray[np.int32],
    thumbnail: Thumbnail,
    grid: Grid,
    threads: int | None,
) -> SuperpixelGraph:
    """The graph of `labels`, the cut of `tree` at `count`, less those that touch no other."""
    parts = tree.ancestors(count, tree.roots)
    touching = np.flatnonzero(np.bincount(parts)[parts] > 1).astype(np.int32)
    numbers = np.zeros(count + 1, np.int32)
    numbers[touching] = np.arange(1, len(touching) + 1)
    labels = labels[thumbnail.window]
    framed, cells = FramedLabels.empty(labels.shape), FramedLabels.empty(labels.shape)
    framed.inside[...] = labels if len(touching) == count else look_up(numbers, labels)
    cells.inside[...] = thumbnail.cells()

    histograms, maps = find_histograms_and_edges(thumbnail.planes, threads)
    counts = spread(lambda each: _count(framed, cells, each, len(touching)), histograms, threads)
    areas = counts[0].sum(axis=1, keepdims=True)
    first, second, sums = _sum_borders(framed, cells, maps, grid, len(touching))
    dimensions = sum(size > 1 for size in labels.shape)
    lengths = sums[:, 0] / float(areas.sum()) ** (1 - 1 / dimensions)
    perimeters = sum(np.bincount(end, lengths, len(areas) + 1)[1:] for end in (first, second))
    outside = np.bincount(second, lengths * (first == 0), len(areas) + 1)[1:]
    regions = [areas / areas.sum(), perimeters, outside, *(each / areas for each in counts)]

    inner = first > 0
    ends = np.column_stack([first[inner], second[inner]]) - 1
    persistence = parting_splits(tree, count, touching[ends]) ** -0.5
    borders = [lengths[inner], sums[inner, 1:] / sums[inner, :1], persistence]
    return SuperpixelGraph(
        touching,
        np.column_stack(regions).astype(np.float32),
        np.array(list(accumulate((each.shape[1] for each in counts), initial=3)), np.int32),
        ends.astype(np.int32),
        np.column_stack(borders).astype(np.float32),
        thumbnail.colorfulness,
    )


def _count(labels: FramedLabels, cells: FramedLabels, histogram: Histogram, count: int) -> Plane:
    counts = np.zeros((count + 1, math.ceil(histogram.size / LANES) * LANES), np.int32)
    for span in labels.spans(PIXELS_PER_CALL):
        cues.count_bins(labels.flat[span], cells.flat[span], histogram.bins, counts)
        advance()
    found = counts[1:].astype(np.float32)
    if histogram.shares is not None:
        # Not a matrix product, whose last bits depend on the number of threads.
        used = found[:, : histogram.size]
        used[...] = np.einsum("rb,bc->rc", used, histogram.shares)
    return found


def _sum_borders(
    labels: FramedLabels, cells: FramedLabels, maps: Plane, grid: Grid, count: int
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
    """Each two labels that touch, where 0 is the outside, and their length and sums of `maps`."""
    rows = np.zeros((count + 1, count + 1), np.int32)
    sums = np.zeros((1 + count * (count + 1) // 2, 1 + len(maps)))
    for span in labels.spans(PIXELS_PER_CALL):
        for step, length in zip(*grid.steps(labels.shape), strict=True):
            pixels = labels.flat, cells.flat, span.start, span.stop
            cues.sum_borders(*pixels, step, length, maps, rows, sums)
            advance()
    rows[0, 0] = 0
    first, second = np.divmod(np.flatnonzero(rows > 0), count + 1)
    return first, second, sums[rows[first, second]]


def parting_splits(tree: Tree, count: int, pairs: NDArray[np.int32]) -> NDArray[np.intp]:
    """The split, from 1 at the top, that parts each sorted pair of labels of the cut at `count`."""
    splits = np.append(np.argsort(tree.starts[:count]), 0)
    return np.asarray(np.minimum.reduceat(splits, pairs.reshape(-1))[::2] - tree.roots + 1)
