"""PNG's container: checksummed chunks, and the tags that they hold."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import IO, TypeAlias

from huetree.formats.picture import Tags, resolution

Chunk: TypeAlias = tuple[bytes, bytes]

SIGNATURE = b"\x89PNG\r\n\x1a\n"
HEADER = struct.Struct(">IIBBBBB")
# Of an animation: sequence number, size, place, delay as a fraction, disposal and blending.
FRAME_CONTROL = struct.Struct(">IIIIIHHBB")
GREY, RGB, INDEXED, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
SAMPLES = {GREY: 1, RGB: 3, INDEXED: 1, GREY_ALPHA: 2, RGBA: 4}
DEPTHS = dict.fromkeys(SAMPLES, (8, 16)) | {GREY: (1, 2, 4, 8, 16), INDEXED: (1, 2, 4, 8)}
# The chunks that say what the values mean, with their lengths.
COLOR_CHUNKS = {b"cICP": 4, b"sRGB": 1, b"gAMA": 4, b"cHRM": 32, b"mDCV": 24, b"cLLI": 8}
# gAMA and cHRM hold fractions of this.
PNG_UNIT = 100_000
METRES_PER_INCH = 0.0254
# The largest real profiles have a few megabytes; a hostile one could inflate to gigabytes.
MAX_PROFILE_BYTES = 1 << 25
# A forged length must not make one read reserve gigabytes.
MAX_READ_BYTES = 1 << 24


def read_chunks(file: IO[bytes], stop: bytes = b"IEND") -> Iterator[Chunk]:
    """Yield each chunk's name and body, from the start up to the first one called `stop`."""
    file.seek(len(SIGNATURE))
    while True:
        length, name = struct.unpack(">I4s", _read_exactly(file, 8))
        if name == stop:
            return
        body = _read_exactly(file, length)
        if _read_exactly(file, 4) != _checksum(name, body):
            raise ValueError(f"wrong checksum in chunk {name!r}")
        yield name, body


def join_chunks(chunks: Iterable[Chunk]) -> bytes:
    """A whole file from all its chunks but the closing one."""
    parts = [SIGNATURE]
    for name, body in (*chunks, (b"IEND", b"")):
        parts += [struct.pack(">I4s", len(body), name), body, _checksum(name, body)]
    return b"".join(parts)


def tags_from_chunks(chunks: dict[bytes, bytes]) -> Tags:
    icc = dpi = None
    if b"iCCP" in chunks:
        packed = chunks[b"iCCP"].partition(b"\0")[2][1:]
        inflater = zlib.decompressobj()
        icc = inflater.decompress(packed, MAX_PROFILE_BYTES)
        if inflater.unconsumed_tail:
            raise ValueError("the colour profile is implausibly large")
    if len(chunks.get(b"pHYs", b"")) == 9:
        across, down, in_metres = struct.unpack(">IIB", chunks[b"pHYs"])
        if in_metres:
            dpi = resolution(across * METRES_PER_INCH, down * METRES_PER_INCH)
    color = [(name, body) for name, body in chunks.items() if COLOR_CHUNKS.get(name) == len(body)]
    return Tags(icc or None, tuple(color), dpi)


def chunks_from_tags(tags: Tags) -> list[Chunk]:
    chunks = list(tags.png_chunks)
    if tags.icc:
        chunks.append((b"iCCP", b"ICC\0\0" + zlib.compress(tags.icc, 9)))
    if tags.dpi:
        across, down = (round(dots / METRES_PER_INCH) for dots in tags.dpi)
        chunks.append((b"pHYs", struct.pack(">IIB", across, down, 1)))
    return chunks


def _checksum(name: bytes, body: bytes) -> bytes:
    return zlib.crc32(body, zlib.crc32(name)).to_bytes(4)


def _read_exactly(file: IO[bytes], length: int) -> bytes:
    parts = []
    while length:
        parts.append(file.read(min(length, MAX_READ_BYTES)))
        if not parts[-1]:
            raise ValueError("the file ends early")
        length -= len(parts[-1])
    return b"".join(parts)
