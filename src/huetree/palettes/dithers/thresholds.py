"""Threshold patterns: the order in which the places of a square tile turn lighter."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

BLUE_NOISE_SIDE = 64
# How far a dot repels others, in pixels, and how strongly. The faint second term keeps dots apart
# where they are too few for the first to reach.
REPULSIONS = ((1.5, 2**24), (6.0, 2**12))
# What a dot adds at its own place, which is more than all others add there.
OCCUPIED = 2**29
# A prime just above the number of places. Its powers scatter the first dots alike on any machine.
PRIME = 4099


def bayer_matrix(side: int) -> NDArray[np.int64]:
    """Bayer's pattern, for a side that is a power of two.

    >>> bayer_matrix(2).tolist()
    [[0, 2], [3, 1]]
    """
    matrix = np.zeros((1, 1), np.int64)
    while len(matrix) < side:
        matrix = np.block([[4 * matrix, 4 * matrix + 2], [4 * matrix + 3, 4 * matrix + 1]])
    return matrix


@cache
def blue_noise_matrix() -> NDArray[np.int64]:
    """A pattern without a grid or clumps, by Ulichney's void-and-cluster method (1993)."""
    from huetree.kernels.palettes.dithers.patterns import move_dots

    side, area = BLUE_NOISE_SIDE, BLUE_NOISE_SIDE**2
    offsets = np.minimum(np.arange(side), side - np.arange(side))
    squares = offsets[:, None] ** 2 + offsets**2
    bells = [peak * np.exp(-squares / (2 * sigma**2)) for sigma, peak in REPULSIONS]
    repulsion = np.tile(np.rint(sum(bells)).astype(np.int32), (2, 2))
    repulsion[::side, ::side] = OCCUPIED
    seeds = {divmod(pow(10, power, PRIME) % area, side) for power in range(area // 10)}
    even = np.zeros((side, side), np.int32)
    for y, x in seeds:
        even += repulsion[side - y : 2 * side - y, side - x : 2 * side - x]

    def moved(energies: NDArray[np.int32], moves: list[int]) -> NDArray[np.int32]:
        places = np.empty(len(moves), np.int32)
        move_dots(repulsion, energies, np.array(moves, np.int32), places)
        return places

    # Dots move from clusters to voids until they lie evenly. The ranks run outwards from there.
    moved(even, [-1, 1] * len(seeds))
    fewer, more = moved(even.copy(), [-1] * len(seeds)), moved(even, [1] * (area - len(seeds)))
    return np.argsort(np.concatenate([fewer[::-1], more])).reshape(side, side)
