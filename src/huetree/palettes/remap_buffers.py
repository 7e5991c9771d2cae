"""The arrays of a picture that is being remapped to a palette."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.color import Space

if TYPE_CHECKING:
    from huetree.palettes.perceptual.masking import Masking


def index_type(colors: int) -> type[np.unsignedinteger[Any]]:
    return np.uint8 if colors <= 256 else np.uint16


class RemapBuffers(NamedTuple):
    """`(H, W, C)` pixels, the `(K, 4)` colours to paint them with, and the work so far.

    `used` is 1 for each entry that `indices` names. `corner` is the row and column at which the
    pixels start in a larger picture. `masking` is there if the fit has measured it already.
    """

    pixels: NDArray[np.uint8]
    colors: NDArray[np.uint8]
    space: Space
    threads: int | None
    indices: NDArray[Any]
    used: NDArray[np.uint8]
    corner: tuple[int, int] = (0, 0)
    masking: Masking | None = None

    @classmethod
    def blank(
        cls, pixels: NDArray[np.uint8], colors: NDArray[np.uint8], space: Space, threads: int | None
    ) -> RemapBuffers:
        indices = np.empty(pixels.shape[:2], index_type(len(colors)))
        return cls(pixels, colors, space, threads, indices, np.zeros(len(colors), np.uint8))
