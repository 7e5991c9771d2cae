"""Rate control: a frame that looks better than it must gets a higher price of a bit."""

import math
from collections.abc import Mapping
from typing import NamedTuple

# About what a step up in level takes from the logarithm of a score's distance to the best,
GAIN_PER_STEP = 0.24
# and by how many steps a frame loses where its price doubles. It is 0.75 to 1.2.
LOSS_PER_DOUBLING = 1.1
# Frames are aimed so many steps above the bound, since their scores are only foreseen.
CUSHION = 0.12
# Past this, a frame loses much for few bytes, and fades leave ghosts.
MOST_MARKUP = 4.0
# A frame shows through in so many of the next, so it may be no worse than they can bear.
LOOKAHEAD = 2


def steps_above(quality: float, score: float) -> float:
    """By about how many levels a score meets `quality`. Both may be 100."""
    return math.log((101 - quality) / (101 - score)) / GAIN_PER_STEP


class Slack(NamedTuple):
    """By how many steps each frame would meet the bound, at level 0 and at the usual price."""

    steps: Mapping[int, float]

    @classmethod
    def measured(
        cls, quality: float, scores: Mapping[int, float], level: float, markups: Mapping[int, float]
    ) -> "Slack":
        return cls(
            {
                number: steps_above(quality, score)
                + LOSS_PER_DOUBLING * math.log2(markups.get(number, 1))
                - level
                for number, score in scores.items()
            }
        )

    def markups(self, level: float) -> dict[int, float]:
        """How many times its usual price each frame can bear at a level."""
        found = {}
        for number, own in self.steps.items():
            least = min(self.steps.get(number + ahead, own) for ahead in range(LOOKAHEAD + 1))
            doublings = max(least + level - CUSHION, 0) / LOSS_PER_DOUBLING
            found[number] = min(2**doublings, MOST_MARKUP)
        return found
