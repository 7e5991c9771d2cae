"""Choosing the part of an animation to keep, its frame rate and its size."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from huetree.core.checks import check_number
from huetree.core.progress import stage
from huetree.formats.picture import Picture
from huetree.resizing.framing import BLACK, Framing
from huetree.resizing.layout import Layout, check_area

if TYPE_CHECKING:
    from huetree.formats.video.clip import Shot

Frame = TypeVar("Frame")

# Milliseconds that differ by less are the same time.
ROUNDING = 1e-3
# Encoders round sizes, so a frame is stretched by up to this share before it is padded.
UNSEEN_STRETCH = 0.03


@dataclass(frozen=True)
class Edit:
    """Times are in milliseconds."""

    start: float = 0.0
    end: float = math.inf
    interval: float | None = None
    framing: Framing = field(default_factory=Framing)

    @classmethod
    def of(
        cls, fps: float | None, start: float | None, duration: float | None, framing: Framing
    ) -> "Edit":
        """Check the options of a call, whose times are in seconds."""
        first = 1000 * check_number("start", start or 0, 0)
        length = math.inf if duration is None else 1000 * check_number("duration", duration, 0.001)
        interval = None if fps is None else 1000 / check_number("fps", fps, 0.001, 1000)
        return cls(first, first + length, interval, framing)

    @property
    def retimes(self) -> bool:
        return (self.start, self.end, self.interval) != (0, math.inf, None)

    def resized(self, frames: Iterable[tuple[Picture, float]]) -> Iterator[tuple[Picture, float]]:
        """The frames at their new size, each treated as the first is."""
        if self.framing == Framing():
            yield from frames
            return
        settled = None
        for picture, duration in frames:
            settled = settled or self.framing.like(picture)
            with stage(0):
                resized = settled.apply(picture, threads=1)
            yield resized, duration

    def resized_by_decoder(
        self, shots: Iterable[tuple["Shot", float]]
    ) -> Iterator[tuple[Picture, float]]:
        """The same for a video, whose decoder scales each frame as it converts it, for speed."""
        # A call's video may change its size or turn. All frames are fitted to the first.
        layouts: list[Layout] = []
        aspects: list[float] = []
        settled, limit = None, self.framing.max_pixels

        def size_for(width: float, height: float) -> tuple[int, int]:
            layouts[:] = layouts or [self.framing.size.layout(width, height, limit)]
            down, across = layouts[0]
            check_area(across.scaled * down.scaled, limit)
            aspects[:] = aspects or [width / height]
            wider = width / height / aspects[0]
            if abs(wider - 1) < UNSEEN_STRETCH:
                return across.scaled, down.scaled
            fitted = across.scaled * min(wider, 1), down.scaled / max(wider, 1)
            return math.ceil(fitted[0]), math.ceil(fitted[1])

        for shot, duration in shots:
            picture = shot(size_for)
            down, across = layouts[0]
            if picture.pixels.shape[:2] != (down.scaled, across.scaled):
                box = f"{across.scaled}x{down.scaled}:pad"
                picture = Framing.of(box, self.framing.background or BLACK, limit).apply(picture, 1)
            settled = settled or self.framing.like(picture)
            yield settled.framed(picture, layouts[0]), duration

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
    """The frames, of which one that is too brief is joined with those that follow.

    It stays on in place of other brief ones, and gives way to one that lasts, such as a pause.
    """
    held = None
    for frame, duration in frames:
        if held and held[1] < least - ROUNDING:
            held = held[0] if duration < least - ROUNDING else frame, held[1] + duration
            continue
        if held:
            yield held
        held = frame, duration
    if held:
        yield held[0], max(held[1], least)
