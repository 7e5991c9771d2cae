"""What error diffusion and ordered dithering share: the tables for mixing, and what not to mix."""

import threading
from functools import cache

import numpy as np
from numpy.typing import NDArray

from huetree.core.color import linear_table, linear_to_srgb
from huetree.core.threads import spans, spread
from huetree.kernels.palettes.conversion import SPACE_CODES
from huetree.kernels.palettes.dithers.mixing import Mixer
from huetree.palettes.clustering.clusters import distances_to, neighbours_of
from huetree.palettes.dithers.flat_mixes import PARTS, FlatMixes
from huetree.palettes.dithers.gamut import reachable_colors
from huetree.palettes.dithers.greys import Greys
from huetree.palettes.dithers.thresholds import bayer_matrix
from huetree.palettes.flat_areas import flat_colors
from huetree.palettes.histogram import Cells, Histogram, packed
from huetree.palettes.points import curve_of, place, search_among
from huetree.palettes.remap_buffers import RemapBuffers

PIXELS_PER_TASK = 1 << 16
PATTERN_SIDE = 8
# Entries are chosen by their looks, so an error of light may need to pass white before it tells.
LIMIT_IN_LIGHT = 4.0


class Mixing:
    """Mixes the entries of some buffers, in linear light or in their own space.

    A pixel that equals an entry keeps it. In the buffers' own space, which suits a fitted palette,
    flat areas take their nearest entry. In linear light they do so only if it is near.
    """

    def __init__(self, buffers: RemapBuffers, in_light: bool, sees_flats: bool = True) -> None:
        self.buffers, colors = buffers, buffers.colors
        self.points = place(colors, buffers.space)
        visible = colors[:, 3] > 0
        self.shown = visible | ~visible.any()
        flats = (
            flat_colors(buffers.pixels, buffers.threads)
            if sees_flats
            else Histogram.of_colors(colors[:0])
        )
        self.flat_mixes = None
        if in_light:
            greys, self.reachable = Greys.of(colors), reachable_colors(colors[self.shown])
            if len(flats) and colors[:, 3].max() == 255:
                self.flat_mixes = FlatMixes.of(flats, colors, greys, self.reachable)
            unmixed = self.flat_mixes.colors if self.flat_mixes else colors[:0]
            self.curve, self.grey_entries = linear_table(256), greys.by_level
            self.entries = self.curve[colors]
            self.limit = LIMIT_IN_LIGHT
        else:
            unmixed = flats.samples
            self.curve, self.grey_entries = curve_of(buffers.space), np.empty(0, np.int32)
            self.entries = place(colors | np.array([0, 0, 0, 255], np.uint8), buffers.space)
            self.reachable = np.empty((0, 1, 1, 4), np.float32)
            # A larger error could not be mixed away.
            self.limit = float(gaps_between(self.entries[self.shown]).max())
        self.entries[:, 3] = visible
        # A sparse table, since most look-ups are to fail.
        self.unmixed = Cells.of(Histogram.of_colors(np.concatenate([unmixed, colors])), 1 << 12)
        self.mine = threading.local()

    def strip(
        self, rows: slice, strength: float
    ) -> tuple[NDArray[np.uint32], NDArray[np.uint8], Mixer, float]:
        """What both kernels start from: colours, their strengths, a mixer and the error's limit."""
        buffers = self.buffers
        if not hasattr(self.mine, "mixer"):
            search = search_among(self.points, buffers.indices.size)
            kind = SPACE_CODES[buffers.space], buffers.pixels.shape[2] in (2, 4)
            tables = self.curve, self.entries, self.reachable, _encoding(), self.grey_entries
            self.mine.mixer = Mixer(search, *kind, *tables)
        colors = packed(buffers.pixels[rows])
        strengths = (self.unmixed.look_up(colors) < 0) * np.uint8(255 * strength)
        return colors, strengths, self.mine.mixer, self.limit

    def fill_flat_areas(self) -> None:
        """Lay the entries of `flat_mixes` over what the kernel gave those pixels."""
        buffers, mixes = self.buffers, self.flat_mixes
        if mixes is None or not len(mixes.colors):
            return
        (height, width), (top, left) = buffers.indices.shape, buffers.corner
        thresholds = bayer_matrix(PATTERN_SIDE) * PARTS // PATTERN_SIDE**2

        def fill(rows: slice) -> None:
            cells = self.unmixed.look_up(packed(buffers.pixels[rows]))
            ys, xs = np.nonzero((cells >= 0) & (cells < len(mixes.colors)))
            flats = cells[ys, xs]
            pattern = thresholds[(ys + top + rows.start) % PATTERN_SIDE, (xs + left) % PATTERN_SIDE]
            buffers.indices[rows][ys, xs] = mixes.pairs[flats, (pattern < mixes.parts[flats]) * 1]

        spread(fill, spans(height, PIXELS_PER_TASK // width), buffers.threads)
        buffers.used[mixes.pairs] = 1


def gaps_between(entries: NDArray[np.float32]) -> NDArray[np.float32]:
    """How far each entry lies from its nearest."""
    nearest = np.ascontiguousarray(neighbours_of(entries, 2)[:, -1])
    return np.sqrt(distances_to(entries, entries, nearest))


@cache
def _encoding() -> NDArray[np.float32]:
    """sRGB values for linear light, in steps fine enough to bring each value back exactly."""
    return np.asarray(np.rint(255 * linear_to_srgb(np.linspace(0, 1, 4096))), np.float32)
