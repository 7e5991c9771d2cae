"""Scaling pixels in linear light, with premultiplied alpha and without ringing."""

from contextlib import suppress
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.color import linear_table
from huetree.core.progress import stage
from huetree.core.threads import spans, spread
from huetree.formats.color.profiles import to_srgb
from huetree.formats.errors import ImageError
from huetree.formats.picture import Picture, Tags, contiguous
from huetree.kernels.resizing.resampling import (
    SHORTEST_LINE,
    average_blocks,
    encode_columns,
    filter_lines,
)
from huetree.resizing.layout import Axis, Layout

LANCZOS_LOBES = 3
# Blocks of pixels are averaged first, for as long as the filter still has so many for each result.
LEAST_STEP = 2
# A task takes at least so many rows of the result, since its neighbours repeat some of its work.
LEAST_ROWS, PIXELS_PER_TASK = 64, 1 << 15
# A longer side goes piece by piece, since its filter takes far more memory than a row or column.
LONGEST_PIECE = 1 << 13
# Steps of the root of light, fine enough for each value to come back exactly.
ROOT_LEVELS = 1 << 14


class Filter(NamedTuple):
    """How the results along one axis are made from means of `block` pixels.

    Each has its `taps` with their `weights`, and the first and last of the `nearest` ones.
    """

    block: int
    taps: NDArray[np.int32]
    weights: NDArray[np.float32]
    nearest: NDArray[np.int32]

    @classmethod
    def of(cls, axis: Axis, results: slice, by_area: bool) -> "Filter":
        """The filter of some `results`, which count from the first that is kept."""
        block = max(int(axis.step / (1 if by_area else LEAST_STEP)), 1)
        step, count = axis.step / block, -(-int(axis.source) // block)
        places = axis.kept.start + np.arange(results.start, results.stop)
        centres = (places[:, None] + 0.5) * step - 0.5
        lobe = (step + 1) / 2 if by_area else max(step, 1)
        reach = lobe if by_area else lobe * LANCZOS_LOBES
        taps = np.floor(centres - reach) + 1 + np.arange(np.ceil(2 * reach))
        offsets = np.abs(taps - centres) / lobe
        if by_area:
            weights = ((1 - offsets) * lobe).clip(0, min(step, 1))
        else:
            weights = (
                np.sinc(offsets) * np.sinc(offsets / LANCZOS_LOBES) * (offsets < LANCZOS_LOBES)
            )
        weights *= (taps >= 0) & (taps < count)
        weights /= weights.sum(axis=1, keepdims=True)
        nearest = np.hstack([np.floor(centres - lobe) + 1, np.ceil(centres + lobe) - 1])
        taps = taps.clip(0, count - 1)
        nearest = nearest.clip(taps[:, :1], taps[:, -1:]).astype(np.int32)
        return cls(block, taps.astype(np.int32), weights.astype(np.float32), nearest)

    def part(self, results: slice) -> tuple["Filter", slice]:
        """The filter of some results, and the blocks that its taps then count."""
        taps, nearest = self.taps[results], self.nearest[results]
        first, last = int(taps[0, 0]), int(taps[-1, -1])
        own = Filter(self.block, taps - first, self.weights[results], nearest - first)
        return own, slice(first, last + 1)

    def apply(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        """Filter `(N, M, 4)` samples along their first axis."""
        lines = samples.reshape(len(samples), -1)
        if (length := lines.shape[1]) < SHORTEST_LINE:
            lines = np.pad(lines, ((0, 0), (0, SHORTEST_LINE - length)))
        filtered = np.empty((len(self.taps), lines.shape[1]), np.float32)
        filter_lines(lines, self.taps, self.weights, self.nearest, filtered)
        return np.ascontiguousarray(filtered[:, :length]).reshape(len(filtered), -1, 4)


def resampled(
    picture: Picture, layout: Layout, by_area: bool, threads: int | None
) -> NDArray[np.uint8]:
    """The part of the scaled picture that is kept, by Lanczos's filter or else `by_area`."""
    height, width = (axis.kept.stop - axis.kept.start for axis in layout)
    scaled = np.empty((height, width, picture.pixels.shape[2]), np.uint8)
    pieces = list(product(spans(height, LONGEST_PIECE), spans(width, LONGEST_PIECE)))
    for number, (rows, columns) in enumerate(pieces):
        down = Filter.of(layout.down, rows, by_area)
        across = Filter.of(layout.across, columns, by_area)
        with stage(1 / (len(pieces) - number)):
            _resample(picture, down, across, scaled[rows, columns], threads)
    return scaled


def _resample(
    picture: Picture, down: Filter, across: Filter, scaled: NDArray[np.uint8], threads: int | None
) -> None:
    pixels, (light, values) = picture.pixels, _tone_curve(picture.tags.colors)
    across, columns = across.part(slice(None))

    def resample_band(band: slice) -> None:
        own, rows = down.part(band)
        source, left = pixels[rows.start * down.block :], columns.start * across.block
        samples = np.empty((rows.stop - rows.start, columns.stop - columns.start, 4), np.float32)
        average_blocks(source, light, left, down.block, across.block, samples)
        samples = across.apply(contiguous(own.apply(samples).swapaxes(0, 1)))
        encoded = np.empty_like(scaled[band])
        encode_columns(samples, values, encoded)
        scaled[band] = encoded

    bands = spans(len(scaled), max(LEAST_ROWS, PIXELS_PER_TASK // scaled.shape[1]))
    spread(resample_band, bands, threads, share=1)


@lru_cache(maxsize=8)
def _tone_curve(tags: Tags) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
    """The light of each value under these tags, and the value for each step of light's root."""
    levels = np.arange(256, dtype=np.uint8)
    shown = levels
    with suppress(ImageError):  # HDR has no sRGB form, and a curve not far from sRGB's.
        shown = to_srgb(Picture(levels[None], tags)).pixels[0]
    # Where several values round to one of sRGB, a line through their middles keeps them apart.
    distinct, runs = np.unique(np.maximum.accumulate(shown), return_inverse=True)
    middles = np.bincount(runs, levels) / np.bincount(runs)
    middles[0], middles[-1] = 0, 255
    light = np.interp(levels, middles, linear_table(256)[distinct])
    if len(distinct) == 1:
        light = linear_table(256)
    roots = np.sqrt(light)
    values = np.searchsorted((roots[1:] + roots[:-1]) / 2, np.linspace(0, 1, ROOT_LEVELS))
    return light.astype(np.float32), values.astype(np.uint8)
