"""Pixels with the tags that say how to show them."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class Tags:
    """What is carried from an input to its results. Location and camera data are not."""

    icc: bytes | None = None
    # A PNG's gAMA, cHRM, sRGB and cICP chunks, as (name, body).
    png_chunks: tuple[tuple[bytes, bytes], ...] = ()
    dpi: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class Picture:
    """An upright `(H, W)` or `(H, W, C)` array in its own depth, with its tags."""

    pixels: NDArray[Any]
    tags: Tags = Tags()
