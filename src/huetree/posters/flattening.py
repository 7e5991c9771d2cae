"""From a quantized picture to flat areas: smooth borders, no specks, and colours fitted anew."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import look_up
from huetree.core.color import Space
from huetree.core.progress import advance
from huetree.core.threads import spans, spread
from huetree.kernels.core import components
from huetree.kernels.posters import smoothing
from huetree.kernels.posters.specks import Specks
from huetree.palettes.clustering.clusters import distances_to, sum_moments
from huetree.palettes.points import Points, colors_at, place
from huetree.palettes.remap_buffers import RemapBuffers, index_type
from huetree.posters.framed import FramedPicture, framed_labels
from huetree.posters.mixing import Unmixed, unmix

PIXELS_PER_TASK = 1 << 16
# The pixels that specks may visit between two looks at Ctrl-C.
WORK_PER_STEP = 1 << 20
# The prices of a neighbour's vote and of a unit of border, in mean squared errors of a pixel.
VOTE, BORDER = 0.5, 1.5
# Beside a step this high, a pixel's error is that of a mix, and tells nothing of the noise.
SHARP_EDGE = 48
SAMPLES = 1 << 14
# Below this mean squared error, no vote could change a pixel visibly.
LEAST_ERROR = 0.5
# Without `min_area`, specks are sought up to this share of the picture, or this many pixels.
SPECK_SHARE, SPECK_AREA = 60 / (768 * 512), 32
# A lone strong detail is worth this many times the error of losing it: the eye misses it more.
# It is not strong if it stands out by less than so many units of border.
DETAIL_WORTH, FAINT = 5.0, 8.0
# Growth can cut other areas apart. After so many rounds of mending that, specks only join.
GROWING_ROUNDS = 2


def flatten(
    image: FramedPicture, buffers: RemapBuffers, fixed: int, min_area: int | None
) -> tuple[NDArray[Any], NDArray[np.uint8]]:
    """The `(H, W)` indices and the colours of a poster. The first `fixed` colours stay."""
    space, threads = buffers.space, image.threads
    labels, points = framed_labels(buffers.indices, buffers.colors), place(image.pixels, space)
    colors = _refitted(points, labels, buffers.colors, fixed, space, threads)
    if min_area != 1:
        error = _error_within(image, points, labels, place(colors, space))
        unmixed = unmix(image, labels, colors, math.sqrt(error))
        labels = _cleaned(unmixed, points, space, min_area, threads)
        mixes = image.pixels.reshape(-1, 4).take(unmixed.edges, axis=0)
        points.reshape(-1, 4)[unmixed.edges] = place(mixes, space)
        colors = _refitted(points, labels, colors, fixed, space, threads)
    return _compacted(labels, colors, fixed)


def flatten_art(
    image: FramedPicture, unmixed: Unmixed, space: Space, fixed: int, min_area: int | None
) -> tuple[NDArray[Any], NDArray[np.uint8]]:
    """The same for flat art, whose colours are true as they are."""
    labels = _cleaned(unmixed, place(image.pixels, space), space, min_area, image.threads)
    return _compacted(labels, unmixed.colors, fixed)


def _cleaned(
    unmixed: Unmixed, points: Points, space: Space, min_area: int | None, threads: int | None
) -> NDArray[np.int32]:
    """The labels with smooth borders and no specks. `points` lose their mixes."""
    labels, entries, error = unmixed.labels, place(unmixed.colors, space), unmixed.noise**2
    pixels = labels[1:-1, 1:-1].size
    least_area = min(min_area or _largest_speck(pixels), pixels)
    if least_area > 1:
        points.reshape(-1, 4)[unmixed.edges] = place(unmixed.plain, space)
        for stride in _strides(least_area) if error > LEAST_ERROR else ():
            labels = _smoothed(points, labels, entries, stride, VOTE * error, threads)
        border = BORDER * max(error, LEAST_ERROR)
        _remove_specks(points, labels, entries, least_area, border, min_area is not None)
    return labels


def _largest_speck(pixels: int) -> int:
    """Larger areas stay without being weighed."""
    return max(round(pixels * SPECK_SHARE), min(SPECK_AREA, pixels // 256), 1)


def _error_within(
    image: FramedPicture, points: Points, labels: NDArray[np.int32], entries: Points
) -> float:
    """The mean squared error of a sample of the pixels. Mixes on sharp edges count only in part."""
    picks = np.arange(0, labels.size, labels.size // SAMPLES | 1)
    picks = picks[labels.flat[picks] >= 0]
    errors = distances_to(entries, points.reshape(-1, 4)[picks], labels.flat[picks])
    within = errors[image.contrast.flat[picks] < SHARP_EDGE]
    return float(min(errors.sum() / max(len(errors), 1), 2 * within.sum() / max(len(within), 1)))


def _compacted(
    labels: NDArray[np.int32], colors: NDArray[np.uint8], fixed: int
) -> tuple[NDArray[Any], NDArray[np.uint8]]:
    """Drop the entries that lost all their pixels, or that came to equal an earlier one."""
    indices = labels[1:-1, 1:-1].astype(index_type(len(colors)))
    if not colors[:, 3].all():
        indices[labels[1:-1, 1:-1] < 0] = colors[:, 3].argmin()
    used = np.zeros(len(colors), bool)
    # Each entry in use starts a run somewhere.
    used[indices[:, 0]] = used[indices[:, 1:][indices[:, 1:] != indices[:, :-1]]] = True
    kept = [color.tobytes() for color in colors[:fixed]]
    numbers = np.arange(len(colors))
    for entry in np.flatnonzero(used[fixed:]) + fixed:
        if (color := colors[entry].tobytes()) not in kept:
            kept.append(color)
        numbers[entry] = kept.index(color)
    table = np.frombuffer(b"".join(kept), np.uint8).reshape(-1, 4)
    if len(kept) == len(colors):
        return indices, table
    return look_up(numbers.astype(index_type(len(kept))), indices), table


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
        0.15,
    )
    return out


def _remove_specks(
    points: Points,
    labels: NDArray[np.int32],
    entries: Points,
    least_area: int,
    border: float,
    strict: bool,
) -> None:
    flat, areas = labels.reshape(-1), np.empty_like(labels)
    specks = Specks(
        points.reshape(-1, 4), entries, flat, labels.shape[1], least_area, border, strict
    )
    rounds, changes = 0, 1
    while changes:
        count = components.number_areas(labels, False, areas)
        sizes, firsts = np.zeros(count, np.int32), np.empty(count, np.intp)
        components.measure_areas(areas.reshape(-1), sizes, firsts)
        small = np.flatnonzero((sizes < least_area) & (flat[firsts] >= 0))
        small = small[np.argsort(sizes[small], kind="stable")]
        if strict and rounds == 0:
            details = firsts[small[sizes[small] * (DETAIL_WORTH + 2) > least_area]]
            for span in spans(len(details), WORK_PER_STEP // least_area):
                specks.keep_details(details[span], DETAIL_WORTH, FAINT * border)
        may_grow = strict and rounds < GROWING_ROUNDS
        below, changes = 1, int(strict and rounds == 0 and len(small) > 0)
        # Smallest first. An area that has outgrown its class waits for the next round.
        while below < least_area:
            first, below = np.searchsorted(sizes[small], below), min(4 * below, least_area)
            seeds = firsts[small[first : np.searchsorted(sizes[small], below)]]
            for span in spans(len(seeds), WORK_PER_STEP // (16 * below)):
                changes += specks.remove(seeds[span], min(4 * below, least_area), may_grow)
                advance()
        rounds += 1


def _refitted(
    points: Points,
    labels: NDArray[np.int32],
    colors: NDArray[np.uint8],
    fixed: int,
    space: Space,
    threads: int | None,
) -> NDArray[np.uint8]:
    """Each entry as the mean of its pixels."""
    # The frame and the transparent pixels are counted in a row of their own, in front.
    entries = place(np.concatenate([colors[:1], colors]), space)
    flat_points, flat_labels = points.reshape(-1, 4), labels.reshape(-1)

    def add_up(span: slice) -> NDArray[np.float64]:
        part, numbers = flat_points[span], flat_labels[span] + 1
        errors = distances_to(entries, part, numbers)
        # A pixel's fourth axis is 0, which leaves room to count the exact ones.
        moments = sum_moments(part, np.ones(len(part)), numbers, len(entries))
        moments[:, 4] = np.bincount(numbers[errors == 0], minlength=len(entries))
        return moments

    size = max(PIXELS_PER_TASK, 16 * len(colors))
    totals = np.sum(spread(add_up, spans(labels.size, size), threads, 0.2), axis=0)[1:]
    counts, exact = totals[:, [0, 4]].T
    means = np.zeros((len(colors), 4), np.float32)
    means[:, :3] = totals[:, 1:4] / np.maximum(counts, 1)[:, None]
    # An entry that is just the colour of half its pixels, such as white paper, stays.
    moved = (2 * exact < counts) & (np.arange(len(colors)) >= fixed)
    return np.where(moved[:, None], colors_at(means, space), colors)
