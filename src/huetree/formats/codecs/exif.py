"""What a picture takes from EXIF and XMP: orientation, resolution, copyright and artist."""

import io
import struct
from contextlib import suppress
from numbers import Real
from typing import Any

from huetree.formats.picture import UNITS_PER_INCH, Tags, resolution

ORIENTATION, ARTIST, COPYRIGHT = 0x0112, 0x013B, 0x8298
X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT = 0x011A, 0x011B, 0x0128
INCH, SHORT = 2, 3
# JPEG puts this before the TIFF structure.
PREFIX = b"Exif\0\0"
DUBLIN_CORE = "{http://purl.org/dc/elements/1.1/}"


def read_exif(data: bytes | None) -> dict[int, Any]:
    """The fields above that the data holds. Like a viewer, skip what is unreadable."""
    if not data:
        return {}
    from PIL.TiffImagePlugin import ImageFileDirectory_v2

    try:
        file = io.BytesIO(data.removeprefix(PREFIX))
        directory = ImageFileDirectory_v2(file.read(8))
        file.seek(directory.next)
        directory.load(file)
        wanted = [ARTIST, COPYRIGHT, X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT]
        # Chromium takes an orientation only in the type that the standard gives it.
        wanted += [ORIENTATION] * (directory.tagtype.get(ORIENTATION) == SHORT)
        return {field: directory[field] for field in wanted if field in directory}
    except (SyntaxError, ValueError, struct.error):
        return {}


def resolution_in(exif: dict[int, Any]) -> tuple[float, float] | None:
    dots = [exif.get(field) for field in (X_RESOLUTION, Y_RESOLUTION)]
    factor = UNITS_PER_INCH.get(exif.get(RESOLUTION_UNIT))
    if factor and all(isinstance(value, Real) for value in dots):
        return resolution(*(float(value) * factor for value in dots))  # type: ignore[arg-type]
    return None


def rights_in(exif: dict[int, Any], xmp: bytes | None) -> dict[str, Any]:
    """The `copyright` and `artist` of `Tags`, from EXIF or else from XMP."""
    return {
        "copyright": _exif_text(exif.get(COPYRIGHT)) or _xmp_text(xmp, "rights"),
        "artist": _exif_text(exif.get(ARTIST)) or _xmp_text(xmp, "creator"),
    }


def tags_in(icc: bytes | None, exif: bytes | None, xmp: bytes | None) -> Tags:
    """The tags of a format that holds them in these three blocks."""
    fields = read_exif(exif)
    return Tags(icc or None, dpi=resolution_in(fields), **rights_in(fields, xmp))


def text_of_bytes(value: bytes) -> str | None:
    """A text whose encoding is not stated, as in IPTC and in a GIF's comment."""
    return _exif_text(value.decode("latin-1"))


def exif_from_tags(tags: Tags) -> bytes | None:
    """The resolution and rights as EXIF, for a format that has no other place for them."""
    from PIL import Image

    exif = Image.Exif()
    if tags.dpi:
        exif[X_RESOLUTION], exif[Y_RESOLUTION], exif[RESOLUTION_UNIT] = *tags.dpi, INCH
    for field, text in (COPYRIGHT, tags.copyright), (ARTIST, tags.artist):
        if text:
            exif[field] = text.encode()
    return exif.tobytes() if exif else None


def _exif_text(value: object) -> str | None:
    if not isinstance(value, str):
        return None
    # Pillow reads Latin-1, as older programs wrote it. Today's write UTF-8.
    with suppress(UnicodeError):
        value = value.encode("latin-1").decode()
    # Cameras pad an empty field, and a NUL parts the photographer's copyright from the editor's.
    return "; ".join(filter(None, map(str.strip, value.split("\0")))) or None


def _xmp_text(xmp: bytes | None, name: str) -> str | None:
    if not xmp or f":{name}".encode() not in xmp:
        return None
    from xml.etree import ElementTree

    try:
        found = ElementTree.fromstring(xmp.rstrip(b"\0")).find(f".//{DUBLIN_CORE}{name}")
    except (ElementTree.ParseError, ValueError, LookupError):
        return None
    texts = [] if found is None else list(filter(None, map(str.strip, found.itertext())))
    # Creators are a list of people, and rights one text in several languages.
    return "; ".join(texts if name == "creator" else texts[:1]) or None
