"""WebP's RIFF container."""

import io
import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from huetree.core.file_bytes import FileBytes, Spooled

# A body may still be in its file, and `body[:]` gives its bytes.
Chunk: TypeAlias = tuple[bytes, bytes | FileBytes]

NAME_AND_LENGTH = struct.Struct("<4sI")
HEADER_BYTES = 12
MOST_BYTES = 2**32 - 10
# The flags of a VP8X chunk.
HAS_PROFILE, HAS_ALPHA, HAS_EXIF, HAS_XMP, IS_ANIMATED = 0x20, 0x10, 0x08, 0x04, 0x02
# Of an ANIM chunk: the background colour, which browsers ignore, and the number of plays.
ANIMATION = struct.Struct("<IH")
# A frame's header comes before its own chunks.
FRAME_HEADER_BYTES = 16
REPLACES, IS_CLEARED_AFTER = 0x02, 0x01
LONGEST_DURATION = 2**24 - 1
# Both bitstreams hold each side in 14 bits.
SIDE_BITS = 0x3FFF


class FrameHeader(NamedTuple):
    """The start of an ANMF chunk. `left` and `top` are even."""

    left: int
    top: int
    width: int
    height: int
    duration: int
    flags: int

    @classmethod
    def of(cls, body: bytes | FileBytes) -> "FrameHeader":
        header = body[:FRAME_HEADER_BYTES]
        x, y, width, height, duration = (
            int.from_bytes(header[at : at + 3], "little") for at in range(0, 15, 3)
        )
        return cls(2 * x, 2 * y, width + 1, height + 1, duration, header[15])

    def covers(self, other: "FrameHeader") -> bool:
        return (
            0 <= other.left - self.left <= self.width - other.width
            and 0 <= other.top - self.top <= self.height - other.height
        )

    def encode(self) -> bytes:
        fields = self.left // 2, self.top // 2, self.width - 1, self.height - 1, self.duration
        return _three_bytes_each(fields) + bytes([self.flags])


def canvas_chunk(flags: int, width: int, height: int) -> Chunk:
    return b"VP8X", flags.to_bytes(4, "little") + _three_bytes_each([width - 1, height - 1])


def canvas_of(first: Chunk) -> tuple[int, int, int]:
    """The flags, width and height that a file's first chunk gives. Only a VP8X has flags."""
    name, start = first[0], first[1][:10]
    if name == b"VP8X":
        width, height = (int.from_bytes(start[at : at + 3], "little") + 1 for at in (4, 7))
        return start[0], width, height
    if name == b"VP8L":
        bits = int.from_bytes(start[1:5], "little")
        return 0, (bits & SIDE_BITS) + 1, (bits >> 14 & SIDE_BITS) + 1
    width, height = struct.unpack("<6xHH", start)
    return 0, width & SIDE_BITS, height & SIDE_BITS


def read_chunks(content: bytes | FileBytes) -> list[Chunk]:
    data = FileBytes(io.BytesIO(content)) if isinstance(content, bytes) else content
    chunks: list[Chunk] = []
    start = 0
    while (body := start + NAME_AND_LENGTH.size) <= len(data):
        name, length = NAME_AND_LENGTH.unpack(data[start:body])
        chunks.append((name, data.part(body, body + length)))
        start = body + length + length % 2
    return chunks


def stream_chunks(chunks: Iterable[Chunk]) -> Iterator[bytes]:
    for name, body in chunks:
        yield from (NAME_AND_LENGTH.pack(name, len(body)), body[:], bytes(len(body) % 2))


def stored(chunks: Iterable[Chunk]) -> list[Chunk]:
    """The chunks with their bodies in a temporary file."""
    return read_chunks(Spooled(stream_chunks(chunks)))


def stated_length(data: FileBytes) -> int:
    return NAME_AND_LENGTH.size + int.from_bytes(data[4:8], "little")


def split_webp(data: FileBytes) -> tuple[list[Chunk], bytes]:
    """A file's chunks, and what follows its end."""
    end = stated_length(data)
    return read_chunks(data.part(HEADER_BYTES, end)), data[end:]


def stream_file(chunks: Sequence[Chunk], attached: bytes = b"") -> Iterator[bytes]:
    length = 4 + sum(NAME_AND_LENGTH.size + len(body) + len(body) % 2 for _, body in chunks)
    if length > MOST_BYTES:
        raise ValueError("WebP holds at most 4 GB: use GIF or PNG")
    yield NAME_AND_LENGTH.pack(b"RIFF", length) + b"WEBP"
    yield from stream_chunks(chunks)
    yield attached


def join_file(chunks: Sequence[Chunk]) -> bytes:
    return b"".join(stream_file(chunks))


def _three_bytes_each(numbers: Iterable[int]) -> bytes:
    return b"".join(number.to_bytes(3, "little") for number in numbers)
