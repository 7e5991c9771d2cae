"""Bringing an image to the size of a panel, a sprite or a page."""

from dataclasses import replace

from huetree.core.checks import check_integer, check_threads
from huetree.core.progress import Progress, reporting
from huetree.formats.inputs import ImageSource, load_for_palette
from huetree.formats.picture import Picture
from huetree.formats.reading import MAX_PIXELS
from huetree.resizing.framing import Background, Framing
from huetree.resizing.layout import SizeLike


def resize(
    image: ImageSource,
    size: SizeLike | None = None,
    *,
    background: Background | None = None,
    max_pixels: int = MAX_PIXELS,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Picture:
    """Scale an image in linear light, with its proportions kept, for any other call to take.

    The result has eight bits a channel, as palettes do. Its resolution and georeferencing follow
    the new size. Pixel art stays sharp, and at a whole factor keeps its exact colours.

    Args:
        size: a width; a height as "x480"; a share as "50%"; or a box to fit, as `(800, 480)` or
            "800x480". "800x480:fill" crops to just that size, and "800x480:pad" pads to it.
        background: the colour of the padding and behind transparent pixels. With None those stay,
            and the padding is white, or transparent if the image has any transparency.
        max_pixels: the limit for the image and for the result.

    >>> import numpy as np
    >>> checkers = np.indices((60, 60)).sum(axis=0) % 2 == 0
    >>> resize(checkers, "4x2:pad").pixels.tolist()
    [[255, 188, 188, 255], [255, 188, 188, 255]]
    """
    max_pixels, threads = check_integer("max_pixels", max_pixels, 1), check_threads(threads)
    framing = Framing.of(size, background, max_pixels)
    with reporting(progress):
        picture = framing.apply(load_for_palette(image, max_pixels=max_pixels), threads)
    return replace(picture, pixels=picture.pixels[..., 0]) if picture.channels == 1 else picture
