"""The frames that a reduction reads, once to fit its palettes and again to paint."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from huetree.animation.frames import Frames
from huetree.core.progress import advance
from huetree.core.threads import ahead
from huetree.formats.picture import Picture, Tags
from huetree.palettes.histogram import packed

Prepared = TypeVar("Prepared")

# The frames of a short clip are decoded only once.
BYTES_IN_CACHE = 96 << 20


class Shown(NamedTuple):
    """`(H, W)` packed colours, and for how many milliseconds."""

    colors: NDArray[np.uint32]
    duration: float


class MixedProfilesError(Exception):
    """The frames are in several colour spaces, which one palette cannot serve."""


class PackedFrames:
    """Frames of one size and one colour space. `load` makes each fit for a palette."""

    def __init__(
        self, frames: Frames, load: Callable[[Picture], Picture], threads: int | None
    ) -> None:
        self.frames, self.load, self.threads = frames, load, threads
        self.tags, self.shape = Tags(), (0, 0)
        self.durations: list[float] = []
        self._cache: list[Shown] = []

    def __iter__(self) -> Iterator[NDArray[np.uint32]]:
        return self._reported(self._cached())

    def prepared(self, prepare: Callable[[NDArray[np.uint32]], Prepared]) -> Iterator[Prepared]:
        """`map(prepare, self)`, which another thread works out one frame ahead."""
        pairs = ((prepare(colors), duration) for colors, duration in self._cached())
        return self._reported(ahead(pairs, self.threads))

    def stand_in(self) -> NDArray[np.uint32] | None:
        picture = self.frames.stand_in
        return None if picture is None else packed(self.load(picture).pixels)

    def _reported(self, timed: Iterator[tuple[Prepared, float]]) -> Iterator[Prepared]:
        elapsed, count = 0.0, len(self.durations) or self.frames.count
        for number, (frame, duration) in enumerate(timed, 1):
            yield frame
            elapsed += duration
            step = f"frame {number}" + (f" of {count}" if count else "")
            advance(self._share(number, elapsed), step)

    def _cached(self) -> Iterator[Shown]:
        cache, durations, elapsed, fits = [], [], 0.0, True
        for number, shown in enumerate(self._cache or ahead(self._read(), self.threads), 1):
            elapsed += shown.duration
            expected = number / (self._share(number, elapsed) or 1)
            fits &= expected * shown.colors.nbytes <= BYTES_IN_CACHE
            cache.append(shown)
            if not fits:
                cache.clear()
            durations.append(shown.duration)
            yield shown
        self.durations, self._cache = durations, cache

    def _share(self, number: int, elapsed: float) -> float:
        """How much of the whole so many frames and milliseconds are, or 0 if that is not known."""
        count, total = len(self.durations) or self.frames.count, self.frames.milliseconds
        return min(number / count if count else elapsed / total if total else 0, 1)

    def _read(self) -> Iterator[Shown]:
        for number, (image, duration) in enumerate(self.frames.timed()):
            picture = self.load(image)
            height, width = picture.pixels.shape[:2]
            if number == 0:
                self.tags, self.shape = picture.tags, (height, width)
            elif (height, width) != self.shape:
                first = f"{self.shape[1]}x{self.shape[0]}"
                raise ValueError(
                    f"frame {number}, counted from 0, is {width}x{height} and the first {first}: "
                    f'give `resize="{first}:pad"`'
                )
            elif picture.tags.colors != self.tags.colors:
                raise MixedProfilesError
            yield Shown(packed(picture.pixels), duration)


def as_pixels(colors: NDArray[np.uint32]) -> NDArray[np.uint8]:
    """`(H, W)` packed colours as `(H, W, 4)` pixels."""
    return np.ascontiguousarray(colors)[..., None].view(np.uint8)


def changed_rows(frame: NDArray[np.uint32], before: NDArray[np.uint32] | None) -> NDArray[np.bool_]:
    return np.ones(len(frame), bool) if before is None else (frame != before).any(axis=1)
