"""A fast estimate of how alike two pictures look, on the scale of SSIMULACRA2.

They are compared in Oklab, in small windows, at six scales. A weighted sum of the differences
gives the score. `python -m benchmarks likeness` fits the weights and tests them on other images.
"""

from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.color import linear_table
from huetree.core.threads import spans, spread
from huetree.kernels.metrics import similarity as kernels

SCALES = 6
# Half a window. Beyond a tile's edge, the edge repeats.
RADIUS = 3
# The most that the kernel takes.
TILE_SIDE = 256
# Stray light hides differences near black.
GLARE = 0.004
# Variance below this masks nothing, for lightness and the two colour axes.
FLOORS = (0.0018, 0.0003, 0.0006)
EXPONENT = 0.6
# By scale; in each, L, a and b; in each, structure then shift; of each, the mean and the 4-norm.
# fmt: off
WEIGHTS = np.array([
    0, 37.09, 0, 129.5, 0, 0, 0, 0, 0, 2.666, 0, 170.7,
    0, 0, 0, 0, 0, 0, 0, 61.01, 0, 0, 0, 0,
    923, 97.62, 0, 0, 9.081, 0, 0, 0, 0, 0, 0, 0,
    1551, 38.57, 0, 0, 0, 3.072, 0, 0, 13.19, 36.46, 0, 0,
    0, 0, 0, 23.12, 0, 3.553, 0, 0, 0, 19.39, 0, 21.31,
    0, 0, 0, 0, 0, 0.4451, 0, 0, 0, 0, 0, 0,
])
# fmt: on
# SSIMULACRA2 weighs a picture otherwise when it is too small for six scales, and mostly harder.
# From each shorter side on, this multiplies the loss, enough for nearly all such pictures.
STRICTNESS = {225: 1.0, 113: 1.75, 57: 2.8, 0: 1.3}

# A mean over the picture forgives damage to a part. One tile may score only so much lower,
TILE_ALLOWANCE = 10
# and a spot about six pixels wide costs this much for each unit that it moves in Oklab.
SPOT_SCALE, SPOT_PENALTY = 1, 500


class Differences(NamedTuple):
    """Of a tile or a picture: sums of powers, pixels at each scale, and the worst spot's shift."""

    sums: NDArray[np.float64]
    areas: NDArray[np.float64]
    spot: float

    def norms(self) -> NDArray[np.float64]:
        """What the weights apply to."""
        return np.ravel((self.sums / self.areas[:, None, None, None]) ** [1, 1 / 4])

    def score(self, side: int = TILE_SIDE) -> float:
        """The estimate, for a picture whose shorter side is `side`."""
        strictness = next(factor for least, factor in STRICTNESS.items() if side >= least)
        return float(100 - 10 * strictness * (self.norms() * WEIGHTS).sum() ** EXPONENT)


def perceptual_score(
    original: NDArray[np.uint8], result: NDArray[np.uint8], threads: int | None = None
) -> float:
    """Score two `(H, W, C)` sRGB pictures: 100 if alike, 90 all but, 70 visibly different.

    With alpha, it is the worse of over white and over black.
    """
    see_through = original.shape[2] in (2, 4) and original[..., -1].min() < 255
    scores = []
    for background in (255, 0) if see_through else (255,):
        tiles = compare_tiles(original, result, background, threads)
        whole = combined(tiles)
        worst_tile = min(tile.score() for tile in tiles)
        scores.append(whole.score(min(original.shape[:2])))
        scores += [worst_tile + TILE_ALLOWANCE, 100 - SPOT_PENALTY * whole.spot]
    return min(scores)


def compare_tiles(
    original: NDArray[np.uint8], result: NDArray[np.uint8], background: int, threads: int | None
) -> list[Differences]:
    tiles = list(product(*(spans(side, TILE_SIDE) for side in original.shape[:2])))
    return spread(lambda tile: _compare(original[tile], result[tile], background), tiles, threads)


def combined(tiles: list[Differences]) -> Differences:
    sums, areas, spots = zip(*tiles, strict=True)
    return Differences(np.sum(sums, axis=0), np.sum(areas, axis=0), max(spots))


def _compare(
    original: NDArray[np.uint8], result: NDArray[np.uint8], background: int
) -> Differences:
    height, width = original.shape[:2]
    sizes = [(-(-height >> scale), -(-width >> scale)) for scale in range(SCALES)]
    sums, areas, spot = np.zeros((SCALES, 3, 2, 2)), np.prod(sizes, axis=1, dtype=float), 0.0
    if np.array_equal(original, result):
        return Differences(sums, areas, spot)
    pyramids = (_pyramid(pixels, background, sizes) for pixels in (original, result))
    for scale, (old, new) in enumerate(zip(*pyramids, strict=True)):
        shifts = list(map(kernels.differences, new + old, new - old, FLOORS, sums[scale]))
        if scale == SPOT_SCALE:
            spot = float(np.hypot.reduce(shifts))
    return Differences(sums, areas, spot)


def _pyramid(
    pixels: NDArray[np.uint8], background: int, sizes: list[tuple[int, int]]
) -> list[NDArray[np.float32]]:
    """Three planes of Oklab at each size, with a margin. Halving is done in linear light."""
    levels = [np.empty((3, h + 2 * RADIUS, w + 2 * RADIUS), np.float32) for h, w in sizes]
    inner = [level[:, RADIUS:-RADIUS, RADIUS:-RADIUS] for level in levels]
    kernels.to_light(pixels, background, linear_table(256) + np.float32(GLARE), inner[0])
    for larger, smaller in pairwise(inner):
        kernels.halve(larger, smaller)
    for level in levels:
        for planes in (level, level.swapaxes(1, 2)):
            planes[:, :RADIUS], planes[:, -RADIUS:] = planes[:, [RADIUS]], planes[:, [-RADIUS - 1]]
        kernels.to_oklab(level)
    return levels
