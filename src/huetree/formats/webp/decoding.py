"""Reading WebP. Pillow would hold a whole animation, so it is given one frame at a time."""

import io
from collections.abc import Iterator
from itertools import islice
from typing import IO

import numpy as np
from PIL import Image
from PIL.WebPImagePlugin import WebPImageFile

from huetree.core.file_bytes import FileBytes
from huetree.formats.codecs.pillow import PillowDecoder, tags_of
from huetree.formats.decoder import CLEAR_AFTER, KEEP_AFTER, Layer, composed
from huetree.formats.errors import ImageError
from huetree.formats.picture import Picture
from huetree.formats.webp import chunks as webp


class WebpDecoder(PillowDecoder):
    def __init__(self, file: IO[bytes]) -> None:
        data = FileBytes(file)
        chunks = webp.split_webp(data)[0]
        self.stored = [body for name, body in chunks if name == b"ANMF"]
        if len(self.stored) < 2:
            super().__init__(_opened(data[:]))
            return
        if len(data) < webp.stated_length(data):
            raise ValueError("the file ends early")
        first = self.stored[0]
        opening = [(name, body) for name, body in chunks if name != b"ANMF" or body is first]
        super().__init__(_opened(webp.join_file(opening)))
        self.count, self.animated = len(self.stored), True

    def picture(self, page: int) -> Picture:
        if not self.animated:
            return super().picture(page)
        return next(islice(self.frames(), page, None))[0]

    def frames(self) -> Iterator[tuple[Picture, float]]:
        tags, channels = tags_of(self.image), len(self.image.mode)
        for canvas, duration in composed(map(self._layer, self.stored), self.shape(0)):
            yield Picture(canvas[..., :channels].copy(), tags), duration

    def _layer(self, body: bytes | FileBytes) -> Layer:
        left, top, width, height, duration, flags = webp.FrameHeader.of(body)
        if left + width > self.image.width or top + height > self.image.height:
            raise ValueError("a frame lies outside the picture")
        inner = webp.read_chunks(body[webp.FRAME_HEADER_BYTES :])
        still = webp.join_file([webp.canvas_chunk(webp.HAS_ALPHA, width, height), *inner])
        pixels = np.asarray(_opened(still).convert("RGBA"))
        disposal = CLEAR_AFTER if flags & webp.IS_CLEARED_AFTER else KEEP_AFTER
        return Layer(pixels, top, left, float(duration), disposal, not flags & webp.REPLACES)


def _opened(data: bytes) -> Image.Image:
    try:
        return WebPImageFile(io.BytesIO(data))
    except Image.DecompressionBombError:
        raise ImageError(
            "it is over the limit of Pillow's WebP reader, twice PIL.Image.MAX_IMAGE_PIXELS: "
            "raise that, or convert it to PNG"
        ) from None
