"""The value of white, and going from any depth to eight bits a channel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spans
from huetree.formats.picture import Picture

# Small enough for the float copy to stay in cache.
VALUES_PER_STEP = 1 << 17
# Resampling and colour conversion overshoot by rounding. Half a level changes no result.
FLOAT_SLACK = 0.5 / 255


def white_of(
    picture: Picture, mask: NDArray[np.bool_] | None = None, overshoot: float = FLOAT_SLACK
) -> float | None:
    """The value of white and of full opacity, or None for values that are mere numbers.

    Floats have one if those in `mask` lie from 0 to 1, give or take `overshoot`.
    """
    pixels = np.atleast_3d(picture.pixels)
    if pixels.dtype.kind != "f":
        return picture.white or {"bool": 1, "uint8": 255, "uint16": 65535}.get(pixels.dtype.name)
    among = True if mask is None or mask.all() else mask[..., None]
    if np.fmax.reduce(pixels, axis=None, where=among, initial=0) > 1 + overshoot:
        return None
    return 1.0 if np.fmin.reduce(pixels, axis=None, where=among, initial=0) >= -overshoot else None


def is_color(picture: Picture, mask: NDArray[np.bool_]) -> bool:
    """Whether the values are grey or RGB with an agreed white, with or without alpha."""
    return picture.is_grey_or_rgb and white_of(picture, mask) is not None


def without_gaps(pixels: NDArray[Any], mask: NDArray[np.bool_]) -> NDArray[Any]:
    """Colours that any conversion accepts: masked floats may hold anything."""
    if pixels.dtype.kind != "f" or mask.all():
        return pixels
    return np.asarray(np.nan_to_num(pixels).clip(0, 1))


def to_eight_bits(pixels: NDArray[Any], white: int | None = None) -> NDArray[np.uint8]:
    """Scale uint8, uint16, bool or floats from 0 to 1. uint8 comes back as it is."""
    if pixels.dtype == np.uint8 and white is None:
        return pixels
    if pixels.dtype.kind == "f":
        _check_unit_range(pixels)
    elif pixels.dtype.kind == "u" and pixels.itemsize <= 2:
        white = white or np.iinfo(pixels.dtype).max
    elif pixels.dtype.kind != "b":
        raise ValueError(
            f"{pixels.dtype} values (here {pixels.min()} to {pixels.max()}) have no agreed white: "
            "scale them to uint8 or to floats from 0 to 1; image.astype('uint8') suits 0 to 255"
        )
    scale = np.float32(255 / (white or 1))
    exact = np.float64 if pixels.dtype.kind == "u" else np.float32
    out = np.empty(pixels.shape, np.uint8)
    for rows in spans(len(pixels), VALUES_PER_STEP * len(pixels) // pixels.size):
        scaled = np.multiply(pixels[rows], scale, dtype=exact, casting="unsafe")
        out[rows] = np.rint(scaled, out=scaled).clip(0, 255, out=scaled)
    return out


def _check_unit_range(pixels: NDArray[Any]) -> None:
    least, most = float(pixels.min()), float(pixels.max())
    if not np.isfinite([least, most]).all():
        raise ValueError("NaN and infinity are not colours: replace them, as with np.nan_to_num")
    if least < -FLOAT_SLACK or most > 1 + FLOAT_SLACK:
        raise ValueError(
            f"float colours must lie from 0 to 1, and these run from {least:g} to {most:g}: "
            "scale them, as with image / 255 or (image - image.min()) / np.ptp(image)"
        )
