"""How much of some images each colour of a palette stands for."""

from collections.abc import Iterable

import numpy as np

from huetree.core.color import Space
from huetree.core.threads import spans
from huetree.formats.inputs import ImageSource
from huetree.jobs.fit_palette import each_image
from huetree.jobs.remap import remap
from huetree.palettes.palette import Palette, PaletteLike

# Counting widens indices to eight bytes, so it goes a part at a time.
PIXELS_PER_COUNT = 1 << 20


def color_shares(
    images: ImageSource | Iterable[ImageSource],
    palette: PaletteLike,
    *,
    space: Space | None = None,
    threads: int | None = None,
) -> list[float]:
    """For each entry, the fraction of the pixels that `remap` without dither gives it.

    Transparent pixels count only if the palette has an entry for them.

    >>> color_shares(np.array([[0, 10, 20, 250]], np.uint8), ["#000", "#fff"])
    [0.75, 0.25]
    """
    palette = palette if isinstance(palette, Palette) else Palette(palette)
    counts = np.zeros(len(palette), np.int64)
    for image in each_image(images):
        indices = remap(image, palette, space=space, dither=0, threads=threads).indices.ravel()
        for span in spans(indices.size, PIXELS_PER_COUNT):
            counts += np.bincount(np.asarray(indices[span]), minlength=len(counts))[: len(counts)]
    return [float(share) for share in counts / max(counts.sum(), 1)]
