"""Storing the lossless pixels of a WebP anew, between its other chunks."""

import imagecodecs

from huetree.animation.animation import Animation
from huetree.core.threads import spread
from huetree.formats.metadata.webp import (
    BLOCK_CHUNKS,
    join_riff_chunks,
    join_webp,
    read_riff_chunks,
    split_webp,
)
from huetree.formats.picture import Tags
from huetree.formats.png.chunks import Chunk
from huetree.formats.writing import encode_pixels
from huetree.palettes.indexed import Indexed
from huetree.shrinking.container import Container

# A frame's place, size, duration and flags come before its own chunks.
FRAME_HEADER_BYTES = 16
# A lossless stream's signature and size, and the bit from which readers take that it has alpha.
STREAM_HEADER_BYTES = 5
HAS_ALPHA = 0x10


class WebpContainer(Container):
    def __init__(self, data: bytes) -> None:
        self.chunks, self.attached = split_webp(data)

    @property
    def takes_palette(self) -> bool:
        # No palette makes a file smaller than a lossy codec has.
        frames = (body[FRAME_HEADER_BYTES:] for name, body in self.chunks if name == b"ANMF")
        return all(
            b"VP8 " not in dict(each) for each in (self.chunks, *map(read_riff_chunks, frames))
        )

    def unturned(self) -> bytes:
        return join_webp(chunk for chunk in self.chunks if chunk[0] not in BLOCK_CHUNKS)

    def recompressed(self, most_bytes: float, threads: int | None) -> bytes:
        return join_webp(spread(_recompressed, self.chunks, threads)) + self.attached

    def with_pixels(self, result: Indexed | Animation, threads: int | None) -> bytes | None:
        kind = b"ANMF" if isinstance(result, Animation) else b"VP8L"
        if isinstance(result, Animation):
            data = result.encode("webp", effort="best", threads=threads)
        else:
            data = encode_pixels(result.to_array(), Tags(), "webp", effort="best")
        new = split_webp(data)[0]
        pixels = [chunk for chunk in new if chunk[0] == kind]
        names = [name for name, _ in self.chunks]
        # An animation of one frame, or of equal frames, is read or written as a still.
        if not pixels or kind not in names:
            return None
        kept = [chunk for chunk in self.chunks if chunk[0] != kind]
        if kind == b"ANMF":
            name, body = kept[0]
            kept[0] = name, bytes([body[0] | new[0][1][0] & HAS_ALPHA]) + body[1:]
        first = names.index(kind)
        return join_webp([*kept[:first], *pixels, *kept[first:]]) + self.attached


def _recompressed(chunk: Chunk) -> Chunk:
    name, body = chunk
    if name == b"ANMF":
        inner = map(_recompressed, read_riff_chunks(body[FRAME_HEADER_BYTES:]))
        return name, body[:FRAME_HEADER_BYTES] + join_riff_chunks(inner)
    if name != b"VP8L":
        return chunk
    pixels = imagecodecs.webp_decode(join_webp([chunk]), hasalpha=True)
    stream = dict(split_webp(encode_pixels(pixels, Tags(), "webp", effort="best"))[0])[name]
    return name, min(body, body[:STREAM_HEADER_BYTES] + stream[STREAM_HEADER_BYTES:], key=len)
