"""Writing GIF, with every index kept as it is."""

import struct

import numpy as np
from numpy.typing import NDArray

from huetree.kernels.formats import lzw

MAX_SIDE = 65535
MAX_COLORS = 256
KEEP, CLEAR = 1, 2
BLOCK_BYTES = 255
TRAILER = b";"


def encode_gif(indices: NDArray[np.uint8], colors: NDArray[np.uint8]) -> bytes:
    """A still GIF."""
    indices, clear = with_one_clear_entry(indices, colors)
    control = b"" if clear is None else frame_control(0, KEEP, clear)
    return screen(indices.shape, colors) + control + image_block(indices) + TRAILER


def with_one_clear_entry(
    indices: NDArray[np.uint8], colors: NDArray[np.uint8]
) -> tuple[NDArray[np.uint8], int | None]:
    """Check that GIF can hold the palette. Its first entry with alpha 0 stands for all such."""
    if len(colors) > MAX_COLORS:
        raise ValueError(f"GIF holds {MAX_COLORS} colours, not {len(colors)}: use PNG or WebP")
    alphas = colors[:, 3:]
    if ((alphas > 0) & (alphas < 255)).any():
        raise ValueError(
            "GIF cannot hold partly transparent colours: use PNG or WebP, or fit with binary alpha"
        )
    clear = np.flatnonzero(alphas == 0)
    if len(clear) > 1:
        indices = np.where(np.isin(indices, clear), np.uint8(clear[0]), indices)
    return indices, int(clear[0]) if len(clear) else None


def screen(shape: tuple[int, ...], colors: NDArray[np.uint8], background: int = 0) -> bytes:
    """The header and the palette, padded to a power of two."""
    if max(shape) > MAX_SIDE:
        raise ValueError(f"GIF holds at most {MAX_SIDE:,} pixels a side: use PNG")
    bits = max((len(colors) - 1).bit_length(), 1)
    has_palette_of_eight_bits = 0xF0
    flags = has_palette_of_eight_bits | (bits - 1)
    header = struct.pack("<6sHHBBB", b"GIF89a", shape[1], shape[0], flags, background, 0)
    return header + colors[:, :3].tobytes().ljust(3 << bits, b"\0")


def frame_control(hundredths: int, disposal: int, transparent: int | None) -> bytes:
    flags = disposal << 2 | (transparent is not None)
    return b"!\xf9\x04" + struct.pack("<BHBB", flags, hundredths, transparent or 0, 0)


def image_block(
    indices: NDArray[np.uint8], top: int = 0, left: int = 0, others: NDArray[np.uint8] | None = None
) -> bytes:
    """A rectangle of indices, placed and compressed. Any may give way to its like in `others`."""
    height, width = indices.shape
    values = indices.ravel()
    alternatives = values if others is None else others.ravel()
    bits = max(int(max(values.max(), alternatives.max())).bit_length(), 2)
    # At worst each pixel takes a code of 12 bits, and a few codes reset the table.
    out = np.empty(indices.size * 8 // 5 + 16, np.uint8)
    codes = out[: lzw.compress(values, alternatives, bits, out)]
    whole = len(codes) // BLOCK_BYTES * BLOCK_BYTES
    blocks = np.insert(codes[:whole].reshape(-1, BLOCK_BYTES), 0, BLOCK_BYTES, axis=1).tobytes()
    rest = bytes([len(codes) - whole]) + codes[whole:].tobytes() if whole < len(codes) else b""
    return struct.pack("<cHHHHBB", b",", left, top, width, height, 0, bits) + blocks + rest + b"\0"
