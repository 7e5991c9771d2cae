"""What every format's reader offers, and how the stored frames of an animation make whole ones."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.formats.picture import Picture

# For frames that come without timing, in milliseconds.
DEFAULT_DURATION = 100.0
# FFmpeg's image2pipe writes whole files one after another.
ONLY_THE_FIRST = "only the first of its images is read: for frames, use APNG, y4m or PPM"
# What becomes of a layer's rectangle once its time is over, as APNG numbers it.
KEEP_AFTER, CLEAR_AFTER, RESTORE_AFTER = 0, 1, 2


class Decoder(ABC):
    """An open file whose header has been read, and none of its pixels."""

    # The number of pages, or of frames.
    count: int = 1
    animated: bool = False
    # Whether the frames of an animation come with their durations.
    is_timed: bool = True
    # Whether it is what FFmpeg writes to a pipe, which no browser plays.
    is_piped: bool = False
    # How many times an animation plays. 0 is for ever.
    plays: int = 0
    # Pixels that are decoded but fall outside the picture.
    hidden_pixels: int = 0
    # Whether it is georeferenced.
    is_map: bool = False
    # What is wrong with the file without keeping it from being read.
    flaws: tuple[str, ...] = ()

    def note(self, flaw: str) -> None:
        if flaw not in self.flaws:
            self.flaws += (flaw,)

    @abstractmethod
    def shape(self, page: int) -> tuple[int, int, int]:
        """Height, width and channels as stored."""

    @abstractmethod
    def picture(self, page: int) -> Picture:
        """Decode one page or frame, counted from 0."""

    def frames(self) -> Iterator[tuple[Picture, float]]:
        """Each whole frame as a viewer shows it, with its duration in milliseconds."""
        yield self.picture(0), 0.0

    def stand_in(self) -> Picture | None:
        """What a viewer without animation shows, if that is none of the frames."""
        return None

    def used_palette(self) -> NDArray[np.uint8] | None:
        """The `(K, 4)` entries that an indexed still image uses, in the file's order."""
        return None


class Layer(NamedTuple):
    """A stored frame's RGBA rectangle, which `blends` with what is there or replaces it."""

    pixels: NDArray[Any]
    top: int
    left: int
    duration: float
    disposal: int
    blends: bool


def composed(
    layers: Iterable[Layer], shape: tuple[int, int, int], cleared: NDArray[Any] | int = 0
) -> Iterator[tuple[NDArray[Any], float]]:
    """One array, which starts transparent and shows each frame in turn, with its duration.

    `cleared` is the colour of a rectangle that is cleared after its frame.
    """
    canvas = None
    for pixels, top, left, duration, disposal, blends in layers:
        if canvas is None:
            canvas = np.zeros(shape, pixels.dtype)
        area = canvas[top : top + pixels.shape[0], left : left + pixels.shape[1]]
        before = area.copy() if disposal == RESTORE_AFTER else cleared
        area[...] = _over(pixels, area) if blends else pixels
        yield canvas, duration
        if disposal in (CLEAR_AFTER, RESTORE_AFTER):
            area[...] = before


def _over(top: NDArray[Any], bottom: NDArray[Any]) -> NDArray[Any]:
    """Lay one RGBA picture over another."""
    opaque = np.iinfo(top.dtype).max
    out = np.where(top[..., 3:] == 0, bottom, top)
    soft = (top[..., 3] > 0) & (top[..., 3] < opaque)
    above, below = top[soft] / opaque, bottom[soft] / opaque
    showing = below[:, 3:] * (1 - above[:, 3:])
    alpha = above[:, 3:] + showing
    color = (above[:, :3] * above[:, 3:] + below[:, :3] * showing) / alpha
    out[soft] = np.rint(np.hstack([color, alpha]) * opaque)
    return out
