"""An image as the numbers that its regions are judged by."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import blocks
from huetree.core.color import Space
from huetree.formats.picture import Picture

# Pixels are numbered in 32 bits, and so are the four edges that each may have.
MAX_PIXELS = 2**29 - 1
MAX_BANDS = 4096
# Sums of squares must stay within the range of float64.
MAX_MAGNITUDE = 1e140
# Beside a value this many times their range, float64 has few digits left for the others.
MAX_SPREAD = 1e14
# Fill values such as 1e20 and -3.4e38 lie beyond this. Beside less, so tiny a range is mere noise.
LEAST_FILL = 1e15
TOP_LEVEL = 65535


@dataclass(frozen=True, eq=False)
class Bands:
    """Kernels work on `(values - low) / span`, so that depth and range make no difference.

    Attributes:
        picture: the image as given, which results are painted from.
        values: `(H, W, C)` in `space`. Alpha is the last band, unless it is the same throughout.
        mask: `(H, W)`, true for the pixels that take part.
        light_bands: how many of the first bands add up to brightness.
        unit: what 1 in `values` is in the image's own units.
        alpha_masks: whether the picture's alpha band was taken for transparency.
    """

    picture: Picture
    space: Space
    values: NDArray[Any]
    mask: NDArray[np.bool_]
    low: float
    span: float
    light_bands: int
    unit: float
    alpha_masks: bool = False

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    def sigma(self, error: Any) -> Any:
        """The root mean square per value, in the image's units, of errors in the kernels'."""
        return self.unit * self.span * np.sqrt(error / max(self.area * self.values.shape[2], 1))


def check_size(shape: tuple[int, ...]) -> None:
    """Refuse an `(H, W)` or `(H, W, C)` image that is beyond the limits."""
    if shape[0] * shape[1] > MAX_PIXELS:
        raise ValueError(
            f"{shape[0] * shape[1]:,} pixels are over the limit of {MAX_PIXELS:,} for regions: "
            "crop the image or scale it down"
        )
    if len(shape) > 2 and shape[2] > MAX_BANDS:
        raise ValueError(f"{shape[2]:,} bands are over the limit of {MAX_BANDS:,}: choose fewer")


def find_bands(
    picture: Picture, space: Space, values: NDArray[Any], mask: NDArray[np.bool_], alpha_masks: bool
) -> Bands:
    """Find the scale of a picture's `values`, which are in `space` already."""
    levels = _as_levels(values, mask) if space == "rgb" else None
    values, unit = (values, 1.0) if levels is None else (levels, 1 / TOP_LEVEL)
    low, high = _extremes(values, mask)
    _check_spread(values, mask, (low, high))
    light_bands = 1 if space != "rgb" else picture.alpha_band or picture.channels
    span = high - low or 1.0
    return Bands(picture, space, values, mask, low, span, light_bands, unit, alpha_masks)


def _as_levels(values: NDArray[Any], mask: NDArray[np.bool_]) -> NDArray[np.uint16] | None:
    """The 16-bit integers that these floats were scaled from, if they were.

    Their rounding would break ties another way, and so give another tree than the integers do.
    """
    if values.dtype not in (np.float32, np.float64):
        return None
    levels, rounding = np.empty(values.shape, np.uint16), 2 * np.finfo(values.dtype).eps
    for block in blocks(values.shape):
        part = (
            values[block]
            if mask[block].all()
            else np.where(mask[block][..., None], values[block], 0)
        )
        if part.min() < 0 or part.max() > 1:
            return None
        scaled = part * TOP_LEVEL
        levels[block] = nearest = np.rint(scaled)
        if (np.abs(scaled - nearest) > rounding * nearest).any():
            return None
    return levels


def _extremes(values: NDArray[Any], mask: NDArray[np.bool_]) -> tuple[float, float]:
    """The least and greatest value among the pixels that take part."""
    ends: list[float] = []
    for block in blocks(values.shape):
        part, keep = np.ascontiguousarray(values[block]), mask[block]
        if not keep.all():
            part = part.reshape(keep.size, -1).compress(keep.reshape(-1), axis=0)
        if part.size:
            ends += float(part.min()), float(part.max())
    if not all(abs(end) <= MAX_MAGNITUDE for end in ends):
        raise ValueError(
            f"the image holds infinity or values beyond {MAX_MAGNITUDE:g}: mask those pixels, "
            "as with mask=np.isfinite(image), or set them to NaN"
        )
    return min(ends, default=0.0), max(ends, default=0.0)


def _check_spread(
    values: NDArray[Any], mask: NDArray[np.bool_], extremes: tuple[float, float]
) -> None:
    """Refuse a fill value so far out that all differences among the rest would round to nothing."""
    farthest = max(extremes, key=abs)
    if abs(farthest) < LEAST_FILL:
        return
    rest = mask.copy()
    for block in blocks(values.shape):
        rest[block] &= (np.abs(values[block], dtype=float) < abs(farthest) / 2).all(axis=2)
    least, most = _extremes(values, rest)
    if 0 < (most - least) * MAX_SPREAD < abs(farthest):
        raise ValueError(
            f"{farthest:g} looks like a mark for no data, as the other values run from {least:g} "
            f"to {most:g}: mask those pixels, or set them to NaN"
        )
