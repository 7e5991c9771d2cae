"""Ordered dithering, with Bayer's pattern or with blue noise."""

import threading
from abc import abstractmethod
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from huetree.core.checks import check_choice
from huetree.core.color import LUMINANCE, linear_table, linear_to_srgb
from huetree.core.threads import spans, spread
from huetree.palettes.dithers.base import Dither
from huetree.palettes.dithers.thresholds import BLUE_NOISE_SIDE, bayer_matrix, blue_noise_matrix
from huetree.palettes.points import place
from huetree.palettes.remap_buffers import RemapBuffers

PIXELS_PER_TASK = 1 << 16
BAYER_SIZES, USUAL_SIZE, MOST_SHADES = (2, 4, 8, 16), 8, 256
# A thread's cache has room for so many mixes, and for so many entries in all of them.
MOST_MIXES, MOST_GREY_MIXES, MOST_CACHED = 1 << 19, 1 << 11, 1 << 25


@dataclass(frozen=True)
class Pattern(Dither):
    """A threshold pattern, in which a pixel depends only on its colour and position.

    Attributes:
        linear_light: mix entries as light mixes, which suits a palette far from the picture.
            None does so on a given palette, and not on a fitted one.
    """

    linear_light: bool | None = field(default=None, kw_only=True)

    is_pointwise = True

    @property
    def least_shades(self) -> int:
        """In how many steps entries are mixed, even if they lie too close for each to be seen."""
        return 1

    @abstractmethod
    def matrix(self) -> NDArray[np.int64]:
        """The order in which the places of a tile of side `period` turn lighter."""

    def remap(self, buffers: RemapBuffers) -> None:
        from huetree.kernels.palettes.dithers.patterns import paint_pattern
        from huetree.palettes.dithers.mixer import Mixing, gaps_between

        is_grey = bool(self.linear_light) and not np.ptp(buffers.colors[:, :3], axis=1).any()
        if is_grey and buffers.pixels.shape[2] > 2:
            buffers = buffers._replace(pixels=_greys(buffers.pixels, buffers.threads))
        mixing = Mixing(buffers, bool(self.linear_light), sees_flats=not self.linear_light)
        matrix, mine = self.matrix(), threading.local()
        (height, width), (top, left) = buffers.indices.shape, buffers.corner
        # The closer the entries lie, the fewer shades between them can be told apart.
        gap = float(np.median(gaps_between(place(buffers.colors[mixing.shown], "rgb"))))
        size, dropped = (64, 2) if gap >= 64 else (16, int(gap >= 32)) if gap >= 16 else (8, 0)
        if is_grey:  # There are so few mixes that they can be exact.
            size, dropped = MOST_SHADES, 0
        size = max(size, self.least_shades)
        most = MOST_GREY_MIXES if buffers.pixels.shape[2] == 1 else MOST_MIXES
        slots = min(2 << (height * width // 4).bit_length(), most, MOST_CACHED // size)
        lightness = linear_table(256)[buffers.colors[:, :3]].dot((2, 7, 1))
        ranks = np.argsort(np.argsort(lightness, kind="stable")).astype(np.int32)
        # Each place of the tile takes the middle of its share of a mix.
        tile = ((2 * matrix + 1) * size // (2 * matrix.size)).astype(np.uint8)

        def remap_rows(rows: slice) -> None:
            if not hasattr(mine, "cache"):
                mine.cache = np.ones(slots, np.uint64), np.empty((slots, size), np.uint16)
            places = np.roll(tile, (-top - rows.start, -left), axis=(0, 1))
            (known, mixes), results = mine.cache, (buffers.indices[rows], buffers.used)
            strip = mixing.strip(rows, 1)
            paint_pattern(*strip, places, ranks, dropped, known, mixes, *results)

        spread(remap_rows, spans(height, PIXELS_PER_TASK // width), buffers.threads, share=1)


@dataclass(frozen=True)
class Ordered(Pattern):
    """Bayer's regular pattern.

    Attributes:
        size: its side, which is 2, 4, 8 or 16. A larger one shows more shades, and takes longer.
            None is 8, with fewer shades between entries that lie close.
    """

    size: int | None = None

    def __post_init__(self) -> None:
        check_choice("size", self.size, (*BAYER_SIZES, None))

    @property
    def period(self) -> int:
        return self.size or USUAL_SIZE

    @property
    def least_shades(self) -> int:
        return (self.size or 1) ** 2

    def matrix(self) -> NDArray[np.int64]:
        return bayer_matrix(self.period)


class BlueNoise(Pattern):
    """A pattern with the even grain of error diffusion, which stands still in an animation."""

    @property
    def period(self) -> int:
        return BLUE_NOISE_SIDE

    def matrix(self) -> NDArray[np.int64]:
        return blue_noise_matrix()


def _greys(pixels: NDArray[np.uint8], threads: int | None) -> NDArray[np.uint8]:
    """RGB or RGBA pixels as the greys of the same luminance, with their alpha."""
    steps = 1 << 14
    shares = np.rint(np.outer(LUMINANCE, linear_table(256)) * steps).astype(np.uint16)
    values = np.rint(255 * linear_to_srgb(np.linspace(0, 1, steps + 1))).astype(np.uint8)
    greys = pixels[..., 2:].copy()

    def convert(rows: slice) -> None:
        light = sum(shares[channel].take(pixels[rows, :, channel]) for channel in range(3))
        greys[rows, :, 0] = values.take(light, mode="clip")

    spread(convert, spans(len(greys), PIXELS_PER_TASK // greys.shape[1]), threads)
    return greys
