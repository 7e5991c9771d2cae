"""Flattening an image to a few colours without specks."""

from huetree.core.checks import check_integer
from huetree.core.color import Space
from huetree.formats.color.distinct import without_needless_alpha
from huetree.formats.inputs import ImageSource
from huetree.jobs.palette_options import check_plan, weights_for
from huetree.jobs.remap import blank_buffers
from huetree.palettes.dithers import Nearest
from huetree.palettes.fitting import quantize_pixels
from huetree.palettes.methods.base import Effort, Method
from huetree.palettes.palette import Palette, PaletteLike
from huetree.posters.flattening import flatten
from huetree.posters.poster import Poster

COLORS = 12
# The default least area is this share of the image.
LEAST_SHARE = 60 / (768 * 512)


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
) -> Poster:
    """Reduce an image to at most `colors` flat colours, in areas of at least `min_area` pixels.

    A smaller area joins a neighbour or, if it is a strong detail, grows. Transparency is rounded to
    on or off and then kept, so only an island or a hole in it can be smaller.

    Args:
        min_area: for 4-connected areas. None scales with the image: 60 pixels at 768×512.
        palette: colours to use as they are, in place of a fit.

    The other options are those of `quantize`.

    >>> import numpy as np
    >>> image = np.full((40, 40), 200, np.uint8)
    >>> image[:, 20:], image[5, 5] = 30, 180
    >>> poster(image, 3, min_area=10).palette.hex()
    ['#1e1e1e', '#c8c8c8']
    """
    weighted = weights is not None
    plan = check_plan(colors, method, space, effort, "binary", locked, weighted, seed, threads)
    fixed = len(plan.request.locked)
    if min_area is not None:
        min_area = check_integer("min_area", min_area, 1)
    if palette is not None and (
        colors != COLORS or method != "auto" or effort != "normal" or fixed or weighted
    ):
        raise ValueError(
            "a palette is used as it is: drop colors, method, effort, locked and weights"
        )

    picture = plan.load(image)
    if palette is None:
        whole = weights_for(picture, weights)
        buffers = quantize_pixels(picture.pixels, whole, plan.method, plan.request, Nearest())
        tags = picture.tags
    else:
        buffers, _, tags = blank_buffers(picture, Palette(palette), plan.request.space, threads)
        Nearest().remap(buffers)
        fixed = len(buffers.colors)
    area = buffers.indices.size
    indices, found = flatten(buffers, min(min_area or round(area * LEAST_SHARE), area), fixed)
    return Poster(indices, Palette(without_needless_alpha(found), tags), tags)
