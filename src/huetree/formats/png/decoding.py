"""Reading PNG, still and animated."""

import struct
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from huetree.formats.decoder import Decoder
from huetree.formats.picture import Picture, upright
from huetree.formats.png.chunks import (
    DEPTHS,
    FRAME_CONTROL,
    HEADER,
    read_chunks,
    tags_from_chunks,
)
from huetree.formats.png.raster import decode_pixels

CLEAR_AFTER, RESTORE_AFTER = 1, 2
# The specification's meaning of a delay whose denominator is 0.
DEFAULT_TICKS_PER_SECOND = 100


class PngDecoder(Decoder):
    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.chunks = dict(read_chunks(file, stop=b"IDAT"))
        header = HEADER.unpack(self.chunks[b"IHDR"])
        self.width, self.height, depth, self.kind, *_ = header
        if depth not in DEPTHS.get(self.kind, ()):
            raise ValueError(f"no colour type {self.kind} has a depth of {depth}")
        if b"acTL" in self.chunks:
            self.count, self.plays = struct.unpack(">II", self.chunks[b"acTL"])
            self.count = max(self.count, 1)
            self.animated = self.count > 1

    def shape(self, page: int) -> tuple[int, int, int]:
        return self.height, self.width, 4

    def picture(self, page: int) -> Picture:
        if b"acTL" in self.chunks:
            return next(islice(self.frames(), page, None))[0]
        parts = []
        for name, body in read_chunks(self.file):
            if name == b"IDAT":
                parts.append(body)
            elif name == b"eXIf":
                self.chunks[name] = body
        return self._finish(self._decode(self.width, self.height, parts))

    def frames(self) -> Iterator[tuple[Picture, float]]:
        canvas = None
        for control, parts in self._stored_frames():
            _, width, height, left, top, ticks, per_second, disposal, blend = control
            if not (0 < width <= self.width - left and 0 < height <= self.height - top):
                raise ValueError("a frame lies outside the picture")
            patch = _with_alpha(self._decode(width, height, parts))
            if canvas is None:
                canvas = np.zeros((self.height, self.width, 4), patch.dtype)
            area = canvas[top : top + height, left : left + width]
            before = area.copy()
            area[...] = _over(patch, area) if blend else patch
            duration = 1000 * ticks / (per_second or DEFAULT_TICKS_PER_SECOND)
            yield self._finish(canvas.copy()), duration
            if disposal in (CLEAR_AFTER, RESTORE_AFTER):
                area[...] = before if disposal == RESTORE_AFTER else 0

    def used_palette(self) -> NDArray[np.uint8] | None:
        from PIL.PngImagePlugin import PngImageFile

        from huetree.formats.codecs.pillow import PillowDecoder

        self.file.seek(0)
        return PillowDecoder(PngImageFile(self.file)).used_palette()

    def _stored_frames(self) -> list[tuple[tuple[int, ...], list[bytes]]]:
        frames: list[tuple[tuple[int, ...], list[bytes]]] = []
        for name, body in read_chunks(self.file):
            if name == b"fcTL":
                frames.append((FRAME_CONTROL.unpack(body), []))
            # Pixels before the first frame control are a stand-in for viewers without animation.
            elif name in (b"IDAT", b"fdAT") and frames:
                frames[-1][1].append(body[4:] if name == b"fdAT" else body)
        if len(frames) != self.count:
            raise ValueError(f"{len(frames)} frames where the header says {self.count}")
        return frames

    def _decode(self, width: int, height: int, parts: list[bytes]) -> NDArray[Any]:
        stream = b"".join(parts)
        parts.clear()  # So that the compressed pixels are in memory only once.
        return decode_pixels(stream, width, height, self.chunks)

    def _finish(self, pixels: NDArray[Any]) -> Picture:
        picture = Picture(pixels, tags_from_chunks(self.chunks))
        if b"eXIf" not in self.chunks:
            return picture
        from huetree.formats.codecs.pillow import ORIENTATION, exif_field

        return upright(picture, exif_field(self.chunks[b"eXIf"], ORIENTATION))


def _with_alpha(pixels: NDArray[Any]) -> NDArray[Any]:
    pixels = np.atleast_3d(pixels)
    out = np.full((*pixels.shape[:2], 4), np.iinfo(pixels.dtype).max, pixels.dtype)
    out[..., :3] = pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., :1]
    if pixels.shape[2] in (2, 4):
        out[..., 3] = pixels[..., -1]
    return out


def _over(top: NDArray[Any], bottom: NDArray[Any]) -> NDArray[Any]:
    """Lay one RGBA picture over another."""
    opaque = np.iinfo(top.dtype).max
    out = np.where(top[..., 3:] == 0, bottom, top)
    soft = (top[..., 3] > 0) & (top[..., 3] < opaque)
    above, below = top[soft] / opaque, bottom[soft] / opaque
    showing = below[:, 3:] * (1 - above[:, 3:])
    alpha = above[:, 3:] + showing
    color = (above[:, :3] * above[:, 3:] + below[:, :3] * showing) / alpha
    out[soft] = np.rint(np.hstack([color, alpha]) * opaque)
    return out
