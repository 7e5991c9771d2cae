"""Colour spaces. Oklab's lightness runs from 0 to 1, CIELAB's (D65) from 0 to 100."""

from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spans, spread
from huetree.kernels.core import color_spaces

Space = Literal["oklab", "rgb", "lab"]
SPACES: tuple[Space, ...] = ("oklab", "rgb", "lab")

PIXELS_PER_TASK = 1 << 17
# What the light of red, green and blue adds to luminance.
LUMINANCE = np.array([0.2126, 0.7152, 0.0722])

# The inverses of the matrices in kernels/core/color_spaces.py.
_OKLAB_TO_ROOTS = np.array(
    [
        [1, 0.3963377774, 0.2158037573],
        [1, -0.1055613458, -0.0638541728],
        [1, -0.0894841775, -1.2914855480],
    ]
)
_CONES_TO_LINEAR = np.array(
    [
        [4.0767416621, -3.3077115913, 0.2309699292],
        [-1.2684380046, 2.6097574011, -0.3413193965],
        [-0.0041960863, -0.7034186147, 1.7076147010],
    ]
)
_XYZ_TO_LINEAR = np.array(
    [
        [3.0799557, -1.5371395, -0.5428163],
        [-0.9212589, 1.8760114, 0.0452476],
        [0.0528874, -0.2040260, 1.1511386],
    ]
)


def srgb_to_linear(values: NDArray[Any]) -> NDArray[Any]:
    """Undo the sRGB transfer curve, on values from 0 to 1."""
    return np.asarray(
        np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
    )


def linear_to_srgb(values: NDArray[Any]) -> NDArray[Any]:
    """Apply the sRGB transfer curve, to values from 0 to 1."""
    return np.asarray(
        np.where(values <= 0.0031308, values * 12.92, 1.055 * values ** (1 / 2.4) - 0.055)
    )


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
        color_spaces.convert(part, table, space == "oklab", out[span])

    spread(convert, spans(len(flat), PIXELS_PER_TASK), threads)
    return out.reshape(pixels.shape)


def from_perceptual(colors: NDArray[Any], space: Literal["oklab", "lab"]) -> NDArray[np.float64]:
    """Convert `(N, 3)` colours back to sRGB from 0 to 1, clipping those that it cannot show."""
    if space == "oklab":
        linear = (colors @ _OKLAB_TO_ROOTS.T) ** 3 @ _CONES_TO_LINEAR.T
    else:
        roots = (colors[:, :1] + 16) / 116 + colors[:, [1, 0, 2]] * (1 / 500, 0, -1 / 200)
        linear = np.where(roots > 6 / 29, roots**3, (roots - 4 / 29) * 108 / 841) @ _XYZ_TO_LINEAR.T
    return linear_to_srgb(linear.clip(0, 1))
