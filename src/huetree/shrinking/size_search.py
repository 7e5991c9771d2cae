"""Searching for the fewest colours that still look right."""

from collections.abc import Callable
from math import log2
from typing import TypeVar

Version = TypeVar("Version")

MOST_COLORS, FEWEST_COLORS = 256, 2
# About what the score gains when the colours double, for a first guess.
POINTS_PER_DOUBLING = 7
# The search ends this near the bound, in points or as a ratio of colours, or after so many tries.
NEAR_IN_POINTS, NEAR_IN_COLORS, MOST_TRIES = 0.7, 1.1, 4
# Dithering costs more bytes than it saves in colours, so it is the last resort.
DITHERS = (None, 1.0)


def fewest_colors(
    attempt: Callable[[int, float | None], tuple[Version, float]], quality: float, most: int
) -> Version | None:
    """The plainest version found that scores `quality`, of those with at most `most` colours.

    `attempt(colors, dither)` gives a version and its score.
    """
    for dither in (0.0, *DITHERS):
        best, score = attempt(most, dither)
        if score >= quality:
            break
    else:
        return None
    enough, too_few = (most, score), None
    for _ in range(MOST_TRIES):
        colors = _next_count(enough, too_few, quality)
        if colors is None:
            break
        version, score = attempt(colors, dither)
        if score >= quality:
            best, enough = version, (colors, score)
        else:
            too_few = (colors, score)
    return best


def _next_count(
    enough: tuple[int, float], too_few: tuple[int, float] | None, quality: float
) -> int | None:
    """Where the score should cross `quality`, from the counts and scores on either side."""
    colors, score = enough
    least = too_few[0] + 1 if too_few else FEWEST_COLORS
    if score - quality < NEAR_IN_POINTS or colors < least * NEAR_IN_COLORS:
        return None
    slope: float = POINTS_PER_DOUBLING
    if too_few:
        slope = (score - too_few[1]) / log2(colors / too_few[0])
    guess = colors / 2 ** ((score - quality - NEAR_IN_POINTS / 2) / slope)
    return min(max(round(guess), least), colors - 1)
