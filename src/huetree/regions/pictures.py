"""Pictures of regions: the image as a screen can show it, the mean colours and the boundaries."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import as_plane, blocks, look_up
from huetree.core.moments import CHANNELS, Moments
from huetree.core.region_properties import region_moments
from huetree.formats.color.depth import is_color, to_eight_bits, white_of, without_gaps
from huetree.formats.color.profiles import to_srgb
from huetree.formats.errors import ImageError
from huetree.formats.picture import Picture
from huetree.regions.bands import Bands

# Yellow stands out on most pictures.
BOUNDARY_COLOR = (255, 255, 0, 255)


def preview(bands: Bands) -> NDArray[np.uint8]:
    """The image as sRGB or sRGBA. Data with no agreed white is stretched to its range."""
    bands.require_grid("picture")
    shown = _preview_plane((bands.unweighted or bands).flattened)
    return shown.reshape(*bands.mask.shape, -1)


def _preview_plane(bands: Bands) -> NDArray[np.uint8]:
    picture = bands.picture
    if is_color(picture, bands.mask):
        shown = np.atleast_3d(picture.pixels)
        if picture.has_alpha and not bands.alpha_masks:
            shown = shown[..., :-1]
        picture = replace(picture, pixels=without_gaps(shown, bands.mask))
        try:
            pixels = to_srgb(picture).pixels
        except ImageError:  # HDR has no sRGB form, but its values show where things are
            pixels = to_eight_bits(picture.pixels, picture.white)
    else:
        pixels = np.empty((*bands.mask.shape, 3 if bands.light_bands >= 3 else 1), np.uint8)
        for block in blocks(pixels.shape):
            part = bands.values[block][..., : pixels.shape[2]]
            part = np.where(bands.mask[block][..., None], part, bands.low)
            pixels[block] = to_eight_bits(np.subtract(part, bands.low, dtype=float) / bands.span)
    return pixels if pixels.shape[2] > 2 else pixels[..., [0, 0, 0, 1][: pixels.shape[2] + 2]]


def paint_means(bands: Bands, labels: NDArray[np.int32], moments: Moments) -> Picture:
    """The picture with each region in its mean colour."""
    picture, labels = bands.picture, as_plane(labels, labels.ndim)
    pixels, band = np.atleast_3d(picture.pixels), picture.alpha_band
    opaque = None if band is None else white_of(picture, bands.flattened.mask)
    painted = look_up(_as_type(moments[:, CHANNELS], pixels.dtype), labels)
    for block in blocks(pixels.shape):
        masked = labels[block] == 0
        if masked.any():
            np.copyto(painted[block], pixels[block], where=masked[..., None])
        if opaque and bands.alpha_masks:
            alpha = pixels[block][..., band]
            np.copyto(painted[block][..., band], alpha, where=alpha == opaque)
    return replace(picture, pixels=painted.reshape(picture.pixels.shape))


def mean_colors(
    shown: NDArray[np.uint8], labels: NDArray[np.int32], count: int
) -> NDArray[np.uint8]:
    """The mean of each label from 0 in a `preview`."""
    return _as_type(region_moments(shown, labels, count)[:, CHANNELS], shown.dtype)


def find_boundaries(labels: NDArray[np.int32], axes: int) -> NDArray[np.bool_]:
    """True where the next pixel along any of the last so many `axes` has another label."""
    found = np.zeros(labels.shape, bool)
    for axis in range(-axes, 0):
        along = labels.swapaxes(0, axis)
        found.swapaxes(0, axis)[:-1] |= along[:-1] != along[1:]
    return found


def with_boundaries(shown: NDArray[np.uint8], labels: NDArray[np.int32]) -> NDArray[np.uint8]:
    """A copy of a `preview`, with the boundaries that lie within each plane."""
    drawn, channels = np.array(shown, order="C"), shown.shape[-1]
    pixels = np.flatnonzero(find_boundaries(labels, 2))
    drawn.reshape(-1, channels)[pixels] = BOUNDARY_COLOR[:channels]
    return drawn


def _as_type(means: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    if dtype.kind == "f":
        return means.astype(dtype)
    # The greatest 64-bit integers round up to a float that is out of their range.
    top = 1 if dtype.kind == "b" else np.nextafter(np.iinfo(dtype).max + 1.0, 0)
    rounded: NDArray[np.float64] = np.minimum(np.rint(means), top)
    return rounded.astype(dtype)
