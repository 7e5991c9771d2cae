"""Error diffusion, with the weights of Floyd and Steinberg or of Atkinson."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from huetree.core.checks import check_number
from huetree.core.threads import spans, spread
from huetree.palettes.dithers.base import Dither
from huetree.palettes.remap_buffers import RemapBuffers

PIXELS_PER_BAND = 200_000
# Up to this share passed on, an error fades within the run-up of a band, so that no seam shows.
STRONGEST_IN_BANDS, RUN_UP_ROWS = 0.8, 16


@dataclass(frozen=True)
class Diffusion(Dither):
    """Each pixel passes its error on to its neighbours.

    Attributes:
        strength: scales the error that is passed on, from 0 to 1.
        linear_light: mix entries as light mixes, which suits a palette far from the picture.
            None does so on a given palette, and not on a fitted one.
    """

    strength: float = 1.0
    linear_light: bool | None = None

    # For the neighbours to the right, lower left, bottom, lower right, far right and far bottom.
    weights: ClassVar[tuple[float, ...]]

    def __post_init__(self) -> None:
        check_number("dither", self.strength, 0, 1)

    @property
    def passed_on(self) -> float:
        """The share of an error that reaches any neighbour."""
        return self.strength * sum(self.weights)

    @property
    def distance(self) -> float:
        # Near full strength, tones are to come out right however coarse the grain.
        return self.passed_on + 4 * self.passed_on**8

    def remap(self, buffers: RemapBuffers) -> None:
        from huetree.kernels.palettes.dithers.diffusion import MOST_ROWS, diffuse
        from huetree.palettes.dithers.mixer import Mixing

        mixing, (height, width) = Mixing(buffers, bool(self.linear_light)), buffers.indices.shape
        weights = np.array(self.weights, np.float32)

        def remap_band(band: slice) -> None:
            carried = np.zeros((2, 3, width + 1), np.float32)
            if band.start:
                run_up = slice(band.start - RUN_UP_ROWS, band.start)
                unseen = np.empty_like(buffers.indices[run_up]), np.empty_like(buffers.used)
                diffuse(*mixing.strip(run_up, self.strength), weights, carried, *unseen)
            for first in range(band.start, band.stop, MOST_ROWS):
                rows = slice(first, min(first + MOST_ROWS, band.stop))
                results = buffers.indices[rows], buffers.used
                diffuse(*mixing.strip(rows, self.strength), weights, carried, *results)

        # Eight bands or more, unless they would be too low to pay for their run-up.
        rows = max(PIXELS_PER_BAND // width, min(height // 8 + 1, 16 * MOST_ROWS), 4 * MOST_ROWS)
        bands = spans(height, rows if self.passed_on <= STRONGEST_IN_BANDS else height)
        spread(remap_band, bands, buffers.threads, share=1)
        mixing.fill_flat_areas()


class FloydSteinberg(Diffusion):
    """Error diffusion that passes all error on, to four neighbours, and so keeps every tone."""

    weights = (7 / 16, 3 / 16, 5 / 16, 1 / 16, 0, 0)


class Atkinson(Diffusion):
    """Error diffusion that drops a quarter of the error, so highlights and shadows stay clean."""

    weights = (1 / 8,) * 6
