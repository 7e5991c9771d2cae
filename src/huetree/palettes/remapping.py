"""Giving every pixel an entry of a palette without dithering."""

import threading

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spans, spread
from huetree.kernels.palettes.conversion import SPACE_CODES
from huetree.kernels.palettes.nearest import paint_nearest
from huetree.palettes.histogram import Cells, Histogram, packed
from huetree.palettes.points import curve_of, place, search_among
from huetree.palettes.remap_buffers import RemapBuffers

PIXELS_PER_TASK = 1 << 16
# The cache of colours fits the processor's second-level cache.
MOST_CACHE_BITS = 16
ROUGH_BITS = 0x030303


def remap_by_cells(buffers: RemapBuffers, cells: Cells, labels: NDArray[np.int32]) -> RemapBuffers:
    """Give each pixel the entry that `labels` names for its cell."""
    pixels, indices = (
        buffers.pixels.reshape(-1, buffers.pixels.shape[2]),
        buffers.indices.reshape(-1),
    )
    entries = labels.astype(indices.dtype)

    def remap_span(span: slice) -> None:
        entries.take(cells.look_up(packed(pixels[span])), out=indices[span], mode="clip")

    spread(remap_span, spans(len(pixels), PIXELS_PER_TASK), buffers.threads)
    buffers.used[labels] = 1
    return buffers


def renumbered(buffers: RemapBuffers, colors: NDArray[np.uint8]) -> RemapBuffers:
    """The picture on `colors`, which has all its used entries. A pixel equal to one takes it."""
    result = RemapBuffers.blank(buffers.pixels, colors, buffers.space, buffers.threads)
    cells = Cells.of(Histogram.of_colors(colors), 1 << 10)
    # Of equal entries the first counts, so it is written last.
    firsts = np.empty(len(colors), result.indices.dtype)
    firsts[cells.look_up(packed(colors))[::-1]] = np.arange(len(colors))[::-1]
    moved = firsts.take(cells.look_up(packed(buffers.colors)), mode="clip")

    def renumber(rows: slice) -> None:
        equal, indices = cells.look_up(packed(buffers.pixels[rows])), result.indices[rows]
        moved.take(buffers.indices[rows], out=indices, mode="clip")
        np.copyto(indices, firsts.take(equal, mode="clip"), where=equal >= 0)
        result.used[np.flatnonzero(np.bincount(indices.reshape(-1)))] = 1

    height, width = result.indices.shape
    spread(renumber, spans(height, PIXELS_PER_TASK // width), buffers.threads)
    return result


def remap_to_nearest(buffers: RemapBuffers, *, roughly: bool = False) -> None:
    """Give each pixel exactly the nearest entry, which for an opaque pixel is an opaque one.

    `roughly` ignores the two low bits of each channel, which is three times as fast.
    """
    pixels, indices = (
        buffers.pixels.reshape(-1, buffers.pixels.shape[2]),
        buffers.indices.reshape(-1),
    )
    entries, curve = place(buffers.colors, buffers.space), curve_of(buffers.space)
    cache_size = 1 << min((len(pixels) // 8 + 1).bit_length(), MOST_CACHE_BITS)
    mine = threading.local()

    def remap_span(span: slice) -> None:
        if not hasattr(mine, "search"):
            mine.search = search_among(entries, len(pixels) // 8)  # the cache takes the rest
            mine.cache = np.ones(cache_size, np.uint64)
        code = SPACE_CODES[buffers.space]
        paint_nearest(
            pixels[span],
            curve,
            code,
            ROUGH_BITS * roughly,
            mine.search,
            mine.cache,
            indices[span],
            buffers.used,
        )

    size = max(PIXELS_PER_TASK, min(len(pixels) // 16, 16 * PIXELS_PER_TASK))
    spread(remap_span, spans(len(pixels), size), buffers.threads)
