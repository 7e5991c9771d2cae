"""Writing an animated GIF, frame by frame."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.formats.gif import encoding
from huetree.formats.gif.blocks import CLEAR, KEEP, MAX_COLORS, TRAILER
from huetree.formats.indexed_frames import (
    LONGEST_DELAY,
    MOST_REPEATS,
    Box,
    IndexedFrames,
    bounding_box,
)

TICK_MILLISECONDS = 10


class Patch(NamedTuple):
    """The rectangle of a frame that must be stored, and which of its pixels differ on screen."""

    indices: NDArray[np.uint8]
    changed: NDArray[np.bool_]
    box: Box
    delay: int
    disposal: int


def stream_gif(animation: IndexedFrames, threads: int | None) -> Iterator[bytes]:
    if animation.plays - 1 > MOST_REPEATS:
        raise ValueError("GIF cannot hold so many plays: use PNG")
    colors = animation.colors
    clear = encoding.transparent_index(colors)
    # Where a frame leaves the pixels that are on screen, it needs an index for "transparent".
    spare = [] if clear is not None or len(colors) == MAX_COLORS else [[0, 0, 0]]
    table = np.array([*colors[:, :3], *spare], np.uint8)
    yield encoding.screen(animation.shape, table, background=clear or 0)
    if animation.plays != 1:
        yield encoding.loop_extension(repeats=max(animation.plays - 1, 0))
    yield encoding.rights_comment(animation.tags)
    encode = partial(_encode, clear=clear, entries=len(table))
    yield from animation.in_batches(encode, _patches(animation, clear), threads)
    yield TRAILER


def _patches(animation: IndexedFrames, clear: int | None) -> Iterator[Patch]:
    frames = (
        (encoding.with_one_transparent_index(indices, animation.colors), delay)
        for indices, delay in animation.in_ticks(TICK_MILLISECONDS)
    )
    first = next(frames)
    screen = np.full(animation.shape, -1 if clear is None else clear, np.int16)
    # The last frame is followed by the first.
    pairs = pairwise(chain([first], frames, [first]))
    for number, ((frame, delay), (following, _)) in enumerate(pairs):
        if delay > LONGEST_DELAY:
            raise ValueError("GIF cannot hold so long a frame: use PNG")
        changed = frame != screen
        # A pixel can turn transparent only if the frame before it is wiped after its time.
        vanishing = (following == clear) & (frame != clear) if clear is not None else np.False_
        box = bounding_box(changed | vanishing | (number == 0))
        disposal = CLEAR if vanishing.any() else KEEP
        yield Patch(frame[box], changed[box], box, delay, disposal)
        screen[box] = (clear or 0) if disposal == CLEAR else frame[box]


def _encode(patch: Patch, clear: int | None, entries: int) -> bytes:
    """A frame's blocks. An unchanged pixel is its own index or transparent, as suits LZW."""
    transparent = _unused_index(patch, entries) if clear is None else clear
    ways = [(patch.indices, patch.indices)]
    if transparent is not None and not patch.changed.all():
        holed = np.where(patch.changed, patch.indices, np.uint8(transparent))
        ways = [(holed, patch.indices), (patch.indices, holed)]
    rows, columns = patch.box
    images = (encoding.image_block(way, rows.start, columns.start, other) for way, other in ways)
    return encoding.frame_control(patch.delay, patch.disposal, transparent) + min(images, key=len)


def _unused_index(patch: Patch, entries: int) -> int | None:
    """The lowest index that no changed pixel has, if any pixel is unchanged."""
    free = np.flatnonzero(np.bincount(patch.indices[patch.changed], minlength=entries) == 0)
    return int(free[0]) if len(free) and not patch.changed.all() else None
