"""Pixels with the tags that say how to show them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

# By the code that TIFF and EXIF give the unit of a resolution: unstated, inch, centimetre.
UNITS_PER_INCH = {None: 1.0, 2: 1.0, 3: 2.54}


@dataclass(frozen=True)
class Tags:
    """What is carried from an input to its results. Location and camera data are not."""

    icc: bytes | None = None
    # A PNG's colour chunks, such as gAMA and cICP, as (name, body).
    png_chunks: tuple[tuple[bytes, bytes], ...] = ()
    dpi: tuple[float, float] | None = None
    copyright: str | None = None
    artist: str | None = None

    @property
    def colors(self) -> "Tags":
        """Only what says how the values look."""
        return Tags(self.icc, self.png_chunks)

    @property
    def without_color(self) -> "Tags":
        """All but what says how the values look, for pixels that have become sRGB."""
        return replace(self, icc=None, png_chunks=())

    @property
    def icc_space(self) -> bytes | None:
        """What the profile describes: b"RGB ", b"GRAY" or b"CMYK"."""
        return self.icc[16:20] if self.icc else None


@dataclass(frozen=True, eq=False)
class Picture:
    """An upright `(H, W)` or `(H, W, C)` array in its own depth, with its tags."""

    pixels: NDArray[Any]
    tags: Tags = Tags()
    # The value of white where it is below the top of the type, as 4095 in a 12-bit TIFF.
    white: int | None = None
    # The file says that no channel is alpha: a fourth one is infrared, say.
    all_bands: bool = False
    # The value that a map has, in all bands, where it has no data.
    no_data: float | None = None

    @property
    def channels(self) -> int:
        return 1 if self.pixels.ndim == 2 else int(self.pixels.shape[2])

    @property
    def has_alpha(self) -> bool:
        """Whether the last channel is opacity."""
        return self.channels in (2, 4) and not self.all_bands

    @property
    def profile_fits(self) -> bool:
        """Whether the ICC profile, if any, is for pixels of this kind."""
        return self.tags.icc_space in (None, b"GRAY" if self.channels < 3 else b"RGB ")


def upright(picture: Picture, orientation: object) -> Picture:
    """Undo an EXIF orientation from 2 to 8. Any other value leaves the picture as it is."""
    if orientation not in range(2, 9):
        return picture
    pixels, tags = picture.pixels, picture.tags
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
        tags = replace(tags, dpi=tags.dpi and tags.dpi[::-1])
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return replace(picture, pixels=contiguous(pixels), tags=tags)


def without_stray_profile(picture: Picture) -> Picture:
    """Drop a profile that is for another kind of pixels, as viewers do."""
    if picture.profile_fits:
        return picture
    return replace(picture, tags=replace(picture.tags, icc=None))


def contiguous(pixels: NDArray[Any]) -> NDArray[Any]:
    """Return the pixels in C order, copied only if need be."""
    if pixels.ndim == 2 or pixels.flags.c_contiguous or pixels.strides[2] != pixels.itemsize:
        return np.ascontiguousarray(pixels)
    # Moving whole pixels is several times as fast as moving their channels one by one.
    whole = pixels.view(f"V{pixels.shape[2] * pixels.itemsize}")
    return np.ascontiguousarray(whole).view(pixels.dtype)


def resolution(across: float, down: float) -> tuple[float, float] | None:
    """Dots per inch as `Tags` holds them, or None for values that no format could store."""
    return (float(across), float(down)) if 1 <= across < 1e7 and 1 <= down < 1e7 else None
