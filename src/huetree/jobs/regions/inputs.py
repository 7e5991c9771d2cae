"""An image and a mask of any kind as the bands that hierarchies are built on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.checks import check_choice
from huetree.core.color import SPACES, Space
from huetree.formats.arrays import ChannelAxis
from huetree.formats.color.spaces import values_in
from huetree.formats.inputs import ImageSource, is_file
from huetree.formats.masks import both, settle_alpha, without_nan
from huetree.formats.picture import (
    LEAST_STEP,
    MOST_STEP,
    UNKNOWN_UNIT,
    Spacing,
    Tags,
    contiguous,
)
from huetree.formats.volumes.reading import load_aligned, load_raster, picture_and_shape
from huetree.formats.volumes.stack import Volume
from huetree.regions.band_weights import BandWeights, with_band_weights
from huetree.regions.bands import Bands, check_size, find_bands
from huetree.regions.merging.grid import connectivities


def load_bands(
    image: ImageSource | Volume,
    mask: ImageSource | Volume | None,
    space: Space | None,
    threads: int | None,
    *,
    channel_axis: ChannelAxis = "auto",
    alpha: bool | None = None,
    spacing: Sequence[float] | None = None,
    band_weights: BandWeights | None = None,
) -> Bands:
    """Read, check and convert the arguments that `segment` and `cluster` share."""
    space = check_choice("space", "rgb" if space is None else space, SPACES)
    if not isinstance(alpha, bool | np.bool_ | None):
        raise TypeError(f"alpha must be True, False or None, not {alpha!r}")
    steps = check_spacing(spacing)
    raster = load_raster(image, channel_axis=channel_axis, prefer_volume=len(steps) == 3)
    picture, shape = picture_and_shape(raster)
    check_size(picture.pixels.shape)
    if steps:
        picture = replace(picture, tags=with_spacing(picture.tags, steps, shape))
    keep = np.ones(picture.pixels.shape[:2], bool)
    if mask is not None:
        keep = load_mask(mask, shape, picture.tags)
    pixels = contiguous(picture.pixels)
    # A hierarchy outlives this call, and must not change when the caller's array does.
    if not is_file(image) and np.may_share_memory(pixels, picture.pixels):
        pixels = pixels.copy()
    keep = without_nan(pixels, both(keep, picture.mask))
    picture, alpha_masks = settle_alpha(replace(picture, pixels=pixels), keep, alpha)
    if alpha_masks:
        keep &= pixels[..., picture.alpha_band] > 0
    bands = find_bands(picture, space, values_in(space, picture, keep, threads), keep, alpha_masks)
    return with_band_weights(bands.shaped(shape), band_weights)


def check_spacing(spacing: Any) -> tuple[float, ...]:
    """The size of a pixel along each axis, or nothing for None."""
    if spacing is None:
        return ()
    steps = np.asarray(spacing)
    is_numbers = steps.dtype.kind in "uif" and steps.shape in ((2,), (3,))
    if not (is_numbers and steps.min() >= LEAST_STEP and steps.max() <= MOST_STEP):
        raise ValueError(
            f"spacing must be a positive number for each axis, from {LEAST_STEP:g} to "
            f"{MOST_STEP:g}, not {spacing!r}"
        )
    return tuple(map(float, steps))


def check_connectivity(connectivity: int | None, dimensions: int) -> int:
    """The number of a pixel's neighbours, by default the fewest."""
    choices = connectivities(dimensions)
    given = choices[0] if connectivity is None else connectivity
    return int(check_choice("connectivity", given, choices))


def with_spacing(tags: Tags, steps: tuple[float, ...], shape: tuple[int, ...]) -> Tags:
    if len(steps) != len(shape):
        raise ValueError(
            f"spacing must be {len(shape)} numbers for shape {shape}, not {len(steps)}"
        )
    unit = tags.spacing.unit if tags.spacing else UNKNOWN_UNIT
    return replace(tags, spacing=Spacing(steps, unit), dpi=None)


def load_mask(mask: ImageSource | Volume, shape: tuple[int, ...], tags: Tags) -> NDArray[np.bool_]:
    """True where a mask is neither zero (black), NaN, transparent nor without data."""
    picture = load_aligned(mask, "the mask", shape, tags)
    values = np.atleast_3d(picture.pixels)
    keep = np.zeros(values.shape[:2], bool)
    for channel in range(picture.channels - picture.has_alpha):
        keep |= (values[..., channel] > 0) | (values[..., channel] < 0)
    if picture.has_alpha:
        keep &= values[..., -1] > 0
    return np.asarray(both(keep, picture.mask))
