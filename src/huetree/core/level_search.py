"""Finding the lowest level at which a bound is met, in few tries, since each is a whole job."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

MOST_TRIES = 7
# With so few tries left and none passed, the highest level is tried.
LAST_RESORT = 3

Trial = TypeVar("Trial")


class LevelSearch(NamedTuple):
    """It ends with a margin under `near`, or between levels under `resolution` apart.

    Until the bound is crossed, steps are multiplied by `growth` each time.
    """

    lowest: float
    highest: float
    near: float
    resolution: float
    growth: float = 1.0

    def run(
        self,
        attempt: Callable[[float], Trial],
        margin_of: Callable[[Trial], float],
        level: float,
        is_hopeless: Callable[[Trial], bool] = lambda _: False,
    ) -> Trial:
        """The lowest trial that passes, found by the secant, or else the one that fails least.

        A margin says by about how many levels a trial meets the bound. Below 0, it fails.
        The search ends early at a trial that `is_hopeless`.
        """
        best, goal = None, self.near / 2
        passed = failed = None
        for tries in range(1, MOST_TRIES + 1):
            trial = attempt(level)
            if (margin := margin_of(trial)) >= 0:
                best, passed = trial, (level, margin)
            else:
                failed = (level, margin)
                # A higher level costs more, so it must come clearly nearer.
                if best is None or margin > margin_of(best) + self.resolution:
                    best = trial
            if passed and failed:
                share = (goal - failed[1]) / (passed[1] - failed[1])
                level = failed[0] + min(max(share, 0.15), 0.85) * (passed[0] - failed[0])
                is_done = passed[0] - failed[0] < self.resolution
            else:
                is_done = level <= self.lowest if passed else level >= self.highest
                step = (goal - margin) * self.growth ** (tries - 1)
                level += (
                    min(step, -2 * self.resolution) if passed else max(step, 3 * self.resolution)
                )
                level = min(max(level, self.lowest), self.highest)
                if failed and MOST_TRIES - tries <= LAST_RESORT:
                    level = self.highest
            if is_done or (passed and passed[1] < self.near) or is_hopeless(trial):
                break
        assert best is not None
        return best
