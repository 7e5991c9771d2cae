"""Palus's optimal cut (OpC)."""

from dataclasses import dataclass

from huetree.palettes.clustering.clusters import Clusters
from huetree.palettes.methods.base import ColorStatistics, Fit, FitOptions, Method
from huetree.palettes.points import place_cells

EVERY_THRESHOLD = 256


@dataclass(frozen=True)
class OptimalCut(Method):
    """Make the cut, among all boxes, axes and thresholds, that lowers the error most, and repeat.

    A pixel takes the mean of its box.
    """

    name = "optimal-cut"

    def fit(self, summary: ColorStatistics, options: FitOptions) -> Fit:
        histogram = summary.histogram
        points = place_cells(histogram, "rgb")
        labels = Clusters.by_cuts(points, histogram.weights, options.colors, EVERY_THRESHOLD).labels
        return Fit(histogram.mean_colors(labels), labels)
