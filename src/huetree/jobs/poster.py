"""Flattening an image to a few colours without specks."""

from dataclasses import replace

import numpy as np

from huetree.core.checks import check_integer
from huetree.core.color import Space
from huetree.core.progress import Progress, reporting, stage
from huetree.formats.color.distinct import without_needless_alpha
from huetree.formats.inputs import ImageSource
from huetree.formats.picture import Picture
from huetree.jobs.palette_options import Plan, check_plan, weights_for
from huetree.jobs.remap import blank_buffers
from huetree.palettes.dithers import Nearest
from huetree.palettes.fitting import quantize_pixels
from huetree.palettes.methods import METHODS
from huetree.palettes.methods.base import Effort, Method
from huetree.palettes.palette import Palette, PaletteLike
from huetree.palettes.transparency import alpha_range
from huetree.posters.flattening import flatten, flatten_art
from huetree.posters.framed import FramedPicture, as_rgba
from huetree.posters.inks import find_flat_art
from huetree.posters.mixing import opaque_pixels
from huetree.posters.poster import Poster

COLORS = 12


def poster(
    image: ImageSource,
    colors: int = COLORS,
    *,
    min_area: int | None = None,
    palette: PaletteLike | None = None,
    method: str | Method = "auto",
    space: Space | None = None,
    effort: Effort = "normal",
    locked: PaletteLike = (),
    weights: ImageSource | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Poster:
    """Reduce an image to at most `colors` flat colours, without specks and ready to be traced.

    Flat art gets its true colours, and no more. Noise and texture go, and small details that stand
    clear of flat ground stay. Transparency is rounded to on or off.

    Args:
        min_area: a strict least size for 4-connected areas. A smaller one joins a neighbour or, if
            it is a strong detail, grows. Only an island or a hole in transparency stays smaller.
        palette: colours to use as they are, in place of a fit.

    The other options are those of `quantize`.

    >>> import numpy as np
    >>> image = np.full((40, 40), 200, np.uint8)
    >>> image[:, 20:], image[5, 5] = 30, 180
    >>> poster(image, 3, min_area=10).palette.hex()
    ['#1e1e1e', '#c8c8c8']
    """
    weighted = weights is not None
    plan = check_plan(colors, method, space, effort, "soft", locked, weighted, seed, threads)
    fixed = len(plan.options.locked)
    if min_area is not None:
        min_area = check_integer("min_area", min_area, 1)
    if palette is not None and (
        colors != COLORS or method != "auto" or effort != "normal" or fixed or weighted
    ):
        raise ValueError(
            "a palette is used as it is: drop colors, method, effort, locked and weights"
        )

    with reporting(progress):
        return _poster(plan.load(image), plan, palette, weights, min_area)


def _poster(
    picture: Picture,
    plan: Plan,
    palette: PaletteLike | None,
    weights: ImageSource | None,
    min_area: int | None,
) -> Poster:
    space, threads, fixed = plan.options.space, plan.options.threads, len(plan.options.locked)
    alpha = picture.pixels[..., -1] if alpha_range(picture.pixels)[0] < 255 else None
    if alpha is not None:
        # Hairlines would be strings of islands under a given `min_area`.
        opaque = alpha >= 128 if min_area else opaque_pixels(alpha)
        picture = replace(picture, pixels=picture.pixels.copy())
        picture.pixels[..., -1] = opaque * np.uint8(255)
    pixels, tags, given = picture.pixels, picture.tags, None
    if palette is not None:
        given, _, tags = blank_buffers(picture, Palette(palette), space, threads)
        pixels, fixed = given.pixels, len(given.colors)
    source = as_rgba(pixels)
    framed = FramedPicture.of(source, threads)
    if alpha is not None:
        source[..., 3] = alpha

    is_free = given is None and weights is None and plan.method == METHODS["auto"]()
    if is_free and (art := find_flat_art(framed, plan.options)):
        indices, found = flatten_art(framed, art, space, fixed, min_area)
    else:
        with stage(0.4):
            if given is None:
                whole = weights_for(picture, weights)
                buffers = quantize_pixels(pixels, whole, plan.method, plan.options, Nearest())
            else:
                Nearest().remap(buffers := given)
        indices, found = flatten(framed, buffers, fixed, min_area)
    return Poster(indices, Palette(without_needless_alpha(found), tags), tags, source)
