"""An image, a volume or the nodes of a graph as the numbers that its regions are judged by."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import as_plane, blocks
from huetree.core.color import Space
from huetree.formats.picture import Picture
from huetree.regions.merging.borders import Borders, Layout
from huetree.regions.merging.grid import Grid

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
        picture: the image as given, which results are painted from. A volume has its planes one
            below the other in it, and a graph its nodes in one row.
        values: `(..., C)` in `space`. Alpha is the last band, unless it is the same throughout.
        mask: `(H, W)`, `(Z, H, W)` or `(N,)`, true for the pixels that take part.
        light_bands: how many of the first bands add up to brightness.
        unit: what 1 in `values` is in the image's own units.
        alpha_masks: whether the picture's alpha band was taken for transparency.
        band_weights: what each band of `unweighted` was multiplied by, if anything.
        links: the edges of a graph, whose nodes count from 1, and `weights` those of its nodes.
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
    band_weights: tuple[float, ...] | None = None
    unweighted: Bands | None = None
    links: Borders | None = None
    weights: NDArray[np.float64] | None = None

    @cached_property
    def area(self) -> float:
        """The number of pixels that take part, or the weight of the nodes that do."""
        if self.weights is None:
            return int(np.count_nonzero(self.mask))
        return float(self.weights[self.mask].sum())

    @property
    def spacing(self) -> tuple[float, ...] | None:
        stated = self.picture.tags.spacing
        return stated.steps if stated else None

    @property
    def flattened(self) -> Bands:
        """The same values and mask on the two axes of `picture`."""
        axes = self.mask.ndim
        return replace(self, values=as_plane(self.values, axes), mask=as_plane(self.mask, axes))

    def shaped(self, shape: tuple[int, ...]) -> Bands:
        """The same values and mask on the axes of the volume or graph that `picture` holds."""
        return replace(self, values=self.values.reshape(*shape, -1), mask=self.mask.reshape(shape))

    def layout(self, connectivity: int | str | None) -> Layout:
        """Which leaves are neighbours, given the `connectivity` of a hierarchy."""
        if isinstance(connectivity, int):
            return Grid(self.mask.ndim, connectivity, self.spacing)
        return self.links

    def require_plane(self, what: str) -> None:
        """Refuse `what` for a volume or a graph."""
        self.require_grid(what)
        if self.mask.ndim > 2:
            raise ValueError(f"a volume has no {what}: segment one of its planes instead")

    def require_grid(self, what: str) -> None:
        """Refuse `what` for a graph."""
        if self.links is not None:
            raise ValueError(f"a graph has no {what}: use the labels or the table of its regions")

    def sigma(self, error: Any) -> Any:
        """The root mean square per value, in the image's units, of errors in the kernels'."""
        return self.unit * self.span * np.sqrt(error / (self.area * self.values.shape[-1] or 1))


def check_size(shape: tuple[int, ...]) -> None:
    """Refuse an `(H, W)` or `(H, W, C)` image that is beyond the limits."""
    if shape[0] * shape[1] > MAX_PIXELS:
        raise ValueError(
            f"{shape[0] * shape[1]:,} pixels are over the limit of {MAX_PIXELS:,} for regions: "
            "crop the image or scale it down"
        )
    if len(shape) > 2 and shape[2] > MAX_BANDS:
        raise ValueError(f"{shape[2]:,} bands are over the limit of {MAX_BANDS:,}: choose fewer")


def check_edges(shape: tuple[int, ...], connectivity: int) -> None:
    """Refuse a volume with more edges than an image may have."""
    if math.prod(shape) > (most := MAX_PIXELS * 8 // connectivity):
        raise ValueError(
            f"{math.prod(shape):,} voxels are over the limit of {most:,} at "
            f"`connectivity={connectivity}`: lower that, or crop the volume"
        )


def find_bands(
    picture: Picture, space: Space, values: NDArray[Any], mask: NDArray[np.bool_], alpha_masks: bool
) -> Bands:
    """Find the scale of a picture's `values`, which are in `space` already."""
    levels = _as_levels(values, mask) if space == "rgb" else None
    values, unit = (values, 1.0) if levels is None else (levels, 1 / TOP_LEVEL)
    low, high = extremes(values, mask)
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


def extremes(values: NDArray[Any], mask: NDArray[np.bool_]) -> tuple[float, float]:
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


def _check_spread(values: NDArray[Any], mask: NDArray[np.bool_], ends: tuple[float, float]) -> None:
    """Refuse a fill value so far out that all differences among the rest would round to nothing."""
    farthest = max(ends, key=abs)
    if abs(farthest) < LEAST_FILL:
        return
    rest = mask.copy()
    for block in blocks(values.shape):
        rest[block] &= (np.abs(values[block], dtype=float) < abs(farthest) / 2).all(axis=2)
    least, most = extremes(values, rest)
    if 0 < (most - least) * MAX_SPREAD < abs(farthest):
        raise ValueError(
            f"{farthest:g} looks like a mark for no data, as the other values run from {least:g} "
            f"to {most:g}: mask those pixels, or set them to NaN"
        )
