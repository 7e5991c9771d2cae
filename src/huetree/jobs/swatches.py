"""The main colours of any number of images."""

from collections.abc import Iterable

from huetree.core.checks import check_choice, check_integer
from huetree.core.progress import Progress, reporting
from huetree.formats.inputs import ImageSource
from huetree.jobs.fit_palette import each_image, summarize_each
from huetree.jobs.palette_options import check_plan
from huetree.palettes.fitting import merge_summaries
from huetree.palettes.swatches import MAX_SWATCHES, SORTS, Sort, Swatches, choose_swatches


def swatches(
    images: ImageSource | Iterable[ImageSource],
    colors: int = 8,
    *,
    sort: Sort = "lightness",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Swatches:
    """The colours that a person would name in an image, or in many: at most `colors`, up to 64.

    They are sRGB colours of the image. Small vivid accents are kept, and transparent pixels and
    the blends along edges are left out, so flat art may give fewer. For a palette to paint with,
    use `fit_palette`.

    Args:
        sort: "lightness" is from dark to light, "share" from the largest, and "hue" has the greys
            first and then goes round from red.

    >>> import numpy as np
    >>> sprite = np.zeros((10, 10, 4), np.uint8)
    >>> sprite[:3], sprite[3] = (255, 128, 0, 255), (0, 0, 128, 255)
    >>> found = swatches(sprite, sort="share")
    >>> found.hex(), found.shares
    (['#ff8000', '#000080'], (0.75, 0.25))
    """
    colors = check_integer("colors", colors, 1, MAX_SWATCHES)
    sort = check_choice("sort", sort, SORTS)
    # A fit in RGB keeps a histogram and nothing else.
    plan = check_plan(MAX_SWATCHES, "auto", "rgb", "normal", "soft", (), False, 0, threads)
    with reporting(progress):
        summaries = summarize_each(plan, each_image(images), None)
        summary = merge_summaries(summaries, plan.method, plan.options)
        return choose_swatches(summary.histogram, colors, sort)
