"""Any kind of input as a checked picture."""

from __future__ import annotations

import io
import math
import os
import warnings
from dataclasses import replace
from typing import IO, TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huetree.core.checks import check_integer
from huetree.formats.arrays import (
    ChannelAxis,
    check_pixels,
    check_same_axis,
    from_array,
    from_dataset,
    is_dataset,
    is_instance,
)
from huetree.formats.color.depth import to_eight_bits
from huetree.formats.errors import ImageError
from huetree.formats.masks import settle_alpha
from huetree.formats.picture import Picture, contiguous, without_stray_profile
from huetree.formats.reading import (
    BANDS_PER_PIXEL,
    MAX_PIXELS,
    ImageFile,
    marked_private,
    name_of,
    open_binary,
    open_image,
)

if TYPE_CHECKING:
    from PIL.Image import Image

ImageSource: TypeAlias = Union[str, os.PathLike[str], IO[bytes], "Image", ArrayLike, Picture]

NPY_SIGNATURE = b"\x93NUMPY"
# Cameras keep up to 14 bits in uint16. Taken for 16, such values are nearly black.
MOST_CAMERA_BITS = 14


def is_file(image: object) -> bool:
    """Whether `image` is a path or an open file."""
    return isinstance(image, str | os.PathLike) or (
        hasattr(image, "read") and not is_dataset(image)
    )


def is_pil(image: object) -> bool:
    return is_instance(image, "PIL.Image", "Image")


def is_dask(image: object) -> bool:
    return is_instance(image, "dask.array", "Array")


def load(
    image: ImageSource,
    *,
    page: int | None = None,
    max_pixels: int = MAX_PIXELS,
    channel_axis: ChannelAxis = "auto",
) -> Picture:
    """Like `read`, but keep what the source says of its values, for any other call to take.

    That is the colour profile, the resolution, the rights, the georeferencing, the value of white,
    which band is alpha and which pixels have no data. An array is not copied, unless its byte
    order is foreign. `max_pixels` guards files and arrays that are not in memory yet.
    `channel_axis` is as in `segment`.
    """
    max_pixels = check_integer("max_pixels", max_pixels, 1)
    page = None if page is None else check_integer("page", page, 0)
    source: Any = image
    if is_file(source):
        with open_binary(source) as file:
            source = load_file(file, name_of(source), page, max_pixels)
    elif page is not None:
        raise ValueError("`page` chooses among the pictures of a file, and this is not a file")
    elif is_pil(source):
        source = _load_pil(source)
    elif is_dataset(source):
        source = from_dataset(source, max_pixels)
    elif isinstance(source, bytes | bytearray):
        raise TypeError("to read a file's bytes, wrap them in io.BytesIO")
    elif hasattr(type(source), "as_picture"):
        source = source.as_picture()
    if isinstance(source, Picture):
        check_pixels(source.pixels, type(image).__name__)
        check_same_axis(picture := source, channel_axis)
    else:
        picture = from_array(source, channel_axis, max_pixels)
    picture = marked_private(picture, image)
    pixels = picture.pixels
    if pixels.dtype.isnative and pixels.flags.aligned:
        return picture
    return replace(picture, pixels=pixels.astype(pixels.dtype.newbyteorder("=")))


def load_for_palette(
    image: ImageSource,
    *,
    page: int | None = None,
    max_pixels: int = MAX_PIXELS,
    is_chunk: bool = False,
) -> Picture:
    """A picture of C-contiguous uint8 `(H, W, C)`: grey, grey and alpha, RGB or RGBA.

    Pixels without data become transparent. A chunk of an image may be dark without a warning.
    """
    picture = _without_spare_channels(
        load(image, page=page, max_pixels=max_pixels, channel_axis="last")
    )
    pixels, mask = np.atleast_3d(picture.pixels), picture.mask
    if mask is not None:
        pixels = np.where(mask[..., None], pixels, pixels.dtype.type(0))
    try:
        if not picture.is_grey_or_rgb:
            raise ValueError(
                f"a palette needs grey or RGB, with or without alpha, not {picture.channels} bands "
                f"(shape {picture.pixels.shape}): put channels last, and choose one or three"
            )
        if pixels.dtype == np.uint16 and not (picture.white or is_chunk):
            _warn_if_shallow(pixels[..., :-1] if picture.has_alpha else pixels)
        pixels = to_eight_bits(pixels, picture.white)
    except ValueError as error:
        if is_file(image):
            raise ImageError(f"{name_of(image)}: {error}") from None
        raise
    if mask is not None and not picture.has_alpha and not mask.all():
        pixels = np.dstack([pixels, mask * np.uint8(255)])
    return Picture(contiguous(pixels), replace(picture.tags, band_items=None))


def _without_spare_channels(picture: Picture) -> Picture:
    """RGB and its alpha, without the spot colours or other bands that follow them."""
    if picture.tags.geo and picture.channels > 3 and picture.alpha_band:
        # GDAL marks a fourth band as alpha unless told otherwise, even if it is infrared.
        is_rgb = picture.is_rgb or picture.channels == 4
        mask = np.ones(picture.pixels.shape[:2], bool) if picture.mask is None else picture.mask
        picture = replace(settle_alpha(picture, mask, None)[0], is_rgb=is_rgb)
    kept = [0, 1, 2, *filter(None, [picture.alpha_band])]
    if not picture.is_rgb or picture.channels <= len(kept):
        return picture
    spare = picture.channels - len(kept)
    warnings.warn(
        f"left out {spare} spare channel{'s' * (spare > 1)} after RGB, such as a spot colour or "
        "infrared: a palette holds only colour and alpha",
        stacklevel=2,
    )
    return Picture(picture.pixels[..., kept], picture.tags, picture.white, mask=picture.mask)


def _warn_if_shallow(colors: NDArray[Any]) -> None:
    most = int(colors.max())
    # Bytes that were widened to 16 bits are multiples of 257, and are as dark as they seem.
    if most.bit_length() <= MOST_CAMERA_BITS and (colors % 257).any():
        bits = max(8, most.bit_length() + most.bit_length() % 2)
        warnings.warn(
            f"these 16-bit values end at {most:,} of 65,535, so the picture is nearly black: if "
            f"they are {bits}-bit data, scale them first, as with image / {2**bits - 1}",
            stacklevel=2,
        )


def load_file(
    file: IO[bytes], name: str, page: int | None, max_pixels: int
) -> Picture | NDArray[Any]:
    """A picture, or the bare array of a `.npy` file."""
    is_array = file.read(len(NPY_SIGNATURE)) == NPY_SIGNATURE
    file.seek(0)
    if not is_array:
        with open_image(file, max_pixels, name) as opened:
            if page is None and getattr(opened.decoder, "pages_are_bands", False):
                return _pages_as_bands(opened)
            return opened.picture(page)
    from huetree.formats.codecs.numpy_files import npy_shape

    size = file.seek(0, io.SEEK_END)
    try:
        file.seek(0)
        if math.prod(npy_shape(file, size)) > max_pixels * BANDS_PER_PIXEL:
            raise ValueError("it is over the limit: raise `max_pixels`")
        if page:
            raise ValueError("an array has no pages")
        file.seek(0)
        return np.asarray(np.load(file))
    except ValueError as error:
        raise ImageError(f"{name}: {error}") from error


def _pages_as_bands(file: ImageFile) -> Picture:
    count = file.decoder.count
    if file.pixel_count(0) * count > file.max_pixels * BANDS_PER_PIXEL:
        raise ImageError(f"{file.name}: its {count} bands are over the limit: raise `max_pixels`")
    pages = [file.picture(page) for page in range(count)]
    pixels = np.dstack([page.pixels for page in pages])
    return replace(pages[0], pixels=pixels, tags=pages[0].tags.without_color, all_bands=True)


def _load_pil(image: Image) -> Picture:
    from huetree.formats.codecs.pillow import from_pil

    try:
        return without_stray_profile(from_pil(image))
    except (OSError, SyntaxError) as error:
        raise ImageError(f"{getattr(image, 'filename', '') or 'the image'}: {error}") from error
