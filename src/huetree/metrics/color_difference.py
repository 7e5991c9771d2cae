"""The colour difference ΔE in CIELAB."""

from typing import Literal

import numpy as np

from huetree.core.checks import check_choice
from huetree.core.color import to_perceptual
from huetree.formats.inputs import ImageSource
from huetree.kernels.metrics import ciede
from huetree.metrics.pairs import Pixels, load_pair


def delta_e(
    original: ImageSource, result: ImageSource, *, formula: Literal["cie76", "ciede2000"] = "cie76"
) -> float:
    """The mean colour difference in CIELAB (D65). With alpha, the mean over white and black."""
    check_choice("formula", formula, ("cie76", "ciede2000"))
    pair = load_pair(original, result)
    first, second = pair.whites
    whites = first or second, second or first
    if None in whites or not (pair.original.is_grey_or_rgb and pair.result.is_grey_or_rgb):
        raise ValueError("ΔE needs grey or RGB, as uint8, uint16 or floats from 0 to 1")

    def total(*parts: Pixels) -> float:
        one, other = (to_perceptual(part, "lab", 1) for part in parts)
        if formula == "ciede2000":
            differences = np.empty(len(one), np.float32)
            ciede.ciede2000(np.ascontiguousarray(one.T), np.ascontiguousarray(other.T), differences)
            return float(differences.sum(dtype=float))
        squares = np.square(np.subtract(one, other, out=one), out=one)
        return float(np.sqrt(squares[:, 0] + squares[:, 1] + squares[:, 2]).sum(dtype=float))

    backgrounds = (0, 1) if pair.original.has_alpha or pair.result.has_alpha else (0,)

    def over_backgrounds(one: Pixels, other: Pixels) -> float:
        totals = (
            total(_shown(one, whites[0], grey), _shown(other, whites[1], grey))
            for grey in backgrounds
        )
        return sum(totals) / len(backgrounds)

    return pair.mean(over_backgrounds)


def _shown(pixels: Pixels, white: float | None, background: int) -> Pixels:
    """`(N, 3)` sRGB over black (0) or white (1), in a type that `to_perceptual` takes."""
    color = np.broadcast_to(pixels[:, : 3 if pixels.shape[1] > 2 else 1], (len(pixels), 3))
    if pixels.shape[1] % 2 and (pixels.dtype.name, white) in (("uint8", 255), ("uint16", 65535)):
        return color
    opacity = 1 if pixels.shape[1] % 2 else pixels[:, -1:] / np.float32(white)
    return np.asarray(color / np.float32(white) * opacity + background * (1 - opacity))
