"""The frames that a reduction reads, once to fit its palettes and again to paint."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.animation.frames import Frames
from huetree.core.progress import advance
from huetree.core.threads import ahead
from huetree.formats.picture import Picture, Tags
from huetree.palettes.histogram import packed

# The frames of a short clip are decoded only once.
BYTES_IN_CACHE = 96 << 20


class Shown(NamedTuple):
    """`(H, W)` packed colours, and for how many milliseconds."""

    colors: NDArray[np.uint32]
    duration: float


class MixedProfilesError(Exception):
    """The frames are in several colour spaces, which one palette cannot serve."""


class Footage:
    """Frames of one size and one colour space. `load` makes each fit for a palette."""

    def __init__(
        self, frames: Frames, load: Callable[[Picture], Picture], threads: int | None
    ) -> None:
        self.frames, self.load, self.threads = frames, load, threads
        self.tags, self.shape = Tags(), (0, 0)
        self.durations: list[float] = []
        self._cache: list[Shown] | None = None

    def __iter__(self) -> Iterator[Shown]:
        cache: list[Shown] | None = []
        durations, elapsed, room = [], 0.0, BYTES_IN_CACHE
        total, count = self.frames.milliseconds, len(self.durations) or self.frames.count
        for number, shown in enumerate(self._cache or ahead(self._read(), self.threads)):
            room -= shown.colors.nbytes
            cache = cache if room >= 0 else None
            if cache is not None:
                cache.append(shown)
            durations.append(shown.duration)
            yield shown
            elapsed += shown.duration
            share = (number + 1) / count if count else elapsed / total if total else 0
            advance(min(share, 1), f"frame {number + 1}" + (f" of {count}" if count else ""))
        self.durations, self._cache = durations, cache

    def stand_in(self) -> NDArray[np.uint32] | None:
        picture = self.frames.stand_in
        return None if picture is None else packed(self.load(picture).pixels)

    def _read(self) -> Iterator[Shown]:
        for number, (image, duration) in enumerate(self.frames.timed()):
            picture = self.load(image)
            height, width = picture.pixels.shape[:2]
            if number == 0:
                self.tags, self.shape = picture.tags, (height, width)
            elif (height, width) != self.shape:
                raise ValueError(f"frame {number} has shape {(height, width)}, not {self.shape}")
            elif picture.tags.colors != self.tags.colors:
                raise MixedProfilesError
            yield Shown(packed(picture.pixels), duration)


def as_pixels(colors: NDArray[np.uint32]) -> NDArray[np.uint8]:
    """`(H, W)` packed colours as `(H, W, 4)` pixels."""
    return np.ascontiguousarray(colors)[..., None].view(np.uint8)


def changed_rows(frame: NDArray[np.uint32], before: NDArray[np.uint32] | None) -> NDArray[np.bool_]:
    return np.ones(len(frame), bool) if before is None else (frame != before).any(axis=1)
