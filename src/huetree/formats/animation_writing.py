"""Writing frames on one palette as GIF, APNG or WebP. Only what changes is stored."""

import io
import struct
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spread
from huetree.formats.color.distinct import with_alpha
from huetree.formats.gif import blocks as gif
from huetree.formats.picture import Tags
from huetree.formats.png import chunks, encoding
from huetree.formats.writing import MAX_INDEXED_COLORS, palette_for, webp_options

Box: TypeAlias = tuple[slice, slice]

ANIMATED_FORMATS = ("gif", "png", "webp")
LONGEST_DELAY = MOST_REPEATS = 65535
# Browsers show a frame of this many milliseconds, or fewer, for a tenth of a second.
TOO_BRIEF = 10
REPLACE, BLEND = 0, 1


@dataclass(frozen=True, eq=False)
class IndexedFrames:
    """`(H, W)` frames of indices into `colors`, each shown for its duration in milliseconds."""

    frames: Sequence[NDArray[Any]]
    colors: NDArray[np.uint8]
    durations: Sequence[float]
    # 0 is for ever.
    plays: int
    tags: Tags


def encode_animation(
    film: IndexedFrames, format: str, effort: str = "normal", threads: int | None = None
) -> bytes:
    if format not in ANIMATED_FORMATS:
        raise ValueError(f"{format.upper()} cannot hold an animation: use GIF, PNG or WebP")
    if format != "webp" and len(film.colors) > MAX_INDEXED_COLORS:
        raise ValueError(
            f"an animated {format.upper()} holds {MAX_INDEXED_COLORS} colours, "
            f"not {len(film.colors)}: use WebP"
        )
    colors, tags = palette_for(film.colors, film.tags, format)
    film = replace(film, colors=colors, tags=tags)
    if format == "webp":
        return _encode_webp(film, effort)
    return _encode_gif(film, threads) if format == "gif" else _encode_apng(film, effort, threads)


def _box_of(mask: NDArray[np.bool_]) -> Box:
    """The least rectangle round the true pixels. A frame needs one pixel even if there are none."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    if not len(rows):
        return slice(0, 1), slice(0, 1)
    return slice(int(rows[0]), int(rows[-1]) + 1), slice(int(columns[0]), int(columns[-1]) + 1)


def _ticks(durations: Sequence[float], milliseconds: int) -> list[int]:
    """Durations in whole ticks, rounded so that the errors do not add up."""
    ends = np.rint(np.cumsum([0, *durations]) / milliseconds).astype(int)
    least = TOO_BRIEF // milliseconds + 1
    ticks = np.where(np.array(durations) > TOO_BRIEF, np.diff(ends).clip(least), np.diff(ends))
    if ticks.sum() > 1.01 * ends[-1]:
        warnings.warn(
            f"browsers show no frame of this format for under {least * milliseconds} ms, "
            "so the animation is slower: PNG keeps the timing",
            stacklevel=2,
        )
    return [int(count) for count in ticks]


def _encode_gif(film: IndexedFrames, threads: int | None) -> bytes:
    delays = _ticks(film.durations, 10)
    if max(delays) > LONGEST_DELAY or film.plays - 1 > MOST_REPEATS:
        raise ValueError("GIF cannot hold so long a frame or so many plays: use PNG")
    frames, clears = zip(
        *(gif.with_one_clear_entry(f, film.colors) for f in film.frames), strict=True
    )
    clear = clears[0]
    # Where a frame leaves the pixels that are on screen, it needs an index for "transparent".
    spare = [] if clear is not None or len(film.colors) == gif.MAX_COLORS else [[0, 0, 0]]
    table = np.array([*film.colors[:, :3], *spare], np.uint8)
    header = gif.screen(frames[0].shape, table, background=clear or 0)
    if film.plays != 1:
        header += b"!\xff\x0bNETSCAPE2.0\x03\x01" + struct.pack("<HB", max(film.plays - 1, 0), 0)

    pieces = []
    screen = np.full(frames[0].shape, -1 if clear is None else clear, np.int16)
    for number, frame in enumerate(frames):
        changed = frame != screen
        # A pixel can turn transparent only if the frame before it is wiped after its time.
        vanishing = (frames[(number + 1) % len(frames)] == clear) & (frame != clear)
        box = _box_of(changed | vanishing | (number == 0))
        disposal = gif.CLEAR if vanishing.any() else gif.KEEP
        pieces.append((frame[box], changed[box], box, delays[number], disposal))
        screen[box] = clear if disposal == gif.CLEAR else frame[box]

    def encode(piece: tuple[Any, Any, Box, int, int]) -> bytes:
        patch, changed, (rows, columns), delay, disposal = piece
        see_through = clear if clear is not None else _unused_index(patch, changed, len(table))
        ways = [(patch, patch)]
        if see_through is not None and not changed.all():
            holed = np.where(changed, patch, np.uint8(see_through))
            ways = [(holed, patch), (patch, holed)]
        blocks = (gif.image_block(way, rows.start, columns.start, other) for way, other in ways)
        return gif.frame_control(delay, disposal, see_through) + min(blocks, key=len)

    return b"".join([header, *spread(encode, pieces, threads), gif.TRAILER])


def _unused_index(patch: NDArray[np.uint8], changed: NDArray[np.bool_], count: int) -> int | None:
    """The lowest index that no changed pixel has, if any pixel is unchanged."""
    free = np.flatnonzero(np.bincount(patch[changed], minlength=count) == 0)
    return int(free[0]) if len(free) and not changed.all() else None


def _encode_apng(film: IndexedFrames, effort: str, threads: int | None) -> bytes:
    colors = with_alpha(film.colors)
    # A transparent entry lets a frame skip what is on screen, if it costs no more bits.
    depth = encoding.index_depth(len(colors))
    if colors[:, 3].min() > 0 and len(colors) < 1 << depth:
        colors = np.vstack([colors, np.zeros((1, 4), np.uint8)])
    clear = colors[:, 3].argmin().astype(np.uint8)

    def encode(number: int) -> tuple[Box, int, bytes]:
        frame = film.frames[number]
        changed = frame != film.frames[number - 1] if number else np.ones(frame.shape, bool)
        box = _box_of(changed)
        ways = {REPLACE: frame[box]}
        if number and colors[clear, 3] == 0 and (colors[frame[changed], 3] == 255).all():
            ways[BLEND] = np.where(changed[box], frame[box], clear)
        streams = {
            blend: encoding.deflate_indices(way, depth, effort, 1) for blend, way in ways.items()
        }
        return box, *min(streams.items(), key=lambda item: len(item[1]))

    animated = [(b"acTL", struct.pack(">II", len(film.frames), film.plays))]
    encoded = spread(encode, range(len(film.frames)), threads)
    for number, ((rows, columns), blend, stream) in enumerate(encoded):
        size = columns.stop - columns.start, rows.stop - rows.start
        delay = _as_fraction(film.durations[number])
        # Controls and data share one sequence, in which the first frame's data has no place.
        fields = max(2 * number - 1, 0), *size, columns.start, rows.start, *delay, 0, blend
        animated.append((b"fcTL", chunks.FRAME_CONTROL.pack(*fields)))
        animated.append(
            (b"fdAT", (2 * number).to_bytes(4) + stream) if number else (b"IDAT", stream)
        )
    body = [*encoding.palette_chunks(colors), *animated]
    return encoding.assemble(film.frames[0].shape, depth, chunks.INDEXED, film.tags, body)


def _as_fraction(milliseconds: float) -> tuple[int, int]:
    """Seconds as a ratio of two 16-bit numbers."""
    seconds = Fraction(milliseconds) / 1000
    if seconds > LONGEST_DELAY:
        raise ValueError(f"no frame can last longer than {LONGEST_DELAY:,} seconds")
    return seconds.limit_denominator(LONGEST_DELAY // (int(seconds) + 1) or 1).as_integer_ratio()


def _encode_webp(film: IndexedFrames, effort: str) -> bytes:
    from PIL import Image

    options = webp_options(film.frames[0].shape, film.tags, effort)
    first, *rest = (Image.fromarray(film.colors[frame]) for frame in film.frames)
    file = io.BytesIO()
    first.save(
        file,
        "webp",
        save_all=True,
        append_images=rest,
        duration=_ticks(film.durations, 1),
        loop=min(film.plays, MOST_REPEATS),
        minimize_size=True,
        **options,
    )
    return file.getvalue()
