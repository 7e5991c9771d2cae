"""Moving single pixels across borders, without disconnecting a region."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import for_kernels
from huetree.core.moments import CHANNELS, WEIGHT, Moments
from huetree.core.threads import spread
from huetree.kernels.regions import pixel_moves
from huetree.regions.features import Features
from huetree.regions.merging.borders import FramedLabels
from huetree.regions.merging.grid import Grid, connectivities

# A strip is worth a thread from this size. Each works on its own copy of the moments, so there
# are no more strips than keep those copies small beside the image.
STRIP_PIXELS = 1 << 15
PIXELS_PER_COPIED_REGION = 32
MOST_STRIPS = 64
# Borders are whole numbers up to this, which add up faster than floats.
BORDER_STEPS = 1 << 20
# A bound on the time, which photographs stay far below.
MOST_SWEEPS = 50


class PixelMoves:
    """Sweeps over framed labels, which they change in place."""

    def __init__(
        self,
        features: Features,
        labels: FramedLabels,
        grid: Grid,
        threads: int | None,
        min_area: float = 0.0,
    ) -> None:
        self.features, self.labels, self.threads = features, labels, threads
        self.values = for_kernels(features.values).reshape(features.mask.size, -1)
        strides = np.array(
            [
                [math.prod(shape[axis + 1 :]) for shape in (labels.shape, features.mask.shape)]
                for axis in range(grid.dimensions)
            ],
            np.int32,
        )
        is_flat = tuple(size == 1 for size in features.mask.shape)
        offsets, self.lengths, neighbours, touching = _ring(grid, is_flat)
        self.ring = (offsets @ strides[:, 0]).astype(np.int32), neighbours, touching
        self.frame = strides[:-1], labels.margin
        self.min_area = min_area

    def settle(self, moments: Moments, price: float, tolerance: float) -> float:
        """Sweep until one gains no more than `tolerance`. Return the gain of all.

        `moments` is kept true. `price` is that of a unit of border.
        """
        least = max(STRIP_PIXELS, PIXELS_PER_COPIED_REGION * len(moments), 4 * self.labels.margin)
        strips = self.labels.spans(max(least, len(self.labels.flat) // MOST_STRIPS))
        total = 0.0
        # Strips that do not touch cannot see each other's moves, so any order gives the same. But
        # together they could take too much from a region.
        turns = [[strip] for strip in strips] if self.min_area > 1 else [strips[::2], strips[1::2]]
        for _ in range(MOST_SWEEPS):
            gain = sum(self._sweep(turn, moments, price) for turn in turns)
            total += gain
            if gain <= tolerance:
                break
        return total

    def _sweep(self, strips: list[slice], moments: Moments, price: float) -> float:
        features, unit = self.features, self.lengths.max(initial=0) / BORDER_STEPS
        prices = np.rint(self.lengths / unit).astype(np.int32)[: None if price else 0], price * unit

        def sweep(strip: slice) -> tuple[float, NDArray[np.intp], Moments]:
            """The gain, the regions that changed, and the change in their weights and sums."""
            own = moments.copy()
            mover = pixel_moves.PixelMover(
                self.labels.flat,
                own,
                *self.ring,
                *prices,
                *self.frame,
                features.least_gain,
                self.min_area,
            )
            gain = pixel_moves.sweep(
                mover, self.values, features.origin, features.span, strip.start, strip.stop
            )
            changed = 1 + np.flatnonzero(own[1:] != moments[1:]) // own.shape[1]
            changed = changed[np.diff(changed, prepend=0) > 0]
            change = own[changed] - moments[changed]
            change[:, CHANNELS] *= own[changed, WEIGHT, None]
            return gain, changed, change

        outcomes = spread(sweep, strips, self.threads, 0.2)
        total = np.zeros_like(moments)
        for _, changed, change in outcomes:
            total[changed] += change
        moments[:, WEIGHT] += total[:, WEIGHT]
        moments[1:, CHANNELS] += total[1:, CHANNELS] / moments[1:, WEIGHT, None]
        return float(sum(gain for gain, _, _ in outcomes))


@cache
def _ring(
    grid: Grid, is_flat: tuple[bool, ...]
) -> tuple[NDArray[np.int64], NDArray[np.float64], int, NDArray[np.int32]]:
    """The offsets round a pixel, their borders, how many are neighbours, and which touch which."""
    kinds = connectivities(grid.dimensions)
    most_axes = 1 + kinds.index(grid.connectivity)
    # Measured over the whole ring, a slanted border is not much longer than a straight one.
    whole = Grid(grid.dimensions, kinds[-1], grid.spacing)
    offsets = np.concatenate([whole.offsets, np.negative(whole.offsets)])
    order = np.argsort(np.count_nonzero(offsets, axis=1), kind="stable")
    order = order[~offsets[order][:, np.array(is_flat)].any(axis=1)]
    offsets, lengths = offsets[order], np.tile(whole.lengths, 2)[order]
    apart = np.abs(offsets[:, None] - offsets)
    touch = (apart.max(axis=2) == 1) & (apart.sum(axis=2) <= most_axes)
    neighbours = int((np.count_nonzero(offsets, axis=1) <= most_axes).sum())
    return offsets, lengths, neighbours, (touch << np.arange(len(offsets))).sum(axis=1, dtype="i4")
