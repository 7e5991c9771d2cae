"""Ward's linkage of the colours."""

from dataclasses import dataclass

from huetree.core.ward_linkage import link_colors
from huetree.palettes.methods.base import ColorStatistics, Fit, FitOptions, Method


@dataclass(frozen=True)
class Ward(Method):
    """Merge the two clusters of colours whose union adds the least error, and repeat.

    Palettes nest: they are the levels of `cluster(image, superpixels=None)`. A pixel takes the mean
    of its cluster.
    """

    name = "ward"

    def fit(self, summary: ColorStatistics, options: FitOptions) -> Fit:
        histogram = summary.histogram
        tree = link_colors(histogram.samples[:, :3], histogram.weights, 3, options.threads)
        labels = tree.labels(options.colors, options.threads) - 1
        return Fit(histogram.mean_colors(labels), labels)
