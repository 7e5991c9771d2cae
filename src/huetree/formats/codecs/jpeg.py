"""Reading JPEG."""

import io
import re
import struct
from itertools import product
from typing import IO

import imagecodecs
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from huetree.formats.codecs.pillow import PillowDecoder, orientation_of, tags_of
from huetree.formats.color.profiles import cmyk_to_srgb
from huetree.formats.decoder import ONLY_THE_FIRST
from huetree.formats.errors import ImageError
from huetree.formats.picture import Picture, upright

START_OF_SCAN, END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"
WITH_BODY = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")
START_OF_FRAME = re.compile(rb"\xff[\xc0-\xc3\xc5-\xc7\xc9-\xcb\xcd-\xcf]")
# A frame's sample precision, height and width. No browser shows a precision over 8.
FRAME, DEEP_BITS = struct.Struct(">BHH"), range(9, 17)
# A scan's header: its length, its number of components, and their parameters.
SCAN = re.compile(rb"\xff\xda\0[\x08\x0a\x0c\x0e]([\1-\4])(.{5,11})", re.S)
RESTART_MARKERS = [bytes([0xFF, marker]) for marker in range(0xD0, 0xD8)]
COEFFICIENTS = 64
# With such metadata, a second JPEG is a preview or a map, and not the next frame of a stream.
ATTACHING = {"mp", "exif", "xmp"}


class JpegDecoder(PillowDecoder):
    """The first picture of a JPEG. Any others are previews, depth or gain maps."""

    def __init__(self, file: IO[bytes]) -> None:
        header, self.height, self.width = _read_header(file)
        super().__init__(JpegImageFile(io.BytesIO(header)))
        self.file, self.scan_start = file, file.tell()

    def shape(self, page: int) -> tuple[int, int, int]:
        return self.height, self.width, 4

    def picture(self, page: int) -> Picture:
        self.file.seek(0)
        data = self.file.read()
        if (end := data.find(END_OF_IMAGE, self.scan_start)) < 0:
            data = data.rstrip(b"\xff")  # Half of a marker would spoil what is added.
            # libjpeg would paint a missing part grey.
            if not (self._has_every_scan(data) and _last_scan_is_whole(data)):
                raise ValueError("the file ends early")
            self.note("it has no JPEG end marker, but all its pixels are there")
            data += END_OF_IMAGE
        elif data.startswith(b"\xff\xd8", end + 2) and ATTACHING.isdisjoint(self.image.info):
            self.note(ONLY_THE_FIRST)
        # The same library as Pillow's, but straight into the array: a third of the memory.
        pixels, tags = imagecodecs.jpeg8_decode(data), tags_of(self.image)
        if self.image.mode == "CMYK":
            # As Photoshop writes them, inks are inverted.
            pixels, tags = cmyk_to_srgb(np.invert(pixels, pixels), tags), tags.without_color
        return upright(Picture(pixels, tags), orientation_of(self.image))

    def _has_every_scan(self, data: bytes) -> bool:
        """Whether the scans give each coefficient of each component down to its last bit."""
        given: set[tuple[int, int]] = set()
        for scan in SCAN.finditer(data, data.rfind(START_OF_SCAN, 0, self.scan_start)):
            components, fields = 2 * scan[1][0], scan[2]
            first, last, bits = fields[components : components + 3]
            if bits & 0x0F == 0:
                given.update(product(fields[:components:2], range(first, last + 1)))
        return len(given) == len(self.image.getbands()) * COEFFICIENTS


def _read_header(file: IO[bytes]) -> tuple[bytes, int, int]:
    """The segments up to the first scan, the height and the width.

    The segments say that there is one pixel, since Pillow applies its own limit as it parses them.
    """
    header, height, width, pair = bytearray(), 0, 0, b""
    while pair != START_OF_SCAN:
        if not (byte := file.read(1)):
            raise ValueError("the file ends early")
        header += byte
        if WITH_BODY.fullmatch(pair := pair[-1:] + byte):
            length = file.read(2)
            body = bytearray(file.read(max(int.from_bytes(length) - 2, 0)))
            if START_OF_FRAME.fullmatch(pair):
                bits, height, width = FRAME.unpack_from(body)
                if bits in DEEP_BITS:
                    raise ImageError(f"a JPEG of {bits} bits cannot be read: convert it to PNG")
                FRAME.pack_into(body, 0, bits, min(height, 1), min(width, 1))
            header += length + body
    return bytes(header), height, width


def _last_scan_is_whole(data: bytes) -> bool:
    """Whether the pixels are the same whatever follows the data."""
    endings = (
        (filler * 256).join([b"", *RESTART_MARKERS, END_OF_IMAGE]) for filler in (b"\0", b"Z")
    )
    one, other = (imagecodecs.jpeg8_decode(data + ending) for ending in endings)
    return np.array_equal(one, other)
