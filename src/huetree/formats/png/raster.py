"""From a PNG's compressed rows to its pixels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import look_up
from huetree.formats.png.chunks import GREY, HEADER, INDEXED, RGB, SAMPLES
from huetree.formats.png.deflate import inflate
from huetree.kernels.formats import scanlines

# Where each pass starts, and its steps: left, top, across, down.
ONE_PASS = [(0, 0, 1, 1)]
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
ADAM7 += [(0, 1, 1, 2)]


def decode_pixels(
    stream: bytes, width: int, height: int, chunks: dict[bytes, bytes]
) -> NDArray[Any]:
    """Decode a picture or a frame: `(H, W)` or `(H, W, C)`, uint8 or uint16."""
    _, _, depth, kind, _, _, interlaced = HEADER.unpack(chunks[b"IHDR"])
    bits = depth * SAMPLES[kind]
    passes = []
    for left, top, across, down in ADAM7 if interlaced else ONE_PASS:
        columns, rows = len(range(left, width, across)), len(range(top, height, down))
        if columns and rows:
            passes.append((np.s_[top::down, left::across], columns, rows, -(-columns * bits // 8)))
    content = inflate(stream, sum(rows * (length + 1) for _, _, rows, length in passes))

    dtype = np.uint16 if depth == 16 else np.uint8
    samples = np.empty((height, width, SAMPLES[kind]) if interlaced else 0, dtype)
    for place, columns, rows, length in passes:
        part, content = np.split(content, [rows * (length + 1)])
        if not scanlines.unfilter(part, np.zeros(length, np.uint8), max(bits // 8, 1)):
            raise ValueError("a row has an unknown filter")
        values = _unpack(part[: rows * length].reshape(rows, length), depth, columns)
        if interlaced:
            samples[place] = values
        else:
            samples = values
    pixels = _colors(samples, depth, kind, chunks)
    return pixels[..., 0] if pixels.shape[2] == 1 else pixels


def zero_pixel(chunks: dict[bytes, bytes]) -> NDArray[Any]:
    """The `(1, 1, C)` picture whose stored samples are 0."""
    _, _, depth, kind, *_ = HEADER.unpack(chunks[b"IHDR"])
    zeros = np.zeros((1, 1, SAMPLES[kind]), np.uint16 if depth == 16 else np.uint8)
    return _colors(zeros, depth, kind, chunks)


def _unpack(rows: NDArray[np.uint8], depth: int, columns: int) -> NDArray[Any]:
    values: NDArray[Any] = rows
    if depth == 16:
        values = rows.view(">u2").astype(np.uint16)
    elif depth < 8:
        fields = np.arange(256)[:, None] >> np.arange(8 - depth, -1, -depth) & (1 << depth) - 1
        values = look_up(fields.astype(np.uint8), rows).reshape(len(rows), -1)[:, :columns]
    return values.reshape(len(rows), columns, -1)


def _colors(
    samples: NDArray[Any], depth: int, kind: int, chunks: dict[bytes, bytes]
) -> NDArray[Any]:
    """Apply the palette or the transparent colour, and widen grey to eight bits."""
    transparency = chunks.get(b"tRNS", b"")
    if kind == INDEXED:
        if b"PLTE" not in chunks:
            raise ValueError("the palette is missing")
        # Viewers show an index beyond the palette as black.
        table = np.frombuffer(chunks[b"PLTE"].ljust(768, b"\0"), np.uint8, 768).reshape(256, 3)
        if transparency:
            table = np.column_stack(
                [table, np.frombuffer(transparency.ljust(256, b"\xff"), np.uint8, 256)]
            )
        return look_up(table, samples[..., 0])
    pixels = samples * np.uint8(255 // ((1 << depth) - 1)) if depth < 8 else samples
    if kind in (GREY, RGB) and len(transparency) == 2 * SAMPLES[kind]:
        visible = (samples != np.frombuffer(transparency, ">u2")).any(axis=2)
        return np.dstack([pixels, visible * pixels.dtype.type(np.iinfo(pixels.dtype).max)])
    return pixels
