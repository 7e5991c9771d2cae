"""The smallest PNG of given pixels: try each layout quickly, then compress the best hard."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.formats.picture import Picture, Tags
from huetree.formats.png import chunks
from huetree.formats.png import encoding as png
from huetree.formats.png.chunks import Chunk
from huetree.formats.png.deflate import compress, deflate

SUB, UP, PAETH = 1, 2, 4
TRIAL_LEVEL = 6
# A trial of a large picture takes stripes of rows that come to about this many bytes.
TRIAL_BYTES = 1 << 20
STRIPE_ROWS = 32
LUMINANCE = (299, 587, 114)


@dataclass(frozen=True, eq=False)
class Layout:
    """Rows of bytes with all that a PNG needs to say of them."""

    shape: tuple[int, ...]
    depth: int
    kind: int
    tags: Tags
    tables: list[Chunk]
    rows: NDArray[np.uint8]
    method: int

    def predicted_size(self) -> int:
        height = len(self.rows)
        every = -(-self.rows.size // TRIAL_BYTES)
        sample = self.rows[np.arange(height) // STRIPE_ROWS % every == 0]
        packed = len(deflate(self._filtered(sample), TRIAL_LEVEL)) * height // len(sample)
        return packed + sum(len(body) for _, body in self.tables)

    def encode(self, threads: int | None) -> bytes:
        stream = compress(self._filtered(self.rows), "best", threads)
        body = self.tables + png.data_chunks(stream)
        return png.assemble(self.shape, self.depth, self.kind, self.tags, body)

    def _filtered(self, rows: NDArray[np.uint8]) -> NDArray[np.uint8]:
        step = max(self.depth * chunks.SAMPLES[self.kind] // 8, 1)
        return png.filter_rows(rows, step, self.method)


def indexed_layouts(
    indices: NDArray[Any], colors: NDArray[np.uint8], tags: Tags
) -> Iterator[Layout]:
    """Palette layouts. Entries run from dark to light, so that filters see small steps."""
    opaque = (colors[:, 3:] == 255).all(axis=1)
    order = np.lexsort((*colors.T, colors[:, :3] @ LUMINANCE, opaque))
    depth = png.index_depth(len(colors))
    rows = png.pack_bits(np.argsort(order).astype(np.uint8)[indices], depth)
    tables = png.palette_chunks(colors[order])
    for method in (png.NO_FILTER, UP, png.BEST_FILTER_PER_ROW):
        yield Layout(indices.shape, depth, chunks.INDEXED, tags, tables, rows, method)


def direct_layouts(picture: Picture) -> Iterator[Layout]:
    """Layouts without a palette, in the fewest channels and bits that lose nothing."""
    pixels = reduced(picture)
    rows, kind = png.rows_of(pixels), png.COLOR_TYPES[pixels.shape[2]]
    for method in (png.NO_FILTER, SUB, UP, PAETH, png.BEST_FILTER_PER_ROW):
        yield Layout(pixels.shape, 8 * pixels.itemsize, kind, picture.tags, [], rows, method)


def reduced(picture: Picture) -> NDArray[Any]:
    """`(H, W, C)` pixels without the alpha, colour or low bytes that say nothing."""
    pixels = np.atleast_3d(picture.pixels)
    if picture.has_alpha and pixels[..., -1].min() == np.iinfo(pixels.dtype).max:
        pixels = pixels[..., :-1]
    # A colour profile cannot go with grey pixels.
    if pixels.shape[2] > 2 and not picture.tags.icc:
        red, green, blue = (pixels[..., channel] for channel in range(3))
        if np.array_equal(red, green) and np.array_equal(green, blue):
            pixels = pixels[..., 2:]
    if pixels.dtype == np.uint16 and not (pixels % 257).any():
        pixels = pixels.astype(np.uint8)
    return np.ascontiguousarray(pixels)
