"""Reducing an animation to one palette."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from huetree.animation.animation import Animation
from huetree.animation.frames import Frames
from huetree.core.checks import check_integer, check_number
from huetree.core.color import Space
from huetree.formats.inputs import ImageSource, is_file, is_pil
from huetree.formats.reading import MAX_FRAMES, MAX_PIXELS, open_image
from huetree.jobs.palette_options import Alpha, load_weights
from huetree.jobs.quantize import quantize
from huetree.palettes.methods.base import Effort, Method
from huetree.palettes.palette import PaletteLike

# For frames that come without timing, in milliseconds.
DEFAULT_DURATION = 100.0


def quantize_animation(
    source: ImageSource | Iterable[ImageSource],
    colors: int = 256,
    *,
    durations: float | Sequence[float] | None = None,
    plays: int | None = None,
    method: str | Method = "auto",
    space: Space | None = None,
    dither: float | Literal["ordered"] | None = None,
    effort: Effort = "normal",
    alpha: Alpha = "soft",
    locked: PaletteLike = (),
    weights: ImageSource | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Animation:
    """Reduce all frames to one palette. A pixel that did not change before does not change after.

    Args:
        source: a GIF, APNG or WebP as a path, a binary file or a PIL image; or the frames, as a
            list of images or an `(N, H, W, C)` array.
        durations: milliseconds, for all frames or for each. None keeps the file's, or gives 100.
        plays: how many times it runs, with 0 for ever. None keeps the file's, or gives 0.
        weights: one `(H, W)` array or picture, for every frame.

    The other options are those of `quantize`. For a GIF of frames with soft edges, pass
    `alpha="binary"`.

    >>> frames = [np.full((8, 8, 3), level, np.uint8) for level in (0, 100, 200)]
    >>> animation = quantize_animation(frames, 16, durations=40)
    >>> animation, animation.durations
    (<Animation 8×8, 3 frames, 3 colours>, (40.0, 40.0, 40.0))
    """
    footage = _load(source)
    if durations is not None:
        footage = replace(footage, durations=_check_durations(durations, len(footage.pixels)))
    if plays is not None:
        footage = replace(footage, plays=check_integer("plays", plays, 0, 65535))
    strip = quantize(
        footage.strip(dither),
        colors,
        method=method,
        space=space,
        dither=dither,
        effort=effort,
        alpha=alpha,
        locked=locked,
        weights=None if weights is None else footage.repeat(load_weights(weights), dither),
        seed=seed,
        threads=threads,
    )
    return footage.animate(strip)


def _load(source: Any) -> Frames:
    if is_file(source):
        with open_image(source, MAX_PIXELS) as file:
            return Frames.of_file(file)
    if is_pil(source):
        from huetree.formats.codecs.pillow import PillowDecoder

        shown, decoder = source.tell(), PillowDecoder(source)
        try:
            return Frames.of_frames(decoder.frames(), decoder.count, decoder.plays)
        finally:
            source.seek(shown)
    if isinstance(source, Animation):
        return Frames.of_frames(
            zip(source.frames, source.durations, strict=True), len(source), source.plays
        )
    if isinstance(source, bytes) or not isinstance(source, Iterable):
        raise TypeError(f"an animation is a file or a list of frames, not {type(source).__name__}")
    if isinstance(source, np.ndarray) and source.ndim != 4:
        raise ValueError(f"an array of frames has shape (N, H, W, C), not {source.shape}")
    frames = list(source)
    check_integer("the number of frames", len(frames), 1, MAX_FRAMES)
    return Frames.of_frames(((frame, DEFAULT_DURATION) for frame in frames), len(frames), 0)


def _check_durations(durations: Any, count: int) -> tuple[float, ...]:
    each = list(durations) if np.ndim(durations) == 1 else [durations] * count
    if len(each) != count:
        raise ValueError(f"there are {count} frames and {len(each)} durations: give one for each")
    return tuple(check_number("a duration", duration, 0) for duration in each)
