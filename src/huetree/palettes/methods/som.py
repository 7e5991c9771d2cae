"""Kohonen's self-organising map."""

from dataclasses import dataclass

import numpy as np

from huetree.core.checks import check_integer, check_number
from huetree.kernels.palettes.methods.art2_som import pull_chain
from huetree.palettes.methods.base import ColorStatistics, Fit, FitOptions, Method
from huetree.palettes.methods.centre_planes import far_planes
from huetree.palettes.points import colors_at, place_cells

# The pixels sampled for a pass: a base, and so many for each neuron.
SAMPLES, SAMPLES_PER_NEURON = 8000, 60
# From pass to pass. The radius fades first, which leaves the neurons time to settle on their own.
RATE_DECAY, RADIUS_DECAY = 0.88, 0.7


@dataclass(frozen=True)
class Som(Method):
    """A chain of neurons, of which each sampled pixel pulls the nearest and its neighbours.

    Attributes:
        rate: how far the nearest neuron moves towards a pixel at first, from 0 to 1.
        radius: how many neurons to each side follow at first. None is an eighth of the chain.
        tolerance: stop when the neurons move less than this in a pass, on average.
        iterations: stop after this many passes in any case.
    """

    rate: float = 0.3
    radius: float | None = None
    tolerance: float = 0.2
    iterations: int = 100

    name = "som"
    takes = ("weights", "seed")
    spaces = ("rgb", "lab", "oklab")

    def __post_init__(self) -> None:
        check_number("rate", self.rate, 0, 1)
        check_number("tolerance", self.tolerance, 0)
        check_integer("iterations", self.iterations, 1)
        if self.radius is not None:
            check_number("radius", self.radius, 0, 4096)

    def fit(self, summary: ColorStatistics, options: FitOptions) -> Fit:
        histogram, count = summary.histogram.by_color(), options.colors
        points, totals = place_cells(histogram, options.space), np.cumsum(histogram.weights)
        random = np.random.default_rng(options.seed)
        size = min(SAMPLES + SAMPLES_PER_NEURON * count, SAMPLES // 8 + 2 * summary.area)
        # The chain starts on the diagonal of the colours' box, from dark to light.
        planes = far_planes(count)
        planes[:, :count] = np.linspace(points.min(axis=0), points.max(axis=0), count).T[:3]
        rate, radius = self.rate, count / 8 if self.radius is None else self.radius
        for _ in range(self.iterations):
            # Evenly spaced through the histogram, so that each pass sees all colours in proportion.
            drawn = totals[:-1].searchsorted(
                (np.arange(size) + random.random()) * (totals[-1] / size)
            )
            steps = np.arange(-int(radius), int(radius) + 1)
            pulls = (rate * (1 - (steps / (radius + 1)) ** 2) ** 2).astype(np.float32)
            before = planes[:, :count].copy()
            pull_chain(points.take(random.permutation(drawn), axis=0), pulls, planes, count)
            if (
                radius < 1
                and np.linalg.norm(planes[:, :count] - before, axis=0).mean() < self.tolerance
            ):
                break
            rate, radius = rate * RATE_DECAY, radius * RADIUS_DECAY
        centres = np.zeros((count, 4), np.float32)
        centres[:, :3] = planes[:, :count].T
        return Fit(colors_at(centres, options.space))
