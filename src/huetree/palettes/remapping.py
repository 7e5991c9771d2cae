"""Giving every pixel an entry of a palette: the nearest, or by dithering."""

import threading
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spans, spread
from huetree.kernels.palettes.nearest import paint_nearest
from huetree.palettes.histogram import Cells, packed
from huetree.palettes.points import SPACE_CODES, curve_of, place, search_among
from huetree.palettes.remap_buffers import RemapBuffers

# A strength of error diffusion, the pattern, or diffusion only where banding would show.
Dither = float | Literal["ordered", "auto"]

PIXELS_PER_TASK = 1 << 16
# The cache of colours fits the processor's second-level cache.
MOST_CACHE_BITS = 16


def paint(
    canvas: RemapBuffers, dither: Dither, *, fitted: bool, corner: tuple[int, int] = (0, 0)
) -> RemapBuffers:
    """Fill the canvas. `corner` is its place in a larger picture, for the ordered pattern.

    A `fitted` palette is dithered in the canvas's space, and flat areas stay flat. Any other may be
    far from the picture, and is dithered everywhere, in linear light.
    """
    if dither == 0:
        _paint_nearest(canvas)
        return canvas
    from huetree.palettes.dithers.ditherer import Diffusion, Ditherer, where_banding_shows
    from huetree.palettes.dithers.flat_areas import flat_colors

    flats = flat_colors(canvas.pixels, canvas.threads) if fitted else canvas.colors[:0]
    ditherer = Ditherer(canvas, not fitted, flats)
    if dither == "ordered":
        ditherer.pattern(corner)
    elif dither == "auto":
        ditherer.diffuse(where_banding_shows(len(canvas.colors)))
    else:
        ditherer.diffuse(Diffusion(dither, dither))
    return canvas


def paint_by_cells(canvas: RemapBuffers, cells: Cells, labels: NDArray[np.int32]) -> RemapBuffers:
    """Give each pixel the entry that `labels` names for its cell."""
    pixels, indices = canvas.pixels.reshape(-1, canvas.pixels.shape[2]), canvas.indices.reshape(-1)
    entries = labels.astype(indices.dtype)

    def paint_span(span: slice) -> None:
        entries.take(cells.look_up(packed(pixels[span])), out=indices[span], mode="clip")

    spread(paint_span, spans(len(pixels), PIXELS_PER_TASK), canvas.threads)
    canvas.used[labels] = 1
    return canvas


def _paint_nearest(canvas: RemapBuffers) -> None:
    """Give each pixel exactly the nearest entry, which for an opaque pixel is an opaque one."""
    pixels, indices = canvas.pixels.reshape(-1, canvas.pixels.shape[2]), canvas.indices.reshape(-1)
    entries, curve = place(canvas.colors, canvas.space), curve_of(canvas.space)
    cache_size = 1 << min(len(pixels).bit_length(), MOST_CACHE_BITS)
    mine = threading.local()

    def paint_span(span: slice) -> None:
        if not hasattr(mine, "search"):
            mine.search = search_among(entries, len(pixels) // 8)  # the cache takes the rest
            mine.cache = np.ones(cache_size, np.uint64)
        code = SPACE_CODES[canvas.space]
        paint_nearest(
            pixels[span], curve, code, mine.search, mine.cache, indices[span], canvas.used
        )

    size = max(PIXELS_PER_TASK, min(len(pixels) // 16, 16 * PIXELS_PER_TASK))
    spread(paint_span, spans(len(pixels), size), canvas.threads)
