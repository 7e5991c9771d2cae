"""The smallest stream for a PNG's samples: try each filter quickly, then compress the best hard."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.formats.png import encoding as png
from huetree.formats.png.deflate import FLAT_LEVEL, FLAT_RATIO, compress, deflate

# Differences between indices mean little, so fewer filters are worth a trial.
INDEX_FILTERS = (png.NO_FILTER, png.UP, png.BEST_FILTER_PER_ROW)
TRIAL_LEVEL = 6
# A trial of a large picture takes stripes of rows that come to about this many bytes.
TRIAL_BYTES = 1 << 20
# Rows that shrink this much are long matches, and the top level saves a sixth on them.
BLANK_RATIO, TOP_LEVEL, MOST_BLANK_BYTES = 100, 12, 1 << 24
LUMINANCE = (299, 587, 114)


@dataclass(frozen=True, eq=False)
class Layout:
    """Rows of bytes, the bytes in a pixel, and a filter."""

    rows: NDArray[np.uint8]
    step: int
    method: int
    trial_level: int = TRIAL_LEVEL

    @cached_property
    def predicted_size(self) -> int:
        return png.trial_size(self.rows, self.step, self.method, self.trial_level, TRIAL_BYTES)

    def compress(self, threads: int | None) -> bytes:
        return compress(png.filter_rows(self.rows, self.step, self.method), "best", threads)

    def compress_hardest(self, threads: int | None) -> bytes:
        """Like `compress`, with more time for flat graphics, which a quick trial misjudges."""
        if self.predicted_size * FLAT_RATIO > self.rows.size:
            return self.compress(threads)
        layouts = (replace(self, method=method, trial_level=FLAT_LEVEL) for method in png.FILTERS)
        best = min(layouts, key=lambda layout: layout.predicted_size)
        if best.predicted_size * BLANK_RATIO <= self.rows.size <= MOST_BLANK_BYTES:
            return deflate(png.filter_rows(self.rows, self.step, best.method), TOP_LEVEL, threads)
        return best.compress(threads)


def best_layout(samples: NDArray[Any], depth: int, indexed: bool) -> Layout:
    """The layout of `(H, W, C)` samples of `depth` bits that promises the fewest bytes."""
    rows = png.pack_bits(samples[..., 0], depth) if depth < 8 else png.rows_of(samples)
    step = max(depth * samples.shape[2] // 8, 1)
    layouts = (Layout(rows, step, method) for method in (INDEX_FILTERS if indexed else png.FILTERS))
    return min(layouts, key=lambda layout: layout.predicted_size)


def sorted_by_luminance(
    indices: NDArray[Any], colors: NDArray[np.uint8]
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The same picture with its entries from dark to light, so that filters see small steps."""
    opaque = (colors[:, 3:] == 255).all(axis=1)
    order = np.lexsort((*colors.T, colors[:, :3] @ LUMINANCE, opaque))
    return np.argsort(order).astype(np.uint8)[indices], colors[order]
