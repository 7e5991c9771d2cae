"""Reading AVIF and HEIC, which share a container."""

import io
import math
import struct
from dataclasses import replace
from typing import IO, Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import blocks
from huetree.core.threads import available_cores
from huetree.formats.codecs import heif_boxes
from huetree.formats.codecs.exif import tags_in
from huetree.formats.codecs.pillow import PillowDecoder, orientation_of, tags_of
from huetree.formats.decoder import Decoder
from huetree.formats.errors import ImageError
from huetree.formats.picture import Picture, contiguous, upright

# Code points of ITU-T H.273. Viewers show all of these as sRGB.
UNSPECIFIED, SRGB_PRIMARIES, SRGB_TRANSFER = 2, 1, 13
SRGB_LIKE_TRANSFERS = (1, UNSPECIFIED, 6, SRGB_TRANSFER)
# A flag in the third byte of an AV1 configuration.
TWELVE_BITS = 0x20
# libavif's default limits, which browsers keep too.
MAX_AVIF_SIDE, MAX_AVIF_PIXELS = 32768, 16384**2


class AvifDecoder(PillowDecoder):
    def __init__(self, file: IO[bytes]) -> None:
        from PIL.AvifImagePlugin import AvifImageFile

        self.data = file.read()
        heif_boxes.check_whole(self.data)
        self.properties = heif_boxes.primary_properties(self.data)
        size = struct.unpack(">4xII", self._property(b"ispe") or bytes(12))
        if max(size) > MAX_AVIF_SIDE or math.prod(size) > MAX_AVIF_PIXELS:
            raise ImageError(
                f"{size[0]:,}×{size[1]:,} is over the limit of the AVIF decoder, {MAX_AVIF_SIDE:,} "
                f"pixels a side and {MAX_AVIF_PIXELS:,} in all: convert it to PNG or TIFF"
            )
        super().__init__(AvifImageFile(io.BytesIO(self.data)))
        self.plays = heif_boxes.plays_of(self.data)

    def picture(self, page: int) -> Picture:
        flags = int.from_bytes(self._property(b"av1C")[2:3])
        if self.animated:
            self.image.seek(page)
            pixels = np.asarray(self.image)
        else:
            # Pillow would cut it to eight bits, and refuse it over half its own pixel limit.
            pixels = imagecodecs.avif_decode(self.data, numthreads=available_cores())
        if pixels.dtype != np.uint8:
            pixels = _fill_sixteen_bits(pixels, 4095 if flags & TWELVE_BITS else 1023)
        # The crop comes before the rotation.
        height, width = heif_boxes.clean_aperture(self._property(b"clap"), *pixels.shape[:2])
        picture = Picture(contiguous(pixels[:height, :width]), tags_of(self.image))
        picture = upright(picture, orientation_of(self.image))
        points = self._property(b"colr", b"nclx")
        return (
            with_code_points(picture, *struct.unpack_from(">HH", points, 4)) if points else picture
        )

    def _property(self, name: bytes, start: bytes = b"") -> bytes:
        bodies = (body for each, body in self.properties if each == name and body.startswith(start))
        return next(bodies, b"")


class HeicDecoder(Decoder):
    """The primary picture of a HEIC file."""

    def __init__(self, file: IO[bytes]) -> None:
        try:
            import pillow_heif
        except ImportError:
            raise ImageError("HEIC needs an extra package: pip install pillow-heif") from None
        data = file.read()
        heif_boxes.check_whole(data)
        self.heif = pillow_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False)

    def shape(self, page: int) -> tuple[int, int, int]:
        return self.heif.size[1], self.heif.size[0], 4

    def picture(self, page: int) -> Picture:
        # libheif has cropped it and turned it upright already.
        pixels, info = np.array(self.heif), self.heif.info
        if self.heif.premultiplied_alpha:
            _unpremultiply(pixels)
        tags = tags_in(info.get("icc_profile"), info.get("exif"), info.get("xmp"))
        picture, points = Picture(pixels, tags), info.get("nclx_profile")
        if not points:
            return picture
        primaries, transfer = points["color_primaries"], points["transfer_characteristics"]
        return with_code_points(picture, primaries, transfer)


def _unpremultiply(pixels: NDArray[Any]) -> None:
    """Divide colour by alpha, in place."""
    opaque = np.iinfo(pixels.dtype).max
    for block in blocks(pixels.shape):
        color, alpha = pixels[block][..., :-1], pixels[block][..., -1:]
        color[...] = np.rint(color * (opaque / np.maximum(alpha, 1))).clip(max=opaque)


def _fill_sixteen_bits(pixels: NDArray[Any], white: int) -> NDArray[np.uint16]:
    return np.rint(np.linspace(0, 65535, white + 1)).astype(np.uint16).take(pixels, mode="clip")


def with_code_points(picture: Picture, primaries: int, transfer: int) -> Picture:
    """Carry a colour space other than sRGB as PNG's cICP chunk, which uses the same numbers."""
    primaries = SRGB_PRIMARIES if primaries == UNSPECIFIED else primaries
    transfer = SRGB_TRANSFER if transfer in SRGB_LIKE_TRANSFERS else transfer
    if picture.tags.icc or (primaries, transfer) == (SRGB_PRIMARIES, SRGB_TRANSFER):
        return picture
    chunk = (b"cICP", bytes([primaries, transfer, 0, 1]))
    return replace(picture, tags=replace(picture.tags, png_chunks=(chunk,)))
