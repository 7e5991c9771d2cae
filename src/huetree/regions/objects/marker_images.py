"""Markers of any kind, from an array of numbers to scribbles in colour, as a number a pixel."""

import os
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.formats.inputs import ImageSource, is_pil
from huetree.formats.masks import both
from huetree.formats.picture import Picture
from huetree.formats.reading import MAX_PIXELS
from huetree.formats.volumes.reading import load_aligned
from huetree.regions.bands import Bands

# Nobody paints with more colours than this: they come from a soft brush, JPEG or a photograph.
MOST_COLORS = 32
MOST_NUMBER = 2**31 - 1


def load_markers(source: ImageSource, bands: Bands) -> NDArray[Any]:
    """Whole numbers in the shape of the labels, 0 where there is no marker."""
    shape = bands.mask.shape
    if isinstance(source, list | tuple):
        source = np.asarray(source)
    if isinstance(source, np.ndarray) and (source.shape == shape or len(shape) == 1):
        if source.shape != shape:
            raise ValueError(f"`markers` has shape {source.shape}, not one number a node: {shape}")
        return _checked(np.ma.filled(source, 0))
    limit = max(bands.mask.size, MAX_PIXELS)
    picture = load_aligned(source, "`markers`", shape, bands.picture.tags, limit)
    values, shown = np.atleast_3d(picture.pixels), picture.mask
    if picture.has_alpha:
        # The soft edge of a stroke may reach over an outline.
        values, shown = values[..., :-1], both(shown, values[..., -1] > values[..., -1].max() / 2)
    if shown is not None:
        values = np.where(shown[..., None], values, 0)
    layer = shown if picture.has_alpha and not np.all(shown) else None
    if values.shape[2] > 1 and (indices := _palette_indices(source, picture)) is not None:
        return indices
    # Black paint on a transparent layer is a marker, so it cannot stand for the number 0.
    has_black_paint = layer is not None and not values[layer].any(axis=1).all()
    if (values == values[..., :1]).all() and not has_black_paint:
        return _checked(values[..., 0]).reshape(shape)
    painted = _off_the_ground(values) if layer is None else layer
    return _number_colors(values, painted).reshape(shape)


def _checked(numbers: NDArray[Any]) -> NDArray[Any]:
    if numbers.dtype.kind not in "buif":
        raise TypeError(f"`markers` must be whole numbers, not {numbers.dtype} values")
    is_whole = numbers.dtype.kind != "f" or (numbers == np.floor(numbers)).all()
    if not (is_whole and numbers.min() >= 0 and float(numbers.max()) <= MOST_NUMBER):
        raise ValueError(
            f"`markers` must be whole numbers from 1 to {MOST_NUMBER:,}, and 0 where unmarked"
        )
    return numbers


def _palette_indices(source: Any, picture: Picture) -> NDArray[np.uint8] | None:
    """The numbers of an indexed PNG, as labelling tools write them: with 0 for most pixels."""
    if isinstance(source, str | os.PathLike) and os.fspath(source).lower().endswith(".png"):
        from PIL.PngImagePlugin import PngImageFile

        # `Image.open` would apply Pillow's pixel limit. The name may belie the format.
        with suppress(SyntaxError), PngImageFile(os.fspath(source)) as image:
            return _palette_indices(image, picture)
    if not (is_pil(source) and source.mode == "P"):
        return None
    indices = np.asarray(source)
    is_mostly_zero = indices.size > 2 * np.count_nonzero(indices)
    return indices if is_mostly_zero and indices.shape == picture.pixels.shape[:2] else None


def _off_the_ground(values: NDArray[Any]) -> NDArray[np.bool_]:
    """All but the black pixels, or all but the white ones if those are more."""
    black, white = ((values == end).all(axis=2) for end in (0, values.max()))
    return np.asarray(~(white if white.sum() > black.sum() else black))


def _number_colors(values: NDArray[Any], painted: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """Number the painted colours from the most red, then the most green, then the most blue."""
    rest = values[painted]
    colors: list[tuple[Any, ...]] = []
    while len(rest):
        if len(colors) == MOST_COLORS:
            raise ValueError(
                f"`markers` has over {MOST_COLORS} colours: paint on an empty layer with a hard "
                "brush and save it as PNG, or give a grey image of numbers"
            )
        colors.append(tuple(rest[0]))
        rest = rest[(rest != rest[0]).any(axis=1)]
    numbers, strokes = np.zeros(painted.shape, np.uint8), values[painted]
    ranked = enumerate(sorted(colors, reverse=True), 1)
    numbers[painted] = sum(number * (strokes == color).all(axis=1) for number, color in ranked)
    return numbers
