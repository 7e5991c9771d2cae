"""Choosing the part of an animation to keep, its frame rate and its size."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeVar

import numpy as np

from huetree.core.checks import check_integer, check_number
from huetree.formats.inputs import load_for_palette
from huetree.formats.picture import Picture
from huetree.formats.reading import MAX_PIXELS

Frame = TypeVar("Frame")
Resize: TypeAlias = int | str | tuple[int, int]

# Milliseconds that differ by less are the same time.
ROUNDING = 1e-3


@dataclass(frozen=True)
class Edit:
    """Times are in milliseconds. Frames are scaled by `scale`, or else to fit `box`."""

    start: float = 0.0
    end: float = math.inf
    interval: float | None = None
    box: tuple[float, float] | None = None
    scale: float = 1.0

    @classmethod
    def of(
        cls, fps: float | None, resize: Resize | None, start: float | None, duration: float | None
    ) -> "Edit":
        """Check the options of a call, whose times are in seconds."""
        first = 1000 * check_number("start", start or 0, 0)
        length = math.inf if duration is None else 1000 * check_number("duration", duration, 0.001)
        interval = None if fps is None else 1000 / check_number("fps", fps, 0.001, 1000)
        edit = cls(first, first + length, interval)
        if resize is None:
            return edit
        if isinstance(resize, tuple | list):
            resize = "x".join(str(check_integer("resize", side, 1)) for side in resize)
        text = str(resize).lower()
        if re.fullmatch(r"\d+(\.\d+)?%", text) and float(text[:-1]):
            return replace(edit, scale=float(text[:-1]) / 100)
        sides = re.fullmatch(r"([1-9]\d*)?(?:[x×]([1-9]\d*)?)?", text)
        if not sides or not any(sides.groups()):
            raise ValueError(f"resize must be like 480, 480x270, x270 or 50%, not {resize!r}")
        return replace(edit, box=(float(sides[1] or "inf"), float(sides[2] or "inf")))

    def size_for(self, width: float, height: float, most: int = MAX_PIXELS) -> tuple[int, int]:
        scale = min(self.box[0] / width, self.box[1] / height) if self.box else self.scale
        if scale > 1 and width * height * scale**2 > most:
            raise ValueError(
                f"`resize` makes a frame of over {most:,} pixels: choose a smaller size"
            )
        return max(round(width * scale), 1), max(round(height * scale), 1)

    def resized(self, picture: Picture) -> Picture:
        height, width = picture.pixels.shape[:2]
        if (size := self.size_for(width, height)) == (width, height):
            return picture
        from PIL import Image

        picture = load_for_palette(picture)
        image = Image.fromarray(picture.pixels[..., 0] if picture.channels == 1 else picture.pixels)
        return Picture(np.asarray(image.resize(size, Image.Resampling.LANCZOS)), picture.tags)

    def retimed(
        self, frames: Iterable[tuple[Frame, float, float]]
    ) -> Iterator[tuple[Frame, float]]:
        """From frames with their starts and ends, those that are kept with their durations.

        With an `interval`, each takes the frame that shows in its middle. A frame that several
        take comes once, for as long as them all.
        """
        taken, first, ends = 0, None, 0.0
        for frame, begins, ends in frames:
            shown = min(ends, self.end) - max(begins, self.start)
            if shown > ROUNDING or begins == ends >= self.start:
                if self.interval is None:
                    first = first or (frame, shown)
                    taken += 1
                    yield frame, round(shown, 9)
                else:
                    first = first or (frame, self.interval)
                    elapsed = min(ends, self.end) - self.start
                    due = math.floor((elapsed + ROUNDING) / self.interval + 0.5)
                    if due > taken:
                        yield frame, (due - taken) * self.interval
                        taken = due
            if ends >= self.end - ROUNDING:
                break
        if first is None:
            raise ValueError(
                f"`start` is at {self.start / 1000:g} seconds, past the end at {ends / 1000:g}"
                if self.start
                else "there are no frames"
            )
        if not taken:
            yield first


def on_timeline(frames: Iterable[tuple[Frame, float]]) -> Iterator[tuple[Frame, float, float]]:
    """Frames with their durations, as frames with their starts and ends."""
    time = 0.0
    for frame, duration in frames:
        yield frame, time, (time := time + duration)


def no_briefer_than(
    least: float, frames: Iterable[tuple[Frame, float]]
) -> Iterator[tuple[Frame, float]]:
    """The frames, of which one that is too brief stays on in place of those that follow."""
    held = None
    for frame, duration in frames:
        if held and held[1] < least - ROUNDING:
            held = held[0], held[1] + duration
            continue
        if held:
            yield held
        held = frame, duration
    if held:
        yield held[0], max(held[1], least)
