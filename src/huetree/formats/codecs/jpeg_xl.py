"""Reading still JPEG XL."""

import io
from typing import IO

import imagecodecs

from huetree.formats.codecs.exif import tags_in
from huetree.formats.codecs.heif import with_code_points
from huetree.formats.codecs.heif_boxes import boxes_in
from huetree.formats.codecs.jpeg import JpegDecoder
from huetree.formats.codecs.jpeg_xl_header import SIGNATURE, read_header
from huetree.formats.decoder import Decoder
from huetree.formats.errors import ImageError
from huetree.formats.picture import Picture


class JpegXlDecoder(Decoder):
    def __init__(self, file: IO[bytes]) -> None:
        self.data = data = file.read()
        boxes = [] if data.startswith(SIGNATURE) else list(boxes_in(data, 0, len(data)))
        self.boxes = {name: data[first:last] for name, first, last in boxes}
        # A codestream in parts has a number before each.
        parts = (data[first + 4 : last] for name, first, last in boxes if name == b"jxlp")
        self.header = read_header(self.boxes.get(b"jxlc") or b"".join(parts) if boxes else data)

    def shape(self, page: int) -> tuple[int, int, int]:
        return self.header.height, self.header.width, 4

    def picture(self, page: int) -> Picture:
        if b"jbrd" in self.boxes:
            # It was packed from a JPEG, which comes back with its profile and its rights.
            jpeg = imagecodecs.jpegxl_decode_jpeg(self.data, numthreads=1)
            return JpegDecoder(io.BytesIO(jpeg)).picture(0)
        header = self.header
        if header.unreadable or header.code_points is None:
            feature = header.unreadable or "a colour profile of its own"
            raise ImageError(f"a JPEG XL with {feature} cannot be read: convert it with djxl")
        # EXIF data starts with the offset of its TIFF header.
        block = self.boxes.get(b"Exif", b"")
        tags = tags_in(None, block[4 + int.from_bytes(block[:4]) :], self.boxes.get(b"xml "))
        picture = Picture(imagecodecs.jpegxl_decode(self.data), tags, header.white)
        return with_code_points(picture, *header.code_points)
