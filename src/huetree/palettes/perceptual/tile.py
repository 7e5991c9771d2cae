"""A rectangle of pixels whose indices are being optimised."""

import numpy as np
from numpy.typing import NDArray

from huetree.core.color import Space, linear_table
from huetree.kernels.palettes.perceptual import loading
from huetree.kernels.palettes.perceptual.contrast import BLOCK
from huetree.kernels.palettes.perceptual.loading import RUN_UP_STEPS, STRIP_COUNT
from huetree.kernels.palettes.perceptual.sweeps import Sweeper
from huetree.palettes.histogram import Cells, Histogram
from huetree.palettes.perceptual import tuning
from huetree.palettes.perceptual.masking import Masking
from huetree.palettes.perceptual.objective import Candidates, Objective
from huetree.palettes.points import Points, nearest, place

Box = tuple[slice, slice]


class Pins:
    """The colours that take their nearest entry undithered: the entries' own, and flat ones."""

    def __init__(self, colors: NDArray[np.uint8], flats: NDArray[np.uint8], space: Space) -> None:
        # A sparse table, since most look-ups are to fail.
        self.cells = Cells.of(Histogram.of_colors(np.concatenate([colors, flats])), 1 << 10)
        self.entries = nearest(place(self.cells.histogram().samples, space), place(colors, space))


class Tile:
    """The arrays of one tile in lanes, and the sweeps over them."""

    def __init__(self, window: Box, objective: Objective) -> None:
        self.window, self.objective = window, objective
        (top, bottom), (left, right) = ((span.start, span.stop) for span in window)
        rows, axes = bottom - top, 3 + objective.has_alpha
        steps = max(-(-(right - left) // STRIP_COUNT), RUN_UP_STEPS)
        count = STRIP_COUNT * steps
        # One block, which the allocator reuses. Apart, each array would be paged in afresh.
        planes = np.empty((3 * axes + 3, rows, count), np.float32)
        self.points, self.errors, below = planes[3:].reshape(3, rows, axes, count)
        self.pixel_masks, (self.indices, self.lists) = planes[0], planes[1:3].view(np.int32)
        # The colours are needed only until the first sweep.
        self.colors = below.reshape(-1, count)[:rows].view(np.uint32)
        self.masks = np.empty(((bottom - 1) // BLOCK + 1 - top // BLOCK, 3, count), np.float32)
        self.lines = np.empty((4, axes, count + STRIP_COUNT * RUN_UP_STEPS), np.float32)
        masks = self.masks, top % BLOCK, self.pixel_masks
        arrays = self.errors, below, self.indices, self.lists, self.lines
        self.sweeper = Sweeper(self.points, *masks, *arrays, objective.gains, objective.decays)

    def load(
        self,
        colors: NDArray[np.uint32],
        masking: Masking,
        anchors: NDArray[np.integer],
        pins: Pins,
        free: Box,
    ) -> bool:
        """Start from the `anchors`. Say whether any pixel in the box `free` may change."""
        box = np.array([free[0].start, free[0].stop, free[1].start, free[1].stop], np.intp)
        given = colors, masking.fine[self.window], anchors, pins.cells.look_up(colors), pins.entries
        lanes = self.colors, self.pixel_masks, self.indices, self.lists
        if not loading.load_pixels(*given, box, self.lines[0].view(np.uint32), *lanes):
            return False
        self.load_points(masking)
        return True

    def load_points(self, masking: Masking) -> None:
        ys, xs = self.window
        loading.place_colors(self.colors, linear_table(256), self.objective.scales, self.points)
        places = (
            xs.start
            + np.arange(self.lists.shape[1], dtype=np.int32).reshape(STRIP_COUNT, -1).T.ravel()
        )
        columns = np.where(places < xs.stop, places // BLOCK, np.int32(-1))
        loading.load_block_masks(masking.coarse, ys.start // BLOCK, columns, self.masks)

    def see_margins(self, entries: Points, free: Box, shape: tuple[int, ...]) -> None:
        """Take in the errors of the finished pixels round the box `free`."""
        if free[1].stop - free[1].start < shape[1]:
            self.sweeper.set_errors(entries, 0, shape[0], True)
        else:
            self.sweeper.set_errors(entries, 0, free[0].start, True)
            self.sweeper.set_errors(entries, free[0].stop, shape[0], True)

    def sweep(self, candidates: Candidates, bit_price: float, is_first: bool) -> None:
        """Let each free pixel choose. An entry costs more bits the rarer it is in this tile."""
        counts = np.ones(len(candidates.points), np.int32)
        self.sweeper.count_entries(counts)
        prices = np.float32(bit_price) * np.log2(counts.max() / counts).round(2).astype(np.float32)
        self.sweeper.sweep(candidates.priced(prices), bit_price * tuning.BITS_IN_RUN, is_first)
