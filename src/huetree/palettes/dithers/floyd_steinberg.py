"""Floyd and Steinberg's error diffusion."""

from dataclasses import dataclass

import numpy as np

from huetree.core.checks import check_number
from huetree.core.threads import spans, spread
from huetree.palettes.dithers.base import Dither
from huetree.palettes.remap_buffers import RemapBuffers

PIXELS_PER_BAND = 200_000
# Up to this strength an error fades within the run-up of a band, so that no seam shows.
STRONGEST_IN_BANDS, RUN_UP_ROWS = 0.8, 16


@dataclass(frozen=True)
class FloydSteinberg(Dither):
    """Each pixel passes its error on to its neighbours.

    Attributes:
        strength: the share of the error that is passed on, from 0 to 1.
        linear_light: mix entries as light mixes, which suits a palette far from the picture.
    """

    strength: float = 1.0
    linear_light: bool = False

    def __post_init__(self) -> None:
        check_number("dither", self.strength, 0, 1)

    @property
    def distance(self) -> float:
        # Near full strength, tones are to come out right however coarse the grain.
        return self.strength + 4 * self.strength**8

    def remap(self, buffers: RemapBuffers) -> None:
        from huetree.kernels.palettes.dithers.floyd_steinberg import MOST_ROWS, diffuse
        from huetree.palettes.dithers.mixer import Mixing

        mixing, (height, width) = Mixing(buffers, self.linear_light), buffers.indices.shape

        def remap_band(band: slice) -> None:
            carried = np.zeros((3, width + 1), np.float32)
            if band.start:
                run_up = slice(band.start - RUN_UP_ROWS, band.start)
                unseen = np.empty_like(buffers.indices[run_up]), np.empty_like(buffers.used)
                diffuse(*mixing.strip(run_up, self.strength), carried, *unseen)
            for first in range(band.start, band.stop, MOST_ROWS):
                rows = slice(first, min(first + MOST_ROWS, band.stop))
                diffuse(
                    *mixing.strip(rows, self.strength), carried, buffers.indices[rows], buffers.used
                )

        # Eight bands or more, unless they would be too low to pay for their run-up.
        rows = max(PIXELS_PER_BAND // width, min(height // 8 + 1, 16 * MOST_ROWS), 4 * MOST_ROWS)
        bands = spans(height, rows if self.strength <= STRONGEST_IN_BANDS else height)
        spread(remap_band, bands, buffers.threads, share=1)
        mixing.fill_flat_areas()
