"""From any depth to eight bits a channel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spans

# Small enough for the float copy to stay in cache.
VALUES_PER_STEP = 1 << 17
# Resampling and colour conversion overshoot by rounding. Half a level changes no result.
FLOAT_SLACK = 0.5 / 255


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
