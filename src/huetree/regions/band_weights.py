"""Letting some bands count for more than others."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from huetree.regions.bands import Bands, extremes
from huetree.regions.features import Features

BandWeights: TypeAlias = Sequence[float] | NDArray[Any] | Literal["standardize"]


def with_band_weights(bands: Bands, given: BandWeights | None) -> Bands:
    """The bands, each multiplied by its weight or divided by its standard deviation."""
    if given is None:
        return bands
    flat = bands.flattened
    is_standard = isinstance(given, str) and given == "standardize"
    weights = _standardizing(flat) if is_standard else _checked(given, bands)
    # Relative weights keep the products within the range of the type.
    largest = float(weights.max())
    values = np.empty(flat.values.shape, np.result_type(flat.values.dtype, np.float32))
    with np.errstate(invalid="ignore"):  # A masked pixel may be infinite.
        np.multiply(flat.values, (weights / largest).astype(values.dtype), out=values)
    low, high = extremes(values, flat.mask)
    return replace(
        bands,
        values=values.reshape(bands.values.shape),
        low=low,
        span=high - low or 1.0,
        unit=bands.unit * largest,
        band_weights=tuple(weights.tolist()),
        unweighted=bands,
    )


def _checked(given: object, bands: Bands) -> NDArray[np.float64]:
    weights, count = np.asarray(given), bands.values.shape[-1]
    if weights.dtype.kind not in "buif" or weights.ndim != 1:
        raise ValueError(f'band_weights must be numbers or "standardize", not {given!r}')
    alpha = bands.picture.alpha_band
    if alpha is not None and len(weights) == bands.picture.channels == count + 1:
        weights = np.delete(weights, alpha)  # It is the same throughout, and was left out.
    if len(weights) != count:
        raise ValueError(f"band_weights must be {count} numbers, one a band, not {len(weights)}")
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise ValueError(f"band_weights must be finite, at least 0 and not all 0, not {given!r}")
    return weights.astype(np.float64)


def _standardizing(flat: Bands) -> NDArray[np.float64]:
    """1 over each band's standard deviation. A band without any gets 0, unless all are so."""
    # Bands may differ in scale by any factor, so each has outliers of its own.
    deviations = np.array(
        [_deviation(flat.values[..., [band]], flat.mask) for band in range(flat.values.shape[2])]
    )
    if not deviations.any():
        return np.ones(len(deviations))
    return np.asarray(1 / np.where(deviations, deviations * flat.unit, np.inf))


def _deviation(band: NDArray[Any], mask: NDArray[np.bool_]) -> float:
    low, high = extremes(band, mask)
    if low == high:
        return 0.0
    return (high - low) * float(np.sqrt(Features(band, mask, low, high - low, 1).variance))
