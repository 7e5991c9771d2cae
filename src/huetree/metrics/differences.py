"""Differences of channel values: MSE, MAE, sigma and PSNR."""

import math

import numpy as np

from huetree.core.checks import check_number
from huetree.formats.inputs import ImageSource
from huetree.kernels.metrics import byte_differences
from huetree.metrics.pairs import Pair, Pixels, load_pair


def mse(original: ImageSource, result: ImageSource) -> float:
    """The mean squared difference per channel value, as in scikit-image."""
    return _mean_difference(load_pair(original, result), np.square)


def mae(original: ImageSource, result: ImageSource) -> float:
    """The mean absolute difference per channel value."""
    return _mean_difference(load_pair(original, result), np.abs)


def sigma(original: ImageSource, result: ImageSource) -> float:
    """The root of `mse`."""
    return math.sqrt(mse(original, result))


def psnr(original: ImageSource, result: ImageSource, *, peak: float | None = None) -> float:
    """The peak signal-to-noise ratio in decibels. `peak` is by default the original's white."""
    pair = load_pair(original, result)
    if peak is None:
        peak = pair.whites[0] or pair.whites[1]
    if peak is None:
        raise ValueError("these values have no agreed white: give their range as peak")
    error = _mean_difference(pair, np.square)
    return 10 * math.log10(check_number("peak", peak, 1e-30) ** 2 / error) if error else math.inf


def _mean_difference(pair: Pair, size: np.ufunc) -> float:
    one, other = pair.original, pair.result
    same_kind = one.pixels.dtype == other.pixels.dtype and one.white == other.white
    whites = (None, None) if same_kind and one.channels == other.channels else pair.whites
    scale = whites[0] / whites[1] if whites[0] and whites[1] else 1
    colors = max(each.channels - each.has_alpha for each in (one, other))
    alpha = one.has_alpha or other.has_alpha

    def total(first: Pixels, second: Pixels) -> float:
        if one.channels != other.channels:
            first = _widened(first, colors, alpha, whites[0] or whites[1])
            second = _widened(second, colors, alpha, whites[1] or whites[0])
        are_bytes = first.dtype == second.dtype == np.uint8 and scale == 1
        if are_bytes and not alpha:
            whole = byte_differences.total(first.ravel(), second.ravel(), size is np.square)
            return float(whole / first.shape[1])
        # Differences of bytes, and their squares, fit in less than a float.
        kind = np.int32 if are_bytes else np.float64
        apart = np.subtract(first, second if scale == 1 else second * float(scale), dtype=kind)
        if alpha:
            apart[(first[:, -1] == 0) & (second[:, -1] == 0)] = 0
        return float(size(apart, out=apart).sum() / apart.shape[1])

    return pair.mean(total)


def _widened(pixels: Pixels, colors: int, alpha: bool, white: float | None) -> Pixels:
    """`(N, C)` pixels with so many colour channels, and alpha if asked."""
    wide = np.full((len(pixels), colors + alpha), white or 1, pixels.dtype)
    wide[:, :colors] = pixels[:, : 3 if pixels.shape[1] > 2 else 1]
    if pixels.shape[1] % 2 == 0:
        wide[:, -1] = pixels[:, -1]
    return wide
