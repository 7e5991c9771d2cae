"""An image and a mask of any kind as the bands that hierarchies are built on."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from huetree.core.checks import check_choice
from huetree.core.color import SPACES, Space
from huetree.formats.arrays import ChannelAxis
from huetree.formats.color.spaces import values_in
from huetree.formats.inputs import ImageSource, is_file, load
from huetree.formats.masks import both, settle_alpha, without_nan
from huetree.formats.picture import contiguous
from huetree.regions.bands import Bands, check_size, find_bands


def load_bands(
    image: ImageSource,
    mask: ImageSource | None,
    space: Space | None,
    threads: int | None,
    *,
    channel_axis: ChannelAxis = "auto",
    alpha: bool | None = None,
) -> Bands:
    """Read, check and convert the arguments that `segment` and `cluster` share."""
    space = check_choice("space", "rgb" if space is None else space, SPACES)
    if not isinstance(alpha, bool | np.bool_ | None):
        raise TypeError(f"alpha must be True, False or None, not {alpha!r}")
    picture = load(image, channel_axis=channel_axis)
    check_size(picture.pixels.shape)
    shape = picture.pixels.shape[:2]
    keep = np.ones(shape, bool) if mask is None else _load_mask(mask, shape)
    pixels = contiguous(picture.pixels)
    # A hierarchy outlives this call, and must not change when the caller's array does.
    if not is_file(image) and np.may_share_memory(pixels, picture.pixels):
        pixels = pixels.copy()
    keep = without_nan(pixels, both(keep, picture.mask))
    picture, alpha_masks = settle_alpha(replace(picture, pixels=pixels), keep, alpha)
    if alpha_masks:
        keep &= pixels[..., picture.alpha_band] > 0
    return find_bands(picture, space, values_in(space, picture, keep, threads), keep, alpha_masks)


def _load_mask(mask: ImageSource, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """True where a mask is neither zero (black), NaN, transparent nor without data."""
    picture = load(mask, channel_axis="last")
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
    return np.asarray(both(keep, picture.mask))
