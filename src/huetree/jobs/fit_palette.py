"""One palette for any number of images."""

from collections.abc import Iterable, Iterator, Sized
from dataclasses import replace
from typing import Any

from huetree.core.color import Space
from huetree.core.progress import Progress, reporting, stage
from huetree.formats.color.distinct import without_needless_alpha
from huetree.formats.inputs import ImageSource, is_dask, is_file, is_pil
from huetree.formats.picture import Picture
from huetree.jobs.palette_options import (
    Alpha,
    DitherLike,
    Plan,
    check_dither,
    check_plan,
    load_weights,
)
from huetree.palettes.fitting import fit_colors
from huetree.palettes.methods.base import ColorStatistics, Effort, Method
from huetree.palettes.palette import FittedPalette, Palette, PaletteLike


def fit_palette(
    images: ImageSource | Iterable[ImageSource],
    colors: int = 256,
    *,
    method: str | Method = "auto",
    space: Space | None = None,
    dither: DitherLike = None,
    effort: Effort = "normal",
    alpha: Alpha = "soft",
    locked: PaletteLike = (),
    transparent_first: bool = False,
    weights: ImageSource | Iterable[ImageSource] | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Palette:
    """Fit one sRGB palette to an image, or to a list or iterator of them.

    Images are read one at a time, so memory does not grow with their number, and a Dask array
    chunk by chunk. `weights` holds an array or picture for each image.
    The palette is made for `dither`, which is then the default of `remap` on it: with 0, each entry
    is the mean of its pixels. The other options are those of `quantize`.

    >>> import numpy as np
    >>> red = np.full((4, 4, 3), (255, 0, 0), np.uint8)
    >>> blue = np.full((2, 2, 3), (0, 0, 255), np.uint8)
    >>> fit_palette([red, blue], 8, locked=["#ffffff"]).hex()
    ['#ffffff', '#0000ff', '#ff0000']
    """
    weighted = weights is not None
    plan = check_plan(
        colors, method, space, effort, alpha, locked, weighted, seed, threads, transparent_first
    )
    if alpha == "keep":
        raise ValueError('`alpha="keep"` needs a palette for each image: use `ht.quantize`')
    summaries = summarize_each(
        plan, each_image(images), None if weights is None else list(each_image(weights))
    )
    dither = check_dither(dither, plan.method.default_dither(effort))
    with reporting(progress):
        found = without_needless_alpha(
            fit_colors(summaries, plan.method, replace(plan.options, dither=dither))
        )
    return FittedPalette(found, plan.options.space, dither)


def each_image(images: Any) -> Iterable[Any]:
    """The images one by one. A 4-D array is a stack of them."""
    if is_file(images) or is_pil(images) or isinstance(images, Picture | bytes):
        return [images]
    if hasattr(images, "__array__"):
        return images if getattr(images, "ndim", 0) == 4 else [images]
    return images if isinstance(images, Iterable) else [images]


def summarize_each(
    plan: Plan, images: Iterable[Any], weights: list[Any] | None
) -> Iterator[ColorStatistics]:
    """The statistics of each image, read only when they are asked for."""
    peak = max((float(_weights(each).max()) for each in weights or ()), default=0)
    count = 0
    for count, image in enumerate(images, 1):
        if weights is not None and count > len(weights):
            break
        own = None if weights is None else _weights(weights[count - 1])
        # One more share is left for the fit, and an iterator is taken to have ten more images.
        with stage(1 / (len(images) - count + 2 if isinstance(images, Sized) else 12)):
            if is_dask(image):
                from huetree.jobs.chunked.palettes import summarize_chunks

                summary = summarize_chunks(plan, image, own, peak)
            else:
                summary = plan.summarize(image, own, peak)
        yield summary
    if weights is not None and count != len(weights):
        raise ValueError(f"there are {len(weights)} arrays of weights: give one for each image")


def _weights(weights: Any) -> Any:
    return weights if is_dask(weights) else load_weights(weights)
