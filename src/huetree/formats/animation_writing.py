"""Writing frames on one palette as GIF, APNG or WebP. Only what changes is stored."""

from collections.abc import Iterator
from dataclasses import replace

from huetree.formats.gif.animation import stream_gif
from huetree.formats.indexed_frames import IndexedFrames
from huetree.formats.png.animation import stream_apng
from huetree.formats.writing import MAX_INDEXED_COLORS, palette_for

ANIMATED_FORMATS = ("gif", "png", "webp")


def stream_animation(
    animation: IndexedFrames, format: str, effort: str = "normal", threads: int | None = None
) -> Iterator[bytes]:
    """The file in pieces, for which frames are taken from their stream as they are needed."""
    if format not in ANIMATED_FORMATS:
        raise ValueError(f"{format.upper()} cannot hold an animation: use GIF, PNG or WebP")
    if format != "webp" and len(animation.colors) > MAX_INDEXED_COLORS:
        raise ValueError(
            f"an animated {format.upper()} holds {MAX_INDEXED_COLORS} colours, "
            f"not {len(animation.colors)}: use WebP"
        )
    colors, tags = palette_for(animation.colors, animation.tags, format)
    animation = replace(animation, colors=colors, tags=tags)
    if format == "gif":
        return stream_gif(animation, threads)
    if format == "png":
        return stream_apng(animation, effort, threads)
    from huetree.formats.webp.animation import stream_webp

    return stream_webp(animation, effort)
