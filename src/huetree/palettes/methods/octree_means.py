"""Park and Kim's k-means from an octree."""

from dataclasses import dataclass

from huetree.palettes.methods.base import ColorStatistics, Fit, FitOptions
from huetree.palettes.methods.kmeans import Iterating
from huetree.palettes.methods.octree import octree_colors


@dataclass(frozen=True)
class OctreeMeans(Iterating):
    """k-means from the octree's palette, with the options of `Iterating`."""

    name = "octree-means"

    def fit(self, summary: ColorStatistics, options: FitOptions) -> Fit:
        histogram = summary.histogram.by_color()
        return self.iterate(histogram, octree_colors(histogram, options.colors), options)
