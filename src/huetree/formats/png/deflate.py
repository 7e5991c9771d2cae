"""zlib streams by libdeflate. A long one is compressed in parts, on threads, and spliced."""

import zlib

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spans, spread

# Each part starts with an empty window of 32 kB, which at this size costs about a thousandth.
PART_BYTES = 1 << 21
# Deflate with a window of 32 kB.
ZLIB_HEADER = b"\x78\x9c"
EMPTY_STORED_BLOCK = b"\x00\x00\xff\xff"
# For each effort, libdeflate's level up to so many bytes. From 10 on it searches for the best
# parse, which saves 5 to 15% and takes five times as long or more.
LEVELS = {
    "fast": {np.inf: 2},
    "normal": {1 << 17: 10, np.inf: 6},
    "best": {1 << 20: 12, np.inf: 10},
}
# Flat graphics, which shrink by this much, gain most from a longer search for matches.
FLAT_RATIO, FLAT_LEVEL, MOST_FLAT_BYTES = 10, 9, 1 << 23


def compress(data: NDArray[np.uint8], effort: str, threads: int | None) -> bytes:
    """Deflate as hard as suits the effort and the data."""
    level = next(level for most, level in LEVELS[effort].items() if data.size <= most)
    stream = deflate(data, level, threads)
    is_flat = len(stream) * FLAT_RATIO <= data.size <= MOST_FLAT_BYTES
    if is_flat and effort == "normal" and level < FLAT_LEVEL:
        return min(stream, deflate(data, FLAT_LEVEL, threads), key=len)
    return stream


def deflate(data: NDArray[np.uint8], level: int, threads: int | None = 1) -> bytes:
    flat = data.reshape(-1)

    def one_part(span: slice) -> bytes:
        raw = imagecodecs.deflate_encode(flat[span], level, raw=True)  # type: ignore[arg-type]
        return bytes(raw) if span.stop == len(flat) else _left_open(bytes(raw))

    parts = spread(one_part, spans(len(flat), PART_BYTES), threads)
    checksum = imagecodecs.deflate_adler32(flat)  # type: ignore[arg-type]
    return b"".join([ZLIB_HEADER, *parts, checksum.to_bytes(4)])


def inflate(stream: bytes, size: int) -> NDArray[np.uint8]:
    """The first `size` bytes of a stream's content."""
    out = np.empty(size, np.uint8)
    try:
        length = len(imagecodecs.deflate_decode(stream, out=out.data))
    except imagecodecs.DeflateError:
        # zlib names the fault, and can stop before surplus data and the stream's own checksum.
        # Viewers ignore both, and the chunks' checksums have vouched for the bytes.
        content = zlib.decompressobj(-zlib.MAX_WBITS).decompress(stream[len(ZLIB_HEADER) :], size)
        length, out[: len(content)] = len(content), np.frombuffer(content, np.uint8)
    if length < size:
        raise ValueError("the pixels end early")
    return out


def _left_open(raw: bytes) -> bytes:
    """The same stream with no block marked as the last, and ending on a whole byte."""
    from huetree.kernels.formats.splicing import last_block, slack

    stream = bytearray(raw + bytes(slack()))
    start, end = last_block(stream)
    stream[start // 8] ^= 1 << start % 8
    # Three zero bits begin a stored block, whose length follows at the next whole byte.
    return bytes(stream[: (end + 3 + 7) // 8]) + EMPTY_STORED_BLOCK
