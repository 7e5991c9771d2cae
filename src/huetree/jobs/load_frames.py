"""Any kind of animation as a stream of frames."""

import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import IO, Any, cast

import numpy as np

from huetree.animation.animation import Animation
from huetree.animation.editing import Edit, no_briefer_than, on_timeline
from huetree.animation.frames import Frames
from huetree.animation.spool import Spool
from huetree.core.checks import check_integer, check_threads
from huetree.core.file_bytes import Spooled, pieces_of
from huetree.formats.decoder import DEFAULT_DURATION
from huetree.formats.errors import ImageError
from huetree.formats.indexed_frames import TOO_BRIEF
from huetree.formats.inputs import ImageSource, is_file, is_pil, load, load_for_palette
from huetree.formats.picture import Picture
from huetree.formats.reading import (
    MAX_FRAMES,
    MAX_PIXELS,
    SIGNATURE_BYTES,
    FileSource,
    identify_video,
    marked_private,
    name_of,
    open_binary,
    open_image,
)
from huetree.formats.video.clip import Clip
from huetree.formats.video.streams import Copy
from huetree.resizing.framing import Background, Framing
from huetree.resizing.layout import SizeLike

# Browsers slow a GIF of briefer frames, so a faster video loses some. In milliseconds.
BRIEFEST_VIDEO_FRAME = 20.0


def load_frames(
    source: ImageSource | Iterable[ImageSource],
    *,
    fps: float | None = None,
    resize: SizeLike | None = None,
    background: Background | None = None,
    start: float | None = None,
    duration: float | None = None,
    max_pixels: int = MAX_PIXELS,
    threads: int | None = None,
) -> Frames:
    """The frames of an animation or a video, for a loop, `fit_palette` or `quantize_animation`.

    A file's frames are decoded one at a time on each pass, and a still image is one frame.

    Args:
        source: a file, a PIL image, any iterable of images, or an `(N, H, W, C)` array.
        fps: frames a second. Frames are dropped to reach it or, if they have no timing, shown so.
        resize, background: as in `resize`, such as 480, "480x270:fill" or "50%".
        start, duration: the part to keep, in seconds.
        max_pixels: the limit for one frame.
        threads: how many decode a video, by default one a core.

    >>> frames = load_frames(np.zeros((3, 8, 8, 3), np.uint8))
    >>> [(frame.pixels.shape, duration) for frame, duration in frames.timed()][0], len(frames)
    (((8, 8, 3), 100.0), 3)
    """
    max_pixels, threads = check_integer("max_pixels", max_pixels, 1), check_threads(threads)
    edit = Edit.of(fps, start, duration, Framing.of(resize, background, max_pixels))
    given: Any = source
    if is_pil(given):
        given = _file_of_gif(given) or given
    if is_file(given):
        return frames_of_file(_reopener(given), name_of(given), edit, max_pixels, threads)
    return _edited(_of_object(given, edit.interval or DEFAULT_DURATION, max_pixels), edit)


def has_timing(source: object) -> bool:
    """Whether it is one animation, as against images that are to be the frames of one."""
    return is_file(source) or is_pil(source) or isinstance(source, Frames | Animation)


def frames_of_file(
    reopen: Callable[[], FileSource],
    name: str,
    edit: Edit,
    max_pixels: int,
    threads: int | None = None,
) -> Frames:
    """The frames of a file that `reopen` gives from its start for each pass."""
    with open_binary(reopen()) as binary:
        if demuxer := identify_video(binary.read(SIGNATURE_BYTES)):
            return _of_video(reopen, binary, Clip(name, demuxer, max_pixels, threads), edit)

    def timed() -> Iterator[tuple[Picture, float]]:
        with open_image(source := reopen(), max_pixels, name) as file:
            file.reported.update(reported)
            for picture, duration in file.frames():
                reported.update(file.reported)
                if not file.decoder.is_timed:
                    duration = edit.interval or duration
                elif edit.retimes and duration <= TOO_BRIEF and not file.decoder.is_piped:
                    # So long a browser shows it, which is what a user then cuts by.
                    duration = DEFAULT_DURATION
                yield marked_private(picture, source), duration

    with open_image(reopen(), max_pixels, name) as file:
        file.check_size()
        frames, reported = replace(Frames.of_file(file), timed=timed), file.reported
    return _edited(frames, edit)


def _of_video(
    reopen: Callable[[], FileSource], binary: IO[bytes], clip: Clip, edit: Edit
) -> Frames:
    def timed() -> Iterator[tuple[Picture, float]]:
        with (
            open_binary(source := reopen()) as file,
            closing(clip.shots(file, edit.start)) as every,
        ):
            shots = edit.retimed(every)
            shots = shots if edit.interval else no_briefer_than(BRIEFEST_VIDEO_FRAME, shots)
            for number, (picture, duration) in enumerate(edit.resized_by_decoder(shots)):
                if number == MAX_FRAMES:
                    raise ImageError(
                        f"{clip.name}: over the limit of {MAX_FRAMES:,} frames: "
                        "lower `fps` or `duration`"
                    )
                yield marked_private(picture, source), duration

    whole = clip.milliseconds(binary)
    return Frames(timed, None, milliseconds=whole and max(min(whole, edit.end) - edit.start, 0))


def _reopener(source: FileSource) -> Callable[[], FileSource]:
    if isinstance(source, str | os.PathLike) and not Path(source).is_fifo():
        return lambda: source
    # An open file may be a pipe, or be closed before the last pass.
    return Copy.of(source).open


def _edited(frames: Frames, edit: Edit) -> Frames:
    if edit == Edit():
        return frames

    def timed() -> Iterator[tuple[Picture, float]]:
        return edit.resized(edit.retimed(on_timeline(frames.timed())))

    stand_in = frames.stand_in and edit.framing.apply(frames.stand_in)
    return Frames(timed, None if edit.retimes else frames.count, frames.plays, stand_in)


def _of_object(given: Any, interval: float, max_pixels: int) -> Frames:
    if isinstance(given, Frames):
        return given
    if is_pil(given):
        return _of_pil(given)
    if isinstance(given, Animation):
        frames = _of_images(given.frames, given.durations, given.plays, max_pixels)
        return replace(frames, stand_in=None if given.stand_in is None else load(given.stand_in))
    if isinstance(given, bytes) or not isinstance(given, Iterable):
        raise TypeError(f"an animation is a file or a list of frames, not {type(given).__name__}")
    if isinstance(given, np.ndarray) and given.ndim != 4:
        raise ValueError(f"an array of frames has shape (N, H, W, C), not {given.shape}")
    if not isinstance(given, Sequence | np.ndarray):
        return _of_iterator(iter(given), interval, max_pixels)
    check_integer("the number of frames", len(given), 1, MAX_FRAMES)
    return _of_images(list(given), [interval] * len(given), 0, max_pixels)


def _of_iterator(images: Iterator[Any], interval: float, max_pixels: int) -> Frames:
    """Each image is copied to a spool when a pass first needs it, so its array may be reused."""
    spool = Spool()
    pictures: list[Picture] = []

    def timed() -> Iterator[tuple[Picture, float]]:
        for number in count():
            if number == len(pictures):
                try:
                    image = next(images)
                except StopIteration:
                    break
                picture = load_for_palette(image, max_pixels=max_pixels)
                spool.append(picture.pixels)
                pictures.append(Picture(np.empty(0), picture.tags))
                check_integer("the number of frames", len(pictures), 1, MAX_FRAMES)
            yield replace(pictures[number], pixels=spool[number]), interval
        check_integer("the number of frames", len(pictures), 1, MAX_FRAMES)

    return Frames(timed, None)


def _file_of_gif(image: Any) -> IO[bytes] | None:
    """The open file behind an animated GIF, whose frames Pillow would compose wrongly."""
    file = getattr(image, "_fp", None) if image.format == "GIF" else None
    if not isinstance(file, io.IOBase) or file.closed or not image.is_animated:
        return None
    position = file.tell()
    file.seek(0)
    data = Spooled(pieces_of(cast("IO[bytes]", file)))
    file.seek(position)
    return data.open()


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
