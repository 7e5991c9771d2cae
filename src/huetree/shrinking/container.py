"""What `shrink` needs of a format whose pixels it can store anew."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias

from huetree.core.file_bytes import FileBytes

if TYPE_CHECKING:
    from huetree.animation.animation import Animation
    from huetree.palettes.indexed import Indexed

Reduced: TypeAlias = "Indexed | Animation"


class Container(ABC):
    """A file taken apart, so that its pixels can be replaced while all else keeps its bytes.

    Each new version comes in pieces.
    """

    # Whether `recompressed` can gain again on its own result, as frames that were cut down allow.
    may_gain_again = False

    @abstractmethod
    def __init__(self, data: FileBytes) -> None: ...

    @property
    @abstractmethod
    def takes_palette(self) -> bool:
        """Whether the way in which the pixels are stored allows a palette version."""

    @abstractmethod
    def unturned(self) -> Iterable[bytes]:
        """The file without an orientation, so that a reader gives its pixels as they are stored."""

    @abstractmethod
    def recompressed(self, most_bytes: float, threads: int | None) -> Iterable[bytes] | None:
        """The file with the same values. None if it plainly would take over `most_bytes`."""

    @abstractmethod
    def with_pixels(self, result: Reduced, threads: int | None) -> Iterable[bytes] | None:
        """The file with these pixels in place of its own, or None if it cannot hold them."""
