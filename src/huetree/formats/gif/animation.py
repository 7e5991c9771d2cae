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
    Strings,
    bounding_box,
    in_batches,
)

TICK_MILLISECONDS = 10


class Patch(NamedTuple):
    """The rectangle of a frame that must be stored, and which of its pixels differ on screen.

    With `strings`, those are stored instead. `colors` are there if the frame has its own.
    """

    indices: NDArray[np.uint8]
    changed: NDArray[np.bool_]
    box: Box
    delay: int
    disposal: int
    colors: NDArray[np.uint8] | None
    strings: Strings | None


def stream_gif(animation: IndexedFrames, threads: int | None) -> Iterator[bytes]:
    if animation.plays - 1 > MOST_REPEATS:
        raise ValueError("GIF cannot hold so many plays: use PNG")
    colors = animation.colors
    clear = encoding.transparent_index(colors)
    table = _table(colors)
    yield encoding.screen(animation.shape, table, background=clear or 0)
    if animation.plays != 1:
        yield encoding.loop_extension(repeats=max(animation.plays - 1, 0))
    yield encoding.rights_comment(animation.tags)
    encode = partial(_encode, clear=clear, entries=len(table))
    yield from in_batches(encode, _patches(animation, clear), animation.shape, threads)
    yield TRAILER


def _table(colors: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The colours, and if there is room an index with which to leave pixels on screen."""
    has_spare = encoding.transparent_index(colors) is None and len(colors) < MAX_COLORS
    return np.array([*colors[:, :3], *[[0, 0, 0]] * has_spare], np.uint8)


def _patches(animation: IndexedFrames, clear: int | None) -> Iterator[Patch]:
    frames = (
        (encoding.with_one_transparent_index(frame.indices, animation.colors), delay, *frame[2:])
        for frame, delay in animation.in_ticks(TICK_MILLISECONDS)
    )
    first, shown = next(frames), b""
    screen = np.full(animation.shape, -1 if clear is None else clear, np.int16)
    # The last frame is followed by the first.
    pairs = pairwise(chain([first], frames, [first]))
    for number, ((frame, delay, colors, strings), (following, *_)) in enumerate(pairs):
        if delay > LONGEST_DELAY:
            raise ValueError("GIF cannot hold so long a frame: use PNG")
        if colors is not None and (clear, encoding.transparent_index(colors)) != (None, None):
            raise ValueError("a GIF with transparency needs one palette for all frames")
        if (table := b"" if colors is None else colors.tobytes()) != shown:
            screen[:], shown = -1, table
        changed = frame != screen
        # A pixel can turn transparent only if the frame before it is wiped after its time.
        vanishing = (following == clear) & (frame != clear) if clear is not None else None
        box = bounding_box(changed if vanishing is None else changed | vanishing | (number == 0))
        disposal = KEEP if vanishing is None or not vanishing.any() else CLEAR
        indices = frame[box]
        if colors is not None and strings is None and not changed.any():
            # One transparent pixel needs no table of its own.
            indices, colors = np.zeros_like(indices), None
        yield Patch(indices, changed[box], box, delay, disposal, colors, strings)
        screen[box] = (clear or 0) if disposal == CLEAR else frame[box]


def _encode(patch: Patch, clear: int | None, entries: int) -> bytes:
    """A frame's blocks. An unchanged pixel is its own index or transparent, as suits LZW."""
    table = None if patch.colors is None else _table(patch.colors)
    if (strings := patch.strings) is not None:
        place = encoding.descriptor(strings.symbols.shape, strings.top, strings.left, table)
        codes = encoding.image_data(strings.symbols.ravel(), None, strings.bits, strings.period)
        return encoding.frame_control(patch.delay, KEEP, strings.hole) + place + codes
    entries = entries if table is None else len(table)
    transparent = _unused_index(patch, entries) if clear is None else clear
    indices = patch.indices.ravel()
    ways = [(indices, indices)]
    if transparent is not None and not patch.changed.all():
        holed = np.where(patch.changed.ravel(), indices, np.uint8(transparent))
        ways = [(holed, indices), (indices, holed)]
    place = encoding.descriptor(patch.indices.shape, patch.box[0].start, patch.box[1].start, table)
    codes = min((encoding.image_data(*way) for way in ways), key=len)
    return encoding.frame_control(patch.delay, patch.disposal, transparent) + place + codes


def _unused_index(patch: Patch, entries: int) -> int | None:
    """The lowest index that no changed pixel has, if any pixel is unchanged."""
    free = np.flatnonzero(np.bincount(patch.indices[patch.changed], minlength=entries) == 0)
    return int(free[0]) if len(free) and not patch.changed.all() else None
