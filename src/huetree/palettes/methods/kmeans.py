"""k-means: Lloyd's iteration, or Kharinov's with exact moves."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from huetree.core.checks import check_choice, check_integer, check_number
from huetree.formats.color.distinct import with_alpha
from huetree.palettes.clustering.clusters import Clusters, sum_moments
from huetree.palettes.histogram import Histogram
from huetree.palettes.methods.base import ColorStatistics, Fit, FitOptions, Method
from huetree.palettes.palette import Palette, PaletteLike
from huetree.palettes.points import Points, colors_at, nearest, place, place_cells

# Exact moves try this many centres, which is all of them up to 64.
REACH = 64


@dataclass(frozen=True)
class Iterating(Method):
    """k-means from a start that a subclass chooses.

    Attributes:
        metric: "euclidean", "l1" or "mahalanobis" (with the image's covariance). Centres are means.
        update: "lloyd", or "exact" to move colours one by one whenever that lowers the error.
        tolerance: stop when no centre moves this far, on a scale of 255 from black to white.
        iterations: stop after this many in any case.
    """

    metric: Literal["euclidean", "l1", "mahalanobis"] = "euclidean"
    update: Literal["lloyd", "exact"] = "lloyd"
    tolerance: float = 0.1
    iterations: int = 300

    spaces = ("rgb", "lab", "oklab")

    def __post_init__(self) -> None:
        check_choice("metric", self.metric, ("euclidean", "l1", "mahalanobis"))
        check_choice("update", self.update, ("lloyd", "exact"))
        check_number("tolerance", self.tolerance, 0)
        check_integer("iterations", self.iterations, 0)
        if (self.metric, self.update) == ("l1", "exact"):
            raise ValueError("exact moves need a squared distance: use another metric than l1")

    def iterate(self, histogram: Histogram, start: NDArray[np.uint8], options: FitOptions) -> Fit:
        """Run from the `(K, 4)` colours in `start`. A centre that attracts nothing stays put."""
        points, weights = place_cells(histogram, options.space), histogram.weights
        centres = place(start, options.space)
        measured = _whitening(points, weights) if self.metric == "mahalanobis" else np.asarray
        queries, labels = measured(points), None
        for _ in range(self.iterations):
            if labels is None or self.update == "lloyd":
                labels = nearest(
                    queries,
                    measured(centres),
                    manhattan=self.metric == "l1",
                    threads=options.threads,
                )
            if self.update == "exact":
                labels = _after_moves(queries, weights, labels)
            moments = sum_moments(points, weights, labels, len(centres))
            before, held = centres.copy(), moments[:, 0] > 0
            centres[held] = moments[held, 1:] / moments[held, :1]
            shift = np.sqrt(((centres - before) ** 2).sum(axis=1).max())
            if shift < self.tolerance or shift == 0:
                break
        return Fit(colors_at(centres, options.space))


@dataclass(frozen=True)
class KMeans(Iterating):
    """k-means, with the options of `Iterating`.

    Attributes:
        init: "colors" starts from random colours of the image (Palus), and "cube" from random
            points of the RGB cube (Park and Kim). A palette starts from its entries.
    """

    init: Literal["colors", "cube"] | PaletteLike = "colors"

    name = "kmeans"
    takes = ("weights", "seed")

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.init, str) and "." not in self.init:
            check_choice("init, unless it is a palette,", self.init, ("colors", "cube"))
            return
        object.__setattr__(self, "init", Palette(self.init).to_srgb())
        if (np.asarray(self.init)[:, 3:] < 255).any():
            raise ValueError("k-means starts from opaque colours: take the others out of init")

    def fit(self, summary: ColorStatistics, options: FitOptions) -> Fit:
        histogram, random = summary.histogram.by_color(), np.random.default_rng(options.seed)
        if isinstance(self.init, Palette):
            if len(self.init) > options.colors:
                raise ValueError(f"init has {len(self.init)} colours, too many: raise `colors`")
            start = self.init.colors
        elif self.init == "cube":
            start = random.integers(0, 256, (options.colors, 3), np.uint8)
        else:
            # Drawn as pixels are, but no colour twice.
            turns = random.exponential(size=len(histogram)) / histogram.weights
            count = min(options.colors, len(turns))
            start = histogram.samples[np.sort(np.argpartition(turns, count - 1)[:count])]
        return self.iterate(histogram, with_alpha(start), options)


def _after_moves(
    points: Points, weights: NDArray[np.float64], labels: NDArray[np.int32]
) -> NDArray[np.int32]:
    held = np.bincount(labels) > 0
    clusters = Clusters(points, weights, (np.cumsum(held, dtype=np.int32) - 1)[labels])
    clusters.move([1], REACH)
    return np.flatnonzero(held).astype(np.int32)[clusters.labels]


def _whitening(points: Points, weights: NDArray[np.float64]) -> Callable[[Points], Points]:
    """The map after which Euclidean distance is in proportion to Mahalanobis's."""
    mean = np.average(points[:, :3], axis=0, weights=weights)
    offsets = points[:, :3] - mean
    variances, axes = np.linalg.eigh(
        np.einsum("n,ni,nj->ij", weights / weights.sum(), offsets, offsets)
    )
    # An axis along which the image does not vary, as in a grey one, counts for nothing.
    matrix = axes * np.where(variances > 1e-4, 1 / np.sqrt(variances.clip(1e-4)), 0)
    matrix *= 255 / max(np.abs(offsets @ matrix).max(), 1)

    def whiten(colors: Points) -> Points:
        whitened = np.zeros_like(colors)
        whitened[:, :3] = (colors[:, :3] - mean) @ matrix
        return whitened

    return whiten
