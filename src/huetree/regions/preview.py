"""Any bands as a picture that a screen can show."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import blocks
from huetree.formats.color.depth import is_color, to_eight_bits, without_gaps
from huetree.formats.color.profiles import to_srgb
from huetree.formats.errors import ImageError
from huetree.regions.bands import Bands


def preview(bands: Bands) -> NDArray[np.uint8]:
    """The image as sRGB or sRGBA. Data with no agreed white is stretched to its range."""
    bands.require_grid("picture")
    shown = _preview_sheet((bands.unweighted or bands).sheet)
    return shown.reshape(*bands.mask.shape, -1)


def _preview_sheet(bands: Bands) -> NDArray[np.uint8]:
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
