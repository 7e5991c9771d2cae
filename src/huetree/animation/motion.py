"""Telling what moves in a frame from the noise of a camera or a codec."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from huetree.animation.packed_frames import as_pixels, changed_rows
from huetree.formats.indexed_frames import Box, bounding_box
from huetree.kernels.animation.changes import measure_blocks, measure_changes, measure_slips

SIDE = 8
# Noise is the largest difference within a block, at this quantile of the blocks, and at most so.
QUIET_QUANTILE, MOST_NOISE = 0.25, 12
# A block is still while no value is further from what was painted, and no mean. Each bound is a
# number of levels and a multiple of the noise.
PEAK_BOUND, SHIFT_BOUND = (2, 1.25), (0.5, 0.12)
# No more of a still block's change is explained by a shift.
MOST_SLIP = 0.3
# Noise counts only where this share of the blocks within reach is still.
REACH, LEAST_STILL_AROUND = 2, 0.5


class Motion(NamedTuple):
    """A box, and by how many levels each pixel in it has changed. At 0 it keeps its index."""

    box: Box
    changes: NDArray[np.uint8]


class MotionFinder:
    """Compares each frame with the colours that were last painted, so that drift adds up and shows.

    `tolerance` scales the bounds of noise. At 0, any change is motion. Boxes start at multiples of
    `period`.
    """

    def __init__(self, first: NDArray[np.uint32], tolerance: float, period: int) -> None:
        self._before, self._painted = first, first.copy()
        self._tolerance, self._period = tolerance, period

    def follow(self, frame: NDArray[np.uint32]) -> Motion | None:
        before, self._before = self._before, frame
        rows = np.flatnonzero(changed_rows(frame, before))
        if not len(rows):
            return None
        top = int(rows[0]) // SIDE * SIDE
        band = slice(top, (int(rows[-1]) // SIDE + 1) * SIDE)
        changes = np.zeros(frame.shape, np.uint8)
        measure_changes(frame[band], before[band], changes[band])
        if self._tolerance:
            moving = self._moving_blocks(frame, band).repeat(SIDE, axis=1).repeat(SIDE, axis=0)
            changes[band] *= moving[: len(frame) - top, : frame.shape[1]]
        is_free = changes[band] > 0
        if not is_free.any():
            return None
        np.copyto(self._painted[band], frame[band], where=is_free)
        ys, xs = bounding_box(is_free)
        box = (
            slice((top + ys.start) // self._period * self._period, top + ys.stop),
            slice(xs.start // self._period * self._period, xs.stop),
        )
        return Motion(box, np.ascontiguousarray(changes[box]))

    def _moving_blocks(self, frame: NDArray[np.uint32], band: slice) -> NDArray[np.bool_]:
        new, old = as_pixels(frame[band]), as_pixels(self._painted[band])
        height, width = new.shape[:2]
        shifts, peaks, slips = np.empty((3, -(-height // SIDE), -(-width // SIDE)), np.float32)
        measure_blocks(new, old, SIDE, np.empty((2, 4 * width), np.int16), shifts, peaks)
        # The blocks outside the band are the quietest of all.
        rank = int(peaks.size * (1 - (1 - QUIET_QUANTILE) * len(frame) / height))
        noise = min(np.partition(peaks, rank, None)[rank], MOST_NOISE) if rank >= 0 else 0
        is_still = self._is_within(noise, shifts, peaks)
        measure_slips(new, old, SIDE, is_still.view(np.uint8), slips)
        is_still &= slips <= MOST_SLIP
        # Amid motion, a block may look like noise by chance, and to hold it would leave a scar.
        around = np.pad(is_still, REACH, "edge").astype(np.uint8)
        for axis in range(2):
            around = sliding_window_view(around, 2 * REACH + 1, axis).sum(-1, dtype=np.uint8)
        is_still &= around >= LEAST_STILL_AROUND * (2 * REACH + 1) ** 2
        return ~(is_still | self._is_within(0, shifts, peaks))

    def _is_within(
        self, noise: float, shifts: NDArray[np.float32], peaks: NDArray[np.float32]
    ) -> NDArray[np.bool_]:
        peak, shift = (
            self._tolerance * (floor + share * noise) for floor, share in (PEAK_BOUND, SHIFT_BOUND)
        )
        return (peaks <= peak) & (shifts <= shift)
