"""Choosing between a palette version, a lossless recompression and the file as it is."""

import math
from importlib import import_module
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from huetree.core.file_bytes import FileBytes, Spooled
from huetree.formats.color.distinct import distinct_colors, with_alpha
from huetree.formats.errors import ImageError
from huetree.formats.metadata.c2pa import is_signed
from huetree.formats.metadata.privacy import DAMAGED, UnsafeEditError
from huetree.formats.metadata.raw import is_raw
from huetree.formats.metadata.stripping import Strip, strip_file, unedited_kind
from huetree.formats.reading import ImageFile, open_image
from huetree.shrinking.shrunk import Shrunk

if TYPE_CHECKING:
    from huetree.shrinking.container import Container

# A file, and the account of it in a `Shrunk` that has no bytes.
Version: TypeAlias = tuple[FileBytes, Shrunk]

# Each format whose pixels are stored anew, and its class in the module of that name. They load the
# palette code, which a JPEG does not need.
CONTAINERS = {"png": "PngContainer", "gif": "GifContainer", "webp": "WebpContainer"}
# A picture of no more colours is often a mask, a map of classes, or a result of `shrink`.
FEW_COLORS = 256
# Looks are not traded for less than this share of the bytes.
LEAST_SAVING = 0.03
# Android reads the layout of such a picture from the exact colours of its border.
NINE_PATCH_SUFFIX = ".9.png"
RAW_NOTE = "a camera raw file needs its maker's notes"


def smallest_file(
    file: ImageFile, data: FileBytes, quality: float, strip: Strip, threads: int | None
) -> Version:
    """Shrink an open file whose bytes are `data`."""
    if file.format not in CONTAINERS and is_raw(data[:], file.name):
        return data, left_alone(b"", RAW_NOTE, strip)
    if file.format == "jxl" and (kind := unedited_kind(data[:])):
        return data, left_alone(b"", f"huetree does not edit {kind}", strip)
    if file.format in CONTAINERS:
        is_exact = quality == 100 or file.name.lower().endswith(NINE_PATCH_SUFFIX)
        may_lose = _has_many_colors(file, count=not is_exact)
    else:
        _check_undamaged(file)
    try:
        data, removed = strip_file(data, file.format, strip)
    except UnsafeEditError as error:
        return data, left_alone(b"", str(error), strip)
    account = Shrunk(b"", "lossless" if removed else "original", removed=removed)
    if file.format not in CONTAINERS:
        return data, account
    if strip == "none" and is_signed(data):
        return data, left_alone(b"", "any change would break its Content Credentials", strip)
    try:
        # Programs differ in what they make of a flawed file, unless the flaw has just gone.
        if file.decoder.flaws and DAMAGED not in removed:
            raise UnsafeEditError(file.decoder.flaws[0])
        module = import_module(f"huetree.shrinking.{file.format}")
        container: Container = getattr(module, CONTAINERS[file.format])(data)
    except UnsafeEditError as error:
        return data, Shrunk(b"", account.how, removed=removed, note=f"not recompressed: {error}")

    lossy = None
    if may_lose and container.takes_palette:
        lossy = _palette_file(container, file, quality, removed, threads)
    most_bytes = len(lossy[0]) / (1 - LEAST_SAVING) if lossy else math.inf
    if packed := _recompressed(container, len(data), most_bytes, threads):
        data, account = packed, Shrunk(b"", "lossless", removed=removed)
    return lossy if lossy and len(data) > most_bytes else (data, account)


def left_alone(data: bytes, reason: str, strip: Strip) -> Shrunk:
    warning = "" if strip == "none" else ", with any location in it"
    return Shrunk(data, note=f"left alone{warning}: {reason}")


def _check_undamaged(file: ImageFile) -> None:
    try:
        file.picture(0)
    except ImageError as error:
        # A decoder's own refusal is of a sound file, such as a TIFF in Lab, which can be stripped.
        if not isinstance(error.__cause__, ImageError):
            raise


def _has_many_colors(file: ImageFile, count: bool) -> bool:
    """Whether over 256 colours of 8 bits show, if asked to `count`."""
    # Every image is decoded in any case, so that damage is reported.
    seen: set[bytes] = set()
    many = False
    file.stand_in()
    for picture, _ in file.frames():
        pixels = picture.pixels
        if many or not count or pixels.dtype != np.uint8:
            continue
        if picture.has_alpha and not pixels[..., -1].all():
            pixels = pixels[pixels[..., -1] > 0][None]
        found = distinct_colors(pixels, FEW_COLORS)
        seen.update(map(bytes, with_alpha(found[1])) if found else ())
        many = found is None or len(seen) > FEW_COLORS
    return many


def _recompressed(
    container: "Container", size: int, most_bytes: float, threads: int | None
) -> FileBytes | None:
    """A version of under `size` bytes, on which a second run cannot gain."""
    pieces = container.recompressed(most_bytes, threads)
    if not pieces or len(packed := Spooled(pieces)) >= size:
        return None
    if container.may_gain_again:
        return _recompressed(type(container)(packed), len(packed), math.inf, threads) or packed
    return packed


def _palette_file(
    container: "Container",
    file: ImageFile,
    quality: float,
    removed: tuple[str, ...],
    threads: int | None,
) -> Version | None:
    """A palette version, which a second run neither reduces again nor compresses further."""
    from huetree.shrinking.lossy import palette_version

    for may_cut in (True, False) if file.format == "gif" else (False,):
        with open_image(Spooled(container.unturned()).open(), file.max_pixels, file.name) as stored:
            found = palette_version(stored, quality, may_cut, threads)
        if found is None or not (pieces := container.with_pixels(found[0], threads)):
            return None
        result, score = found
        data: FileBytes = Spooled(pieces)
        palettes = getattr(result, "palettes", None) or [result.palette]
        # Scenes that are too short would not be known for a result.
        if (reduced := type(container)(data)).takes_palette and len(palettes) > 1:
            continue
        # A still PNG's palette version has had the very same compression.
        if file.format != "png" or file.decoder.animated:
            data = _recompressed(reduced, len(data), math.inf, threads) or data
        return data, Shrunk(b"", "palette", max(map(len, palettes)), score, removed)
    return None
