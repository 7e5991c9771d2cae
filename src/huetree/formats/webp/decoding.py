"""Reading WebP. libwebp would hold a whole animation, so it is given one frame at a time."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import IO

import imagecodecs

from huetree.core.file_bytes import FileBytes
from huetree.formats.codecs.exif import tags_in
from huetree.formats.decoder import CLEAR_AFTER, KEEP_AFTER, Decoder, Layer, composed
from huetree.formats.picture import Picture
from huetree.formats.webp import chunks as webp

# A chunk counts only if its flag is set.
METADATA = {b"ICCP": webp.HAS_PROFILE, b"EXIF": webp.HAS_EXIF, b"XMP ": webp.HAS_XMP}


class WebpDecoder(Decoder):
    """It leaves the picture as stored, since Chromium ignores a WebP's orientation."""

    def __init__(self, file: IO[bytes]) -> None:
        self.data = FileBytes(file)
        chunks = webp.split_webp(self.data)[0]
        if len(self.data) < webp.stated_length(self.data) or not chunks:
            raise ValueError("the file ends early")
        self.flags, self.width, self.height = webp.canvas_of(chunks[0])
        self.firsts = dict(reversed(chunks))
        self.stored = [body for name, body in chunks if name == b"ANMF"]
        if self.stored:
            self.count, self.animated = len(self.stored), len(self.stored) > 1
            self.plays = webp.ANIMATION.unpack_from(self.firsts.get(b"ANIM", b"")[:])[1]

    def shape(self, page: int) -> tuple[int, int, int]:
        return self.height, self.width, 4

    def picture(self, page: int) -> Picture:
        return next(islice(self.frames(), page, None))[0]

    def frames(self) -> Iterator[tuple[Picture, float]]:
        icc, exif, xmp = (
            self.firsts.get(name, b"")[:] if self.flags & flag else None
            for name, flag in METADATA.items()
        )
        tags, channels = tags_in(icc, exif, xmp), 4 if self._may_show_through() else 3
        if not self.stored:
            yield Picture(imagecodecs.webp_decode(self.data[:]), tags), 0.0
        for canvas, duration in composed(map(self._layer, self.stored), self.shape(0)):
            yield Picture(canvas[..., :channels].copy(), tags), duration

    def _may_show_through(self) -> bool:
        """The flag speaks of the frames alone, and not of the transparent canvas around them."""
        canvas = webp.FrameHeader(0, 0, self.width, self.height, 0, webp.IS_CLEARED_AFTER)
        pairs = pairwise([canvas, *map(webp.FrameHeader.of, self.stored)])
        return bool(self.flags & webp.HAS_ALPHA) or any(
            before.flags & webp.IS_CLEARED_AFTER and not frame.covers(before)
            for before, frame in pairs
        )

    def _layer(self, body: bytes | FileBytes) -> Layer:
        left, top, width, height, duration, flags = webp.FrameHeader.of(body)
        if left + width > self.width or top + height > self.height:
            raise ValueError("a frame lies outside the picture")
        inner = webp.read_chunks(body[webp.FRAME_HEADER_BYTES :])
        still = webp.join_file([webp.canvas_chunk(webp.HAS_ALPHA, width, height), *inner])
        pixels = imagecodecs.webp_decode(still, hasalpha=True)
        disposal = CLEAR_AFTER if flags & webp.IS_CLEARED_AFTER else KEEP_AFTER
        return Layer(pixels, top, left, float(duration), disposal, not flags & webp.REPLACES)
