"""The smallest file that still looks right."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.animation.frames import Frames
from huetree.animation.stack import FrameStack
from huetree.core.checks import check_choice, check_integer, check_number, check_threads
from huetree.formats.color.distinct import distinct_colors
from huetree.formats.color.profiles import to_srgb
from huetree.formats.errors import ImageError
from huetree.formats.inputs import load_for_palette
from huetree.formats.metadata.stripping import stripped
from huetree.formats.picture import Picture
from huetree.formats.png.chunks import INDEXED
from huetree.formats.png.layouts import Layout, direct_layouts, indexed_layouts, reduced
from huetree.formats.reading import (
    MAX_PIXELS,
    FileSource,
    ImageFile,
    name_of,
    open_binary,
    open_image,
)
from huetree.formats.writing import encode_indexed, encode_pixels
from huetree.jobs.quantize import quantize
from huetree.metrics.perceptual_score import perceptual_score
from huetree.palettes.indexed import Indexed
from huetree.palettes.palette import Palette
from huetree.shrinking.shrunk import Shrunk
from huetree.shrinking.size_search import MOST_COLORS, fewest_colors

PALETTE_FORMATS = ("png", "gif", "webp")
# Looks are not traded for less than this share of the bytes.
LEAST_SAVING = 0.03


def shrink(
    source: FileSource,
    *,
    quality: float = 80,
    strip: str = "location",
    max_pixels: int = MAX_PIXELS,
    threads: int | None = None,
) -> Shrunk:
    """Return the smallest file found, in the same format, that looks as good as `quality`.

    That is a palette version, a lossless recompression or the original: never larger. From 70 to
    90, `quality` is about the SSIMULACRA2 score, and 100 is lossless. A file that has a palette
    already keeps its pixels, so shrinking twice loses nothing more. Location and camera data are
    removed.

    >>> from PIL import Image
    >>> file = io.BytesIO()
    >>> Image.radial_gradient("L").convert("RGB").save(file, "png")
    >>> len(shrink(io.BytesIO(file.getvalue()))) < len(file.getvalue())
    True
    """
    strip = check_choice("strip", strip, ("none", "location", "all"))
    quality, threads = check_number("quality", quality, 0, 100), check_threads(threads)
    max_pixels = check_integer("max_pixels", max_pixels, 1)
    with open_binary(source) as binary:
        data, found = binary.read(), None
    with open_image(io.BytesIO(data), max_pixels, name_of(source)) as file:
        # No palette makes a file smaller than a lossy codec has.
        if file.format not in PALETTE_FORMATS or (file.format == "webp" and b"VP8L" not in data):
            file.picture(0)  # A damaged file is reported all the same.
        elif file.decoder.animated:
            found = _shrink_animation(file, quality, threads)
        else:
            found = (_shrink_png if file.format == "png" else _shrink_still)(file, quality, threads)
        bare = data if strip == "none" else stripped(data, file.format)
    changed = bare != data and len(bare) <= len(data)
    plain = Shrunk(bare, "lossless") if changed else Shrunk(data, "original")
    return plain if found is None else _better(plain, found)


def shrink_file(source: FileSource, quality: float, max_pixels: int, threads: int | None) -> Shrunk:
    return shrink(source, quality=quality, max_pixels=max_pixels, threads=threads)


def _better(first: Shrunk, second: Shrunk) -> Shrunk:
    share = 1 - LEAST_SAVING if second.how == "palette" else 1
    return second if len(second) < len(first) * share else first


def _shrink_png(file: ImageFile, quality: float, threads: int | None) -> Shrunk:
    picture = file.picture()
    picture = replace(picture, pixels=reduced(picture))
    # A palette cannot go with a grey profile. One that is there marks what has been shrunk before.
    has_palette = getattr(file.decoder, "kind", None) == INDEXED
    takes_palette = picture.tags.icc_space != b"GRAY"
    layouts: list[Layout] = [] if has_palette else list(direct_layouts(picture))
    exact = _exactly(picture) if takes_palette else None
    if exact is not None:
        layouts += indexed_layouts(exact.indices, exact.palette.colors, picture.tags)
    size, lossless = _smallest(layouts)
    if takes_palette and not has_palette:
        most = MOST_COLORS if exact is None else len(exact.palette) // 2
        if found := _palette_version(picture, quality, most, threads):
            result, score = found
            colors = result.palette.colors
            lossy_size, lossy = _smallest(
                list(indexed_layouts(result.indices, colors, result.tags))
            )
            if lossy_size < size * (1 - LEAST_SAVING):
                return Shrunk(lossy.encode(threads), "palette", len(colors), score)
    return Shrunk(lossless.encode(threads), "lossless")


def _smallest(layouts: list[Layout]) -> tuple[int, Layout]:
    return min(((layout.predicted_size(), layout) for layout in layouts), key=lambda pair: pair[0])


def _shrink_still(file: ImageFile, quality: float, threads: int | None) -> Shrunk:
    picture = file.picture()
    lossless = Shrunk(
        encode_pixels(picture.pixels, picture.tags, file.format, effort="best"), "lossless"
    )
    found = None if _exactly(picture) else _palette_version(picture, quality, MOST_COLORS, threads)
    if found is None:
        return lossless
    result, score = found
    colors = result.palette.colors
    data = encode_indexed(result.indices, colors, result.tags, file.format, effort="best")
    return _better(lossless, Shrunk(data, "palette", len(colors), score))


def _shrink_animation(file: ImageFile, quality: float, threads: int | None) -> Shrunk | None:
    # Frames has eight bits a channel, which for such a file would not be lossless.
    if quality == 100 and file.picture(0).pixels.dtype != np.uint8:
        return None
    footage = FrameStack.of(Frames.of_file(file))
    footage.pixels[footage.pixels[..., 3] == 0] = 0
    strip, score = _exactly(footage.strip()), 100.0
    if strip is None:
        found = _palette_version(footage.strip(), quality, MOST_COLORS, threads, footage)
        if found is None:
            return None
        strip, score = found
    data = footage.animate(strip).encode(file.format, effort="best", threads=threads)
    if score == 100:
        return Shrunk(data, "lossless")
    return Shrunk(data, "palette", len(strip.palette), score)


def _exactly(picture: Picture) -> Indexed | None:
    """The picture on a palette of its own colours, if there are few enough."""
    if picture.pixels.dtype != np.uint8:
        return None
    found = distinct_colors(picture.pixels, MOST_COLORS)
    return found and Indexed(found[0].astype(np.uint8), Palette(found[1]), picture.tags)


def _palette_version(
    picture: Picture,
    quality: float,
    most: int,
    threads: int | None,
    footage: FrameStack | None = None,
) -> tuple[Indexed, float] | None:
    """The fewest_colors palette version that scores `quality` in every frame, and its score."""
    if quality == 100 or most < 2:
        return None
    picture = load_for_palette(picture)
    try:
        shown = to_srgb(picture).pixels
    except ImageError:
        return None  # With no sRGB form, as in HDR, looks cannot be judged.

    def attempt(colors: int, dither: float | None) -> tuple[tuple[Indexed, float], float]:
        result = quantize(picture, colors, dither=dither, threads=threads)
        frames = (result,) if footage is None else footage.animate(result).frames
        table: NDArray[Any] = result.palette.to_srgb().colors
        score = min(
            perceptual_score(original, table.take(frame.indices, axis=0), threads)
            for original, frame in zip(np.split(shown, len(frames)), frames, strict=True)
        )
        return (result, score), score

    return fewest_colors(attempt, quality, most)
