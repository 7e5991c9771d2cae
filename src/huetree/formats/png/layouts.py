"""The smallest stream for a PNG's samples: a filter for each row, then optimal deflate."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huetree.core.threads import spans, spread
from huetree.formats.png import encoding as png
from huetree.formats.png.deflate import deflate
from huetree.formats.png.optimal_deflate import optimal_deflate
from huetree.kernels.formats import scanlines

# How large each residue is, in quarters of a bit. Beyond 40 they are all about as rare.
MAGNITUDES = np.rint(4 * np.log2(1 + np.r_[:128, 128:0:-1].clip(0, 40))).astype(np.int32)
# The bits that each measure of novelty adds to a stream, by least squares over sample pictures.
NOVELTY_BITS = (0.06, 9.2, 4.1, 4.3)
# A change of filter spoils matches and codes. It is charged as this share of a mean row.
CHANGE_COST = 0.6
# So many bytes of rows are measured by one thread.
BAND_BYTES = 1 << 20
# Trials then weigh those filters against one for all rows, which has to win by a margin.
# For colour, the estimate is better than a trial of a few stripes.
PLAIN_FILTERS = png.NO_FILTER, png.SUB, png.UP, png.PAETH
MARGIN, SAMPLE_MARGIN = 1.01, 1.08
# A filter gets no trial if its estimate is this many times that of the best. Estimates miss
# the cost of what is copied, which is put at so many bits a byte.
HOPELESS, COPY_BITS = 1.3, 0.25
# A trial takes as long as its output. It gets this many bytes of rows, or if more, those that
# come to this share of all, compressed.
TRIAL_BYTES, TRIAL_SHARE, TRIAL_LEVEL = 1 << 16, 0.03, 6
# The smallest stream is hardly ever under this share of a trial's.
BEST_CASE = 0.55
# Up to this size libdeflate does better, as it also weighs deflate's fixed codes.
TINY_BYTES, TOP_LEVEL = 1 << 13, 12
LUMINANCE = (299, 587, 114)


class Layout(NamedTuple):
    """A picture's rows of bytes, and the bytes in a pixel."""

    rows: NDArray[np.uint8]
    step: int

    @classmethod
    def of(cls, samples: NDArray[Any], depth: int) -> "Layout":
        """The layout of `(H, W, C)` samples of `depth` bits."""
        rows = png.pack_bits(samples[..., 0], depth) if depth < 8 else png.rows_of(samples)
        return cls(rows, max(depth * samples.shape[2] // 8, 1))

    def least_size(self) -> float:
        """A quick guess of the bytes that `compress` takes at the very least."""
        budget = self.rows.size // 4 + TRIAL_BYTES
        methods = png.NO_FILTER, png.BEST_FILTER_PER_ROW
        return BEST_CASE * min(self._trial(each, budget) for each in methods)

    def compress(self, threads: int | None) -> bytes:
        """The smallest stream found. The same rows always give the same one."""
        methods, size = self._best_filters(threads)
        filtered = png.filter_rows(self.rows, self.step, methods)
        if filtered.size <= TINY_BYTES:
            return deflate(filtered, TOP_LEVEL)
        return optimal_deflate(filtered, size, threads)

    def _best_filters(self, threads: int | None) -> tuple[ArrayLike, int]:
        """A filter for each row or one for all, and about the bytes that they come to."""
        costs = self._row_bits(threads)
        row_bits, totals = costs.min(axis=1).mean(), costs.sum(axis=0) + COPY_BITS * self.rows.size
        methods = np.empty(len(costs), np.uint8)
        scanlines.cheapest_filters(costs, CHANGE_COST * row_bits, methods)

        ratio = 8 * self.rows.shape[1] / (row_bits + 1)
        budget = max(TRIAL_BYTES, int(TRIAL_SHARE * ratio * self.rows.size))
        hopeful = (each for each in PLAIN_FILTERS if totals[each] <= HOPELESS * totals.min())
        rivals: list[ArrayLike] = [methods, *(each for each in hopeful if (methods != each).any())]
        sizes = spread(partial(self._trial, budget=budget), rivals, threads)
        margin = MARGIN if budget >= self.rows.size or self.step < 3 else SAMPLE_MARGIN
        best = int(np.argmin([sizes[0] / margin, *sizes[1:]]))
        return rivals[best], sizes[best]

    def _trial(self, methods: ArrayLike, budget: int) -> int:
        return png.trial_size(self.rows, self.step, methods, TRIAL_LEVEL, budget)

    def _row_bits(self, threads: int | None) -> NDArray[np.float64]:
        """About how many bits each row would take under each of the five filters."""
        height, length = self.rows.shape
        novelty = np.empty((height, 5, len(NOVELTY_BITS)), np.int32)

        def measure(band: slice) -> None:
            above = self.rows[band.start - 1] if band.start else np.zeros(length, np.uint8)
            seen, residues = np.zeros((5, 3, 1 << 14), np.uint32), np.zeros(length + 4, np.uint8)
            scanlines.measure_novelty(
                self.rows[band], above, self.step, MAGNITUDES, seen, residues, novelty[band]
            )

        spread(measure, spans(height, BAND_BYTES // length), threads)
        return (novelty * NOVELTY_BITS).sum(axis=2)  # type: ignore[no-any-return]


def sorted_by_luminance(
    indices: NDArray[Any], colors: NDArray[np.uint8]
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The same picture with its entries from dark to light, so that filters see small steps."""
    opaque = (colors[:, 3:] == 255).all(axis=1)
    order = np.lexsort((*colors.T, colors[:, :3] @ LUMINANCE, opaque))
    return np.argsort(order).astype(np.uint8)[indices], colors[order]
