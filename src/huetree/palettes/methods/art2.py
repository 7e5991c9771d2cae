"""ART2 clustering, as Park and Kim use it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from huetree.core.checks import check_number
from huetree.core.threads import spans
from huetree.kernels.palettes.methods.art2_som import resonate
from huetree.palettes.histogram import packed, unpacked
from huetree.palettes.methods.base import ColorStatistics, Fit, FitOptions, Method
from huetree.palettes.methods.centre_planes import far_planes
from huetree.palettes.points import colors_at

# The search for the radius runs from the cube's diagonal down, to this precision.
WIDEST, PRECISION = 442.0, 0.125
PIXELS_PER_STEP = 1 << 14
MOST_CLUSTERS = 1 << 16


@dataclass(frozen=True)
class Art2(Method):
    """In one pass, each pixel joins the nearest centre within a radius, or else founds a cluster.

    The largest clusters make the palette.

    Attributes:
        vigilance: the radius. With None, bisection finds the largest that yields enough clusters.
    """

    vigilance: float | None = None

    name = "art2"
    takes = ()

    def __post_init__(self) -> None:
        if self.vigilance is not None:
            check_number("vigilance", self.vigilance, 0, WIDEST)

    def summarize(
        self, pixels: NDArray[np.uint8], weights: NDArray[np.uint16] | None, options: FitOptions
    ) -> ColorStatistics:
        return replace(super().summarize(pixels, weights, options), pixels=pixels)

    def merge(self, summaries: Sequence[ColorStatistics], options: FitOptions) -> ColorStatistics:
        raise ValueError("the method art2 goes through one whole image: use another for many")

    def fit(self, summary: ColorStatistics, options: FitOptions) -> Fit:
        assert summary.pixels is not None
        every = packed(summary.pixels).reshape(-1)
        colors = unpacked(every[every != 0])
        radius = self.vigilance
        if radius is None:
            radius, too_wide = 0.0, WIDEST if len(summary.histogram) > options.colors else 0.0
            while too_wide - radius > PRECISION:
                middle = (radius + too_wide) / 2
                enough = _clusters(colors, middle, options.colors - 1) is None
                radius, too_wide = (middle, too_wide) if enough else (radius, middle)
        sums = _clusters(colors, radius, MOST_CLUSTERS)
        if sums is None:
            raise ValueError(
                f"a vigilance of {radius} makes over {MOST_CLUSTERS:,} clusters: raise it"
            )
        largest = sums[np.argsort(-sums[:, 0], kind="stable")[: options.colors]]
        centres = np.zeros((len(largest), 4), np.float32)
        centres[:, :3] = largest[:, 1:] / largest[:, :1]
        return Fit(colors_at(centres, "rgb"))


def _clusters(colors: NDArray[np.uint8], radius: float, most: int) -> NDArray[np.float64] | None:
    """Each cluster's count and three sums, or None as soon as there are more than `most`."""
    planes, sums, count = far_planes(most + 1), np.zeros((most, 4)), 0
    for span in spans(len(colors), PIXELS_PER_STEP):
        points = colors[span].astype(np.float32)
        count, done = resonate(points, radius, planes, sums, count)
        if done < len(points):
            return None
    return sums[:count]
