"""Removing metadata from a file of any format, without touching its pixels."""

import re
import struct
import zlib
from typing import Literal, TypeAlias

from huetree.formats.metadata import c2pa, exif, gif, iptc, isobmff, jpeg, png, privacy, webp, xmp

Strip: TypeAlias = Literal["none", "location", "all"]

STRIPS: tuple[Strip, ...] = ("none", "location", "all")
EDITORS = {
    "png": png.strip_png,
    "jpeg": jpeg.strip_jpeg,
    "gif": gif.strip_gif,
    "webp": webp.strip_webp,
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
    """The file without the metadata that `strip` names, and the kinds of it that were there."""
    if strip == "none" or format not in EDITORS:
        return data, ()
    stripper = privacy.Stripper(EDITORS, everything=strip == "all")
    try:
        stripped = stripper.edit(format, data)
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
    return (stripped, removed) if removed and stripped != data else (data, ())
