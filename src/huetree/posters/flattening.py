"""From a quantized picture to flat areas: smooth borders, no specks, and colours fitted anew."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import look_up
from huetree.core.color import Space
from huetree.core.threads import spans, spread
from huetree.kernels.core import components
from huetree.kernels.posters import smoothing
from huetree.kernels.posters.specks import Specks
from huetree.palettes.clusters import distances_to, sum_moments
from huetree.palettes.points import Points, colors_at, place
from huetree.palettes.remap_buffers import RemapBuffers, index_type

PIXELS_PER_TASK = 1 << 16
# The pixels that specks may visit between two looks at Ctrl-C.
WORK_PER_STEP = 1 << 20
# The prices of a neighbour's vote and of a unit of border, in mean squared errors of a pixel.
VOTE, BORDER = 0.5, 1.5
# An edge is sharp if its sides differ by this many mean squared errors, and at least by this.
SHARP_EDGE, LEAST_EDGE = 64.0, 24.0**2
# A lone strong detail is worth this many times the error of losing it: the eye misses it more.
# It is not strong if it stands out by less than so many units of border.
DETAIL_WORTH, FAINT = 5.0, 8.0
# Growth can cut other areas apart. After so many rounds of mending that, specks only join.
GROWING_ROUNDS = 2


def flatten(
    buffers: RemapBuffers, least_area: int, fixed: int
) -> tuple[NDArray[Any], NDArray[np.uint8]]:
    """The `(H, W)` indices and the colours of the poster. The first `fixed` colours stay."""
    colors, space = buffers.colors, buffers.space
    # The frame spares the kernels all tests for the picture's edge.
    labels = np.pad(buffers.indices.astype(np.int32), 1, constant_values=-1)
    inner = labels[1:-1, 1:-1]
    transparent = look_up(colors[:, 3] == 0, buffers.indices)
    inner[transparent] = -1
    framed = np.pad(buffers.pixels, ((1, 1), (1, 1), (0, 0)))
    points = place(framed, space)

    refitted, error = _refitted(points, labels, colors, fixed, space, buffers.threads)
    if least_area > 1:
        entries = place(refitted, space)
        _unblend(points, labels, max(SHARP_EDGE * error, LEAST_EDGE), buffers.threads)
        for stride in _strides(least_area):
            labels = _smoothed(points, labels, entries, stride, VOTE * error, buffers.threads)
        _remove_specks(points, labels, entries, least_area, BORDER * error)
        del points  # they no longer hold the blends
        refitted, _ = _refitted(
            place(framed, space), labels, refitted, fixed, space, buffers.threads
        )
    inner = labels[1:-1, 1:-1]
    inner[transparent] = buffers.indices[transparent]
    return _compacted(inner, refitted, fixed)


def _compacted(
    indices: NDArray[np.int32], colors: NDArray[np.uint8], fixed: int
) -> tuple[NDArray[Any], NDArray[np.uint8]]:
    """Drop the entries that lost all their pixels, or that came to equal an earlier one."""
    used = np.zeros(len(colors), bool)
    used[indices] = True
    kept = [color.tobytes() for color in colors[:fixed]]
    numbers = np.arange(len(colors))
    for entry in np.flatnonzero(used[fixed:]) + fixed:
        if (color := colors[entry].tobytes()) not in kept:
            kept.append(color)
        numbers[entry] = kept.index(color)
    table = np.frombuffer(b"".join(kept), np.uint8).reshape(-1, 4)
    return look_up(numbers.astype(index_type(len(kept))), indices), table


def _unblend(points: Points, labels: NDArray[np.int32], least: float, threads: int | None) -> None:
    """Make each pixel that blends the two sides of an edge a copy of the nearer side.

    Left alone, such pixels form long slivers of a third colour.
    """
    steps = np.zeros(labels.shape, np.int32)
    spread(
        lambda rows: smoothing.find_blends(points, labels, least, rows.start, steps[rows]),
        spans(len(labels), PIXELS_PER_TASK // labels.shape[1]),
        threads,
    )
    blends = np.flatnonzero(steps)
    sources = blends + steps.reshape(-1)[blends]
    for flat in (points.reshape(-1, 4), labels.reshape(-1)):
        flat[blends] = flat.take(sources, axis=0)


def _strides(least_area: int) -> list[int]:
    """Votes go from the scale of the least area down to that of single pixels."""
    widest = max(round(math.log2(math.sqrt(least_area) / 8)), 0)
    return [1 << power for power in range(widest, -1, -1)] + [1, 1]


def _smoothed(
    points: Points,
    labels: NDArray[np.int32],
    entries: Points,
    stride: int,
    worth: float,
    threads: int | None,
) -> NDArray[np.int32]:
    out = np.empty_like(labels)
    spread(
        lambda rows: smoothing.vote(points, labels, entries, stride, worth, rows.start, out[rows]),
        spans(len(labels), PIXELS_PER_TASK // labels.shape[1]),
        threads,
    )
    return out


def _remove_specks(
    points: Points, labels: NDArray[np.int32], entries: Points, least_area: int, border: float
) -> None:
    flat, areas = labels.reshape(-1), np.empty_like(labels)
    specks = Specks(points.reshape(-1, 4), entries, flat, labels.shape[1], least_area, border)
    rounds, changes = 0, 1
    while changes:
        count = components.number_areas(labels, False, areas)
        sizes, firsts = np.zeros(count, np.int32), np.empty(count, np.intp)
        components.measure_areas(areas.reshape(-1), sizes, firsts)
        small = np.flatnonzero((sizes < least_area) & (flat[firsts] >= 0))
        small = small[np.argsort(sizes[small], kind="stable")]
        if rounds == 0:
            details = firsts[small[sizes[small] * (DETAIL_WORTH + 2) > least_area]]
            for span in spans(len(details), WORK_PER_STEP // least_area):
                specks.keep_details(details[span], DETAIL_WORTH, FAINT * border)
        may_grow, below, changes = rounds < GROWING_ROUNDS, 1, int(rounds == 0 and len(small) > 0)
        # Smallest first. An area that has outgrown its class waits for the next round.
        while below < least_area:
            first, below = np.searchsorted(sizes[small], below), min(4 * below, least_area)
            seeds = firsts[small[first : np.searchsorted(sizes[small], below)]]
            for span in spans(len(seeds), WORK_PER_STEP // (16 * below)):
                changes += specks.remove(seeds[span], min(4 * below, least_area), may_grow)
        rounds += 1


def _refitted(
    points: Points,
    labels: NDArray[np.int32],
    colors: NDArray[np.uint8],
    fixed: int,
    space: Space,
    threads: int | None,
) -> tuple[NDArray[np.uint8], float]:
    """Each entry as the mean of its pixels, and the mean squared error before that."""
    # The frame and the transparent pixels are counted in a row of their own, in front.
    entries = place(np.concatenate([colors[:1], colors]), space)
    flat_points, flat_labels = points.reshape(-1, 4), labels.reshape(-1)

    def add_up(span: slice) -> NDArray[np.float64]:
        part, numbers = flat_points[span], flat_labels[span] + 1
        errors = distances_to(entries, part, numbers)
        # A pixel's fourth axis is 0, which leaves room to add up the errors.
        moments = sum_moments(part, np.ones(len(part)), numbers, len(entries))
        moments[:, 4] = np.bincount(numbers, errors, len(entries))
        return np.column_stack([moments, np.bincount(numbers[errors == 0], minlength=len(entries))])

    size = max(PIXELS_PER_TASK, 16 * len(colors))
    totals = np.sum(spread(add_up, spans(labels.size, size), threads), axis=0)[1:]
    counts, errors, exact = totals[:, [0, 4, 5]].T
    means = np.zeros((len(colors), 4), np.float32)
    means[:, :3] = totals[:, 1:4] / np.maximum(counts, 1)[:, None]
    # An entry that is just the colour of half its pixels, such as white paper, stays.
    moved = (2 * exact < counts) & (np.arange(len(colors)) >= fixed)
    refitted = np.where(moved[:, None], colors_at(means, space), colors)
    return refitted, float(errors.sum() / max(counts.sum(), 1))
