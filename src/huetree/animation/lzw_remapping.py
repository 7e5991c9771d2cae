"""Remapping opaque frames for their looks, their LZW codes and their steadiness together."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.animation.motion import Motion
from huetree.animation.packed_frames import as_pixels
from huetree.core.color import Space, linear_table
from huetree.core.threads import available_cores, spread
from huetree.formats.gif.blocks import MAX_COLORS
from huetree.formats.indexed_frames import Strings
from huetree.kernels.animation.strings import LIST_LENGTH, LIST_ROWS, TABLE_SIZE, StringPainter
from huetree.kernels.palettes.perceptual.contrast import BLOCK
from huetree.kernels.palettes.perceptual.loading import place_colors
from huetree.palettes.clustering.clusters import neighbours_of
from huetree.palettes.dithers import Perceptual
from huetree.palettes.perceptual.masking import Masking
from huetree.palettes.perceptual.objective import Objective
from huetree.palettes.perceptual.tile import Pins
from huetree.palettes.perceptual.tuning import BIT_PRICE
from huetree.palettes.remap_buffers import RemapBuffers
from huetree.palettes.remapping import remap_to_nearest

# Threads paint bands of about so many pixels, each of which starts a new LZW table.
PIXELS_PER_BAND = 80_000
# Each thread holds about 7 MB, and a minute of 1080p is to fit in 400.
MOST_THREADS = 8
# What a code costs, in bits of a still picture.
BITS_PER_CODE = 14.0
# What a level of flicker costs, in typical errors.
FLICKER_PRICE = 380.0
# Dear bits come with few colours, whose jumps show more. So it rises with them, at most so much.
MOST_FLICKER_RISE = 3
# At the usual price, this squared error is worse than any flicker. With more, fades leave ghosts.
MOST_FOR_FLICKER = 25.0
# One pixel's error of chroma counts so many times more than in a still picture, and its blur no
# more. With a single sweep, specks of another hue would not be balanced.
CHROMA_STRESS = 2


class Analysis(NamedTuple):
    """All that can be known of a frame's moving box before the frame before it is painted.

    A pixel's anchor is its nearest entry. A band in which nothing moves has no masking.
    """

    motion: Motion
    colors: NDArray[np.uint32]
    anchors: NDArray[np.uint8]
    pinned: NDArray[np.uint8]
    bands: list[tuple[slice, Masking | None]]
    hole: int | None


class LzwRemapper:
    """Paints with `(K, 4)` opaque colours, on frames whose shorter side is `side`.

    `sample` shows how large errors typically are.
    """

    def __init__(
        self,
        colors: NDArray[np.uint8],
        sample: NDArray[np.uint32],
        side: int,
        space: Space,
        dither: Perceptual,
        threads: int | None,
    ) -> None:
        self.colors, self.space = colors, space
        self.threads = min(threads or available_cores(), MOST_THREADS)
        self.objective = Objective(colors, side)
        self.objective.scales[1:3] *= CHROMA_STRESS
        self.objective.gains[1:3] /= CHROMA_STRESS**2
        entries = self.objective.points(colors)
        near = neighbours_of(entries, LIST_LENGTH).take(range(LIST_LENGTH), axis=1, mode="clip")
        rows = np.column_stack([entries[:, :3], colors[:, :3], np.arange(len(colors))])
        self.lists = np.empty((len(colors), LIST_ROWS, LIST_LENGTH), np.float32)
        self.lists[:] = rows[near].swapaxes(1, 2)
        pixels = as_pixels(sample)
        self.typical = self.objective.typical_error(
            pixels, Masking.of(pixels, 1).fine, self._anchors(sample), entries
        )
        self.price = dither.price
        # There is one sweep, and more effort goes into a wider search.
        self.beam = dither.sweeps + 1
        self._idle: list[StringPainter] = []

    def analyze(self, frame: NDArray[np.uint32], motion: Motion, is_first: bool) -> Analysis:
        colors, changes = np.ascontiguousarray(frame[motion.box]), motion.changes
        rows = -(-len(colors) // (BLOCK * -(-colors.size // PIXELS_PER_BAND))) * BLOCK
        anchors, pinned = np.zeros((2, *colors.shape), np.uint8)

        def study_band(top: int) -> tuple[slice, Masking | None]:
            band = slice(top, top + rows)
            if not changes[band].any():
                return band, None
            masking = Masking.of(as_pixels(colors[band]), 1)
            pins = Pins(self.colors, masking.flats.samples, self.space)
            cells = pins.cells.look_up(colors[band])
            anchors[band], pinned[band] = self._anchors(colors[band]), cells >= 0
            np.copyto(anchors[band], pins.entries.astype(np.uint8).take(cells), where=cells >= 0)
            return band, masking

        bands = spread(study_band, range(0, len(colors), rows), self.threads)
        hole = None if is_first else self._hole(anchors, pinned, changes)
        return Analysis(motion, colors, anchors, pinned, bands, hole)

    def paint(self, analysis: Analysis, indices: NDArray[np.uint8], markup: float) -> Strings:
        """Bring `indices` from the frame before to this one, and return the symbols for that.

        A bit costs `markup` times its usual price.
        """
        (box, changes), colors, anchors, pinned, bands, hole = analysis
        before, symbols = np.ascontiguousarray(indices[box]), np.empty(colors.shape, np.uint8)
        bits, width = max(max(len(self.colors) - 1, hole or 0).bit_length(), 2), colors.shape[1]
        prices = self._prices(markup)

        def paint_band(task: tuple[slice, Masking | None]) -> None:
            band, masking = task
            if masking is None:
                symbols[band] = hole or 0
                return
            points = np.empty((len(colors[band]), 3, width), np.float32)
            place_colors(colors[band], linear_table(256), self.objective.scales, points)
            planes = anchors[band], pinned[band], changes[band], before[band]
            lines, gap = np.zeros((2, 3, width), np.float32), -1 if hole is None else hole
            painter = self._painter()
            painter.set_prices(*prices)
            painter.paint(
                points, masking.fine, masking.coarse, *planes, gap, bits, lines, symbols[band]
            )
            self._idle.append(painter)

        spread(paint_band, bands, self.threads)
        np.copyto(indices[box], symbols, where=True if hole is None else symbols != hole)
        return Strings(symbols, box[0].start, box[1].start, hole, bits, bands[0][0].stop * width)

    def _prices(self, markup: float) -> tuple[float, float, float]:
        """In squared error: a code, a level of flicker, and the most for any flicker."""
        rise = max(self.price / BIT_PRICE, 1)
        return (
            self.typical * self.price * markup * BITS_PER_CODE,
            self.typical * FLICKER_PRICE * min(rise**2, MOST_FLICKER_RISE),
            MOST_FOR_FLICKER * max(self.price * markup / BIT_PRICE, 1),
        )

    def _hole(
        self, anchors: NDArray[np.uint8], pinned: NDArray[np.uint8], changes: NDArray[np.uint8]
    ) -> int:
        """A spare index or, in a full table, the entry that this frame needs least."""
        if len(self.colors) < MAX_COLORS:
            return len(self.colors)
        wanted = anchors[changes > 0]
        hole = int(np.bincount(wanted, minlength=MAX_COLORS).argmin())
        pinned[anchors == hole] = 0
        return hole

    def _anchors(self, colors: NDArray[np.uint32]) -> NDArray[np.uint8]:
        buffers = RemapBuffers.blank(as_pixels(colors), self.colors, self.space, 1)
        remap_to_nearest(buffers, roughly=True)
        return buffers.indices

    def _painter(self) -> StringPainter:
        try:
            return self._idle.pop()
        except IndexError:
            table, eye = np.empty(TABLE_SIZE, np.uint16), self.objective
            return StringPainter(self.lists, table, eye.gains, eye.decays, self.beam)
