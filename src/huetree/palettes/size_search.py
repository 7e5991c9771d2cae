"""The fewest bytes that reach a perceptual score, by choosing colours and the price of a bit.

Both are set by one number, the level. At 0, all colours allowed meet a high price. Each step down
halves the colours, and the step up to 1 brings the price to nothing.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache
from math import inf, log2

import numpy as np
from numpy.typing import NDArray

from huetree.core.level_search import LevelSearch
from huetree.core.progress import stage
from huetree.formats.color.profiles import to_srgb
from huetree.formats.picture import Picture
from huetree.formats.png.encoding import deflate_indices, index_depth
from huetree.formats.writing import MAX_INDEXED_COLORS
from huetree.palettes.dithers import Dither, Nearest, Perceptual
from huetree.palettes.fitting import least_colors, quantize_summarized, score_of
from huetree.palettes.methods.base import FitOptions, Method
from huetree.palettes.remap_buffers import RemapBuffers

# The high prices that each effort tries. Photos do best near the first, and graphics vary.
PRICES = {"fast": (11.0,), "normal": (11.0,), "best": (11.0, 30.0, 3.0)}
# About what the score gains with a level, for a first guess.
POINTS_PER_LEVEL = 6
# A search ends this near the bound, in points or in levels.
NEAR_IN_POINTS, NEAR_IN_LEVELS = 0.4, 0.04


class Version:
    def __init__(self, buffers: RemapBuffers, score: float) -> None:
        self.buffers, self.score = buffers, score

    @cached_property
    def size(self) -> int:
        """About the bytes of a PNG. Above 256 colours it has no palette, and that count tells."""
        indices, count = self.buffers.indices, len(self.buffers.colors)
        if count > MAX_INDEXED_COLORS:
            return count * indices.size
        depth = index_depth(count)
        return 3 * count + len(deflate_indices(indices, depth, "normal", self.buffers.threads))


def fewest_bytes(
    picture: Picture,
    weights: NDArray[np.uint16] | None,
    method: Method,
    options: FitOptions,
    dither: Dither,
    quality: float,
    fewest_colors: int = 1,
) -> Version:
    """The smallest version found that scores `quality`, or else the one that scores most."""
    judge = _judge_of(picture)
    summary = method.summarize(picture.pixels, weights, options)
    # The entries that a high price leaves unused are dropped, not replaced.
    options = replace(options, exact_count=False)
    lowest = log2(max(least_colors(summary.histogram, options), fewest_colors) / options.colors)
    # Counting down from the colours that the image has skips the levels that change nothing.
    first = min(log2(len(summary.histogram) / options.colors), 0.0)

    def margin_of(version: Version) -> float:
        return (version.score - quality) / POINTS_PER_LEVEL

    # Among few colours, levels that lie close give the same count.
    @lru_cache(maxsize=3)
    def version(colors: int, dither: Dither) -> Version:
        with stage(0.3):
            reduced = replace(options, colors=colors)
            buffers = quantize_summarized(picture.pixels, summary, method, reduced, dither)
            return Version(buffers, judge(buffers))

    def search(dither: Dither, level: float, most_bytes: float = inf) -> Version:
        def attempt(level: float) -> Version:
            priced = dither
            if isinstance(dither, Perceptual):
                priced = replace(dither, price=dither.price * min(1 - level, 1) ** 2)
            return version(round(options.colors * 2 ** min(level, 0)), priced)

        def is_hopeless(found: Version) -> bool:
            """Whether it stays too large, even if each level that it can spare halves it."""
            return most_bytes < inf and found.size > most_bytes * 2 ** max(margin_of(found), 0)

        highest = 1 if isinstance(dither, Perceptual) else 0
        levels = LevelSearch(lowest, highest, NEAR_IN_POINTS / POINTS_PER_LEVEL, NEAR_IN_LEVELS)
        return levels.run(attempt, margin_of, max(level, lowest), is_hopeless)

    if not isinstance(dither, Perceptual):
        return search(dither, first)
    usual, *others = (replace(dither, price=price) for price in PRICES[options.effort])
    best = search(usual, first)
    # Smooth gradients are smallest with many colours and no dithering, which no price gives.
    for rival in (*others, Nearest()) if best.score >= quality else ():
        other = search(rival, log2(len(best.buffers.colors) / options.colors), best.size)
        if other.score >= quality and other.size < best.size:
            best = other
    return best


def _judge_of(picture: Picture) -> Callable[[RemapBuffers], float]:
    shown = to_srgb(picture).pixels

    def judge(buffers: RemapBuffers) -> float:
        colors = to_srgb(Picture(buffers.colors[None], picture.tags)).pixels[0]
        return score_of(buffers._replace(pixels=shown, colors=colors))

    return judge
