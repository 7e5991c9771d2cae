"""Storing the lossless pixels of a WebP anew, between its other chunks."""

from collections.abc import Iterator

import imagecodecs

from huetree.core.file_bytes import FileBytes, Spooled
from huetree.formats.indexed_frames import in_batches
from huetree.formats.metadata.webp import BLOCK_CHUNKS
from huetree.formats.webp import chunks as webp
from huetree.formats.webp.animation import lossless_stream
from huetree.formats.webp.chunks import FRAME_HEADER_BYTES, Chunk
from huetree.palettes.indexed import Indexed
from huetree.shrinking.container import Container, Reduced

# A lossless stream's signature and size, and the bit from which readers take that it has alpha.
STREAM_HEADER_BYTES = 5


class WebpContainer(Container):
    def __init__(self, data: FileBytes) -> None:
        self.chunks, self.attached = webp.split_webp(data)
        self.frames = [body for name, body in self.chunks if name == b"ANMF"]

    @property
    def takes_palette(self) -> bool:
        # No palette makes a file smaller than a lossy codec has.
        inner = (webp.read_chunks(body[FRAME_HEADER_BYTES:]) for body in self.frames)
        return b"VP8 " not in dict(self.chunks) and all(b"VP8 " not in dict(one) for one in inner)

    def unturned(self) -> Iterator[bytes]:
        return webp.stream_file([chunk for chunk in self.chunks if chunk[0] not in BLOCK_CHUNKS])

    def recompressed(self, most_bytes: float, threads: int | None) -> Iterator[bytes]:
        sizes = ((each.height, each.width) for each in map(webp.FrameHeader.of, self.frames))
        largest = max(sizes, key=lambda size: size[0] * size[1], default=(1, 1))
        chunks = webp.stored(in_batches(_recompressed, iter(self.chunks), largest, threads))
        return webp.stream_file(chunks, self.attached)

    def with_pixels(self, result: Reduced, threads: int | None) -> Iterator[bytes] | None:
        kind = b"VP8L" if isinstance(result, Indexed) else b"ANMF"
        if not isinstance(result, Indexed):
            new = webp.split_webp(Spooled(result.stream("webp", effort="best", threads=threads)))[0]
        else:
            new = [(kind, lossless_stream(result.to_array(), "best"))]
        pixels = [chunk for chunk in new if chunk[0] == kind]
        names = [name for name, _ in self.chunks]
        # An animation of one frame, or of equal frames, is read or written as a still.
        if not pixels or kind not in names:
            return None
        kept = [chunk for chunk in self.chunks if chunk[0] != kind]
        if kind == b"ANMF":
            old, fresh = kept[0][1][:], new[0][1][:]
            kept[0] = b"VP8X", bytes([old[0] | fresh[0] & webp.HAS_ALPHA]) + old[1:]
        first = names.index(kind)
        return webp.stream_file([*kept[:first], *pixels, *kept[first:]], self.attached)


def _recompressed(chunk: Chunk) -> Chunk:
    name, body = chunk
    if name == b"ANMF":
        inner = map(_recompressed, webp.read_chunks(body[FRAME_HEADER_BYTES:]))
        return name, b"".join([body[:FRAME_HEADER_BYTES], *webp.stream_chunks(inner)])
    if name != b"VP8L":
        return chunk
    stream = lossless_stream(
        imagecodecs.webp_decode(webp.join_file([chunk]), hasalpha=True), "best"
    )
    return name, min(body[:], body[:STREAM_HEADER_BYTES] + stream[STREAM_HEADER_BYTES:], key=len)
