"""Any kind of animation as a stream of frames."""

import io
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from huetree.animation.animation import Animation
from huetree.animation.frames import Frames
from huetree.core.checks import check_integer
from huetree.formats.inputs import ImageSource, is_file, is_pil, load
from huetree.formats.picture import Picture
from huetree.formats.reading import (
    MAX_FRAMES,
    MAX_PIXELS,
    FileSource,
    ImageFile,
    marked_private,
    name_of,
    open_image,
)

# For frames that come without timing, in milliseconds.
DEFAULT_DURATION = 100.0


def load_frames(
    source: ImageSource | Iterable[ImageSource], *, max_pixels: int = MAX_PIXELS
) -> Frames:
    """The frames of an animation, for a loop, `fit_palette` or `quantize_animation`.

    `source` is a file, a PIL image, a list of images or an `(N, H, W, C)` array. A file's frames
    are decoded one at a time on each pass, and a still image is one frame. All frames of a file
    count towards `max_pixels`.

    >>> frames = load_frames(np.zeros((3, 8, 8, 3), np.uint8))
    >>> [(frame.pixels.shape, duration) for frame, duration in frames.timed()][0], len(frames)
    (((8, 8, 3), 100.0), 3)
    """
    max_pixels = check_integer("max_pixels", max_pixels, 1)
    given: Any = source
    if isinstance(given, Frames):
        return given
    if isinstance(given, ImageFile):
        return Frames.of_file(given)
    if is_file(given):
        return _of_file(given, max_pixels)
    if is_pil(given):
        gif = _file_of_gif(given)
        return _of_pil(given) if gif is None else _of_file(gif, max_pixels)
    if isinstance(given, Animation):
        frames = _of_images(given.frames, given.durations, given.plays, max_pixels)
        return replace(frames, stand_in=None if given.stand_in is None else load(given.stand_in))
    if isinstance(given, bytes) or not isinstance(given, Iterable):
        raise TypeError(f"an animation is a file or a list of frames, not {type(given).__name__}")
    if isinstance(given, np.ndarray) and given.ndim != 4:
        raise ValueError(f"an array of frames has shape (N, H, W, C), not {given.shape}")
    images = list(given)
    check_integer("the number of frames", len(images), 1, MAX_FRAMES)
    return _of_images(images, [DEFAULT_DURATION] * len(images), 0, max_pixels)


def _of_file(source: FileSource, max_pixels: int) -> Frames:
    # An open file may be a pipe, or be closed before the last pass.
    data = None if isinstance(source, str | os.PathLike) else source.read()

    def reopen() -> Any:
        return open_image(source if data is None else io.BytesIO(data), max_pixels, name_of(source))

    def timed() -> Iterator[tuple[Picture, float]]:
        with reopen() as file:
            for picture, duration in file.frames():
                yield marked_private(picture, source), duration

    with reopen() as file:
        return replace(Frames.of_file(file), timed=timed)


def _file_of_gif(image: Any) -> io.BytesIO | None:
    """The open file behind an animated GIF, whose frames Pillow would compose wrongly."""
    file = getattr(image, "_fp", None) if image.format == "GIF" else None
    if not isinstance(file, io.IOBase) or file.closed or not image.is_animated:
        return None
    position = file.tell()
    file.seek(0)
    data = file.read()
    file.seek(position)
    return io.BytesIO(data)


def _of_pil(image: Any) -> Frames:
    from huetree.formats.codecs.pillow import PillowDecoder

    decoder, shown = PillowDecoder(image), image.tell()

    def timed() -> Iterator[tuple[Picture, float]]:
        try:
            yield from decoder.frames()
        finally:
            image.seek(shown)

    stand_in = decoder.stand_in()
    image.seek(shown)
    return Frames(timed, decoder.count, decoder.plays, stand_in)


def _of_images(
    images: Sequence[Any], durations: Sequence[float], plays: int, max_pixels: int
) -> Frames:
    def timed() -> Iterator[tuple[Picture, float]]:
        for image, duration in zip(images, durations, strict=True):
            yield load(image, max_pixels=max_pixels), duration

    return Frames(timed, len(images), plays)
