"""Pillow's images as pictures, and the formats whose headers Pillow reads.

Decoders make the plugin's class themselves, since `Image.open` applies Pillow's own pixel limit.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from huetree.formats.codecs.exif import (
    ORIENTATION,
    read_exif,
    resolution_in,
    rights_in,
    text_of_bytes,
)
from huetree.formats.color.profiles import cmyk_to_srgb
from huetree.formats.decoder import Decoder
from huetree.formats.picture import Picture, Tags, resolution, upright
from huetree.formats.png.chunks import PNG_UNIT, RIGHTS

# Modes whose values NumPy takes as they are.
PLAIN_MODES = ("L", "LA", "RGB", "RGBA", "1", "I", "F", "I;16", "I;16L", "I;16B", "I;16N")
# The copyright notice and the by-line, as IPTC numbers them.
IPTC_RIGHTS = {"copyright": (2, 116), "artist": (2, 80)}


def from_pil(image: Image.Image) -> Picture:
    """The current frame of a PIL image, upright, with its tags."""
    # Pillow turns a TIFF as it loads it, and finds some tags of other formats only then.
    image.load()
    tags = tags_of(image)
    if image.mode == "CMYK":
        picture = Picture(cmyk_to_srgb(np.asarray(image), tags), tags.without_color)
    else:
        picture = Picture(_pixels_of(image), tags)
    return upright(picture, orientation_of(image))


def tags_of(image: Image.Image) -> Tags:
    info = image.info
    chunks = []
    if "srgb" in info:
        chunks.append((b"sRGB", bytes([info["srgb"]])))
    if "gamma" in info:
        chunks.append((b"gAMA", struct.pack(">I", round(info["gamma"] * PNG_UNIT))))
    if len(info.get("chromaticity", ())) == 8:
        points = (round(value * PNG_UNIT) for value in info["chromaticity"])
        chunks.append((b"cHRM", struct.pack(">8I", *points)))
    # A TIFF's own fields are those of EXIF.
    exif = dict(image.getexif()) if image.format == "TIFF" else read_exif(info.get("exif"))
    rights = rights_in(exif, info.get("xmp"))
    if "photoshop" in info and not all(rights.values()):
        rights = {field: rights[field] or text for field, text in _iptc_rights(image).items()}
    rights = {field: info.get(RIGHTS[field].decode()) or rights[field] for field in rights}
    return Tags(
        info.get("icc_profile") or None, tuple(chunks), _resolution_of(image, exif), **rights
    )


def _iptc_rights(image: Image.Image) -> dict[str, str | None]:
    from PIL.IptcImagePlugin import getiptcinfo

    datasets: Any = {}
    with suppress(OSError, SyntaxError, struct.error):
        datasets = getiptcinfo(image) or {}  # type: ignore[arg-type]
    found = {field: datasets.get(key) or b"" for field, key in IPTC_RIGHTS.items()}
    # A dataset that is repeated comes as a list.
    return {
        field: text_of_bytes(value if isinstance(value, bytes) else b"\0".join(filter(None, value)))
        for field, value in found.items()
    }


def orientation_of(image: Image.Image) -> object:
    """The orientation that Chromium honours, which is none from XMP and none in a WebP."""
    return None if image.format == "WEBP" else read_exif(image.info.get("exif")).get(ORIENTATION)


def _resolution_of(image: Image.Image, exif: dict[int, Any]) -> tuple[float, float] | None:
    # Pillow makes up a resolution for a TIFF, or a JPEG without one in its header.
    in_header = image.format not in ("JPEG", "MPO", "TIFF") or image.info.get("jfif_unit") in (1, 2)
    return (
        resolution(*image.info["dpi"]) if in_header and "dpi" in image.info else resolution_in(exif)
    )


def _pixels_of(image: Image.Image) -> NDArray[Any]:
    if image.mode in ("L", "1", "La") and image.has_transparency_data:
        image = image.convert("LA")
    elif image.mode == "RGB" and image.has_transparency_data:
        image = image.convert("RGBA")
    elif image.mode not in PLAIN_MODES:
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    if image.mode == "1":
        # Pillow stores True as 255, which arithmetic on bools would see.
        return np.asarray(image.convert("L")).astype(bool)
    pixels = np.asarray(image)
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)


class PillowDecoder(Decoder):
    """A still image or an animation that Pillow decodes."""

    def __init__(self, image: Image.Image) -> None:
        self.image = image
        # An APNG may start with a stand-in for viewers without animation.
        self.first = int(getattr(image, "default_image", False) or 0)
        self.count = getattr(image, "n_frames", 1) - self.first
        self.animated = self.count > 1
        self.plays = image.info.get("loop", 0)
        if image.format == "GIF":
            # A GIF counts repeats after the first play, and without a count plays once.
            self.plays = self.plays and self.plays + 1 if "loop" in image.info else 1

    def shape(self, page: int) -> tuple[int, int, int]:
        return self.image.height, self.image.width, 4

    def picture(self, page: int) -> Picture:
        self.image.seek(self.first + page)
        return from_pil(self.image)

    def frames(self) -> Iterator[tuple[Picture, float]]:
        for number in range(self.count):
            picture = self.picture(number)
            yield picture, float(self.image.info.get("duration", 0))

    def stand_in(self) -> Picture | None:
        return self.picture(-1) if self.first else None

    def used_palette(self) -> NDArray[np.uint8] | None:
        if self.image.mode != "P":
            return None
        _, firsts = np.unique(np.asarray(self.image), return_index=True)
        return np.asarray(self.image.convert("RGBA")).reshape(-1, 4)[firsts]


class IcoDecoder(PillowDecoder):
    """The largest picture of an icon, which is the one that browsers show."""

    def __init__(self, file: IO[bytes]) -> None:
        from PIL.IcoImagePlugin import IcoImageFile

        super().__init__(IcoImageFile(file))
