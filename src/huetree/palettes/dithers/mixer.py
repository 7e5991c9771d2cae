"""Error diffusion and ordered dithering."""

import threading
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.color import linear_table, linear_to_srgb
from huetree.kernels.palettes.dithers import flatness
from huetree.kernels.palettes.dithers.mixing import Mixer
from huetree.palettes.clusters import distances_to, neighbours_of
from huetree.palettes.dithers.flat_areas import flat_colors
from huetree.palettes.histogram import Cells, Histogram, packed
from huetree.palettes.points import SPACE_CODES, curve_of, place, search_among
from huetree.palettes.remap_buffers import RemapBuffers

# Entries are chosen by their looks, so an error of light may need to pass white before it tells.
LIMIT_IN_LIGHT = 4.0


class Diffusion(NamedTuple):
    """How much of an error is passed on."""

    strength: float
    # Instead, where a pixel equals its neighbour.
    still: float
    # Less for each level of local contrast.
    fading: float = 0.0
    # Near ties, within this, go to the entry of the pixel before.
    pull: float = 0.0


class Ditherer:
    """Dithers a buffers, in linear light or in its own space.

    Pixels that equal an entry, or one of the `(N, 4)` colours in `flats`, just take the nearest.
    """

    def __init__(self, buffers: RemapBuffers, in_light: bool) -> None:
        flats = buffers.colors[:0] if in_light else flat_colors(buffers.pixels, buffers.threads)
        self.buffers = buffers
        kept = np.concatenate([buffers.colors, flats])
        # A sparse table, since most look-ups are to fail.
        self.kept = Cells.of(Histogram.of_colors(kept), 1 << 12)
        self.points = place(buffers.colors, buffers.space)
        visible = buffers.colors[:, 3] > 0
        self.shown = visible | ~visible.any()
        if in_light:
            from huetree.palettes.dithers.gamut import reachable_colors

            self.curve = linear_table(256)
            self.entries = self.curve[buffers.colors]
            self.reachable = reachable_colors(buffers.colors[self.shown, :3])
            self.limit = LIMIT_IN_LIGHT
        else:
            self.curve = curve_of(buffers.space)
            self.entries = place(buffers.colors | np.array([0, 0, 0, 255], np.uint8), buffers.space)
            self.reachable = np.empty((0, 1, 1, 4), np.float32)
            # A larger error could not be mixed away.
            self.limit = float(gaps_between(self.entries[self.shown]).max())
        self.entries[:, 3] = visible
        self.mine = threading.local()

    def strip(
        self, rows: slice, diffusion: Diffusion
    ) -> tuple[NDArray[np.uint32], NDArray[np.uint8], Mixer, float]:
        """What both kernels start from: colours, their strengths, a mixer and the error's limit."""
        buffers = self.buffers
        if not hasattr(self.mine, "mixer"):
            search = search_among(self.points, buffers.indices.size)
            kind = SPACE_CODES[buffers.space], buffers.pixels.shape[2] in (2, 4)
            tables = self.curve, self.entries, self.reachable, _encoding()
            self.mine.mixer = Mixer(search, *kind, *tables)
        top = max(rows.start - 1, 0)
        colors = packed(buffers.pixels[top : rows.stop])
        strengths = np.empty(colors.shape, np.uint8)
        rates = 255 * diffusion.strength, 255 * diffusion.still, 255 * diffusion.fading
        flatness.rate(colors, self.kept.look_up(colors), *rates, strengths)
        own = slice(rows.start - top, None)  # the row above served only to judge contrast
        return colors[own], strengths[own], self.mine.mixer, self.limit


def gaps_between(entries: NDArray[np.float32]) -> NDArray[np.float32]:
    """How far each entry lies from its nearest."""
    nearest = np.ascontiguousarray(neighbours_of(entries, 2)[:, -1])
    return np.sqrt(distances_to(entries, entries, nearest))


@cache
def _encoding() -> NDArray[np.float32]:
    """sRGB values for linear light, in steps fine enough to bring each value back exactly."""
    return np.asarray(np.rint(255 * linear_to_srgb(np.linspace(0, 1, 4096))), np.float32)
