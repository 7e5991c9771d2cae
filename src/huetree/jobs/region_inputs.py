"""An image and a mask of any kind as the bands that hierarchies are built on."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from huetree.core.checks import check_choice
from huetree.core.color import SPACES, Space
from huetree.formats.inputs import ImageSource, is_file, load
from huetree.formats.picture import contiguous
from huetree.regions.bands import Bands, check_size, find_bands


def load_bands(
    image: ImageSource, mask: ImageSource | None, space: Space | None, threads: int | None
) -> Bands:
    """Check the arguments that `segment` and `cluster` share."""
    space = check_choice("space", "rgb" if space is None else space, SPACES)
    picture = load(image)
    check_size(picture.pixels.shape)
    shape = picture.pixels.shape[:2]
    keep = np.ones(shape, bool) if mask is None else _load_mask(mask, shape)
    if isinstance(image, np.ma.MaskedArray):
        keep &= ~np.atleast_3d(np.ma.getmaskarray(image)).any(axis=2)
    pixels = contiguous(picture.pixels)
    # A hierarchy outlives this call, and must not change when the caller's array does.
    if not is_file(image) and np.may_share_memory(pixels, picture.pixels):
        pixels = pixels.copy()
    return find_bands(replace(picture, pixels=pixels), keep, space, threads)


def _load_mask(mask: ImageSource, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """True where a mask is neither zero (black), NaN nor transparent."""
    picture = load(mask)
    values = np.atleast_3d(picture.pixels)
    if values.shape[:2] != shape:
        raise ValueError(
            f"the mask has shape {values.shape[:2]} and the image {shape}: make them the same"
        )
    keep = np.zeros(shape, bool)
    for channel in range(picture.channels - picture.has_alpha):
        keep |= (values[..., channel] > 0) | (values[..., channel] < 0)
    if picture.has_alpha:
        keep &= values[..., -1] > 0
    return keep
