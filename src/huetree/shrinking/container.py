"""What `shrink` needs of a format whose pixels it can store anew."""

from abc import ABC, abstractmethod

from huetree.animation.animation import Animation
from huetree.palettes.indexed import Indexed


class Container(ABC):
    """A file taken apart, so that its pixels can be replaced while all else keeps its bytes."""

    @abstractmethod
    def __init__(self, data: bytes) -> None: ...

    @property
    @abstractmethod
    def takes_palette(self) -> bool:
        """Whether the way in which the pixels are stored allows a palette version."""

    @abstractmethod
    def unturned(self) -> bytes:
        """The file without an orientation, so that a reader gives its pixels as they are stored."""

    @abstractmethod
    def recompressed(self, most_bytes: float, threads: int | None) -> bytes | None:
        """The file with the same values. None if it plainly would take over `most_bytes`."""

    @abstractmethod
    def with_pixels(self, result: Indexed | Animation, threads: int | None) -> bytes | None:
        """The file with these pixels in place of its own, or None if it cannot hold them."""
