"""Moving single pixels across borders, without disconnecting a region."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import blocks
from huetree.core.threads import spans
from huetree.kernels.regions import boundary_moves
from huetree.regions.bands import Bands
from huetree.regions.borders import PAIRS_PER_LENGTH

# The pixels round one, clockwise from above, as (down, right). The even ones share a side with it.
RING = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))
VALUES_PER_CALL = 1 << 21
# A bound on the time, which photographs stay far below.
MOST_SWEEPS = 50


class FramedImage:
    """Copies of the values and labels inside a masked frame, so every pixel has a whole ring."""

    def __init__(self, bands: Bands, labels: NDArray[np.int32], connectivity: int) -> None:
        self.bands, self.connectivity = bands, connectivity
        framed = np.pad(labels, 1)
        values = np.zeros((*framed.shape, bands.values.shape[2]), np.float32)
        for block in blocks(bands.values.shape):
            values[1:-1, 1:-1][block] = bands.unit_values(block)
        self.labels = framed[1:-1, 1:-1]
        self._values, self._flat = values.reshape(framed.size, -1), framed.reshape(-1)
        self._ring = np.array([down * framed.shape[1] + right for down, right in RING], np.int32)

    def settle(self, count: int, price: float, tolerance: float) -> float:
        """Sweep until one gains no more than `tolerance`. Return the gain of all."""
        moments = self.bands.moments(self.labels, count)
        shape = self._ring, 8 // self.connectivity, _removable(self.connectivity)
        total, pair_price = 0.0, price / PAIRS_PER_LENGTH[8]
        for _ in range(MOST_SWEEPS):
            gain = sum(
                boundary_moves.move_pixels(
                    self._values, self._flat, span.start, span.stop, *shape, moments, pair_price
                )
                for span in spans(len(self._flat), VALUES_PER_CALL // self._values.shape[1])
            )
            total += gain
            if gain <= tolerance:
                break
        return total

    def border_length(self) -> float:
        """The length of all borders, the frame's included, which never changes."""
        flat, forward = self._flat, self._ring[self._ring > 0]
        pairs = sum(np.count_nonzero(flat[step:] != flat[:-step]) for step in forward)
        return float(pairs) / PAIRS_PER_LENGTH[8]


@cache
def _removable(connectivity: int) -> NDArray[np.uint8]:
    """For each set of the ring's pixels that are in its region: may the middle one leave?

    It may if it lies on a border, and the neighbours that it leaves hang together within the ring.
    """
    inside = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(bool)
    sides, corners = inside[:, ::2], inside[:, 1::2]
    next_sides = np.roll(sides, -1, axis=1)
    links = sides & next_sides & (corners | (connectivity == 8))
    parts = np.maximum(sides.sum(axis=1) - links.sum(axis=1), sides.any(axis=1))
    if connectivity == 8:
        parts += (corners & ~sides & ~next_sides).sum(axis=1)
    on_border = ~inside[:, :: 8 // connectivity].all(axis=1)
    return np.asarray((parts == 1) & on_border, np.uint8)
