"""The numbers that regions are judged by, on a grid of any dimension or on a graph's nodes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.moments import CHANNELS, WEIGHT, Moments, moment_rows
from huetree.core.region_properties import region_errors, region_moments
from huetree.regions.bands import Bands


@dataclass(frozen=True, eq=False)
class Features:
    """Kernels work on `(values - origin) / span`, so that depth and range make no difference.

    Attributes:
        values: `(..., C)`, of any type.
        mask: `(...)`, true for the pixels that take part.
        light_bands: how many of the first bands add up to brightness.
    """

    values: NDArray[Any]
    mask: NDArray[np.bool_]
    low: float
    span: float
    light_bands: int

    @classmethod
    def of(cls, bands: Bands) -> "Features":
        return cls(bands.values, bands.mask, bands.low, bands.span, bands.light_bands)

    @property
    def origin(self) -> float:
        return self.low

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    @cached_property
    def variance(self) -> float:
        """The mean squared distance from the mean, in the kernels' units; 1 for a flat image."""
        return self.error(self.mask) / max(self.area, 1) or 1.0

    def scaled(self, values: NDArray[Any]) -> NDArray[np.float64]:
        """Some of the values, in the kernels' units."""
        return np.asarray(np.subtract(values, self.origin, dtype=np.float64) / self.span)

    def moments(self, labels: NDArray[Any], count: int) -> Moments:
        """For each label from 0, its area and its mean in the kernels' units."""
        found = region_moments(self.values, labels, count)
        found[0, CHANNELS] = self.origin
        return moment_rows(found[:, WEIGHT], self.scaled(found[:, CHANNELS]))

    def error(self, labels: NDArray[Any], count: int = 1) -> float:
        """The total squared error of a partition, in the kernels' units."""
        return float(region_errors(self.values, labels, count).sum()) / self.span / self.span
