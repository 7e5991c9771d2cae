"""The numbers that regions are judged by, on a grid of any dimension or on a graph's nodes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.moments import CHANNELS, WEIGHT, Moments, moment_rows
from huetree.core.region_properties import region_errors, region_moments, total_variance
from huetree.regions.bands import Bands
from huetree.regions.outliers import Inliers, find_inliers

# A move must gain more than rounding can, or two could undo each other for ever. This is that
# much for values that run from 0 to 1.
LEAST_GAIN = 1e-13


@dataclass(frozen=True, eq=False)
class Features:
    """Kernels work on `(values - origin) / span`, so that depth and range make no difference.

    Attributes:
        values: `(..., C)`, of any type.
        mask: `(...)`, true for the pixels that take part.
        light_bands: how many of the first bands add up to brightness.
        weights: those of a graph's nodes. None is 1 for each.
        is_color: the values are in a colour space, which has no room for outliers.
    """

    values: NDArray[Any]
    mask: NDArray[np.bool_]
    low: float
    span: float
    light_bands: int
    weights: NDArray[np.float64] | None = None
    is_color: bool = False

    @classmethod
    def of(cls, bands: Bands) -> "Features":
        scale, is_color = (bands.low, bands.span), bands.space != "rgb"
        return cls(bands.values, bands.mask, *scale, bands.light_bands, bands.weights, is_color)

    @cached_property
    def inliers(self) -> Inliers:
        """All but the outliers, which must not set the scale that the rest is judged at."""
        found = None if self.is_color else find_inliers(self.values, self.mask, self.span)
        return found or Inliers(self.mask, self.low, self.span)

    @property
    def origin(self) -> float:
        """Near the inliers, which keeps their digits."""
        return self.inliers.low

    @property
    def least_gain(self) -> float:
        """What a move must gain for each pixel, in the kernels' units."""
        return LEAST_GAIN * (self.inliers.span / self.span) ** 2

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    @cached_property
    def variance(self) -> float:
        """The inliers' mean squared distance from their mean, in the kernels' units; 1 if flat."""
        return total_variance(self.values, self.inliers.mask) / self.span / self.span or 1.0

    def scaled(self, values: NDArray[Any]) -> NDArray[np.float64]:
        """Some of the values, in the kernels' units."""
        return np.asarray(np.subtract(values, self.origin, dtype=np.float64) / self.span)

    def measure(self, labels: NDArray[Any], count: int) -> tuple[Moments, float]:
        """The moments of each label from 0 and the total squared error, in the kernels' units."""
        found = region_moments(self.values, labels, count, self.weights)
        error = float(region_errors(self.values, labels, count, self.weights, found).sum())
        return self._scaled_moments(found), error / self.span / self.span

    def moments(self, labels: NDArray[Any], count: int) -> Moments:
        """As `measure`, without the error."""
        return self._scaled_moments(region_moments(self.values, labels, count, self.weights))

    def _scaled_moments(self, found: Moments) -> Moments:
        found[0, CHANNELS] = self.origin
        return moment_rows(found[:, WEIGHT], self.scaled(found[:, CHANNELS]))
