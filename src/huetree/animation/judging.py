"""The perceptual scores of an animation's frames."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from huetree.animation.packed_frames import PackedFrames, as_pixels
from huetree.core.arrays import look_up
from huetree.formats.color.profiles import to_srgb
from huetree.formats.picture import Picture
from huetree.metrics.perceptual_score import perceptual_score
from huetree.palettes.indexed import Indexed


class Judge:
    """It is shown each frame with its result in turn, and scores those whose number is `wanted`.

    A frame that repeats the one before is left out, since its result does too.
    """

    def __init__(self, packed_frames: PackedFrames, wanted: Callable[[int], bool]) -> None:
        self.scores: dict[int, float] = {}
        self._packed_frames, self._wanted, self._number = packed_frames, wanted, -1
        self._scored: NDArray[np.uint32] | None = None

    def __call__(self, frame: NDArray[np.uint32], result: Indexed) -> None:
        self._number += 1
        # A stand-in comes last, and is painted afresh.
        is_stand_in = self._number >= len(self._packed_frames.durations)
        if not is_stand_in and self._scored is not None and np.array_equal(frame, self._scored):
            return
        self._scored = None
        if is_stand_in or self._wanted(self._number):
            self._scored, self.scores[self._number] = frame, self._score(frame, result)

    def _score(self, frame: NDArray[np.uint32], result: Indexed) -> float:
        tags = self._packed_frames.tags
        colors = to_srgb(Picture(result.palette.colors[None], tags)).pixels[0]
        original = to_srgb(Picture(as_pixels(frame), tags)).pixels[..., : colors.shape[1]]
        shown = look_up(colors, result.indices)
        return perceptual_score(np.ascontiguousarray(original), shown, self._packed_frames.threads)
