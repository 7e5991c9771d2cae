"""Writing an animated WebP, frame by frame."""

import io
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import look_up
from huetree.core.file_bytes import FileBytes
from huetree.formats.color.distinct import with_alpha
from huetree.formats.indexed_frames import MOST_REPEATS, IndexedFrames, bounding_box, in_batches
from huetree.formats.picture import Tags
from huetree.formats.webp import chunks as webp
from huetree.formats.writing import encode_pixels, webp_options

# `(H, W)` packed colours, and their milliseconds.
Shown: TypeAlias = tuple[NDArray[np.uint32], int]

OPAQUE = 0xFF000000


def stream_webp(animation: IndexedFrames, effort: str, threads: int | None) -> Iterator[bytes]:
    """The file starts with its length, so the frames wait in a temporary one."""
    options = webp_options(animation.shape, animation.tags, effort)
    frames = _distinct_frames(animation)
    first = next(frames)
    if (second := next(frames, None)) is None:
        yield encode_pixels(_as_pixels(first[0]), animation.tags, "webp", effort=effort)
        return

    def encode(pair: Any) -> webp.Chunk:
        before, (frame, duration) = pair
        return b"ANMF", _frame(before and before[0], frame, duration, effort)

    pairs = pairwise(chain([None, first, second], frames))
    stored = webp.stored(in_batches(encode, pairs, animation.shape, threads))
    icc, exif = options.get("icc_profile"), options.get("exif", b"").removeprefix(b"Exif\0\0")
    flags = webp.IS_ANIMATED | webp.HAS_PROFILE * bool(icc) | webp.HAS_EXIF * bool(exif)
    flags |= webp.HAS_ALPHA * bool(with_alpha(animation.colors)[:, 3].min() < 255)
    chunks = [
        webp.canvas_chunk(flags, animation.shape[1], animation.shape[0]),
        (b"ICCP", icc or b""),
        (b"ANIM", webp.ANIMATION.pack(0, min(animation.plays, MOST_REPEATS))),
        *stored,
        (b"EXIF", exif),
    ]
    yield from webp.stream_file([(name, body) for name, body in chunks if len(body)])


def lossless_stream(pixels: NDArray[np.uint8], effort: str) -> bytes:
    """The body of a VP8L chunk."""
    still = FileBytes(io.BytesIO(encode_pixels(pixels, Tags(), "webp", effort=effort)))
    return dict(webp.split_webp(still)[0])[b"VP8L"][:]


def _distinct_frames(animation: IndexedFrames) -> Iterator[Shown]:
    """A frame that equals the one before lengthens it."""
    held, lasts = None, 0
    for frame, duration in animation.in_ticks(1):
        if duration > webp.LONGEST_DURATION:
            raise ValueError("WebP cannot hold so long a frame: use PNG")
        colors = with_alpha(animation.colors if frame.colors is None else frame.colors)
        shown = look_up(np.ascontiguousarray(colors), frame.indices).view(np.uint32)[..., 0]
        is_full = lasts + duration > webp.LONGEST_DURATION
        if held is not None and (is_full or not np.array_equal(shown, held)):
            yield held, lasts
            lasts = 0
        held, lasts = shown, lasts + duration
    assert held is not None
    yield held, lasts


def _frame(
    before: NDArray[np.uint32] | None, frame: NDArray[np.uint32], duration: int, effort: str
) -> bytes:
    """The rectangle that has changed, whole or with holes where it has not, as is smaller."""
    changed = np.ones(frame.shape, bool) if before is None else frame != before
    rows, columns = (slice(span.start & ~1, span.stop) for span in bounding_box(changed))
    patch, changed = frame[rows, columns], changed[rows, columns]
    ways = {webp.REPLACES: patch}
    if not changed.all() and (patch[changed] >= OPAQUE).all():
        ways[0] = patch * changed
    streams = {flags: lossless_stream(_as_pixels(way), effort) for flags, way in ways.items()}
    flags, stream = min(streams.items(), key=lambda way: len(way[1]))
    height, width = patch.shape
    header = webp.FrameHeader(columns.start, rows.start, width, height, duration, flags)
    return b"".join([header.encode(), *webp.stream_chunks([(b"VP8L", stream)])])


def _as_pixels(colors: NDArray[np.uint32]) -> NDArray[np.uint8]:
    return np.ascontiguousarray(colors)[..., None].view(np.uint8)
