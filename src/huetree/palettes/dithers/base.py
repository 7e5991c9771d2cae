"""What every dither offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from huetree.palettes.remap_buffers import RemapBuffers


@dataclass(frozen=True)
class Dither(ABC):
    """A way to give each pixel an entry of a palette. The fields of a subclass are its options."""

    # Whether a pixel's entry depends only on its own colour and position.
    is_pointwise: ClassVar[bool] = False

    @property
    def period(self) -> int:
        """After how many rows and columns its pattern repeats."""
        return 1

    @property
    def distance(self) -> float:
        """From how far the result is to be seen, as a multiple of the usual. 0 means no mixing.

        The further, the more a fit spreads its entries, since their mixes then count for more.
        """
        return 1.0

    @abstractmethod
    def remap(self, buffers: RemapBuffers) -> None:
        """Fill `buffers.indices`, and mark the entries that they name in `buffers.used`."""
