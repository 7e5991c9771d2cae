"""What the writers of animations take, and what they share."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import available_cores, spread
from huetree.formats.picture import Tags

Box: TypeAlias = tuple[slice, slice]
Frame = TypeVar("Frame")
Encoded = TypeVar("Encoded")

# The formats store delays and counts of plays in 16 bits.
LONGEST_DELAY = MOST_REPEATS = 65535
# Browsers show a frame of this many milliseconds, or fewer, for a tenth of a second.
TOO_BRIEF = 10
# Threads share the frames of one batch, which bounds the memory.
PIXELS_PER_BATCH, LARGE_FRAMES_PER_BATCH = 1 << 21, 4


class Strings(NamedTuple):
    """A rectangle of symbols that were chosen for GIF's LZW, to be compressed just as they are.

    The symbol `hole` shows the frame before. The table is cleared every `period` symbols.
    """

    symbols: NDArray[np.uint8]
    top: int
    left: int
    hole: int | None
    bits: int
    period: int


class IndexedFrame(NamedTuple):
    """A whole frame and its milliseconds. It has `colors` if they are not the animation's."""

    indices: NDArray[Any]
    duration: float
    colors: NDArray[np.uint8] | None = None
    strings: Strings | None = None


@dataclass(frozen=True, eq=False)
class IndexedFrames:
    """A stream of `count` frames of one `shape`, which a writer goes through once."""

    frames: Iterable[IndexedFrame]
    count: int
    shape: tuple[int, ...]
    colors: NDArray[np.uint8]
    # 0 is for ever.
    plays: int
    tags: Tags
    # What a viewer without animation shows. Only APNG has a place for it.
    stand_in: NDArray[Any] | None = None

    def in_ticks(self, milliseconds: int) -> Iterator[tuple[IndexedFrame, int]]:
        """The frames with durations in whole ticks, rounded so that the errors do not add up."""
        least = TOO_BRIEF // milliseconds + 1
        elapsed, due, given = 0.0, 0, 0
        for number, frame in enumerate(self.frames, 1):
            elapsed += frame.duration
            ticks = round(elapsed / milliseconds) - due
            due += ticks
            ticks = max(ticks, least) if frame.duration > TOO_BRIEF else ticks
            given += ticks
            if number == self.count and given > 1.01 * due:
                warnings.warn(
                    f"browsers show no frame of this format for under {least * milliseconds} ms, "
                    "so the animation is slower: lower `fps`",
                    stacklevel=2,
                )
            yield frame, ticks


def in_batches(
    encode: Callable[[Frame], Encoded],
    frames: Iterator[Frame],
    shape: tuple[int, ...],
    threads: int | None,
) -> Iterator[Encoded]:
    """`map(encode, frames)` on threads, with only a few frames of that `shape` in memory."""
    size = max(
        PIXELS_PER_BATCH // (shape[0] * shape[1]),
        min(threads or available_cores(), LARGE_FRAMES_PER_BATCH),
    )
    while batch := list(islice(frames, size)):
        yield from spread(encode, batch, threads)


def bounding_box(mask: NDArray[np.bool_]) -> Box:
    """The least rectangle round the true pixels. A frame needs one pixel even if there are none."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    if not len(rows):
        return slice(0, 1), slice(0, 1)
    return slice(int(rows[0]), int(rows[-1]) + 1), slice(int(columns[0]), int(columns[-1]) + 1)
