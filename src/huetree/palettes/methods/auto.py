"""The default method: optimal cuts, Hartigan's method and exchanges, then the optimiser."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.palettes.dithers import Dither, Perceptual
from huetree.palettes.entries import entries_of
from huetree.palettes.histogram import (
    Histogram,
    adapted_grid,
    combine,
    even_grid,
    gather,
    probe_grid,
)
from huetree.palettes.local_search import clusters_round_locked
from huetree.palettes.methods.base import ColorStatistics, Effort, Fit, FitOptions, Method
from huetree.palettes.perceptual import tuning
from huetree.palettes.perceptual.joint_fit import fit_for_looks
from huetree.palettes.perceptual.masking import Masking
from huetree.palettes.perceptual.sample import Sample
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

    def survey(
        self, pixels: NDArray[np.uint8], weights: NDArray[np.uint16] | None, request: FitOptions
    ) -> ColorStatistics:
        cells, budget = _cells(request), BUDGETS[request.effort]
        grid = probe_grid(pixels, weights, cells, budget.pixels_per_cell * cells)
        histogram = gather(pixels, grid, weights, request.threads)
        if len(histogram) <= 2 * request.colors + 1:
            # Few cells may hide few colours, which are to come back unchanged.
            histogram = _thinned(gather(pixels, even_grid(), weights, request.threads), request)
        survey = ColorStatistics(histogram, pixels.shape[0] * pixels.shape[1])
        if request.space == "rgb":
            return survey
        masking = Masking.of(pixels, request.threads)
        return replace(
            survey, sample=Sample.of(pixels, masking, weights, budget.sample), masking=masking
        )

    def merge(self, surveys: Sequence[ColorStatistics], request: FitOptions) -> ColorStatistics:
        survey = super().merge(surveys, request)
        samples = [each.sample for each in surveys if each.sample]
        sample = Sample.merged(samples, 2 * BUDGETS[request.effort].sample) if samples else None
        return replace(survey, histogram=_thinned(survey.histogram, request), sample=sample)

    def fit(self, survey: ColorStatistics, request: FitOptions) -> Fit:
        if survey.sample is not None:
            return Fit(fit_for_looks(survey, request, BUDGETS[request.effort].rounds))
        histogram = survey.histogram
        points = place_cells(histogram, request.space)
        clusters = clusters_round_locked(points, histogram.weights, request)
        colors = entries_of(clusters.centres, clusters, histogram, request.space)
        return Fit(np.delete(colors, clusters.labels[len(histogram) :], axis=0))


def _thinned(fine: Histogram, request: FitOptions) -> Histogram:
    """A histogram in fewer cells, if it has far more than a fit needs."""
    cells = 4 * _cells(request)
    if len(fine) <= cells:
        return fine
    coarse = combine([fine], adapted_grid(fine.samples, fine.weights, cells))
    return coarse if len(coarse) > 2 * request.colors + 1 else fine


def _cells(request: FitOptions) -> int:
    budget = BUDGETS[request.effort]
    cells = min(budget.cells + budget.cells_per_entry * request.colors, MOST_CELLS)
    # For looks the clusters are only a start, and finer cells gain nothing.
    return cells if request.space == "rgb" else cells // 2
