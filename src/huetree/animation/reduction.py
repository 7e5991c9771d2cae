"""Reducing an animation: as asked, to the fewest bytes for a score, or to the best for a size.

A search sets one number, the level. At 0 all is as asked. Each step up halves the price of a bit
and ignores less noise. Each step down raises the price and takes away colours.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.animation.animation import Animation
from huetree.animation.frame_remapping import Remapping, Watch
from huetree.animation.packed_frames import PackedFrames
from huetree.animation.rate_control import Slack, steps_above
from huetree.animation.scenes import Scenes, find_scenes
from huetree.core.level_search import LevelSearch
from huetree.core.progress import stage
from huetree.palettes.dithers import Perceptual
from huetree.palettes.methods.base import FitOptions, Method

HIGHEST, LOWEST = 4.0, -12.0
# The steps that halve the colours, and the fewest that a search leaves.
STEPS_PER_HALVING, FEWEST_COLORS = 1.5, 4
# The steps down that double the price. Past a small rise, fewer colours save more.
STEPS_PER_DOUBLING = 3
# About what a step adds to the logarithm of the size.
GROWTH_PER_STEP = 0.3
# A search ends so many steps from its bound.
NEAR = 0.15
# So many searches for a score go by at least so many frames. The next scores them all.
SAMPLED_SEARCHES, SAMPLED_FRAMES = 2, 8


class Trial(NamedTuple):
    """A version, what was measured of it, and by how many steps it meets the bound."""

    animation: Animation
    figure: float
    margin: float


@dataclass(frozen=True)
class Reduction:
    """The frames with the options of their fit. `given` takes the place of the fit."""

    packed_frames: PackedFrames
    method: Method
    options: FitOptions
    remapping: Remapping
    weights: NDArray[np.uint16] | None = None
    may_cut: bool = False
    given: Scenes | None = None
    _fits: dict[int, Scenes] = field(default_factory=dict)

    def at(
        self,
        level: float = 0.0,
        watch: Watch | None = None,
        markups: Mapping[int, float] | None = None,
    ) -> Animation:
        remapping, dither = replace(self.remapping, markups=markups or {}), self.remapping.dither
        if isinstance(dither, Perceptual) and level < 0:
            # The dearer a bit, the more a wider search saves.
            price = min(dither.price * 2 ** (-level / STEPS_PER_DOUBLING), 1000)
            remapping = replace(remapping, dither=Perceptual(min(2 * dither.sweeps, 100), price))
        elif isinstance(dither, Perceptual):
            dither = replace(dither, price=dither.price / 2**level)
            remapping = replace(remapping, dither=dither, tolerance=1 - level / HIGHEST)
        colors = self.options.colors * 2 ** (min(level, 0) / STEPS_PER_HALVING)
        least = min(len(self.options.locked) + FEWEST_COLORS, self.options.colors)
        fitted = self.given or self._fit(max(round(colors), least))
        with stage(1):
            return remapping.animate(self.packed_frames, fitted, watch)

    def for_quality(self, quality: float) -> Trial:
        """The smallest version found whose every frame scores `quality`, or else the best.

        Each try saves bytes in the frames that the last showed to have slack.

        Where little moves, scoring takes far longer than remapping. A search then scores a sample
        of the frames, and its result is checked on the rest. Those that fall short join the sample.
        """
        from huetree.animation.judging import Judge

        weak: set[int] = set()
        slack = Slack({})
        latest, sample = 0.0, SAMPLED_FRAMES

        def is_sampled(number: int) -> bool:
            return (
                number in weak or number % max(len(self.packed_frames.durations) // sample, 1) == 0
            )

        def rated(animation: Animation, score: float) -> Trial:
            return Trial(animation, score, steps_above(quality, score))

        def attempt(level: float) -> Trial:
            nonlocal latest, slack
            latest, judge = level, Judge(self.packed_frames, is_sampled)
            markups = slack.markups(level) if level < HIGHEST else {}
            animation = self.at(level, judge, markups)
            if not is_calm:
                slack = Slack.measured(quality, judge.scores, level, markups)
            return rated(animation, min(judge.scores.values()))

        is_calm = (self.given or self._fit(self.options.colors)).is_calm
        for _ in range(SAMPLED_SEARCHES if is_calm else 0):
            trial = self._search(attempt, 1, latest)
            if trial.margin < 0 or len(self.packed_frames.durations) < 2 * sample:
                return trial
            judge = Judge(self.packed_frames, lambda number: not is_sampled(number))
            with stage(0.5):
                for frame, result in zip(self.packed_frames, trial.animation.frames, strict=True):
                    judge(frame, result)
            scores = judge.scores
            if (score := min([trial.figure, *scores.values()])) >= quality:
                return rated(trial.animation, score)
            weak.update(sorted(scores, key=scores.__getitem__)[:SAMPLED_FRAMES])
        sample = len(self.packed_frames.durations)
        return self._search(attempt, 1, latest)

    def for_size(self, most_bytes: int, size_of: Callable[[Animation], int]) -> Trial:
        """The best version found within `most_bytes`, or else the smallest."""

        def attempt(level: float) -> Trial:
            size = size_of(animation := self.at(level))
            return Trial(animation, size, math.log(most_bytes / size) / GROWTH_PER_STEP)

        return self._search(attempt, -1)

    def _search(self, attempt: Callable[[float], Trial], sign: int, start: float = 0.0) -> Trial:
        """Find the lowest level that meets the bound or, with a `sign` of -1, the highest."""

        def staged(level: float) -> Trial:
            with stage(0.35):
                return attempt(sign * level)

        highest = HIGHEST if isinstance(self.remapping.dither, Perceptual) else 0.0
        low, high = sorted([sign * LOWEST, sign * highest])
        search = LevelSearch(low, high, NEAR, NEAR / 4, growth=2)
        return search.run(staged, lambda trial: trial.margin, sign * start)

    def _fit(self, colors: int) -> Scenes:
        if colors not in self._fits:
            options = replace(self.options, colors=colors, dither=self.remapping.dither)
            with stage(0.3):
                self._fits[colors] = find_scenes(
                    self.packed_frames, self.method, options, self.weights, self.may_cut
                )
        return self._fits[colors]
