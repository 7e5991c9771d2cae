"""An animation as one tall picture, which any job for still pictures can work on."""

from dataclasses import dataclass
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

# The ordered pattern repeats after this many rows.
PATTERN_ROWS = 8


@dataclass(frozen=True, eq=False)
class FrameStack:
    """`(N, H, W, 4)` frames as a viewer shows them, with their timing."""

    pixels: NDArray[np.uint8]
    tags: Tags
    durations: tuple[float, ...]
    plays: int

    @classmethod
    def of(cls, frames: Frames) -> "FrameStack":
        """Read all the frames into memory."""
        pixels, tags, durations = np.empty((0, 0, 0, 4), np.uint8), Tags(), []
        for number, (image, duration) in enumerate(frames.timed()):
            picture = load_for_palette(image)
            size = picture.pixels.shape[:2]
            if number == 0:
                pixels, tags = np.full((len(frames), *size, 4), 255, np.uint8), picture.tags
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
        return cls(pixels, tags, tuple(durations), frames.plays)

    def strip(self, dither: object = None) -> Picture:
        """The frames one below the other, each starting in step with an ordered `dither`."""
        return Picture(_stacked(self.pixels, dither), self.tags)

    def repeat(self, weights: NDArray[Any], dither: object) -> NDArray[Any]:
        """The `(H, W)` weights of one frame as those of the strip."""
        if weights.shape != self.pixels.shape[1:3]:
            raise ValueError(f"weights has shape {weights.shape}, not {self.pixels.shape[1:3]}")
        return _stacked(np.broadcast_to(weights, self.pixels.shape[:3]), dither)

    def animate(self, strip: Indexed) -> Animation:
        """Cut a painted strip back into frames, in which nothing moves that did not before."""
        count, height, width, _ = self.pixels.shape
        indices = strip.indices.reshape(count, -1, width)[:, :height].copy()
        hold_still(indices, self.pixels)
        frames = tuple(Indexed(frame, strip.palette, strip.tags) for frame in indices)
        return Animation(frames, self.durations, self.plays)


def _stacked(frames: NDArray[Any], dither: object) -> NDArray[Any]:
    height = frames.shape[1]
    if dither == "ordered" and height % PATTERN_ROWS:
        frames = frames.take(np.arange(height + -height % PATTERN_ROWS), axis=1, mode="clip")
    return frames.reshape(-1, *frames.shape[2:])
