"""Removing metadata from a file of any format, without touching its pixels."""

import io
import re
import struct
import zlib
from typing import Literal, TypeAlias

from huetree.core.file_bytes import FileBytes, Spooled
from huetree.formats.metadata import c2pa, exif, gif, iptc, isobmff, jpeg, png, privacy, webp, xmp

Strip: TypeAlias = Literal["none", "location", "all"]

STRIPS: tuple[Strip, ...] = ("none", "location", "all")
# These formats may hold long animations, and are edited piece by piece.
STREAM_EDITORS = {"png": png.strip_png, "gif": gif.strip_gif, "webp": webp.strip_webp}
EDITORS = {
    "jpeg": jpeg.strip_jpeg,
    "tiff": exif.strip_tiff,
    "avif": isobmff.strip_isobmff,
    "heic": isobmff.strip_isobmff,
    # What lies inside those.
    "exif": exif.strip_exif,
    "xmp": xmp.strip_xmp,
    "iptc": iptc.strip_iptc,
    "photoshop": iptc.strip_photoshop,
    "c2pa": c2pa.strip_c2pa,
    "isobmff": isobmff.strip_isobmff,
    "attached": jpeg.strip_attached,
}
KINDS = (privacy.LOCATION, privacy.CAMERA, privacy.OTHER, privacy.ATTACHED, privacy.DAMAGED)
# Other files that cameras and editors give a location, by their first bytes.
UNEDITED = {
    "JPEG XL": rb"\0\0\0\x0cJXL ",
    "JPEG 2000": rb"\0\0\0\x0cjP  ",
    "Photoshop files": rb"8BPS",
    "video": rb"....(ftyp(?!M4[AB] )|moov|wide)|RIFF....AVI |\x1aE\xdf\xa3",
}


def unedited_kind(start: bytes) -> str | None:
    """What a file is that has no editor here, if such files often hold a location."""
    return next((kind for kind, mark in UNEDITED.items() if re.match(mark, start, re.S)), None)


def strip_metadata(data: bytes, format: str, strip: Strip) -> tuple[bytes, tuple[str, ...]]:
    """`strip_file` for a file in memory."""
    stripped, removed = strip_file(FileBytes(io.BytesIO(data)), format, strip)
    return stripped[:], removed


def strip_file(data: FileBytes, format: str, strip: Strip) -> tuple[FileBytes, tuple[str, ...]]:
    """The file without the metadata that `strip` names, and the kinds of it that were there."""
    if strip == "none" or format not in (*STREAM_EDITORS, *EDITORS):
        return data, ()
    stripper = privacy.Stripper(EDITORS, everything=strip == "all")
    try:
        if format in STREAM_EDITORS:
            stripped: FileBytes = Spooled(STREAM_EDITORS[format](data, stripper))
        else:
            stripped = FileBytes(io.BytesIO(stripper.edit(format, data[:])))
    except (
        ValueError,
        LookupError,
        OverflowError,
        RecursionError,
        struct.error,
        zlib.error,
    ) as error:
        raise privacy.UnsafeEditError(f"its metadata cannot be read ({error})") from error
    removed = tuple(kind for kind in KINDS if kind in stripper.removed)
    return (stripped, removed) if removed and not stripped.equals(data) else (data, ())
