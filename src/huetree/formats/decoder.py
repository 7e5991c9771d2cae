"""What every format's reader offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from huetree.formats.picture import Picture

# For frames that come without timing, in milliseconds.
DEFAULT_DURATION = 100.0


class Decoder(ABC):
    """An open file whose header has been read, and none of its pixels."""

    # The number of pages, or of frames.
    count: int = 1
    animated: bool = False
    # Whether the frames of an animation come with their durations.
    is_timed: bool = True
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
