"""Reducing an animation: as asked, to the fewest bytes for a score, or to the best for a size.

A search sets one number, the level. At 0 all is as asked. Each step up halves the price of a bit
and ignores less noise. Each step down raises the price and takes away colours.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.animation.animation import Animation
from huetree.animation.footage import Footage, as_pixels
from huetree.animation.painting import Painting, Watch
from huetree.animation.scenes import Script, find_scenes
from huetree.core.arrays import look_up
from huetree.core.level_search import LevelSearch
from huetree.core.progress import stage
from huetree.formats.color.profiles import to_srgb
from huetree.formats.picture import Picture
from huetree.palettes.dithers import Perceptual
from huetree.palettes.indexed import Indexed
from huetree.palettes.methods.base import FitOptions, Method

HIGHEST, LOWEST = 4.0, -12.0
# The steps that halve the colours, and the fewest that a search leaves.
STEPS_PER_HALVING, FEWEST_COLORS = 1.5, 4
# The steps down that double the price. Past a small rise, fewer colours save more.
STEPS_PER_DOUBLING = 3
# About what a step adds to the score, and to the logarithm of the size.
POINTS_PER_STEP, GROWTH_PER_STEP = 5.0, 0.3
# A search ends so many steps from its bound.
NEAR = 0.15


class Trial(NamedTuple):
    """A version, what was measured of it, and by how many steps it meets the bound."""

    animation: Animation
    figure: float
    margin: float


@dataclass(frozen=True)
class Reduction:
    """The footage with the options of its fit. `given` takes the place of the fit."""

    footage: Footage
    method: Method
    options: FitOptions
    painting: Painting
    weights: NDArray[np.uint16] | None = None
    may_cut: bool = False
    given: Script | None = None
    _scripts: dict[int, Script] = field(default_factory=dict)

    def at(self, level: float = 0.0, watch: Watch | None = None) -> Animation:
        painting, dither = self.painting, self.painting.dither
        if isinstance(dither, Perceptual) and level < 0:
            # The dearer a bit, the more a wider search saves.
            price = min(dither.price * 2 ** (-level / STEPS_PER_DOUBLING), 1000)
            painting = replace(painting, dither=Perceptual(min(2 * dither.sweeps, 100), price))
        elif isinstance(dither, Perceptual):
            dither = replace(dither, price=dither.price / 2**level)
            painting = replace(painting, dither=dither, tolerance=1 - level / HIGHEST)
        colors = self.options.colors * 2 ** (min(level, 0) / STEPS_PER_HALVING)
        least = min(len(self.options.locked) + FEWEST_COLORS, self.options.colors)
        script = self.given or self._script(max(round(colors), least))
        with stage(1):
            return painting.animate(self.footage, script, watch)

    def for_quality(self, quality: float) -> Trial:
        """The smallest version found whose every frame scores `quality`, or else the best."""
        from huetree.metrics.perceptual_score import perceptual_score

        def attempt(level: float) -> Trial:
            scores: list[float] = []

            def judge(frame: NDArray[np.uint32], result: Indexed) -> None:
                row = Picture(result.palette.colors[None], self.footage.tags)
                shown = look_up(to_srgb(row).pixels[0], result.indices)
                original = to_srgb(Picture(as_pixels(frame), self.footage.tags)).pixels
                original = np.ascontiguousarray(original[..., : shown.shape[2]])
                scores.append(perceptual_score(original, shown, self.options.threads))

            animation = self.at(level, judge)
            return Trial(animation, min(scores), (min(scores) - quality) / POINTS_PER_STEP)

        return self._search(attempt, 1)

    def for_size(self, most_bytes: int, size_of: Callable[[Animation], int]) -> Trial:
        """The best version found within `most_bytes`, or else the smallest."""

        def attempt(level: float) -> Trial:
            size = size_of(animation := self.at(level))
            return Trial(animation, size, math.log(most_bytes / size) / GROWTH_PER_STEP)

        return self._search(attempt, -1)

    def _search(self, attempt: Callable[[float], Trial], sign: int) -> Trial:
        """Find the lowest level that meets the bound or, with a `sign` of -1, the highest."""

        def staged(level: float) -> Trial:
            with stage(0.35):
                return attempt(sign * level)

        highest = HIGHEST if isinstance(self.painting.dither, Perceptual) else 0.0
        low, high = sorted([sign * LOWEST, sign * highest])
        search = LevelSearch(low, high, NEAR, NEAR / 4, growth=2)
        return search.run(staged, lambda trial: trial.margin, 0.0)

    def _script(self, colors: int) -> Script:
        if colors not in self._scripts:
            options = replace(self.options, colors=colors, dither=self.painting.dither)
            with stage(0.3):
                self._scripts[colors] = find_scenes(
                    self.footage, self.method, options, self.weights, self.may_cut
                )
        return self._scripts[colors]
