"""How alike two pictures look: Jon Sneyers's SSIMULACRA2, in tiles and on threads.

It agrees with the `ssimulacra2` package, also in how it treats a picture's edges.
"""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.color import linear_table
from huetree.core.threads import spans, spread
from huetree.kernels.metrics import ssim
from huetree.kernels.metrics.ssim import RADIUS

MOST_SCALES, LEAST_SIDE = 6, 8
# Tiles are cut in pairs of pixels, so that they halve apart. The kernel takes 256 columns.
TILE_PAIRS = 128
GAUSSIAN = np.exp(-(np.arange(-RADIUS, RADIUS + 1, dtype=np.float32) ** 2) / np.float32(2 * 1.5**2))
GAUSSIAN /= GAUSSIAN.sum()
# A row for each scale of X, then of Y, then of B: the means of the three errors, then their
# 4-norms. A picture too small for all scales takes the first rows. Weights under 0.01 are left out.
# fmt: off
WEIGHTS = np.array([
    0, 0, 0, 0, 0, 0,
    0, 0, 0, 1.1042, 0, 0,
    0, 0, 0, 1.8422, 11.441, 0,
    0, 0, 0, 1.8788, 10.949, 0,
    0, 0.96779, 0, 0, 0.99818, 0,
    0, 0, 0, 0, 0, 0,
    0, 0, 0, 7.4669, 0, 17.446,
    0, 0, 0, 6.6837, 0, 1.0279,
    225.21, 0, 0, 19.213, 0, 0,
    176.39, 0, 0, 24.433, 0.28521, 0,
    0, 0, 0, 34.779, 44.836, 0,
    0, 0, 0, 0, 0, 0,
    0, 0, 0, 0, 0, 0,
    0, 0, 0, 0, 0, 0,
    0, 0, 0, 0, 0, 0,
    0, 0, 0, 8.827, 23.192, 0,
    95.108, 0.9864, 0.98344, 0, 171.27, 0.98079,
    0, 0, 0, 0, 0, 0,
]).reshape(-1, 2, 3)
# fmt: on
# From the weighted sum to the score.
POLYNOMIAL = (6.248496625763138e-05, -0.020884521182843837, 2.326765642916932, 0)
UNIT, EXPONENT = 0.9562382616834844, 0.6276336467831387
# A mean over a large picture forgives the loss of a small mark. So a spot about six pixels wide
# costs this much for each unit that its luminance or its redness shifts.
SPOT_SCALE, SPOT_PENALTY = 1, 350


class Comparison(NamedTuple):
    """The SSIMULACRA2 score, and the score of the worst spot."""

    whole: float
    spot: float


def perceptual_score(
    original: NDArray[np.uint8], result: NDArray[np.uint8], threads: int | None = None
) -> float:
    """Score two `(H, W, C)` sRGB pictures: 100 if alike, 90 all but, 70 visibly different.

    It is SSIMULACRA2, or less if a small mark is lost. With alpha, it is the worse of over white
    and over black.
    """
    see_through = original.shape[2] in (2, 4) and original[..., -1].min() < 255
    backgrounds = (255, 0) if see_through else (255,)
    return min(min(compare(original, result, level, threads)) for level in backgrounds)


def compare(
    original: NDArray[np.uint8], result: NDArray[np.uint8], background: int, threads: int | None
) -> Comparison:
    """Compare two pictures over one grey level. One too small to judge is repeated in a grid."""
    pair: list[NDArray[Any]] = [original, result]
    if min(original.shape[:2]) < LEAST_SIDE:
        pair = [np.tile(each, [*(-(-LEAST_SIDE // np.array(each.shape[:2]))), 1]) for each in pair]
    shorter = min(pair[0].shape[:2])
    scales = sum(-(-shorter >> scale) >= LEAST_SIDE for scale in range(MOST_SCALES))
    # In the kernels' order: Y, X, B.
    weights = WEIGHTS[: 3 * scales].reshape(3, scales, 2, 3)[[1, 0, 2]]
    loss = spot = 0.0
    for scale in range(scales):
        is_spot_scale = scale == min(SPOT_SCALE, scales - 1)
        needed = weights[:, scale].sum(axis=(1, 2)) + np.array([1, 1, 0]) * is_spot_scale
        means, shift, pair = _compare_scale(pair, background, np.flatnonzero(needed), threads)
        loss += (means ** [[1], [1 / 4]] * weights[:, scale]).sum()
        spot = shift if is_spot_scale else spot
    whole = 100 - 10 * np.polyval(POLYNOMIAL, UNIT * loss) ** EXPONENT
    if np.array_equal(original, result):
        return Comparison(100.0, 100.0)
    return Comparison(float(whole), 100 - SPOT_PENALTY * spot)


def _compare_scale(
    pair: list[NDArray[Any]], background: int, channels: NDArray[np.intp], threads: int | None
) -> tuple[NDArray[np.float64], float, list[NDArray[np.float32]]]:
    """The mean powers of the errors, the largest shift, and both pictures at half the size."""
    height, width = pair[0].shape[:2]
    halves = [np.empty((3, -(-height // 2), -(-width // 2)), np.float32) for _ in pair]

    def compare_tile(tile: tuple[slice, ...]) -> tuple[NDArray[np.float64], float]:
        window, lacking = _with_margin(tile, (height, width))
        before, after = (picture[window] for picture in pair)
        old_half, new_half = (half[:, *tile] for half in halves)
        sums, shifts = np.zeros((3, 2, 3)), np.zeros(3)
        old = _light(before, lacking, background, old_half)
        # Much of a drawing or a screenshot comes through exactly.
        if np.array_equal(before[0], after[0]) and np.array_equal(before, after):
            new_half[:] = old_half
            return sums, 0.0
        new = _light(after, lacking, background, new_half)
        left, right = lacking[1]
        for planes in (old, new):
            ssim.to_xyb(planes)
            # Above and below the picture is its mirror image, and beside it are zeros.
            planes[:, :, :left] = planes[:, :, planes.shape[2] - right :] = 0
        for axis in channels:
            total, change = new[axis] + old[axis], new[axis] - old[axis]
            shifts[axis] = ssim.add_errors(total, change, GAUSSIAN, sums[axis])
        return sums, float(np.hypot(*shifts[:2]))

    tiles = list(product(*(spans(side, TILE_PAIRS) for side in halves[0].shape[1:])))
    sums, shifts = zip(*spread(compare_tile, tiles, threads), strict=True)
    smaller = [half.transpose(1, 2, 0) for half in halves]
    return np.sum(sums, axis=0) / (height * width), max(shifts), smaller


def _with_margin(
    tile: tuple[slice, ...], shape: tuple[int, int]
) -> tuple[tuple[slice, ...], list[tuple[int, int]]]:
    """The pixels of a tile of pairs and of its margin, and how much of that lies outside."""
    window, lacking = [], []
    for pairs, side in zip(tile, shape, strict=True):
        start, stop = 2 * pairs.start - RADIUS, min(2 * pairs.stop, side) + RADIUS
        window.append(slice(max(start, 0), stop))
        lacking.append((max(-start, 0), max(stop - side, 0)))
    return tuple(window), lacking


def _light(
    part: NDArray[Any], lacking: list[tuple[int, int]], background: int, half: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Three planes of linear light, with the `lacking` rows mirrored. They are halved to `half`."""
    (above, below), (left, right), (height, width) = *lacking, part.shape[:2]
    planes = np.zeros((3, above + height + below, left + width + right), np.float32)
    inner = planes[:, above : above + height, left : left + width]
    if part.dtype == np.uint8:
        ssim.to_light(np.ascontiguousarray(part), background, linear_table(256), inner)
    else:
        inner[:] = part.transpose(2, 0, 1)
    planes[:, :above] = planes[:, above : 2 * above][:, ::-1]
    planes[:, above + height :] = planes[:, above + height - below : above + height][:, ::-1]
    ssim.halve(planes[:, RADIUS:-RADIUS, RADIUS:-RADIUS], half)
    return planes
