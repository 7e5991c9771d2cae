"""Pillow's images as pictures, and the formats whose headers Pillow reads.

Decoders make the plugin's class themselves, since `Image.open` applies Pillow's own pixel limit.
"""

import struct
from collections.abc import Iterator
from numbers import Real
from typing import IO, Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from huetree.formats.color.profiles import cmyk_to_srgb
from huetree.formats.decoder import Decoder
from huetree.formats.picture import UNITS_PER_INCH, Picture, Tags, resolution, upright
from huetree.formats.png.chunks import PNG_UNIT

ORIENTATION = 0x0112
X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT = 0x011A, 0x011B, 0x0128
GIF_HAS_PALETTE = 0x80
# Modes whose values NumPy takes as they are.
PLAIN_MODES = ("L", "LA", "RGB", "RGBA", "1", "I", "F", "I;16", "I;16L", "I;16B", "I;16N")


def from_pil(image: Image.Image) -> Picture:
    """The current frame of a PIL image, upright, with its tags."""
    # Pillow turns a TIFF as it loads it and drops the tag, so ask for the orientation afterwards.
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
    return Tags(info.get("icc_profile") or None, tuple(chunks), _resolution_of(image))


def orientation_of(image: Image.Image) -> object:
    return exif_field(image, ORIENTATION)


def exif_field(source: Image.Image | bytes, field: int) -> Any:
    """A field of an image's EXIF data, or of raw data. Like a viewer, skip what is unreadable."""
    try:
        if not isinstance(source, bytes):
            return source.getexif().get(field)
        exif = Image.Exif()
        exif.load(source)
        return exif.get(field)
    except (SyntaxError, ValueError, struct.error):
        return None


def _resolution_of(image: Image.Image) -> tuple[float, float] | None:
    # Pillow makes up a resolution for a TIFF, or a JPEG without one in its header.
    in_header = image.format not in ("JPEG", "MPO", "TIFF") or image.info.get("jfif_unit") in (1, 2)
    if in_header and "dpi" in image.info:
        return resolution(*image.info["dpi"])
    dots = [exif_field(image, field) for field in (X_RESOLUTION, Y_RESOLUTION)]
    factor = UNITS_PER_INCH.get(exif_field(image, RESOLUTION_UNIT))
    if factor and all(isinstance(value, Real) for value in dots):
        return resolution(*(float(value) * factor for value in dots))
    return None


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

    def used_palette(self) -> NDArray[np.uint8] | None:
        if self.image.mode != "P":
            return None
        _, firsts = np.unique(np.asarray(self.image), return_index=True)
        return np.asarray(self.image.convert("RGBA")).reshape(-1, 4)[firsts]


class BmpDecoder(PillowDecoder):
    def __init__(self, file: IO[bytes]) -> None:
        from PIL.BmpImagePlugin import BmpImageFile

        super().__init__(BmpImageFile(file))


class GifDecoder(PillowDecoder):
    def __init__(self, file: IO[bytes]) -> None:
        from PIL.GifImagePlugin import GifImageFile

        _check_gif_is_whole(file)
        super().__init__(GifImageFile(file))


def _check_gif_is_whole(file: IO[bytes]) -> None:
    """Walk the blocks to the trailer. Pillow takes the end of the file for the last frame."""

    def skip_header(length: int, flags_at: int) -> None:
        flags = file.read(length)[flags_at]
        file.read(6 << (flags & 7) if flags & GIF_HAS_PALETTE else 0)

    try:
        skip_header(13, 10)
        while (kind := chr(file.read(1)[0])) != ";":
            if kind == ",":
                skip_header(9, 8)
            if kind in "!,":
                file.read(1)
                while length := file.read(1)[0]:
                    file.read(length)
    except IndexError:
        raise ValueError("the file ends early") from None
    file.seek(0)


class WebpDecoder(PillowDecoder):
    def __init__(self, file: IO[bytes]) -> None:
        from PIL.WebPImagePlugin import WebPImageFile

        super().__init__(WebPImageFile(file))


class JpegDecoder(PillowDecoder):
    """The first picture of a JPEG. Any others are previews, depth or gain maps."""

    def __init__(self, file: IO[bytes]) -> None:
        from PIL.JpegImagePlugin import JpegImageFile

        super().__init__(JpegImageFile(file))
        self.file, self.scan_start = file, file.tell()

    def picture(self, page: int) -> Picture:
        self.file.seek(0)
        data = self.file.read()
        # libjpeg would paint the missing part grey.
        if data.find(b"\xff\xd9", self.scan_start) < 0:
            raise ValueError("the file ends early")
        if self.image.mode == "CMYK":
            return from_pil(self.image)
        # The same library as Pillow's, but straight into the array: a third of the memory.
        picture = Picture(imagecodecs.jpeg8_decode(data), tags_of(self.image))
        return upright(picture, orientation_of(self.image))
