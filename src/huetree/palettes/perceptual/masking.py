"""Where in a picture an error shows: little in texture and at edges, and most in flat areas."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spans, spread
from huetree.kernels.palettes.perceptual import contrast
from huetree.kernels.palettes.perceptual.contrast import BLOCK
from huetree.palettes.flat_areas import flat_colors
from huetree.palettes.histogram import Histogram, combine, even_grid, packed
from huetree.palettes.perceptual import tuning

# The planes of a strip stay in cache.
PIXELS_PER_STRIP = 1 << 15
BLOCKS_PER_TASK = 1 << 15
# A strip has six rows at least, so a picture of one long row is measured in pieces.
WIDEST = 1 << 15


class Masking(NamedTuple):
    """How much of an error is seen.

    Attributes:
        fine: `(H, W)`, out of 255, for the squared error of each pixel.
        coarse: `(H / 4, 3, W / 4)`, for the blurred error of each block in Y, X and B.
        flats: the colours of flat areas, each weighted by its area.
    """

    fine: NDArray[np.uint8]
    coarse: NDArray[np.float32]
    flats: Histogram

    @classmethod
    def of(cls, pixels: NDArray[np.uint8], threads: int | None) -> "Masking":
        height, width, channels = pixels.shape
        if width > WIDEST:
            parts = np.hsplit(pixels, range(WIDEST, width, WIDEST))
            pieces = [cls.of(part.copy(), threads) for part in parts]
            return cls(
                np.hstack([piece.fine for piece in pieces]),
                np.dstack([piece.coarse for piece in pieces]),
                combine([piece.flats for piece in pieces], even_grid()),
            )
        rows, columns = -(-height // BLOCK), -(-width // BLOCK)
        fine, means = np.empty((height, width), np.uint8), np.empty((rows, 4, columns), np.float32)
        coarse = np.empty((rows, 3, columns), np.float32)

        def measure_strip(blocks: slice) -> None:
            top, bottom = BLOCK * blocks.start, BLOCK * blocks.stop
            if top > 0 and bottom < height:
                strip = pixels[top - 1 : bottom + 1]
            else:
                strip = pixels.take(np.arange(top - 1, bottom + 1), axis=0, mode="clip")
            planes = np.empty((4, len(strip), BLOCK * columns + 2), np.float32)
            contrast.spread_axes(packed(strip), planes)
            scratch = np.empty(width, np.float32)
            contrast.mask_pixels(
                planes,
                channels % 2 == 0,
                tuning.PIXEL_FLOOR,
                tuning.SOFT_LIMIT,
                scratch,
                fine[top:bottom],
            )
            contrast.average_blocks(planes, means[blocks])

        def mask_strip(blocks: slice) -> None:
            floors, scratch = (
                (tuning.BLOCK_FLOOR, tuning.CHROMA_FLOOR),
                np.empty((6, columns + 4), np.float32),
            )
            contrast.mask_blocks(means, blocks.start, *floors, scratch, coarse[blocks])

        spread(measure_strip, spans(rows, max(PIXELS_PER_STRIP // (BLOCK * width), 4)), threads)
        spread(mask_strip, spans(rows, BLOCKS_PER_TASK // columns), threads)
        return cls(fine, coarse, flat_colors(pixels, threads))
