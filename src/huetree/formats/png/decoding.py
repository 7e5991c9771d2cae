"""Reading PNG, still and animated."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from huetree.formats.codecs.exif import ORIENTATION, read_exif, rights_in
from huetree.formats.decoder import ONLY_THE_FIRST, Decoder, Layer, composed
from huetree.formats.errors import ImageError
from huetree.formats.picture import Picture, upright
from huetree.formats.png import chunks as png
from huetree.formats.png.raster import decode_pixels, zero_pixel

# The specification's meaning of a delay whose denominator is 0.
DEFAULT_TICKS_PER_SECOND = 100
# What FFmpeg announces in a pipe, where it cannot go back to fill in the number of frames.
UNKNOWN_COUNT = 0xFFFFFFFF
CRITICAL_CHUNKS = (b"IHDR", b"PLTE", b"IDAT")
XMP_KEYWORD = b"XML:com.adobe.xmp"


class PngDecoder(Decoder):
    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        # Of chunks before the pixels, the first of each name. Browsers heed no others.
        self.chunks = dict(reversed(list(png.read_chunks(file, b"IDAT", self.note))))
        _check_critical_chunks(self.chunks)
        self.width, self.height, depth, self.kind, *_ = png.HEADER.unpack(self.chunks[b"IHDR"])
        if depth not in png.DEPTHS.get(self.kind, ()):
            raise ValueError(f"no colour type {self.kind} has a depth of {depth}")
        self.tags = png.tags_from_chunks(self.chunks, self.note)
        exif = self.chunks.get(b"eXIf", b"")
        # The data must start with its byte order, without the prefix that it has in JPEG.
        self.orientation = read_exif(exif).get(ORIENTATION) if exif[:2] in (b"II", b"MM") else None
        self.has_frames = b"acTL" in self.chunks and self._count_frames()

    def shape(self, page: int) -> tuple[int, int, int]:
        return self.height, self.width, 4

    def picture(self, page: int) -> Picture:
        if self.has_frames:
            return next(islice(self.frames(), page, None))[0]
        return self._finish(self._default_image())

    def stand_in(self) -> Picture | None:
        if not self.has_frames or b"fcTL" in self.chunks:
            return None
        return self._finish(_with_alpha(self._default_image()))

    def frames(self) -> Iterator[tuple[Picture, float]]:
        # FFmpeg clears to stored zeros, which may be opaque.
        cleared = _with_alpha(zero_pixel(self.chunks)) if self.is_piped else 0
        for canvas, duration in composed(self._layers(), self.shape(0), cleared):
            yield self._finish(canvas.copy()), duration

    def used_palette(self) -> NDArray[np.uint8] | None:
        from PIL.PngImagePlugin import PngImageFile

        from huetree.formats.codecs.pillow import PillowDecoder

        self.file.seek(0)
        return PillowDecoder(PngImageFile(self.file)).used_palette()

    def _count_frames(self) -> bool:
        """Go by the frames that are there, up to the number announced. Return whether any are."""
        announced, self.plays = png.ANIMATION_CONTROL.unpack(self.chunks[b"acTL"])
        self.is_piped = announced == UNKNOWN_COUNT
        stored, others, pending = 0, [], False
        for name, body in png.read_chunks(self.file, note=self.note):
            if name in (b"fcTL", b"fdAT", b"IDAT"):
                stored, pending = stored + (name == b"fcTL"), name == b"fcTL"
            else:
                others.append((name, body))
        if pending or (stored < announced and png.NO_END in self.flaws):
            raise ValueError(f"the file ends before frame {stored - pending} of {announced}")
        # Without any frame browsers show nothing, so decoding is left to fail.
        stored = stored or announced
        if announced != stored and not self.is_piped:
            self.note(f"it announces {announced:,} frames and holds {stored:,}")
        self._read_rights(others)
        self.count = max(min(stored, announced), 1)
        self.animated = self.count > 1
        return min(stored, announced) > 0

    def _default_image(self) -> NDArray[Any]:
        parts, others = [], []
        for name, body in png.read_chunks(self.file, note=self.note):
            if name == b"IDAT":
                parts.append(body)
            elif name != b"fdAT":
                others.append((name, body))
        # The closing chunk's checksum comes first.
        if self.file.read(4 + len(png.SIGNATURE))[4:] == png.SIGNATURE:
            self.note(ONLY_THE_FIRST)
        self._read_rights(others)
        return self._decode(self.width, self.height, parts)

    def _layers(self) -> Iterator[Layer]:
        for control, parts in islice(self._stored_frames(), self.count):
            _, width, height, left, top, ticks, per_second, disposal, blend = control
            if not (0 < width <= self.width - left and 0 < height <= self.height - top):
                raise ValueError("a frame lies outside the picture")
            pixels = _with_alpha(self._decode(width, height, parts))
            duration = 1000 * ticks / (per_second or DEFAULT_TICKS_PER_SECOND)
            yield Layer(pixels, top, left, duration, disposal, bool(blend))

    def _stored_frames(self) -> Iterator[tuple[tuple[int, ...], list[bytes]]]:
        """Each frame's control and compressed data."""
        control: tuple[int, ...] = ()
        parts: list[bytes] = []
        for name, body in png.read_chunks(self.file):
            if name == b"fcTL":
                if control:
                    position = self.file.tell()
                    yield control, parts
                    self.file.seek(position)  # The stand-in may have been read meanwhile.
                control, parts = png.FRAME_CONTROL.unpack(body), []
            elif name in (b"IDAT", b"fdAT") and control:
                parts.append(body[4:] if name == b"fdAT" else body)
        if not control:
            raise ValueError("it announces frames and holds none")
        yield control, parts

    def _read_rights(self, chunks: list[png.Chunk]) -> None:
        """Take copyright and artist from text chunks, EXIF or XMP, wherever they stand."""
        texts = {
            keyword: png.text_of(name, body)
            for name, body in chunks
            if name in png.TEXT_CHUNKS
            and (keyword := body.partition(b"\0")[0]) in (*png.RIGHTS.values(), XMP_KEYWORD)
        }
        xmp = (texts.get(XMP_KEYWORD) or "").encode()
        rights = rights_in(read_exif(dict(chunks).get(b"eXIf")), xmp)
        rights = {field: texts.get(png.RIGHTS[field]) or rights[field] for field in rights}
        self.tags = replace(self.tags, **rights)

    def _decode(self, width: int, height: int, parts: list[bytes]) -> NDArray[Any]:
        stream = b"".join(parts)
        parts.clear()  # So that the compressed pixels are in memory only once.
        return decode_pixels(stream, width, height, self.chunks)

    def _finish(self, pixels: NDArray[Any]) -> Picture:
        return upright(Picture(pixels, self.tags), self.orientation)


def _check_critical_chunks(chunks: dict[bytes, bytes]) -> None:
    if b"CgBI" in chunks:
        raise ImageError(
            "Apple's CgBI variant of PNG, from an iOS app, which only Apple's software shows: "
            "convert it with xcrun pngcrush -revert-iphone-optimizations, or export it from Preview"
        )
    for name in chunks:
        if name[:1].isupper() and name not in CRITICAL_CHUNKS:
            raise ValueError(f"an unknown critical chunk {name!r}")


def _with_alpha(pixels: NDArray[Any]) -> NDArray[Any]:
    pixels = np.atleast_3d(pixels)
    out = np.full((*pixels.shape[:2], 4), np.iinfo(pixels.dtype).max, pixels.dtype)
    out[..., :3] = pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., :1]
    if pixels.shape[2] in (2, 4):
        out[..., 3] = pixels[..., -1]
    return out
