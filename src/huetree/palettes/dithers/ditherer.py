"""Error diffusion and ordered dithering."""

import threading
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.color import linear_table, linear_to_srgb
from huetree.core.threads import spans, spread
from huetree.kernels.palettes.dithers import flatness
from huetree.kernels.palettes.dithers.floyd_steinberg import diffuse
from huetree.kernels.palettes.dithers.mixing import Mixer
from huetree.palettes.clusters import distances_to, neighbours_of
from huetree.palettes.histogram import Cells, Histogram, packed
from huetree.palettes.perceptual.heuristics import by_size
from huetree.palettes.points import SPACE_CODES, curve_of, place, search_among
from huetree.palettes.remap_buffers import RemapBuffers

STRIP_ROWS = 64
PIXELS_PER_BAND, PIXELS_PER_PATTERN_TASK = 200_000, 1 << 16
# Up to this strength an error fades within the run-up of a band, so that no seam shows.
STRONGEST_IN_BANDS, RUN_UP_ROWS = 0.8, 16
# Entries are chosen by their looks, so an error of light may need to pass white before it tells.
LIMIT_IN_LIGHT = 4.0
# The pattern, as the order in which its 64 places turn lighter: Bayer's matrix.
_BAYER = np.array([[0, 2], [3, 1]])
_PATTERN = sum(
    np.tile(_BAYER.repeat(s, 0).repeat(s, 1), (4 // s, 4 // s)) * (16 // s**2) for s in (1, 2, 4)
)


class Diffusion(NamedTuple):
    """How much of an error is passed on."""

    strength: float
    # Instead, where a pixel equals its neighbour.
    still: float
    # Less for each level of local contrast.
    fading: float = 0.0
    # Near ties, within this, go to the entry of the pixel before.
    pull: float = 0.0


def where_banding_shows(colors: int) -> Diffusion:
    """What looked best for its bytes.

    Contrast hides banding. Grain costs most in a clean gradient, where a large palette needs less.
    """
    return Diffusion(by_size(colors, 0.8, 0.75), by_size(colors, 0.8, 0.57), 0.004, 0.5)


class Ditherer:
    """Dithers a canvas, in linear light or in its own space.

    Pixels that equal an entry, or one of the `(N, 4)` colours in `flats`, just take the nearest.
    """

    def __init__(self, canvas: RemapBuffers, in_light: bool, flats: NDArray[np.uint8]) -> None:
        self.canvas = canvas
        kept = np.concatenate([canvas.colors, flats])
        # A sparse table, since most look-ups are to fail.
        self.kept = Cells.of(Histogram.of_colors(kept), 1 << 12)
        self.points = place(canvas.colors, canvas.space)
        visible = canvas.colors[:, 3] > 0
        self.shown = visible | ~visible.any()
        if in_light:
            from huetree.palettes.dithers.gamut import reachable_colors

            self.curve = linear_table(256)
            self.entries = self.curve[canvas.colors]
            self.reachable = reachable_colors(canvas.colors[self.shown, :3])
            self.limit = LIMIT_IN_LIGHT
        else:
            self.curve = curve_of(canvas.space)
            self.entries = place(canvas.colors | np.array([0, 0, 0, 255], np.uint8), canvas.space)
            self.reachable = np.empty((0, 1, 1, 4), np.float32)
            # A larger error could not be mixed away.
            self.limit = float(_gaps(self.entries[self.shown]).max())
        self.entries[:, 3] = visible
        self.mine = threading.local()

    def diffuse(self, diffusion: Diffusion) -> None:
        """Diffuse each pixel's error to its neighbours."""
        canvas = self.canvas
        height, width = canvas.indices.shape

        def paint(band: slice) -> None:
            carried = np.zeros((3, width + 1), np.float32)
            if band.start:
                run_up = slice(band.start - RUN_UP_ROWS, band.start)
                unseen = np.empty_like(canvas.indices[run_up]), np.empty_like(canvas.used)
                diffuse(*self._strip(run_up, diffusion), diffusion.pull, carried, *unseen)
            for first in range(band.start, band.stop, STRIP_ROWS):
                rows = slice(first, min(first + STRIP_ROWS, band.stop))
                strip = self._strip(rows, diffusion)
                diffuse(*strip, diffusion.pull, carried, canvas.indices[rows], canvas.used)

        # Eight bands or more, unless they would be too low to pay for their run-up.
        rows = max(PIXELS_PER_BAND // width, min(height // 8 + 1, 16 * STRIP_ROWS), 4 * STRIP_ROWS)
        bands = spans(height, rows if diffusion.strength <= STRONGEST_IN_BANDS else height)
        spread(paint, bands, canvas.threads)

    def pattern(self, corner: tuple[int, int] = (0, 0)) -> None:
        """Lay the ordered pattern, as if the canvas began at row and column `corner`."""
        from huetree.kernels.palettes.dithers.patterns import paint_pattern

        canvas = self.canvas
        height, width = canvas.indices.shape
        # The closer the entries lie, the fewer shades between them can be told apart.
        gap = float(np.median(_gaps(place(canvas.colors[self.shown], "rgb"))))
        size, dropped = (64, 2) if gap >= 64 else (16, int(gap >= 32)) if gap >= 16 else (8, 0)
        lightness = linear_table(256)[canvas.colors[:, :3]].dot((2, 7, 1))
        ranks = np.argsort(np.argsort(lightness, kind="stable")).astype(np.int32)

        def paint(rows: slice) -> None:
            if not hasattr(self.mine, "cache"):
                slots = 1 << min((height * width // 4).bit_length() + 1, 19)
                self.mine.cache = np.ones(slots, np.uint64), np.empty((slots, size), np.uint16)
            tile = np.roll(_PATTERN, (-corner[0] - rows.start, -corner[1]), axis=(0, 1))
            places = (tile * size // 64).astype(np.uint8)
            (known, mixes), results = self.mine.cache, (canvas.indices[rows], canvas.used)
            paint_pattern(
                *self._strip(rows, Diffusion(1, 1)), places, ranks, dropped, known, mixes, *results
            )

        spread(paint, spans(height, PIXELS_PER_PATTERN_TASK // width), canvas.threads)

    def _strip(
        self, rows: slice, diffusion: Diffusion
    ) -> tuple[NDArray[np.uint32], NDArray[np.uint8], Mixer, float]:
        """What both kernels start from: colours, their strengths, a mixer and the error's limit."""
        canvas = self.canvas
        if not hasattr(self.mine, "mixer"):
            search = search_among(self.points, canvas.indices.size)
            kind = SPACE_CODES[canvas.space], canvas.pixels.shape[2] in (2, 4)
            tables = self.curve, self.entries, self.reachable, _encoding()
            self.mine.mixer = Mixer(search, *kind, *tables)
        top = max(rows.start - 1, 0)
        colors = packed(canvas.pixels[top : rows.stop])
        strengths = np.empty(colors.shape, np.uint8)
        rates = 255 * diffusion.strength, 255 * diffusion.still, 255 * diffusion.fading
        flatness.rate(colors, self.kept.look_up(colors), *rates, strengths)
        own = slice(rows.start - top, None)  # the row above served only to judge contrast
        return colors[own], strengths[own], self.mine.mixer, self.limit


def _gaps(entries: NDArray[np.float32]) -> NDArray[np.float32]:
    """How far each entry lies from its nearest."""
    nearest = np.ascontiguousarray(neighbours_of(entries, 2)[:, -1])
    return np.sqrt(distances_to(entries, entries, nearest))


@cache
def _encoding() -> NDArray[np.float32]:
    """sRGB values for linear light, in steps fine enough to bring each value back exactly."""
    return np.asarray(np.rint(255 * linear_to_srgb(np.linspace(0, 1, 4096))), np.float32)
