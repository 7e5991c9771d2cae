"""Reducing one image to a palette of its own."""

import warnings

import numpy as np
from numpy.typing import NDArray

from huetree.core.checks import check_number
from huetree.core.color import Space
from huetree.core.progress import Progress, reporting
from huetree.formats.color.distinct import without_needless_alpha
from huetree.formats.inputs import ImageSource
from huetree.formats.picture import Picture
from huetree.jobs.palette_options import (
    Alpha,
    DitherLike,
    check_dither,
    check_plan,
    weights_for,
)
from huetree.palettes.fitting import quantize_pixels
from huetree.palettes.indexed import Indexed
from huetree.palettes.methods.base import Effort, FitOptions, Method
from huetree.palettes.palette import Palette, PaletteLike
from huetree.palettes.remap_buffers import RemapBuffers


def quantize(
    image: ImageSource,
    colors: int = 256,
    *,
    quality: float | None = None,
    method: str | Method = "auto",
    space: Space | None = None,
    dither: DitherLike = None,
    effort: Effort = "normal",
    alpha: Alpha = "soft",
    locked: PaletteLike = (),
    transparent_first: bool = False,
    weights: ImageSource | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Indexed:
    """Reduce an image to at most `colors` colours, from 1 to 4,096.

    Args:
        image: a path, a binary file, a PIL image, or an `(H, W)` or `(H, W, C)` array.
        method: a name in `methods.METHODS`, or an object such as `methods.KMeans(metric="l1")`.
        quality: give the fewest bytes that reach this perceptual score (SSIMULACRA2), with at most
            `colors`. 70 is good, and 90 all but identical.
        space: where colours are clustered. None is Oklab for "auto", and RGB for other methods.
        dither: a strength of error diffusion from 0 to 1; a name such as "atkinson", "blue-noise",
            "ordered" or "bayer4"; a bool; one of Pillow's `Image.Dither`; or an object from
            `dithers`. With None, "auto" optimises entries and pixels together for looks, and the
            other methods do not dither. Flat areas stay flat.
        effort: "fast", "normal" or "best".
        alpha: "soft" keeps partial transparency, and "binary" rounds it to on or off. "keep" also
            keeps the colour under alpha 0, for textures that will be filtered.
        locked: colours that stay exact and come first. They count among the `colors`.
        transparent_first: index 0 is transparent, even in an opaque image. It counts too.
        weights: how much each pixel matters, as an `(H, W)` array or a picture.
        seed: for a method's random choices, if it makes any.
        threads: how many to use, by default one a core. The result is the same for any number.
        progress: is called with the share that is done, and cancels by raising.

    >>> import numpy as np
    >>> ramp = np.tile(np.arange(256, dtype=np.uint8), (16, 1))
    >>> small = quantize(ramp, 4)
    >>> small.indices.shape, len(small.palette)
    ((16, 256), 4)
    """
    weighted = weights is not None
    plan = check_plan(
        colors, method, space, effort, alpha, locked, weighted, seed, threads, transparent_first
    )
    dither = check_dither(dither, plan.method.default_dither(effort))
    quality = None if quality is None else check_number("quality", quality, 0, 100)
    with reporting(progress):
        picture = plan.load(image)
        whole = weights_for(picture, weights)

        def reduce(pixels: NDArray[np.uint8], options: FitOptions) -> RemapBuffers:
            if quality is None:
                return quantize_pixels(pixels, whole, plan.method, options, dither)
            from huetree.palettes.size_search import fewest_bytes

            found = fewest_bytes(
                Picture(pixels, picture.tags), whole, plan.method, options, dither, quality
            )
            if found.score < quality:
                warnings.warn(
                    f"{options.colors} colours score {found.score:.1f}, not {quality:g}: "
                    "lower `quality`, or raise `colors` or `effort`",
                    stacklevel=3,
                )
            return found.buffers

        if alpha == "keep" and picture.has_alpha:
            from huetree.palettes.textures import quantize_texture

            buffers = quantize_texture(picture.pixels, plan.options, reduce)
        else:
            buffers = reduce(picture.pixels, plan.options)
    palette = Palette(without_needless_alpha(buffers.colors), picture.tags)
    return Indexed(
        buffers.indices,
        palette,
        picture.tags,
        transparent_entry="first" if transparent_first else None,
    )
