"""Measures of how far a result is from its original. None makes a float copy of an image.

Both may be paths, PIL images, arrays or results of huetree. Grey is compared with colour as equal
channels, different depths on the original's scale, and different colour profiles in sRGB. Alpha is
a channel only if some pixel is not opaque. A pixel that is transparent in both is equal in both,
and one with NaN in either is left out.

>>> original, result = np.uint8([[0, 10]]), np.uint8([[3, 14]])
>>> mae(original, result), mse(original, result), round(psnr(original, result), 2)
(3.5, 12.5, 37.16)
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import blocks
from huetree.core.checks import check_choice, check_number
from huetree.core.color import to_perceptual
from huetree.core.region_properties import region_distances, region_moments
from huetree.core.threads import spread
from huetree.formats.color.profiles import means_srgb, to_srgb
from huetree.formats.inputs import ImageSource, load
from huetree.formats.picture import Picture
from huetree.kernels.core import components
from huetree.kernels.metrics import ciede

Pixels = NDArray[Any]


def mse(original: ImageSource, result: ImageSource) -> float:
    """The mean squared difference per channel value, as in scikit-image."""
    return _mean_difference(*_load_pair(original, result), np.square)


def mae(original: ImageSource, result: ImageSource) -> float:
    """The mean absolute difference per channel value."""
    return _mean_difference(*_load_pair(original, result), np.abs)


def sigma(original: ImageSource, result: ImageSource) -> float:
    """The root of `mse`."""
    return math.sqrt(mse(original, result))


def psnr(original: ImageSource, result: ImageSource, *, peak: float | None = None) -> float:
    """The peak signal-to-noise ratio in decibels. `peak` is by default the original's white."""
    pair = _load_pair(original, result)
    if peak is None:
        peak = _white(pair[0]) or _white(pair[1])
    if peak is None:
        raise ValueError("these values have no agreed white: give their range as peak")
    error = _mean_difference(*pair, np.square)
    return 10 * math.log10(check_number("peak", peak, 1e-30) ** 2 / error) if error else math.inf


def delta_e(
    original: ImageSource, result: ImageSource, *, formula: Literal["cie76", "ciede2000"] = "cie76"
) -> float:
    """The mean colour difference in CIELAB (D65). With alpha, the mean over white and black."""
    check_choice("formula", formula, ("cie76", "ciede2000"))
    pair = _load_pair(original, result)
    whites = _white(pair[0]) or _white(pair[1]), _white(pair[1]) or _white(pair[0])
    if None in whites or any(each.channels - each.has_alpha not in (1, 3) for each in pair):
        raise ValueError("ΔE needs grey or RGB, as uint8, uint16 or floats from 0 to 1")

    def total(*parts: Pixels) -> float:
        one, other = (to_perceptual(part, "lab", 1) for part in parts)
        if formula == "ciede2000":
            differences = np.empty(len(one), np.float32)
            ciede.ciede2000(np.ascontiguousarray(one.T), np.ascontiguousarray(other.T), differences)
            return float(differences.sum(dtype=float))
        squares = np.square(np.subtract(one, other, out=one), out=one)
        return float(np.sqrt(squares[:, 0] + squares[:, 1] + squares[:, 2]).sum(dtype=float))

    backgrounds = (0, 1) if pair[0].has_alpha or pair[1].has_alpha else (0,)
    return _mean(
        *pair,
        lambda *parts: (
            sum(
                total(
                    *(_shown(part, white, grey) for part, white in zip(parts, whites, strict=True))
                )
                for grey in backgrounds
            )
            / len(backgrounds)
        ),
    )


def borsotti_q(image: ImageSource, labels: Any) -> float:
    """Borsotti's Q, which is lower for a better segmentation, over 8-connected areas.

    `labels` is an `(H, W)` array of whole numbers, an `Indexed`, or `Regions`, whose masked pixels
    are left out. Values count as given, so compare only images of one depth.
    """
    pixels = np.atleast_3d(load(image).pixels)
    masked = hasattr(labels, "labels")
    numbers = np.asarray(getattr(labels, "labels" if masked else "indices", labels))
    if numbers.shape != pixels.shape[:2] or numbers.dtype.kind not in "biu":
        raise ValueError(
            f"labels must be whole numbers of shape {pixels.shape[:2]}, "
            f"not {numbers.dtype} of shape {numbers.shape}"
        )
    if numbers.dtype.itemsize > 4 and not -(2**31) <= numbers.min() <= numbers.max() < 2**31:
        numbers = np.unique(numbers, return_inverse=True)[1].reshape(numbers.shape)
    areas = np.empty(numbers.shape, np.int32)
    numbers = np.ascontiguousarray(numbers, np.uint8 if numbers.itemsize == 1 else np.int32)
    count = components.number_areas(numbers, True, areas)

    areas += 1
    moments = region_moments(pixels, areas, count)
    sizes = moments[1:, 0].astype(np.int64)
    errors = region_distances(pixels, areas, moments, squared=False)
    if masked and not numbers.all():
        kept = np.ones(count, bool)
        kept[areas[numbers == 0] - 1] = False
        sizes, errors = sizes[kept], errors[kept]
    distinct, alike = np.unique(sizes, return_counts=True)
    total = (errors**2 / (1 + np.log10(sizes))).sum() + (alike * (alike / distinct) ** 2).sum()
    return float(math.sqrt(len(sizes)) / (10_000 * max(sizes.sum(), 1)) * total)


def _load_pair(original: ImageSource, result: ImageSource) -> tuple[Picture, Picture]:
    one, other = load(original), load(result)
    comparable = one.channels == other.channels or max(one.channels, other.channels) <= 4
    if one.pixels.shape[:2] != other.pixels.shape[:2] or not comparable:
        raise ValueError(
            f"the shapes {one.pixels.shape} and {other.pixels.shape} differ: "
            "compare a result with its own original"
        )
    # A bare array does not say what its values mean, so they are taken to mean the same.
    bare = any(isinstance(each, np.ndarray | list) for each in (original, result))
    if one.tags.colors != other.tags.colors and not bare:
        one, other = (each if means_srgb(each.tags) else to_srgb(each) for each in (one, other))
    if _is_opaque(one) and _is_opaque(other):
        one, other = (
            replace(each, pixels=each.pixels[..., :-1]) if each.has_alpha else each
            for each in (one, other)
        )
    return one, other


def _is_opaque(picture: Picture) -> bool:
    return not picture.has_alpha or bool(picture.pixels[..., -1].min() == _white(picture))


def _white(picture: Picture) -> float | None:
    """The value of white, if the values have one."""
    pixels = picture.pixels
    if pixels.dtype.kind == "f":
        return 1.0 if np.fmax.reduce(pixels, axis=None) <= 1.002 else None
    return picture.white or {"bool": 1, "uint8": 255, "uint16": 65535}.get(pixels.dtype.name)


def _mean(one: Picture, other: Picture, total: Callable[[Pixels, Pixels], float]) -> float:
    """The mean over the pixels, of `total` on `(N, C)` pixels of both."""

    def add_up(block: tuple[slice, slice]) -> tuple[float, int]:
        parts = [each.pixels[block].reshape(-1, each.channels) for each in (one, other)]
        gaps = [np.isnan(part) for part in parts if part.dtype.kind == "f"]
        if any(gap.any() for gap in gaps):
            parts = [part[~np.hstack(gaps).any(axis=1)] for part in parts]
        return total(*parts), len(parts[0])

    totals, counts = zip(*spread(add_up, blocks(one.pixels.shape), None), strict=True)
    return math.fsum(totals) / sum(counts) if any(counts) else math.nan


def _mean_difference(one: Picture, other: Picture, size: np.ufunc) -> float:
    same_kind = one.pixels.dtype == other.pixels.dtype and one.white == other.white
    whites = (
        (None, None)
        if same_kind and one.channels == other.channels
        else (_white(one), _white(other))
    )
    scale = whites[0] / whites[1] if whites[0] and whites[1] else 1
    colors = max(each.channels - each.has_alpha for each in (one, other))
    alpha = one.has_alpha or other.has_alpha

    def total(first: Pixels, second: Pixels) -> float:
        if one.channels != other.channels:
            first = _widened(first, colors, alpha, whites[0] or whites[1])
            second = _widened(second, colors, alpha, whites[1] or whites[0])
        # Differences of bytes, and their squares, fit in less than a float.
        kind = np.int32 if first.dtype == second.dtype == np.uint8 and scale == 1 else np.float64
        apart = np.subtract(first, second if scale == 1 else second * float(scale), dtype=kind)
        if alpha:
            apart[(first[:, -1] == 0) & (second[:, -1] == 0)] = 0
        return float(size(apart, out=apart).sum() / apart.shape[1])

    return _mean(one, other, total)


def _widened(pixels: Pixels, colors: int, alpha: bool, white: float | None) -> Pixels:
    """`(N, C)` pixels with so many colour channels, and alpha if asked."""
    wide = np.full((len(pixels), colors + alpha), white or 1, pixels.dtype)
    wide[:, :colors] = pixels[:, : 3 if pixels.shape[1] > 2 else 1]
    if pixels.shape[1] % 2 == 0:
        wide[:, -1] = pixels[:, -1]
    return wide


def _shown(pixels: Pixels, white: float | None, background: int) -> Pixels:
    """`(N, 3)` sRGB over black (0) or white (1), in a type that `to_perceptual` takes."""
    color = np.broadcast_to(pixels[:, : 3 if pixels.shape[1] > 2 else 1], (len(pixels), 3))
    if pixels.shape[1] % 2 and (pixels.dtype.name, white) in (("uint8", 255), ("uint16", 65535)):
        return color
    opacity = 1 if pixels.shape[1] % 2 else pixels[:, -1:] / np.float32(white)
    return np.asarray(color / np.float32(white) * opacity + background * (1 - opacity))
