"""What a palette method is given, and what it gives back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from huetree.core.color import Space
from huetree.palettes.dithers import Dither, Nearest
from huetree.palettes.histogram import Histogram, combine, even_grid, exact_histogram, gather

if TYPE_CHECKING:
    from huetree.palettes.perceptual.masking import Masking
    from huetree.palettes.perceptual.sample import Sample

Effort = Literal["fast", "normal", "best"]
EFFORTS: tuple[Effort, ...] = ("fast", "normal", "best")


@dataclass(frozen=True, eq=False)
class FitOptions:
    """The checked options of a fit. `locked` is `(L, 4)` RGBA, and counts among the `colors`."""

    colors: int
    space: Space
    effort: Effort = "normal"
    locked: NDArray[np.uint8] = field(default_factory=lambda: np.empty((0, 4), np.uint8))
    seed: int = 0
    threads: int | None = None
    dither: Dither = field(default_factory=Nearest)
    # Whether entries that go unused are replaced, or else dropped.
    exact_count: bool = True

    @property
    def visible_locked(self) -> NDArray[np.uint8]:
        """The locked colours but for transparent ones, which any method can leave room for."""
        return self.locked[self.locked[:, 3] > 0]


@dataclass(frozen=True, eq=False)
class ColorStatistics:
    """What a method keeps of some images: their histogram, and how many pixels went into it.

    `pixels` is there only for a method that needs them in their order, and `sample` and `masking`
    only for one that aims at looks.
    """

    histogram: Histogram
    area: int
    pixels: NDArray[np.uint8] | None = None
    sample: Sample | None = None
    masking: Masking | None = None


@dataclass(frozen=True, eq=False)
class Fit:
    """`(K, 4)` colours. `labels` gives each distinct colour its entry, if not just the nearest."""

    colors: NDArray[np.uint8]
    labels: NDArray[np.int32] | None = None


@dataclass(frozen=True)
class Method(ABC):
    """A way to choose a palette. The fields of a subclass are its own options."""

    name: ClassVar[str]
    # The first is the default.
    spaces: ClassVar[tuple[Space, ...]] = ("rgb",)
    # Which of "soft alpha", "locked", "effort", "weights" and "seed" it can honour.
    takes: ClassVar[tuple[str, ...]] = ("weights",)
    # The bits of each channel that the method tells colours apart by.
    bits: ClassVar[int] = 8
    # Whether every entry is to be distinct and used, with none left out.
    fills_palette: ClassVar[bool] = False

    def is_random(self, effort: Effort) -> bool:
        """Whether it draws on the seed."""
        return "seed" in self.takes

    def default_dither(self, effort: Effort) -> Dither:
        return Nearest()

    def summarize(
        self, pixels: NDArray[np.uint8], weights: NDArray[np.uint16] | None, options: FitOptions
    ) -> ColorStatistics:
        """Sum up `(H, W, C)` pixels: by default, in an even grid of `bits`."""
        if self.bits == 8 and weights is None:
            histogram = exact_histogram(pixels)
        else:
            histogram = gather(pixels, even_grid(self.bits), weights, options.threads)
        return ColorStatistics(histogram, pixels.shape[0] * pixels.shape[1])

    def merge(self, summaries: Sequence[ColorStatistics], options: FitOptions) -> ColorStatistics:
        """Sum up the summaries of several images."""
        histogram = combine([summary.histogram for summary in summaries], even_grid(self.bits))
        return ColorStatistics(histogram, sum(summary.area for summary in summaries))

    @abstractmethod
    def fit(self, summary: ColorStatistics, options: FitOptions) -> Fit:
        """Choose the entries that `options.locked` leaves free. No cell is transparent."""
