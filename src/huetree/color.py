"""Colour spaces. Oklab's lightness runs from 0 to 1, CIELAB's (D65) from 0 to 100."""

from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from huetree.kernels import colors
from huetree.threads import spans, spread

Space = Literal["oklab", "rgb", "lab"]
SPACES: tuple[Space, ...] = ("oklab", "rgb", "lab")

PIXELS_PER_TASK = 1 << 17


def srgb_to_linear(values: NDArray[Any]) -> NDArray[Any]:
    """Undo the sRGB transfer curve, on values from 0 to 1."""
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


@cache
def linear_table(levels: int) -> NDArray[np.float32]:
    """The linear light of each of `levels` sRGB values."""
    return np.asarray(srgb_to_linear(np.linspace(0, 1, levels)), np.float32)


def to_perceptual(
    pixels: NDArray[Any], space: Literal["oklab", "lab"], threads: int | None = None
) -> NDArray[np.float32]:
    """Convert sRGB of shape `(..., 3)`: uint8, uint16, or floats from 0 to 1."""
    flat = pixels.reshape(-1, 3)
    out = np.empty(flat.shape, np.float32)
    table = linear_table(256 if pixels.dtype == np.uint8 else 65536)

    def convert(span: slice) -> None:
        part = flat[span]
        if part.dtype.kind == "f":
            part = np.rint(part.astype(np.float32).clip(0, 1) * 65535).astype(np.uint16)
        colors.convert(part, table, space == "oklab", out[span])

    spread(convert, spans(len(flat), PIXELS_PER_TASK), threads)
    return out.reshape(pixels.shape)
