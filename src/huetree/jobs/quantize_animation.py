"""Reducing an animation or a video to few colours."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import replace
from itertools import chain, cycle
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from huetree.animation.animation import Animation
from huetree.animation.frame_remapping import Remapping
from huetree.animation.frames import Frames
from huetree.animation.mosaic import Mosaic
from huetree.animation.packed_frames import MixedProfilesError, PackedFrames, as_pixels
from huetree.animation.reduction import Reduction
from huetree.animation.scenes import Scene, Scenes
from huetree.core.checks import check_choice, check_integer, check_number
from huetree.core.color import Space
from huetree.core.progress import Progress, reporting, stage
from huetree.formats.animation_writing import ANIMATED_FORMATS
from huetree.formats.color.distinct import with_alpha
from huetree.formats.inputs import ImageSource
from huetree.formats.picture import Picture
from huetree.formats.reading import MAX_PIXELS
from huetree.jobs.load_frames import has_timing, load_frames
from huetree.jobs.palette_options import (
    Alpha,
    DitherLike,
    Plan,
    check_dither,
    check_plan,
    load_weights,
    resized_weights,
    weights_for,
)
from huetree.jobs.quantize import quantize
from huetree.palettes.dithers import Nearest
from huetree.palettes.methods.base import Effort, Method
from huetree.palettes.palette import Palette, PaletteLike
from huetree.palettes.transparency import with_transparent_first
from huetree.resizing.framing import Background
from huetree.resizing.layout import SizeLike

DEFAULTS = {"colors": 256, "palettes": "one", **(quantize.__kwdefaults__ or {})}
BYTES_IN = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}


class Edits(TypedDict, total=False):
    """The options that go to `load_frames`."""

    fps: float | None
    resize: SizeLike | None
    background: Background | None
    start: float | None
    duration: float | None


class Options(Edits, total=False):
    """Those, and the options of a fit, whose defaults are those of `quantize`."""

    method: str | Method
    space: Space | None
    effort: Effort
    alpha: Alpha
    locked: PaletteLike
    transparent_first: bool
    weights: ImageSource | None
    seed: int


def quantize_animation(
    source: ImageSource | Iterable[ImageSource],
    colors: int = 256,
    *,
    quality: float | None = None,
    max_size: int | str | None = None,
    format: str = "gif",
    palette: PaletteLike | None = None,
    palettes: Literal["one", "scenes"] = "one",
    dither: DitherLike = None,
    durations: float | Sequence[float] | None = None,
    plays: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Animation:
    """Reduce all frames to few colours. A pixel that did not change before does not change after.

    Args:
        source: an animation or a video as a path or a binary file; a PIL image; the frames, as any
            iterable of images or an `(N, H, W, C)` array; or what `load_frames` returns.
        quality: give the fewest bytes with which every frame reaches this perceptual score.
        max_size: give the best looks within so many bytes, as a number or like "5MB".
        format: the one that `max_size` is for.
        palette: paint with these colours, as `remap` does, in place of fitting a palette.
        palettes: "scenes" fits a palette to each scene where that pays, for a GIF.
        durations: milliseconds, for all frames or for each. None keeps the file's, or gives 100.
        plays: how many times it runs, with 0 for ever. None keeps the file's, or gives 0.
        options: `fps`, `resize`, `background`, `start` and `duration`, as in `load_frames`, and the
            other options of `quantize`. `weights` hold for every frame, and are resized with them.
            For a GIF of frames with soft edges, pass `alpha="binary"`.

    >>> frames = [np.full((8, 8, 3), level, np.uint8) for level in (0, 100, 200)]
    >>> animation = quantize_animation(frames, 16, durations=40)
    >>> animation, animation.durations
    (<Animation 8×8, 3 frames, 3 colours>, (40.0, 40.0, 40.0))
    """
    edits, fit = _parted(options)
    weights, space, effort = fit.pop("weights"), fit["space"], fit["effort"]
    if palette is not None:
        _check_no_fit(fit | {"colors": colors, "palettes": palettes}, weights)
        palette = palette if isinstance(palette, Palette) else Palette(palette)
        palette = with_transparent_first(palette) if fit["transparent_first"] else palette
    if fit["alpha"] == "keep":
        raise ValueError('`alpha="keep"` is for still textures: drop it for an animation')
    check_one_goal(quality, max_size)
    plan = check_plan(colors, weighted=weights is not None, threads=threads, **fit)
    may_cut = check_choice("palettes", palettes, ("one", "scenes")) == "scenes"
    quality = None if quality is None else check_number("quality", quality, 0, 100)
    most_bytes = None if max_size is None else check_byte_count(max_size)
    check_choice("format", format, ANIMATED_FORMATS)
    if weights is not None and edits["resize"] is not None:
        weights, edits["resize"] = resized_weights(weights, edits["resize"], MAX_PIXELS)
    if durations is not None and not has_timing(source):
        # These are the times that the edits go by.
        source, durations = _with_durations(load_frames(source), durations), None
    frames = load_frames(source, threads=threads, **edits)
    if plays is not None:
        frames = replace(frames, plays=check_integer("plays", plays, 0, 65535))
    if durations is not None:
        frames = _with_durations(frames, durations)

    def reduce(frames: Frames) -> Animation:
        packed_frames = PackedFrames(frames, plan.load, plan.options.threads)
        if palette is not None:
            reduction = _on_palette(packed_frames, plan, palette, space, dither)
        else:
            style = check_dither(dither, plan.method.default_dither(effort))
            remapping = Remapping(style, plan.options.space, plan.options.threads)
            given = None if weights is None else load_weights(weights)
            whole = None if given is None else weights_for(Picture(given), given)
            reduction = Reduction(
                packed_frames, plan.method, plan.options, remapping, whole, may_cut
            )
        if most_bytes is not None:
            return _within(reduction, most_bytes, format, effort)
        return reduction.at() if quality is None else _scoring(reduction, quality)

    with reporting(progress):
        try:
            return reduce(frames)
        except MixedProfilesError:
            return reduce(frames.to_srgb())


def _parted(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """All the edits and all the options of the fit, with defaults for those not given."""
    if unknown := sorted(options.keys() - Options.__annotations__):
        raise TypeError(f"quantize_animation() got an unexpected keyword argument {unknown[0]!r}")
    fit = {name: options.get(name, DEFAULTS.get(name)) for name in Options.__annotations__}
    return {name: fit.pop(name) for name in Edits.__annotations__}, fit


def check_one_goal(quality: object, max_size: object) -> None:
    if quality is not None and max_size is not None:
        raise ValueError("`quality` and `max_size` each settle the result: give one of them")


def check_byte_count(size: object) -> int:
    """A number of bytes, from a number or from a text such as "5MB" or "800 KiB"."""
    if not isinstance(size, str):
        return check_integer("max_size", size, 1)
    found = re.fullmatch(r"(\d*\.?\d+) ?([kmg]i?|)b?", size.lower())
    if not found or (count := int(float(found[1]) * BYTES_IN[found[2]])) < 1:
        raise ValueError(f"max_size must be like 5MB, 800kB or 250000, not {size!r}")
    return count


def _scoring(reduction: Reduction, quality: float) -> Animation:
    animation, score, _ = reduction.for_quality(quality)
    if score < quality:
        warnings.warn(
            f"the worst frame scores {score:.1f} at best, not {quality:g}: lower `quality`",
            stacklevel=4,
        )
    return animation


def _within(reduction: Reduction, most_bytes: int, format: str, effort: Effort) -> Animation:
    def size_of(animation: Animation) -> int:
        pieces = animation.stream(format, effort=effort, threads=reduction.options.threads)
        return sum(map(len, pieces))

    animation, size, _ = reduction.for_size(most_bytes, size_of)
    if size > most_bytes:
        # Bytes fall more slowly than the area does, as the detail gets denser.
        width = max(int(reduction.packed_frames.shape[1] * (most_bytes / size) ** 0.8), 1)
        raise ValueError(
            f"the smallest version has {size:,.0f} bytes, over `max_size` of {most_bytes:,}: "
            f"try `resize={width}` or less, a lower `fps` or a shorter `duration`"
        )
    return animation


def _on_palette(
    packed_frames: PackedFrames, plan: Plan, given: Palette, space: Space | None, dither: DitherLike
) -> Reduction:
    """A given palette paints as in `remap`, once a pass has found what alphas it must show."""
    from huetree.jobs.remap import blank_buffers, remap

    threads = packed_frames.threads
    if given.tags != next(iter(packed_frames.frames)).tags.colors:
        packed_frames = PackedFrames(packed_frames.frames.to_srgb(), packed_frames.load, threads)
    mosaic, stand_in = Mosaic(None), packed_frames.stand_in()
    with stage(0.2):
        for frame in chain([] if stand_in is None else [stand_in], packed_frames):
            mosaic.add(frame, np.ones(len(frame), bool))
    sample = Picture(as_pixels(mosaic.picture()[0]), packed_frames.tags)
    colors = with_alpha(blank_buffers(sample, given, "oklab", threads)[1].colors)

    def remapped(pixels: NDArray[np.uint8]) -> NDArray[Any]:
        picture = Picture(pixels, packed_frames.tags)
        return remap(picture, given, space=space, dither=dither, threads=threads).indices

    # A fitted palette brings its own dither and space.
    style = check_dither(dither, getattr(given, "dither", Nearest()))
    remapping = Remapping(style, space or getattr(given, "space", "oklab"), threads, remap=remapped)
    fitted = Scenes([Scene(0, colors, mosaic.excerpt())])
    return Reduction(packed_frames, plan.method, plan.options, remapping, given=fitted)


def _check_no_fit(options: dict[str, Any], weights: object) -> None:
    of_a_fit = "colors", "method", "effort", "seed", "palettes"
    idle, locked = [name for name in of_a_fit if options[name] != DEFAULTS[name]], options["locked"]
    if locked is not None and (not isinstance(locked, Sized) or len(locked)):
        idle.append("locked")
    if weights is not None:
        idle.append("weights")
    if idle:
        raise ValueError(f"`palette` is used as it is, with no fit: drop `{'`, `'.join(idle)}`")


def _with_durations(frames: Frames, durations: Any) -> Frames:
    is_each = np.ndim(durations) == 1
    each = [check_number("a duration", one, 0) for one in (durations if is_each else [durations])]
    if is_each and len(each) != (count := len(frames)):
        raise ValueError(f"there are {count} frames and {len(each)} durations: give one for each")
    return replace(frames, timed=lambda: zip(frames, cycle(each)), milliseconds=None)
