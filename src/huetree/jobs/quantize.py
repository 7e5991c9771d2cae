"""Reducing one image to a palette of its own."""

from huetree.core.color import Space
from huetree.formats.color.distinct import without_needless_alpha
from huetree.formats.inputs import ImageSource
from huetree.jobs.palette_options import (
    Alpha,
    DitherLike,
    check_dither,
    check_plan,
    weights_for,
)
from huetree.palettes.fitting import quantize_pixels
from huetree.palettes.indexed import Indexed
from huetree.palettes.methods.base import Effort, Method
from huetree.palettes.palette import Palette, PaletteLike


def quantize(
    image: ImageSource,
    colors: int = 256,
    *,
    method: str | Method = "auto",
    space: Space | None = None,
    dither: DitherLike = None,
    effort: Effort = "normal",
    alpha: Alpha = "soft",
    locked: PaletteLike = (),
    weights: ImageSource | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Indexed:
    """Reduce an image to at most `colors` colours, from 1 to 4,096.

    Args:
        image: a path, a binary file, a PIL image, or an `(H, W)` or `(H, W, C)` array.
        method: a name in `methods.METHODS`, or an object such as `methods.KMeans(metric="l1")`.
        space: where error is measured. None is Oklab for "auto", and RGB for the other methods.
        dither: a strength of error diffusion from 0 to 1, or "ordered". With None, "auto" dithers
            where banding would show, and the other methods do not. Flat areas stay flat.
        effort: "fast", "normal" or "best".
        alpha: "soft" keeps partial transparency, and "binary" rounds it to on or off.
        locked: colours that stay exact and come first. They count among the `colors`.
        weights: how much each pixel matters, as an `(H, W)` array or a picture.
        seed: for a method's random choices, if it makes any.
        threads: how many to use, by default one a core. The result is the same for any number.

    >>> import numpy as np
    >>> ramp = np.tile(np.arange(256, dtype=np.uint8), (16, 1))
    >>> small = quantize(ramp, 4)
    >>> small.indices.shape, len(small.palette)
    ((16, 256), 4)
    """
    weighted = weights is not None
    plan = check_plan(colors, method, space, effort, alpha, locked, weighted, seed, threads)
    dither = check_dither(dither, plan.method.dither)
    picture = plan.load(image)
    whole = weights_for(picture, weights)
    buffers = quantize_pixels(picture.pixels, whole, plan.method, plan.request, dither)
    palette = Palette(without_needless_alpha(buffers.colors), picture.tags)
    return Indexed(buffers.indices, palette, picture.tags)
