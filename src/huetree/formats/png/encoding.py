"""Writing PNG, compressed by libdeflate."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huetree.formats.picture import Tags
from huetree.formats.png import chunks
from huetree.formats.png.chunks import HEADER, Chunk, chunks_from_tags, join_chunks
from huetree.formats.png.deflate import compress, deflate
from huetree.kernels.formats import scanlines

COLOR_TYPES = {1: chunks.GREY, 2: chunks.GREY_ALPHA, 3: chunks.RGB, 4: chunks.RGBA}
NO_FILTER, SUB, UP, PAETH, BEST_FILTER_PER_ROW = 0, 1, 2, 4, 5
FILTERS = (NO_FILTER, SUB, UP, PAETH, BEST_FILTER_PER_ROW)
# A trial takes stripes of rows. A quick one takes so many bytes, at this level.
STRIPE_ROWS, QUICK_TRIAL_BYTES, QUICK_TRIAL_LEVEL = 32, 1 << 15, 3
# A chunk's length must fit 31 bits.
MAX_CHUNK_BYTES = 1 << 30


def encode_indexed_png(
    indices: NDArray[np.uint8],
    colors: NDArray[np.uint8],
    tags: Tags,
    effort: str,
    threads: int | None,
) -> bytes:
    """A palette PNG in the least bit depth, with `colors` whole and in order."""
    depth = index_depth(len(colors))
    rows, method = pack_bits(indices, depth), NO_FILTER
    # Only in a ramp of greys do differences between indices mean as much as those between values.
    if depth == 8 and (colors[:, :2] == colors[:, 2:3]).all():
        method = min(
            FILTERS,
            key=lambda each: trial_size(rows, 1, each, QUICK_TRIAL_LEVEL, QUICK_TRIAL_BYTES),
        )
    stream = compress(filter_rows(rows, 1, method), effort, threads)
    body = palette_chunks(colors) + data_chunks(stream)
    return assemble(indices.shape, depth, chunks.INDEXED, tags, body)


def encode_png(pixels: NDArray[Any], tags: Tags, effort: str, threads: int | None) -> bytes:
    """A PNG of `(H, W, C)` uint8 or uint16 pixels, with C from 1 to 4."""
    channels = pixels.shape[2]
    filtered = filter_rows(rows_of(pixels), channels * pixels.itemsize, BEST_FILTER_PER_ROW)
    body = data_chunks(compress(filtered, effort, threads))
    return assemble(pixels.shape, 8 * pixels.itemsize, COLOR_TYPES[channels], tags, body)


def assemble(shape: tuple[int, ...], depth: int, kind: int, tags: Tags, body: list[Chunk]) -> bytes:
    return join_chunks(header_chunks(shape, depth, kind, tags) + body)


def header_chunks(shape: tuple[int, ...], depth: int, kind: int, tags: Tags) -> list[Chunk]:
    header = (b"IHDR", HEADER.pack(shape[1], shape[0], depth, kind, 0, 0, 0))
    return [header, *chunks_from_tags(tags)]


def data_chunks(stream: bytes) -> list[Chunk]:
    starts = range(0, len(stream), MAX_CHUNK_BYTES)
    return [(b"IDAT", stream[start : start + MAX_CHUNK_BYTES]) for start in starts]


def deflate_indices(
    indices: NDArray[np.uint8], depth: int, effort: str, threads: int | None
) -> bytes:
    return compress(filter_rows(pack_bits(indices, depth), 1, NO_FILTER), effort, threads)


def trial_size(
    rows: NDArray[np.uint8], step: int, method: ArrayLike, level: int, budget: int
) -> int:
    """The size of the filtered rows at a deflate level, judged by about `budget` bytes of them."""
    stripes = np.arange(len(rows)) // STRIPE_ROWS
    every = min(-(-rows.size // budget), int(stripes[-1]) + 1)
    taken = stripes % every == every // 2
    methods = np.broadcast_to(method, len(rows))[taken]
    sample = filter_rows(rows[taken] if every > 1 else rows, step, methods)
    return len(deflate(sample, level)) * len(rows) // len(sample)


def index_depth(count: int) -> int:
    """The fewest bits that PNG allows for an index into `count` colours."""
    return next(depth for depth in (1, 2, 4, 8) if count <= 1 << depth)


def palette_chunks(colors: NDArray[np.uint8]) -> list[Chunk]:
    alphas = colors[:, 3:].tobytes().rstrip(b"\xff")
    return [(b"PLTE", colors[:, :3].tobytes()), *([(b"tRNS", alphas)] if alphas else [])]


def rows_of(pixels: NDArray[Any]) -> NDArray[np.uint8]:
    """Each row's bytes, high ones first."""
    ordered = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">"))
    return ordered.view(np.uint8).reshape(len(pixels), -1)


def pack_bits(values: NDArray[np.uint8], depth: int) -> NDArray[np.uint8]:
    """Rows of `depth` bits a value, the first in the highest bits."""
    if depth == 8:
        return np.ascontiguousarray(values)
    per_byte = 8 // depth
    packed = np.zeros((len(values), -(-values.shape[1] // per_byte)), np.uint8)
    for place in range(per_byte):
        column = values[:, place::per_byte]
        packed[:, : column.shape[1]] |= column * np.uint8(1 << (8 - depth * (place + 1)))
    return packed


def filter_rows(rows: NDArray[np.uint8], step: int, method: ArrayLike) -> NDArray[np.uint8]:
    """Each row as its filter's number and its residues. `step` is the bytes in a pixel.

    `method` is one filter, or one for each row.
    """
    out = np.empty((len(rows), rows.shape[1] + 1), np.uint8)
    out[:, 0] = method
    scanlines.filter_rows(rows, np.zeros(rows.shape[1], np.uint8), step, out)
    return out
