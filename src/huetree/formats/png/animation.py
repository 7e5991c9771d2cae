"""Writing an animated PNG, frame by frame."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, count, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.formats.color.distinct import with_alpha
from huetree.formats.indexed_frames import (
    LONGEST_DELAY,
    Box,
    IndexedFrames,
    bounding_box,
    in_batches,
)
from huetree.formats.png import chunks, encoding
from huetree.formats.png.chunks import Chunk

KEEP = 0
REPLACE, BLEND = 0, 1


class Patch(NamedTuple):
    """The rectangle of a frame that differs from the frame before, compressed."""

    box: Box
    duration: float
    blend: int
    stream: bytes


def stream_apng(animation: IndexedFrames, effort: str, threads: int | None) -> Iterator[bytes]:
    colors = with_alpha(animation.colors)
    # A transparent entry lets a frame skip what is on screen, if it costs no more bits.
    depth = encoding.index_depth(len(colors))
    if colors[:, 3].min() > 0 and len(colors) < 1 << depth:
        colors = np.vstack([colors, np.zeros((1, 4), np.uint8)])
    clear = colors[:, 3].argmin().astype(np.uint8)

    def deflate(indices: NDArray[Any]) -> bytes:
        return encoding.deflate_indices(indices, depth, effort, 1)

    def encode(pair: Any) -> Patch:
        (before, _), (frame, duration) = pair
        changed = np.ones(frame.shape, bool) if before is None else frame != before
        box = bounding_box(changed)
        ways = {REPLACE: deflate(frame[box])}
        can_skip = before is not None and colors[clear, 3] == 0
        if can_skip and (colors[frame[changed], 3] == 255).all():
            ways[BLEND] = deflate(np.where(changed[box], frame[box], clear))
        return Patch(box, duration, *min(ways.items(), key=lambda way: len(way[1])))

    opening = encoding.header_chunks(animation.shape, depth, chunks.INDEXED, animation.tags)
    opening += encoding.palette_chunks(colors)
    opening.append((b"acTL", chunks.ANIMATION_CONTROL.pack(animation.count, animation.plays)))
    if animation.stand_in is not None:
        opening.append((b"IDAT", deflate(animation.stand_in)))
    pairs = pairwise(chain([(None, 0)], (frame[:2] for frame in animation.frames)))
    patches = in_batches(encode, pairs, animation.shape, threads)
    return chunks.stream_chunks(chain(opening, _frame_chunks(patches, animation.stand_in is None)))


def _frame_chunks(patches: Iterator[Patch], first_is_the_image: bool) -> Iterator[Chunk]:
    # Controls and data share one sequence, in which IDAT has no place.
    sequence = count()
    for number, ((rows, columns), duration, blend, stream) in enumerate(patches):
        size = columns.stop - columns.start, rows.stop - rows.start
        fields = *size, columns.start, rows.start, *_as_fraction(duration), KEEP, blend
        yield b"fcTL", chunks.FRAME_CONTROL.pack(next(sequence), *fields)
        if number == 0 and first_is_the_image:
            yield b"IDAT", stream
        else:
            yield b"fdAT", next(sequence).to_bytes(4) + stream


def _as_fraction(milliseconds: float) -> tuple[int, int]:
    """Seconds as a ratio of two 16-bit numbers."""
    seconds = Fraction(milliseconds) / 1000
    if seconds > LONGEST_DELAY:
        raise ValueError(f"no frame can last longer than {LONGEST_DELAY:,} seconds")
    return seconds.limit_denominator(LONGEST_DELAY // (int(seconds) + 1) or 1).as_integer_ratio()
