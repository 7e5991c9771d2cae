"""The default method: optimal cuts, Hartigan's method and exchanges, then the optimiser."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.palettes.clustering.entries import entries_of
from huetree.palettes.clustering.local_search import clusters_round_locked
from huetree.palettes.dithers import Dither, Perceptual
from huetree.palettes.histogram import (
    Histogram,
    adapted_grid,
    combine,
    even_grid,
    gather,
    probe_grid,
)
from huetree.palettes.methods.base import ColorStatistics, Effort, Fit, FitOptions, Method
from huetree.palettes.perceptual import tuning
from huetree.palettes.points import place_cells


class Budget(NamedTuple):
    """What an effort may spend."""

    # The cells to offer the histogram, more for each entry, and the pixels to a cell.
    cells: int
    cells_per_entry: int
    pixels_per_cell: int
    # The optimiser's sample in pixels, its rounds on that, and its sweeps of the whole picture.
    sample: int
    rounds: int
    sweeps: int
    # Its share of the usual price of a bit. One sweep dithers less, and the best effort
    # compresses harder, so both have bytes to spend on looks.
    price: float


BUDGETS = {
    "fast": Budget(400, 8, 8, 1 << 14, 0, 1, 0.5),
    "normal": Budget(4000, 32, 16, 3 << 14, 2, 2, 1),
    "best": Budget(16_000, 250, 200, 1 << 18, 14, 4, 0.5),
}
MOST_CELLS = 200_000


@dataclass(frozen=True)
class Auto(Method):
    """Exactly the colours asked for. In RGB it seeks least error, and otherwise the best looks."""

    name = "auto"
    spaces = ("oklab", "rgb", "lab")
    takes = ("soft alpha", "locked", "effort", "weights")
    fills_palette: ClassVar[bool] = True

    def is_random(self, effort: Effort) -> bool:
        return effort == "best"

    def default_dither(self, effort: Effort) -> Dither:
        return Perceptual(BUDGETS[effort].sweeps, tuning.BIT_PRICE * BUDGETS[effort].price)

    def summarize(
        self, pixels: NDArray[np.uint8], weights: NDArray[np.uint16] | None, options: FitOptions
    ) -> ColorStatistics:
        cells, budget = _cells(options), BUDGETS[options.effort]
        grid = probe_grid(pixels, weights, cells, budget.pixels_per_cell * cells)
        histogram = gather(pixels, grid, weights, options.threads)
        if len(histogram) <= 2 * options.colors + 1:
            # Few cells may hide few colours, which are to come back unchanged.
            histogram = _thinned(gather(pixels, even_grid(), weights, options.threads), options)
        summary = ColorStatistics(histogram, pixels.shape[0] * pixels.shape[1])
        if options.space == "rgb":
            return summary
        from huetree.palettes.perceptual.masking import Masking
        from huetree.palettes.perceptual.sample import Sample

        masking = Masking.of(pixels, options.threads)
        return replace(
            summary, sample=Sample.of(pixels, masking, weights, budget.sample), masking=masking
        )

    def merge(self, summaries: Sequence[ColorStatistics], options: FitOptions) -> ColorStatistics:
        summary = super().merge(summaries, options)
        samples = [each.sample for each in summaries if each.sample]
        sample = samples[0].merged(samples, 2 * BUDGETS[options.effort].sample) if samples else None
        return replace(summary, histogram=_thinned(summary.histogram, options), sample=sample)

    def fit(self, summary: ColorStatistics, options: FitOptions) -> Fit:
        if summary.sample is not None:
            from huetree.palettes.perceptual.joint_fit import fit_perceptually

            return Fit(fit_perceptually(summary, options, BUDGETS[options.effort].rounds))
        histogram = summary.histogram
        points = place_cells(histogram, options.space)
        clusters = clusters_round_locked(points, histogram.weights, options)
        colors = entries_of(clusters.centres, clusters, histogram, options.space)
        return Fit(np.delete(colors, clusters.labels[len(histogram) :], axis=0))


def _thinned(fine: Histogram, options: FitOptions) -> Histogram:
    """A histogram in fewer cells, if it has far more than a fit needs."""
    cells = 4 * _cells(options)
    if len(fine) <= cells:
        return fine
    coarse = combine([fine], adapted_grid(fine.samples, fine.weights, cells))
    return coarse if len(coarse) > 2 * options.colors + 1 else fine


def _cells(options: FitOptions) -> int:
    budget = BUDGETS[options.effort]
    cells = min(budget.cells + budget.cells_per_entry * options.colors, MOST_CELLS)
    # For looks the clusters are only a start, and finer cells gain nothing.
    return cells if options.space == "rgb" else cells // 2
