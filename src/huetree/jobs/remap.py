"""Painting an image with a given palette."""

from dataclasses import replace

from huetree.core.checks import check_choice, check_threads
from huetree.core.color import SPACES, Space
from huetree.core.progress import Progress, reporting
from huetree.formats.color.distinct import with_alpha
from huetree.formats.color.profiles import to_srgb
from huetree.formats.inputs import ImageSource, is_dask, load_for_palette
from huetree.formats.picture import Picture, Tags
from huetree.jobs.palette_options import DitherLike, check_dither
from huetree.palettes.dithers import FloydSteinberg, Nearest
from huetree.palettes.indexed import Indexed
from huetree.palettes.palette import FittedPalette, Palette, PaletteLike
from huetree.palettes.remap_buffers import RemapBuffers
from huetree.palettes.transparency import (
    able_to_show,
    alpha_range,
    is_on_or_off,
    on_or_off,
    with_transparent_first,
)


def remap(
    image: ImageSource,
    palette: PaletteLike,
    *,
    space: Space | None = None,
    dither: DitherLike = None,
    transparent_first: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Indexed:
    """Paint an image with a palette, whose entries keep their order and their indices.

    A palette from `fit_palette` is dithered as `quantize` would do it. Any other may be far from
    the picture: its error is diffused at full strength in linear light, which keeps brightness.
    White and black become its own, greys take its neutral entries, and a flat area takes one entry
    if that is near. A pixel that equals an entry keeps it. If the image has transparent pixels and
    the palette no entry for them, one is added at its end. With `transparent_first`, that entry is
    index 0 for any image, and the others move up to make room.

    For a Dask array, `indices` and `to_array()` of the result are lazy Dask arrays.

    >>> import numpy as np
    >>> grey = np.full((100, 100), 128, np.uint8)
    >>> round(float(remap(grey, ["#000000", "#ffffff"]).indices.mean()), 2)
    0.22
    """
    space, threads = check_choice("space", space, (*SPACES, None)), check_threads(threads)
    if isinstance(palette, FittedPalette):
        space, dither = space or palette.space, check_dither(dither, palette.dither)
    else:
        dither = check_dither(dither, FloydSteinberg(), linear_light=True)
        if space is None and dither == Nearest():
            dither = Nearest(neutral_greys=True)
        space = space or "oklab"
    given = with_transparent_first(Palette(palette)) if transparent_first else Palette(palette)
    if is_dask(image):
        from huetree.jobs.chunked.palettes import remap_chunks

        result = remap_chunks(image, given, space, dither, threads)
    else:
        buffers, palette, tags = blank_buffers(load_for_palette(image), given, space, threads)
        with reporting(progress):
            dither.remap(buffers)
        result = Indexed(buffers.indices, palette, tags)
    if len(result.palette) > len(given):
        return replace(result, transparent_entry="added")
    return replace(result, transparent_entry="first") if transparent_first else result


def blank_buffers(
    picture: Picture, palette: Palette, space: Space, threads: int | None
) -> tuple[RemapBuffers, Palette, Tags]:
    """Bring a picture and a given palette to one colour space and one kind of transparency."""
    if palette.tags != picture.tags.colors:
        picture, palette = to_srgb(picture), palette.to_srgb()
    colors = able_to_show(with_alpha(palette.colors), *alpha_range(picture.pixels))
    if len(colors) > len(palette):
        palette = Palette(colors, palette.tags)
    pixels = on_or_off(picture.pixels) if is_on_or_off(colors) else picture.pixels
    return RemapBuffers.blank(pixels, colors, space, threads), palette, picture.tags
