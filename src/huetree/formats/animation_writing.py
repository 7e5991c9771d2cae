"""Writing frames of indices as GIF, APNG or WebP. Only what changes is stored."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from huetree.formats.gif.animation import stream_gif
from huetree.formats.indexed_frames import IndexedFrame, IndexedFrames
from huetree.formats.picture import Tags
from huetree.formats.png.animation import stream_apng
from huetree.formats.writing import MAX_INDEXED_COLORS, palette_for

ANIMATED_FORMATS = ("gif", "png", "webp")


def check_animated(format: str) -> None:
    if format not in ANIMATED_FORMATS:
        raise ValueError(f"{format.upper()} cannot hold an animation: use GIF, PNG or WebP")


def stream_animation(
    animation: IndexedFrames, format: str, effort: str = "normal", threads: int | None = None
) -> Iterator[bytes]:
    """The file in pieces, for which frames are taken from their stream as they are needed."""
    check_animated(format)
    if format != "webp" and len(animation.colors) > MAX_INDEXED_COLORS:
        raise ValueError(
            f"an animated {format.upper()} holds {MAX_INDEXED_COLORS} colours, "
            f"not {len(animation.colors)}: use WebP"
        )
    colors, tags = palette_for(animation.colors, animation.tags, format)
    frames = map(partial(_for_format, animation.tags, format), animation.frames)
    animation = replace(animation, frames=frames, colors=colors, tags=tags)
    if format == "gif":
        return stream_gif(animation, threads)
    if format == "png":
        return stream_apng(animation, effort, threads)
    from huetree.formats.webp.animation import stream_webp

    return stream_webp(animation, effort, threads)


def _for_format(tags: Tags, format: str, frame: IndexedFrame) -> IndexedFrame:
    if frame.colors is None:
        return frame
    return frame._replace(colors=palette_for(frame.colors, tags, format)[0])
