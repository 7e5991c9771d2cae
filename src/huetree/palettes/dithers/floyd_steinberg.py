"""Floyd and Steinberg's error diffusion."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from huetree.core.checks import check_number
from huetree.core.threads import spans, spread
from huetree.palettes.dithers.base import Dither
from huetree.palettes.remap_buffers import RemapBuffers

if TYPE_CHECKING:
    from huetree.palettes.dithers.mixer import Diffusion, Ditherer

STRIP_ROWS = 64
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

    def remap(self, buffers: RemapBuffers) -> None:
        from huetree.palettes.dithers.mixer import Diffusion, Ditherer

        diffuse_bands(Ditherer(buffers, self.linear_light), Diffusion(self.strength, self.strength))


def diffuse_bands(ditherer: Ditherer, diffusion: Diffusion) -> None:
    from huetree.kernels.palettes.dithers.floyd_steinberg import diffuse

    buffers = ditherer.buffers
    height, width = buffers.indices.shape

    def remap_band(band: slice) -> None:
        carried = np.zeros((3, width + 1), np.float32)
        if band.start:
            run_up = slice(band.start - RUN_UP_ROWS, band.start)
            unseen = np.empty_like(buffers.indices[run_up]), np.empty_like(buffers.used)
            diffuse(*ditherer.strip(run_up, diffusion), diffusion.pull, carried, *unseen)
        for first in range(band.start, band.stop, STRIP_ROWS):
            rows = slice(first, min(first + STRIP_ROWS, band.stop))
            strip = ditherer.strip(rows, diffusion)
            diffuse(*strip, diffusion.pull, carried, buffers.indices[rows], buffers.used)

    # Eight bands or more, unless they would be too low to pay for their run-up.
    rows = max(PIXELS_PER_BAND // width, min(height // 8 + 1, 16 * STRIP_ROWS), 4 * STRIP_ROWS)
    bands = spans(height, rows if diffusion.strength <= STRONGEST_IN_BANDS else height)
    spread(remap_band, bands, buffers.threads)
