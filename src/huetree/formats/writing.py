"""Writing results, each in a format that holds it exactly."""

from __future__ import annotations

import io
import os
import warnings
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import look_up
from huetree.core.checks import check_choice
from huetree.formats.atomic import fill, write_atomically
from huetree.formats.color.distinct import distinct_colors, without_needless_alpha
from huetree.formats.color.profiles import means_srgb, to_srgb
from huetree.formats.devices import Packing, encode_indexed_bmp
from huetree.formats.picture import Picture, Tags
from huetree.formats.png.encoding import encode_indexed_png, encode_png

if TYPE_CHECKING:
    from PIL import Image

__all__ = [
    "Target",
    "choose_format",
    "encode_indexed",
    "encode_picture",
    "encode_pixels",
    "indexed_to_pil",
    "save_picture",
    "write_atomically",
    "write_to",
]

Target: TypeAlias = str | os.PathLike[str] | IO[bytes]

FORMATS = {"png": "png", "apng": "png", "gif": "gif", "webp": "webp", "bmp": "bmp"}
FORMATS |= {"tif": "tiff", "tiff": "tiff"}
LOSSY_FORMATS = ("jpg", "jpeg", "jfif", "avif", "heic", "heif")
MAX_INDEXED_COLORS = 256
MAX_WEBP_SIDE = 16383
# libwebp's method and its effort in percent.
WEBP_EFFORTS = {"fast": (1, 20), "normal": (4, 60), "best": (5, 100)}


def choose_format(
    target: Target | None, format: str | None = None, also: Collection[str] = ()
) -> str:
    """The format named, or else that of the target's extension. An open file gets PNG.

    It is one that holds any picture, or one of `also`.
    """
    if format is None:
        format = Path(target).suffix if isinstance(target, str | os.PathLike) else "png"
    name = format.lower().lstrip(".")
    if name in LOSSY_FORMATS:
        raise ValueError(f"{name.upper()} would change the colours of the result: use PNG or WebP")
    if name not in FORMATS and name not in also:
        cause = f"cannot write {name!r} files" if name else f"{target} has no extension"
        *others, last = (f".{each}" for each in ("png", "gif", "webp", "tif", "bmp", *also))
        raise ValueError(f"{cause}: use {', '.join(others)} or {last}")
    return FORMATS.get(name, name)


def write_to(target: Target, data: bytes | IO[bytes], tags: Tags | None = None) -> None:
    """Write to an open binary file, or atomically to a path that is as private as the source."""
    if isinstance(target, str | os.PathLike):
        write_atomically(target, data, tags.private_source if tags else None)
    else:
        fill(target, data)


def save_picture(target: Target, picture: Picture, format: str | None = None) -> None:
    format = choose_format(target, format)
    data = encode_picture(picture, format)
    warn_if_misplaced(picture.tags, format)
    write_to(target, data, picture.tags)


def warn_if_misplaced(tags: Tags, format: str) -> None:
    """Say so if a map is saved in a format that cannot tell where it lies."""
    if tags.geo and format != "tiff":
        message = f"{format.upper()} cannot hold the map's georeferencing: use TIFF to keep it"
        warnings.warn(message, stacklevel=2)


def encode_indexed(
    indices: NDArray[Any],
    colors: NDArray[np.uint8],
    tags: Tags,
    format: str,
    *,
    effort: str = "normal",
    threads: int | None = None,
) -> bytes:
    """A file of `(H, W)` indices into `(K, 3)` or `(K, 4)` colours.

    It has a palette, in the same order, wherever the format has one that can hold the colours.
    """
    format, effort = choose_format(None, format), check_choice("effort", effort, WEBP_EFFORTS)
    colors, tags = palette_for(colors, tags, format)
    if format == "gif":
        from huetree.formats.gif.encoding import encode_gif

        return encode_gif(indices.astype(np.uint8, copy=False), colors, tags)
    if len(colors) <= MAX_INDEXED_COLORS:
        indices = indices.astype(np.uint8, copy=False)
        if format == "png":
            return encode_indexed_png(indices, colors, tags, effort, threads)
        if format == "tiff":
            from huetree.formats.tiff.encoding import encode_indexed_tiff

            if data := encode_indexed_tiff(indices, colors, tags):
                return data
        if format == "bmp" and colors.shape[1] == 3:
            return encode_indexed_bmp(indices, colors, tags, Packing())
    return encode_pixels(colors[indices], tags, format, effort=effort, threads=threads)


def encode_pixels(
    pixels: NDArray[Any],
    tags: Tags,
    format: str,
    *,
    effort: str = "normal",
    threads: int | None = None,
) -> bytes:
    """A file of `(H, W)` or `(H, W, C)` values. Whole numbers get the least depth that suits."""
    return encode_picture(Picture(pixels, tags), format, effort=effort, threads=threads)


def encode_picture(
    picture: Picture, format: str, *, effort: str = "normal", threads: int | None = None
) -> bytes:
    """A file of a picture, with all of its metadata that the format can hold."""
    format = choose_format(None, format)
    if picture.pixels.shape[2:] == (1,):
        picture = replace(picture, pixels=picture.pixels[..., 0])
    if format != "tiff":
        picture = replace(picture, pixels=_narrowed(picture, format), white=None)
    picture = _tagged_for(picture, format)
    if format == "png":
        return encode_png(np.atleast_3d(picture.pixels), picture.tags, effort, threads)
    if format == "tiff":
        from huetree.formats.tiff.encoding import encode_tiff

        return encode_tiff(picture)
    if format == "gif":
        return _encode_few_colors(picture)
    from PIL import Image

    return _encode_with_pillow(Image.fromarray(picture.pixels), picture.tags, format, effort)


def indexed_to_pil(indices: NDArray[Any], colors: NDArray[np.uint8], tags: Tags) -> Image.Image:
    """A "P" image, or above 256 colours an RGB or RGBA one, with the tags in its `info`."""
    from PIL import Image

    # Like WebP, a PIL image takes a profile along but not PNG's colour chunks.
    colors, tags = palette_for(colors, tags, "webp")
    if len(colors) > MAX_INDEXED_COLORS:
        image = Image.fromarray(colors[indices])
    else:
        image = Image.fromarray(indices.astype(np.uint8))
        image.putpalette(colors.tobytes(), "RGBA"[: colors.shape[1]])
    image.info.update(_pillow_options(tags))
    return image


def palette_for(
    colors: NDArray[np.uint8], tags: Tags, format: str
) -> tuple[NDArray[np.uint8], Tags]:
    """The colours and tags to store: sRGB where tags cannot follow, and no needless alpha."""
    row = _tagged_for(Picture(without_needless_alpha(colors)[None], tags), format)
    return row.pixels[0], row.tags


def _tagged_for(picture: Picture, format: str) -> Picture:
    """The picture with tags that the format can hold, and the same look."""
    tags = picture.tags
    # WebP has no grey pixels, so no grey profile either.
    fits = tags.icc_space != b"GRAY" if format == "webp" else picture.profile_fits
    if format == "png" and fits:
        return picture
    if format in ("tiff", "webp") and tags.icc and fits and b"cICP" not in dict(tags.png_chunks):
        return replace(picture, tags=replace(tags, png_chunks=()))
    if means_srgb(tags):
        return replace(picture, tags=tags.without_color)
    if picture.pixels.dtype != np.uint8:
        raise ValueError(f"{format.upper()} cannot hold this image's colour space: use PNG")
    converted = to_srgb(picture)
    return replace(picture, pixels=converted.pixels, tags=converted.tags, white=None)


def _narrowed(picture: Picture, format: str) -> NDArray[Any]:
    """The same values as uint8 or, for PNG, uint16."""
    pixels, name = picture.pixels, format.upper()
    if not picture.is_grey_or_rgb:
        raise ValueError(f"{name} cannot hold {picture.channels} bands: use TIFF")
    if picture.white and pixels.itemsize <= 2:
        # These formats know only whole bytes, so a 12-bit white must fill them to look white.
        levels = np.arange(picture.white + 1) * (np.iinfo(pixels.dtype).max / picture.white)
        pixels = look_up(np.rint(levels).astype(pixels.dtype), pixels)
    if pixels.dtype == bool:
        return np.where(pixels, np.uint8(255), np.uint8(0))
    if pixels.dtype == np.uint8 or (pixels.dtype == np.uint16 and format == "png"):
        return pixels
    if pixels.dtype.kind == "f" or pixels.dtype == np.uint16:
        others = "TIFF" if pixels.dtype.kind == "f" else "PNG or TIFF"
        raise ValueError(f"{name} cannot hold {pixels.dtype} values: use {others}")
    least, most = int(pixels.min()), int(pixels.max())
    if least < 0 or most > (65535 if format == "png" else 255):
        raise ValueError(f"{name} cannot hold values from {least:,} to {most:,}: use TIFF")
    return pixels.astype(np.uint8 if most <= 255 else np.uint16)


def _encode_few_colors(picture: Picture) -> bytes:
    found = distinct_colors(picture.pixels, MAX_INDEXED_COLORS)
    if found is None:
        raise ValueError(f"GIF holds {MAX_INDEXED_COLORS} colours, and this has more: use PNG")
    return encode_indexed(*found, picture.tags, "gif")


def _pillow_options(tags: Tags) -> dict[str, Any]:
    return {name: value for name, value in [("icc_profile", tags.icc), ("dpi", tags.dpi)] if value}


def _encode_with_pillow(
    image: Image.Image, tags: Tags, format: str, effort: str = "normal"
) -> bytes:
    options = _pillow_options(tags)
    if format == "bmp" and image.has_transparency_data:
        if image.getchannel("A").getextrema() != (255, 255):
            raise ValueError("most programs ignore transparency in BMP: use PNG")
        image = image.convert("RGB")
    if format == "webp":
        options |= webp_options(image.size, tags, effort)
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def webp_options(size: tuple[int, ...], tags: Tags, effort: str) -> dict[str, Any]:
    """Pillow's options for lossless WebP, having checked that the size fits."""
    from huetree.formats.codecs.exif import exif_from_tags

    if max(size) > MAX_WEBP_SIDE:
        raise ValueError(f"WebP holds at most {MAX_WEBP_SIDE:,} pixels a side: use PNG")
    method, quality = WEBP_EFFORTS[effort]
    options = {"lossless": True, "exact": True, "method": method, "quality": quality}
    exif = exif_from_tags(tags)
    return options | _pillow_options(tags) | ({"exif": exif} if exif else {})
