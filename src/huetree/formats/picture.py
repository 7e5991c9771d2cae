"""Pixels with the tags that say how to show them."""

import os
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

# By the code that TIFF and EXIF give the unit of a resolution: unstated, inch, centimetre.
UNITS_PER_INCH = {None: 1.0, 2: 1.0, 3: 2.54}
# GeoTIFF's fields by their codes, each with the type of its values. Bytes are text.
GEO_TYPES = {
    33550: "d",  # ModelPixelScale
    33922: "d",  # ModelTiepoint
    34264: "d",  # ModelTransformation
    34735: "H",  # GeoKeyDirectory
    34736: "d",  # GeoDoubleParams
    34737: "B",  # GeoAsciiParams
    50844: "d",  # RPCCoefficient
}

# TIFF holds a spacing as a fraction of 32-bit numbers.
LEAST_STEP, MOST_STEP = 1e-9, 1e9
# ImageJ's word for it.
UNKNOWN_UNIT = "unit"

GeoField: TypeAlias = tuple[int, tuple[float, ...]]


class Spacing(NamedTuple):
    """The size of a pixel in the specimen, along each axis."""

    steps: tuple[float, ...]
    unit: str


class Affine(NamedTuple):
    """Where a scan lies: NIfTI's code for the space, and a 4×4 matrix row by row."""

    code: int
    matrix: tuple[float, ...]

    @property
    def array(self) -> NDArray[np.float64]:
        return np.array(self.matrix, np.float64).reshape(4, 4)


@dataclass(frozen=True)
class Tags:
    """What is carried from an input to its results. A photo's location and camera are not."""

    icc: bytes | None = None
    # A PNG's colour chunks, such as gAMA and cICP, as (name, body).
    png_chunks: tuple[tuple[bytes, bytes], ...] = ()
    dpi: tuple[float, float] | None = None
    copyright: str | None = None
    artist: str | None = None
    # Where a map lies, as GeoTIFF says it.
    geo: tuple[GeoField, ...] = ()
    # The value that a map has where it has no data.
    no_data: float | None = None
    # GDAL's XML for the names, scales and units of the bands.
    band_items: str | None = None
    spacing: Spacing | None = None
    # NIfTI's two affines. Some programs heed the one, and some the other.
    sform: Affine | None = None
    qform: Affine | None = None
    # The status of a source file that not everyone may read. What is saved is no more readable.
    private_source: os.stat_result | None = field(default=None, compare=False, repr=False)

    @property
    def affine(self) -> Affine | None:
        """The one that nibabel heeds."""
        return self.sform or self.qform

    @property
    def colors(self) -> "Tags":
        """Only what says how the values look."""
        return Tags(self.icc, self.png_chunks)

    @property
    def without_color(self) -> "Tags":
        """All but what says how the values look, for pixels that have become sRGB."""
        return replace(self, icc=None, png_chunks=())

    @property
    def without_values(self) -> "Tags":
        """All but what says what the values mean, for other values on the same grid."""
        return replace(self.without_color, no_data=None, band_items=None)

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
    # `(H, W)`, false where the source says that it has no data. None if it has data everywhere.
    mask: NDArray[np.bool_] | None = None
    # The channel that the file marks as alpha. If none, the last of two or four is placed so.
    marked_alpha: int | None = None
    # The file says that the first three channels are red, green and blue, whatever follows.
    is_rgb: bool = False
    # Where the caller's array had its bands, for results to have them there too.
    channel_axis: int = 2

    @property
    def channels(self) -> int:
        return 1 if self.pixels.ndim == 2 else int(self.pixels.shape[2])

    @property
    def alpha_band(self) -> int | None:
        """The channel that is marked or placed as opacity."""
        placed = self.channels - 1 if self.channels in (2, 4) else None
        return None if self.all_bands else self.marked_alpha or placed

    @property
    def has_alpha(self) -> bool:
        """Whether the last channel is opacity."""
        return self.alpha_band == self.channels - 1

    @property
    def is_grey_or_rgb(self) -> bool:
        """Whether there are one or three channels, and perhaps alpha after them."""
        return self.channels - self.has_alpha in (1, 3)

    @property
    def profile_fits(self) -> bool:
        """Whether the ICC profile, if any, is for pixels of this kind."""
        return self.tags.icc_space in (None, b"GRAY" if self.channels < 3 else b"RGB ")


def upright(picture: Picture, orientation: object) -> Picture:
    """Undo an EXIF orientation from 2 to 8. Any other value leaves the picture as it is."""
    if orientation not in range(2, 9):
        return picture
    tags = picture.tags
    if orientation in (5, 6, 7, 8):
        turned = tags.spacing and Spacing(tags.spacing.steps[::-1], tags.spacing.unit)
        tags = replace(tags, dpi=tags.dpi and tags.dpi[::-1], spacing=turned)
    mask = None if picture.mask is None else _turned(picture.mask, orientation)
    return replace(picture, pixels=_turned(picture.pixels, orientation), tags=tags, mask=mask)


def _turned(pixels: NDArray[Any], orientation: object) -> NDArray[Any]:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return contiguous(pixels)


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


def spacing(steps: Any, unit: object) -> Spacing | None:
    """A pixel's size along each axis as `Tags` holds it, or None if no format could store it."""
    sizes = tuple(float(step) for step in steps)
    sound = all(LEAST_STEP <= size <= MOST_STEP for size in sizes)
    return Spacing(sizes, unit if isinstance(unit, str) else UNKNOWN_UNIT) if sound else None


def geo_field(code: int, values: Any) -> GeoField:
    """A GeoTIFF field as `Tags` holds it, in values that can be written again."""
    return code, tuple(np.array(values, GEO_TYPES[code]).ravel().tolist())
