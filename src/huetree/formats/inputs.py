"""Any kind of input as a checked picture."""

from __future__ import annotations

import math
import os
import sys
from dataclasses import replace
from typing import IO, TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
from numpy.typing import ArrayLike

from huetree.core.checks import check_integer
from huetree.formats.color.depth import to_eight_bits
from huetree.formats.errors import ImageError
from huetree.formats.picture import Picture, Tags, contiguous, without_stray_profile
from huetree.formats.reading import MAX_PIXELS, name_of, open_image

if TYPE_CHECKING:
    from PIL.Image import Image

ImageSource: TypeAlias = Union[str, os.PathLike[str], IO[bytes], "Image", ArrayLike, Picture]


def is_file(image: object) -> bool:
    """Whether `image` is a path or an open file."""
    return isinstance(image, str | os.PathLike) or hasattr(image, "read")


def is_pil(image: object) -> bool:
    # Whoever holds a PIL image has imported Pillow, so there is no need to.
    # Another thread may be halfway through doing so.
    return isinstance(image, getattr(sys.modules.get("PIL.Image"), "Image", ()))


def is_dask(image: object) -> bool:
    return isinstance(image, getattr(sys.modules.get("dask.array"), "Array", ()))


def load(image: ImageSource, *, page: int | None = None, max_pixels: int = MAX_PIXELS) -> Picture:
    """Like `read`, but keep what the file says of its values, for any other call to take.

    That is the colour profile, the resolution, the value of white and which band is alpha.
    An array is not copied, unless its byte order is foreign. `max_pixels` guards files and
    arrays that are not in memory yet.
    """
    max_pixels = check_integer("max_pixels", max_pixels, 1)
    page = None if page is None else check_integer("page", page, 0)
    source: Any = image
    if is_file(source):
        with open_image(source, max_pixels) as file:
            picture = file.picture(page)
    elif page is not None:
        raise ValueError("page chooses among the pictures of a file, and this is not a file")
    elif is_pil(source):
        picture = _load_pil(source)
    elif isinstance(source, Picture):
        picture = source
    elif isinstance(source, bytes | bytearray):
        raise TypeError("to read a file's bytes, wrap them in io.BytesIO")
    elif hasattr(source, "as_picture"):
        picture = source.as_picture()
    else:
        shape = () if isinstance(source, np.ndarray) else getattr(source, "shape", ())
        if math.prod(shape[:2]) > max_pixels:
            raise ValueError(
                f"an array of shape {shape} is too large to load: as a Dask array, "
                "fit_palette and remap take it in chunks"
            )
        # The results of huetree convert to arrays, and know their tags.
        tags = getattr(source, "tags", None)
        picture = Picture(np.asarray(source), tags if isinstance(tags, Tags) else Tags())
    return _checked(picture, type(image).__name__)


def load_for_palette(
    image: ImageSource, *, page: int | None = None, max_pixels: int = MAX_PIXELS
) -> Picture:
    """A picture of C-contiguous uint8 `(H, W, C)`: grey, grey and alpha, RGB or RGBA."""
    picture = load(image, page=page, max_pixels=max_pixels)
    try:
        if picture.channels > 4 or (picture.channels in (2, 4) and picture.all_bands):
            raise ValueError(
                f"a palette needs grey or RGB, with or without alpha, not {picture.channels} bands "
                f"(shape {picture.pixels.shape}): put channels last, and choose one or three"
            )
        pixels = to_eight_bits(picture.pixels, picture.white)
    except ValueError as error:
        if is_file(image):
            raise ImageError(f"{name_of(image)}: {error}") from None
        raise
    return Picture(contiguous(pixels).reshape(*pixels.shape[:2], -1), picture.tags)


def _load_pil(image: Image) -> Picture:
    from huetree.formats.codecs.pillow import from_pil

    try:
        return without_stray_profile(from_pil(image))
    except (OSError, SyntaxError) as error:
        raise ImageError(f"{getattr(image, 'filename', '') or 'the image'}: {error}") from error


def _checked(picture: Picture, given: str) -> Picture:
    pixels = picture.pixels
    if pixels.dtype.kind not in "buif":
        what = f"{pixels.dtype} values" if pixels.ndim else given
        raise TypeError(
            f"an image is a path, a binary file, a PIL image or an array of numbers, not {what}"
        )
    if pixels.ndim not in (2, 3) or pixels.size == 0:
        raise ValueError(f"an image has shape (H, W) or (H, W, C), none 0, not {pixels.shape}")
    if pixels.dtype.isnative and pixels.flags.aligned:
        return picture
    return replace(picture, pixels=pixels.astype(pixels.dtype.newbyteorder("=")))
