"""Heckbert's median cut."""

from dataclasses import dataclass

import numpy as np

from huetree.kernels.palettes.cuts import cut_boxes
from huetree.palettes.methods.base import ColorStatistics, Fit, FitOptions, Method


@dataclass(frozen=True)
class MedianCut(Method):
    """In a 5-bit histogram, split the most populous box at the median of its longest side."""

    name = "median-cut"
    bits = 5

    def fit(self, summary: ColorStatistics, options: FitOptions) -> Fit:
        histogram = summary.histogram
        cells = (histogram.samples >> 8 - self.bits).astype(np.float32)
        labels = np.empty(len(cells), np.int32)
        cut_boxes(cells, histogram.weights, 1 << self.bits, True, options.colors, labels)
        return Fit(histogram.mean_colors(labels))
