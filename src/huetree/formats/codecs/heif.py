"""Reading AVIF and HEIC, which share a container."""

import io
import re
import struct
from dataclasses import replace
from typing import IO

import imagecodecs
import numpy as np

from huetree.formats.codecs.pillow import PillowDecoder, orientation_of, tags_of
from huetree.formats.decoder import Decoder
from huetree.formats.errors import ImageError
from huetree.formats.metadata.overwriting import boxes_in
from huetree.formats.picture import Picture, Tags, upright

# Code points of ITU-T H.273. Viewers show all of these as sRGB.
UNSPECIFIED, SRGB_PRIMARIES, SRGB_TRANSFER = 2, 1, 13
SRGB_LIKE_TRANSFERS = (1, UNSPECIFIED, 6, SRGB_TRANSFER)
# Flags in the third byte of an AV1 configuration.
HIGH_DEPTH, TWELVE_BITS = 0x40, 0x20


class AvifDecoder(PillowDecoder):
    def __init__(self, file: IO[bytes]) -> None:
        from PIL.AvifImagePlugin import AvifImageFile

        self.data = file.read()
        self.metadata = _metadata_box(self.data)
        super().__init__(AvifImageFile(io.BytesIO(self.data)))

    def picture(self, page: int) -> Picture:
        configuration = re.search(rb"av1C..(.)", self.metadata, re.S)
        flags = configuration[1][0] if configuration else 0
        if flags & HIGH_DEPTH and not self.animated:
            # Pillow would cut it to eight bits.
            pixels = imagecodecs.avif_decode(self.data)
            white = 4095 if flags & TWELVE_BITS else 1023
            deep = Picture(_fill_sixteen_bits(pixels, white), tags_of(self.image))
            picture = upright(deep, orientation_of(self.image))
        else:
            picture = super().picture(page)
        found = re.search(rb"colrnclx(....)", self.metadata, re.S)
        return _with_code_points(picture, *struct.unpack(">HH", found[1])) if found else picture


class HeicDecoder(Decoder):
    """The primary picture of a HEIC file."""

    def __init__(self, file: IO[bytes]) -> None:
        try:
            import pillow_heif
        except ImportError:
            raise ImageError("HEIC needs an extra package: pip install pillow-heif") from None
        data = file.read()
        _metadata_box(data)
        self.heif = pillow_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False)

    def shape(self, page: int) -> tuple[int, int, int]:
        return self.heif.size[1], self.heif.size[0], 4

    def picture(self, page: int) -> Picture:
        # libheif has turned it upright already.
        picture = Picture(np.array(self.heif), Tags(self.heif.info.get("icc_profile") or None))
        points = self.heif.info.get("nclx_profile")
        if not points:
            return picture
        primaries, transfer = points["color_primaries"], points["transfer_characteristics"]
        return _with_code_points(picture, primaries, transfer)


def _metadata_box(data: bytes) -> bytes:
    """Return the box that describes the pictures, having checked that no box is cut short."""
    metadata = b""
    for name, start, end in boxes_in(data, 0, len(data)):
        # Some phones append data of their own, which is no box.
        if end > len(data) and name in (b"meta", b"mdat", b"moov"):
            raise ValueError("the file ends early")
        if name == b"meta":
            metadata = data[start:end]
    return metadata


def _fill_sixteen_bits(pixels: np.ndarray, white: int) -> np.ndarray:
    return np.rint(np.linspace(0, 65535, white + 1)).astype(np.uint16).take(pixels, mode="clip")


def _with_code_points(picture: Picture, primaries: int, transfer: int) -> Picture:
    """Carry a colour space other than sRGB as PNG's cICP chunk, which uses the same numbers."""
    primaries = SRGB_PRIMARIES if primaries == UNSPECIFIED else primaries
    transfer = SRGB_TRANSFER if transfer in SRGB_LIKE_TRANSFERS else transfer
    if picture.tags.icc or (primaries, transfer) == (SRGB_PRIMARIES, SRGB_TRANSFER):
        return picture
    chunk = (b"cICP", bytes([primaries, transfer, 0, 1]))
    return replace(picture, tags=replace(picture.tags, png_chunks=(chunk,)))
