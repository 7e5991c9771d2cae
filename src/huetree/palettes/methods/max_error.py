"""Palus's maximum quantization error (MQE)."""

from dataclasses import dataclass

import numpy as np

from huetree.kernels.palettes.methods.largest_error import POINTS_PER_RUN, choose_worst
from huetree.palettes.methods.base import ColorStatistics, Fit, FitOptions, Method
from huetree.palettes.points import place_cells

# Between two looks at Ctrl-C.
ENTRIES_PER_STEP = 256


@dataclass(frozen=True)
class MaxError(Method):
    """Start from the most frequent colour, and keep adding the one with the largest error.

    That is its count times its squared distance to the nearest entry. Entries are image colours.
    """

    name = "max-error"
    spaces = ("rgb", "lab", "oklab")

    def fit(self, summary: ColorStatistics, options: FitOptions) -> Fit:
        histogram = summary.histogram.by_color()
        points, weights = place_cells(histogram, options.space), histogram.weights
        starts = np.arange(0, len(points), POINTS_PER_RUN)
        boxes = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)
        chosen = np.full(options.colors, np.argmax(weights), np.intp)
        errors = np.full(len(points), np.inf, np.float32)
        for last in range(0, options.colors, ENTRIES_PER_STEP):
            step = chosen[last : last + ENTRIES_PER_STEP + 1]
            if (count := choose_worst(points, weights, *boxes, errors, step)) < len(step):
                return Fit(histogram.samples[chosen[: last + count]])
        return Fit(histogram.samples[chosen])
