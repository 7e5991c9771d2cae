"""Ordered dithering with Bayer's matrix."""

import threading
from dataclasses import dataclass

import numpy as np

from huetree.core.color import linear_table
from huetree.core.threads import spans, spread
from huetree.palettes.dithers.base import Dither
from huetree.palettes.points import place
from huetree.palettes.remap_buffers import RemapBuffers

PIXELS_PER_TASK = 1 << 16


@dataclass(frozen=True)
class Ordered(Dither):
    """An 8×8 Bayer pattern, in which a pixel depends only on its colour and position.

    Attributes:
        linear_light: mix entries as light mixes, which suits a palette far from the picture.
    """

    linear_light: bool = False

    period = 8
    is_pointwise = True

    def remap(self, buffers: RemapBuffers) -> None:
        from huetree.kernels.palettes.dithers.patterns import paint_pattern
        from huetree.palettes.dithers.mixer import Mixing, bayer_matrix, gaps_between

        mixing, mine = (
            Mixing(buffers, self.linear_light, sees_flats=not self.linear_light),
            threading.local(),
        )
        (height, width), (top, left) = buffers.indices.shape, buffers.corner
        # The closer the entries lie, the fewer shades between them can be told apart.
        gap = float(np.median(gaps_between(place(buffers.colors[mixing.shown], "rgb"))))
        size, dropped = (64, 2) if gap >= 64 else (16, int(gap >= 32)) if gap >= 16 else (8, 0)
        lightness = linear_table(256)[buffers.colors[:, :3]].dot((2, 7, 1))
        ranks = np.argsort(np.argsort(lightness, kind="stable")).astype(np.int32)
        matrix = bayer_matrix()

        def remap_rows(rows: slice) -> None:
            if not hasattr(mine, "cache"):
                slots = 1 << min((height * width // 4).bit_length() + 1, 19)
                mine.cache = np.ones(slots, np.uint64), np.empty((slots, size), np.uint16)
            tile = np.roll(matrix, (-top - rows.start, -left), axis=(0, 1))
            places = (tile * size // 64).astype(np.uint8)
            (known, mixes), results = mine.cache, (buffers.indices[rows], buffers.used)
            strip = mixing.strip(rows, 1)
            paint_pattern(*strip, places, ranks, dropped, known, mixes, *results)

        spread(remap_rows, spans(height, PIXELS_PER_TASK // width), buffers.threads, share=1)
