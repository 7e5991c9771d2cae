"""Heckbert's popularity method."""

from dataclasses import dataclass

import numpy as np

from huetree.palettes.methods.base import ColorStatistics, Fit, FitOptions, Method


@dataclass(frozen=True)
class Popularity(Method):
    """The means of the fullest cells in a histogram of four bits a channel."""

    name = "popularity"
    bits = 4

    def fit(self, summary: ColorStatistics, options: FitOptions) -> Fit:
        histogram = summary.histogram
        red, green, blue = histogram.samples[:, :3].T >> 4
        fullest = np.lexsort((blue, green, red, -histogram.weights))[: options.colors]
        return Fit(histogram[fullest].mean_colors())
