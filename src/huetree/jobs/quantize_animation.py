"""Reducing an animation to one palette."""

from collections.abc import Iterable, Sequence, Sized
from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np

from huetree.animation.animation import Animation
from huetree.animation.stack import FrameStack
from huetree.core.checks import check_choice, check_integer, check_number
from huetree.core.color import Space
from huetree.formats.inputs import ImageSource
from huetree.jobs.load_frames import load_frames
from huetree.jobs.palette_options import Alpha, DitherLike, check_dither, load_weights
from huetree.jobs.quantize import quantize
from huetree.jobs.remap import remap
from huetree.palettes.dithers import Nearest
from huetree.palettes.methods.base import Effort, Method
from huetree.palettes.palette import PaletteLike
from huetree.palettes.transparency import on_or_off


def quantize_animation(
    source: ImageSource | Iterable[ImageSource],
    colors: int = 256,
    *,
    palette: PaletteLike | None = None,
    durations: float | Sequence[float] | None = None,
    plays: int | None = None,
    method: str | Method = "auto",
    space: Space | None = None,
    dither: DitherLike = None,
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
            list of images or an `(N, H, W, C)` array; or what `load_frames` returns.
        palette: paint with these colours, as `remap` does, in place of fitting a palette.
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
    frames = load_frames(source)
    timing: dict[str, Any] = {}
    if durations is not None:
        timing["durations"] = _check_durations(durations, len(frames))
    if plays is not None:
        timing["plays"] = check_integer("plays", plays, 0, 65535)
    fit: dict[str, Any] = {"colors": colors, "method": method, "effort": effort, "seed": seed}
    if palette is not None:
        _check_no_fit(fit, locked, weights)
    # A fitted palette brings its own dither.
    period = check_dither(dither, getattr(palette, "dither", Nearest())).period

    stack = replace(FrameStack.of(frames), **timing)
    strip = stack.strip(period)
    if palette is None:
        repeated = None if weights is None else stack.repeat(load_weights(weights), period)
        fit.update(alpha=alpha, locked=locked, weights=repeated)
        return stack.animate(quantize(strip, **fit, space=space, dither=dither, threads=threads))
    if check_choice("alpha", alpha, ("soft", "binary")) == "binary":
        strip = replace(strip, pixels=on_or_off(strip.pixels))
    return stack.animate(remap(strip, palette, space=space, dither=dither, threads=threads))


def _check_no_fit(options: dict[str, Any], locked: Any, weights: object) -> None:
    defaults = signature(quantize_animation).parameters
    idle = [name for name, value in options.items() if value != defaults[name].default]
    if locked is not None and (not isinstance(locked, Sized) or len(locked)):
        idle.append("locked")
    if weights is not None:
        idle.append("weights")
    if idle:
        raise ValueError(f"`palette` is used as it is, with no fit: drop `{'`, `'.join(idle)}`")


def _check_durations(durations: Any, count: int) -> tuple[float, ...]:
    each = list(durations) if np.ndim(durations) == 1 else [durations] * count
    if len(each) != count:
        raise ValueError(f"there are {count} frames and {len(each)} durations: give one for each")
    return tuple(check_number("a duration", duration, 0) for duration in each)
