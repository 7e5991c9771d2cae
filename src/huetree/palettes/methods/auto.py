"""The default method: optimal cuts, refined by exact moves and exchanges."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from huetree.palettes.clusters import Clusters
from huetree.palettes.dithers import Perceptual
from huetree.palettes.entries import entries_of
from huetree.palettes.histogram import (
    adapted_grid,
    combine,
    even_grid,
    gather,
    packed,
    probe_grid,
    unpacked,
)
from huetree.palettes.methods.base import ColorStatistics, Fit, FitOptions, Method
from huetree.palettes.methods.local_search import find_clusters
from huetree.palettes.perceptual import heuristics
from huetree.palettes.points import place, place_cells

# For each effort: the cells to offer the histogram, more for each entry, and the pixels to a cell.
SIZES = {"fast": (400, 8, 8), "normal": (4000, 32, 16), "best": (16_000, 250, 200)}
MOST_CELLS = 200_000
# A locked colour is a point this many times as heavy as the image, which no centre can leave.
ANCHOR = 1e5


@dataclass(frozen=True)
class Auto(Method):
    """Exactly the colours asked for. In RGB it seeks least error, and otherwise the best looks."""

    name = "auto"
    spaces = ("oklab", "rgb", "lab")
    takes = ("soft alpha", "locked", "effort", "weights")
    dither = Perceptual()
    fills_palette: ClassVar[bool] = True

    def survey(
        self, pixels: NDArray[np.uint8], weights: NDArray[np.uint16] | None, request: FitOptions
    ) -> ColorStatistics:
        cells = _cells(request)
        grid = probe_grid(pixels, weights, cells, SIZES[request.effort][2] * cells)
        histogram = gather(pixels, grid, weights, request.threads)
        area = pixels.shape[0] * pixels.shape[1]
        if len(histogram) > 2 * request.colors + 1:
            return ColorStatistics(histogram, area)
        # Few cells may hide few colours, which are to come back unchanged.
        histogram = gather(pixels, even_grid(), weights, request.threads)
        return self.merge([ColorStatistics(histogram, area)], request)

    def merge(self, surveys: Sequence[ColorStatistics], request: FitOptions) -> ColorStatistics:
        survey = super().merge(surveys, request)
        fine, cells = survey.histogram, 4 * _cells(request)
        if len(fine) <= cells:
            return survey
        coarse = combine([fine], adapted_grid(fine.samples, fine.weights, cells))
        return replace(survey, histogram=coarse) if len(coarse) > 2 * request.colors + 1 else survey

    def fit(self, survey: ColorStatistics, request: FitOptions) -> Fit:
        # Not np.unique, whose first call imports numpy.ma: a tenth of a short run.
        distinct = np.array(sorted(set(packed(request.locked).tolist())), np.uint32)
        histogram, locked = survey.histogram, unpacked(distinct)
        count = request.colors - len(request.locked) + len(locked)
        points, weights = place_cells(histogram, request.space), histogram.weights
        if request.space != "rgb":
            weights = heuristics.evened(weights, points, request.colors)
        if len(locked):
            points = np.concatenate([points, place(locked, request.space)])
            weights = np.concatenate([weights, np.full(len(locked), ANCHOR * weights.sum())])

        if request.space == "rgb":
            clusters = find_clusters(points, weights, count, request.effort, request.seed)
            colors = entries_of(clusters.centres, clusters, histogram, request.space)
        else:
            stress = heuristics.stress(request.space, request.colors)
            clusters = find_clusters(points * stress, weights, count, request.effort, request.seed)
            areas = histogram.weights * (survey.area / histogram.weights.sum())
            clusters = heuristics.with_distinct_colors(clusters, areas)
            clusters = Clusters(points, clusters.weights, clusters.labels)
            centres = heuristics.widened(clusters.centres) if request.dithered else clusters.centres
            colors = entries_of(centres, clusters, histogram, request.space)
            colors = heuristics.on_dominant_colors(colors, clusters, histogram)
        return Fit(np.delete(colors, clusters.labels[len(histogram) :], axis=0))


def _cells(request: FitOptions) -> int:
    base, per_entry, _ = SIZES[request.effort]
    return min(base + per_entry * request.colors, MOST_CELLS)
