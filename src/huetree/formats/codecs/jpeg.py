"""Reading JPEG."""

import io
import re
from itertools import product
from typing import IO

import imagecodecs
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from huetree.formats.codecs.pillow import PillowDecoder, from_pil, orientation_of, tags_of
from huetree.formats.picture import Picture, upright

END_OF_IMAGE = b"\xff\xd9"
# A scan's header: its length, its number of components, and their parameters.
SCAN = re.compile(rb"\xff\xda\0[\x08\x0a\x0c\x0e]([\1-\4])(.{5,11})", re.S)
RESTART_MARKERS = [bytes([0xFF, marker]) for marker in range(0xD0, 0xD8)]
COEFFICIENTS = 64


class JpegDecoder(PillowDecoder):
    """The first picture of a JPEG. Any others are previews, depth or gain maps."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(JpegImageFile(file))
        self.file, self.scan_start = file, file.tell()

    def picture(self, page: int) -> Picture:
        self.file.seek(0)
        data = self.file.read()
        if data.find(END_OF_IMAGE, self.scan_start) < 0:
            # libjpeg would paint a missing part grey.
            if not (self._has_every_scan(data) and _last_scan_is_whole(data)):
                raise ValueError("the file ends early")
            self.note("it has no JPEG end marker, but all its pixels are there")
            data += END_OF_IMAGE
        if self.image.mode == "CMYK":
            return from_pil(JpegImageFile(io.BytesIO(data)))
        # The same library as Pillow's, but straight into the array: a third of the memory.
        picture = Picture(imagecodecs.jpeg8_decode(data), tags_of(self.image))
        return upright(picture, orientation_of(self.image))

    def _has_every_scan(self, data: bytes) -> bool:
        """Whether the scans give each coefficient of each component down to its last bit."""
        given: set[tuple[int, int]] = set()
        for scan in SCAN.finditer(data, data.rfind(b"\xff\xda", 0, self.scan_start)):
            components, fields = 2 * scan[1][0], scan[2]
            first, last, bits = fields[components : components + 3]
            if bits & 0x0F == 0:
                given.update(product(fields[:components:2], range(first, last + 1)))
        return len(given) == len(self.image.getbands()) * COEFFICIENTS


def _last_scan_is_whole(data: bytes) -> bool:
    """Whether the pixels are the same whatever follows the data."""
    endings = (
        (filler * 256).join([b"", *RESTART_MARKERS, END_OF_IMAGE]) for filler in (b"\0", b"Z")
    )
    one, other = (imagecodecs.jpeg8_decode(data + ending) for ending in endings)
    return np.array_equal(one, other)
