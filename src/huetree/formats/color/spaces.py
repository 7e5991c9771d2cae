"""A picture's values in the colour space where error is to be measured."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.color import Space, to_perceptual
from huetree.formats.color.depth import is_color, white_of, without_gaps
from huetree.formats.color.profiles import means_srgb, to_srgb
from huetree.formats.picture import Picture

# Alpha counts as much as lightness.
WHITE_LIGHTNESS = {"oklab": 1.0, "lab": 100.0}


def values_in(
    space: Space, picture: Picture, mask: NDArray[np.bool_], threads: int | None
) -> NDArray[Any]:
    """`(H, W, C)`: the bands as given, or lightness and, unless the picture is grey, chroma.

    Alpha is left out if it is the same in all the pixels of `mask`.
    """
    values, band = np.atleast_3d(picture.pixels), picture.alpha_band
    if band is not None:
        shown = values[..., band][mask]
        if not (shown != shown[:1]).any():
            values = values[..., :-1] if picture.has_alpha else np.delete(values, band, axis=2)
    if space == "rgb":
        return values
    white = white_of(picture, mask)
    if not white or not is_color(picture, mask):
        raise ValueError(
            f"`space={space!r}` needs grey or RGB as uint8, uint16 or floats from 0 to 1, not "
            f"{picture.channels} bands of {values.dtype} like these: scale them, or leave it out"
        )
    channels = picture.channels - picture.has_alpha
    color = without_gaps(values[..., :channels], mask)
    if not means_srgb(picture.tags):
        color = to_srgb(replace(picture, pixels=color)).pixels
    elif picture.white or color.dtype == bool:
        color = color / np.float32(white)
    converted = to_perceptual(np.broadcast_to(color, (*mask.shape, 3)), space, threads)
    if values.shape[2] == channels:
        return np.ascontiguousarray(converted[..., :channels])
    alpha = values[..., -1:].astype(np.float32) * np.float32(WHITE_LIGHTNESS[space] / white)
    return np.concatenate([converted[..., :channels], alpha], axis=2)
