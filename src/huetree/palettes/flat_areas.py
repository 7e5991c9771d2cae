"""Finding the colours of flat areas, which dithering must leave alone."""

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spans, spread
from huetree.kernels.palettes.dithers.flatness import find_patches
from huetree.palettes.histogram import Cells, Histogram, combine, even_grid, packed, unpacked

PIXELS_PER_STRIP = 1 << 15
PIXELS_PER_TASK = 1 << 18
# An area with this many pixels for each step on its border is too broad to be a gradient's band.
BREADTH = 64


def flat_colors(pixels: NDArray[np.uint8], threads: int | None) -> Histogram:
    """The colours, with their areas, whose patches are broad or end in edges rather than steps."""
    height, width = pixels.shape[:2]
    if width == 1 and height > 1:
        return flat_colors(pixels.reshape(1, height, -1), threads)
    strip_rows = max(PIXELS_PER_STRIP // width, 4)

    def summarize(band: slice) -> Histogram:
        # Patches are added up by colour just as cells are, with their counts for moments.
        totals = Cells(even_grid(), 1 << 12)
        colors = np.empty(min(strip_rows, height) * width // 2 + 1, np.uint32)
        counts = np.empty((len(colors), 5), np.int64)
        for first in range(band.start, band.stop, strip_rows):
            last, top = min(first + strip_rows, band.stop), max(first - 2, 0)
            rows = packed(pixels[top : last + 1])
            found = find_patches(rows, first - top, last - top, colors, counts)
            totals = totals.add(Histogram(unpacked(colors[:found]), counts[:found]))
        return totals.histogram()

    bands = spans(height, max(PIXELS_PER_TASK, height * width // 16) // width)
    patches = combine(spread(summarize, bands, threads), even_grid())
    area, steps, edges = patches.moments[:, :3].T
    is_flat = (edges > steps) | (area >= BREADTH * steps)
    return Histogram.of_colors(patches.samples[is_flat], area[is_flat])
