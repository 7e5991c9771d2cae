"""An animation as one tall picture, which any job for still pictures can work on."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.animation.animation import Animation, hold_still
from huetree.animation.frames import Frames
from huetree.formats.color.distinct import AS_COLOR
from huetree.formats.color.profiles import to_srgb
from huetree.formats.inputs import load_for_palette
from huetree.formats.picture import Picture, Tags
from huetree.palettes.indexed import Indexed


@dataclass(frozen=True, eq=False)
class FrameStack:
    """`(N, H, W, 4)` frames as a viewer shows them, with their timing.

    A stand-in image comes last, and has no duration.
    """

    pixels: NDArray[np.uint8]
    tags: Tags
    durations: tuple[float, ...]
    plays: int

    @classmethod
    def of(cls, frames: Frames) -> "FrameStack":
        """Read all the frames into memory."""
        pixels, tags, durations = np.empty((0, 0, 0, 4), np.uint8), Tags(), []
        extra = [] if frames.stand_in is None else [(frames.stand_in, 0.0)]
        count = len(frames) + len(extra)
        for number, (image, duration) in enumerate(chain(frames.timed(), extra)):
            picture = load_for_palette(image)
            size = picture.pixels.shape[:2]
            if number == 0:
                pixels, tags = np.full((count, *size, 4), 255, np.uint8), picture.tags
            elif size != pixels.shape[1:3]:
                raise ValueError(f"frame {number} has shape {size}, not {pixels.shape[1:3]}")
            elif picture.tags.colors != tags.colors:
                # One palette cannot serve two colour spaces.
                for earlier in pixels[:number]:
                    earlier[:] = to_srgb(Picture(earlier, tags)).pixels
                picture, tags = to_srgb(picture), tags.without_color
            for channel, stored in enumerate(AS_COLOR[picture.channels]):
                pixels[number, ..., channel] = picture.pixels[..., stored]
            durations.append(duration)
        return cls(pixels, tags, tuple(durations[: len(frames)]), frames.plays)

    def strip(self, period: int = 1) -> Picture:
        """The frames one below the other, each starting in step with a dither's `period`."""
        return Picture(_stacked(self.pixels, period), self.tags)

    def repeat(self, weights: NDArray[Any], period: int) -> NDArray[Any]:
        """The `(H, W)` weights of one frame as those of the strip."""
        if weights.shape != self.pixels.shape[1:3]:
            raise ValueError(f"`weights` has shape {weights.shape}, not {self.pixels.shape[1:3]}")
        return _stacked(np.broadcast_to(weights, self.pixels.shape[:3]), period)

    def animate(self, strip: Indexed) -> Animation:
        """Cut a painted strip back into frames, in which nothing moves that did not before."""
        count, height, width, _ = self.pixels.shape
        indices = strip.indices.reshape(count, -1, width)[:, :height].copy()
        hold_still(indices, self.pixels)
        images = tuple(Indexed(frame, strip.palette, strip.tags) for frame in indices)
        timed = len(self.durations)
        return Animation(images[:timed], self.durations, self.plays, *images[timed:])


def _stacked(frames: NDArray[Any], period: int) -> NDArray[Any]:
    height = frames.shape[1]
    if height % period:
        frames = frames.take(np.arange(height + -height % period), axis=1, mode="clip")
    return frames.reshape(-1, *frames.shape[2:])
