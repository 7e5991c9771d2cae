"""Which pixels hold data: no-data values, NaN, and bands that act as alpha."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import blocks
from huetree.formats.color.depth import FLOAT_SLACK, is_color, white_of
from huetree.formats.picture import Picture

# A tag often holds the least or greatest float32 to six digits only.
TAG_PRECISION = 1e-5


def as_sample(value: float | None, dtype: np.dtype[Any]) -> Any:
    """A no-data value in an array's type, or None if the type has no such value."""
    if value is None:
        return None
    if dtype.kind == "f":
        top = float(np.finfo(dtype).max)
        if abs(abs(value) - top) <= top * TAG_PRECISION:
            value = top if value > 0 else -top
        return None if top < abs(value) < np.inf else dtype.type(value)
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return dtype.type(value) if least <= value <= most and value % 1 == 0 else None


def has_data(pixels: NDArray[Any], no_data: float | None) -> NDArray[np.bool_] | None:
    """True where a pixel does not have the no-data value, or None if none has it.

    Zero and all bytes are also ordinary values of a band, so they must fill the whole pixel, as in
    GDAL's mask of a dataset. Any other value spoils a pixel from one band, as NaN does.
    """
    pixels, sample = np.atleast_3d(pixels), as_sample(no_data, pixels.dtype)
    if sample is None:
        return None
    lacks = np.all if sample == 0 or pixels.itemsize == 1 else np.any
    mask = np.ones(pixels.shape[:2], bool)
    for block in blocks(pixels.shape):
        gaps = np.isnan(pixels[block]) if np.isnan(sample) else pixels[block] == sample
        if gaps.any():
            mask[block] = ~lacks(gaps, axis=2)
    return None if mask.all() else mask


def both(one: NDArray[np.bool_] | None, other: NDArray[np.bool_] | None) -> Any:
    """The pixels that two masks keep, where None keeps all."""
    return other if one is None else one if other is None else one & other


def without_nan(pixels: NDArray[Any], mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The mask, less the pixels that have NaN in some band."""
    return np.asarray(both(mask, has_data(pixels, np.nan)))


def settle_alpha(
    picture: Picture, mask: NDArray[np.bool_], alpha: bool | None
) -> tuple[Picture, bool]:
    """The picture with its alpha band named or denied, and whether that band masks pixels.

    `alpha` is the user's word. Without it, a band must be placed or marked as alpha and behave so.
    """
    band = picture.alpha_band
    if alpha and picture.channels == 1:
        raise ValueError("an image of one band has no alpha: leave out `alpha=True`")
    if alpha:
        band = picture.channels - 1 if band is None else band
        return replace(picture, all_bands=False, marked_alpha=band), True
    if alpha is None and band is not None:
        in_color = is_color(picture, mask)
        if (in_color or picture.marked_alpha is not None) and _is_mostly_opaque(picture, mask):
            return picture, True
        # It may be a soft shadow, which should be saved as alpha again. In a map it is infrared.
        if in_color and not picture.tags.geo:
            return picture, False
    return replace(picture, all_bands=True), False


def _is_mostly_opaque(picture: Picture, mask: NDArray[np.bool_]) -> bool:
    """Whether most values of the alpha band that are above zero are fully opaque."""
    band = picture.pixels[..., picture.alpha_band]
    is_float = band.dtype.kind == "f"
    tops = {1 if is_float else white_of(picture) or np.iinfo(band.dtype).max}
    if picture.marked_alpha is not None:
        tops.add(255)  # GDAL writes this for opaque in most types.
    visible, opaque = 0, 0
    for block in blocks(band.shape):
        part, keep = np.ascontiguousarray(band[block]), mask[block]
        visible += int(np.count_nonzero((part > 0) & keep))
        for top in tops:
            is_top = np.abs(part - top) <= FLOAT_SLACK if is_float else part == top
            opaque += int(np.count_nonzero(is_top & keep))
    return 2 * opaque > visible or not visible
