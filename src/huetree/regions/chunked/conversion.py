"""Giving every block the same reading of its values, which a sample of the whole image settles."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import delayed
from numpy.typing import NDArray

from huetree.core.arrays import as_plane
from huetree.core.dask_runs import run_tasks
from huetree.core.moments import Moments
from huetree.formats.color.depth import white_of
from huetree.formats.color.spaces import WHITE_LIGHTNESS, values_in
from huetree.formats.masks import without_nan
from huetree.formats.picture import Picture
from huetree.formats.volumes.lazy import LazyRaster
from huetree.regions.bands import Bands
from huetree.regions.pictures import paint_means

# Enough to know a variance within a percent or so.
SAMPLED_VALUES = 1 << 20


class Conversion(NamedTuple):
    """From a block's pixels to the values that are merged.

    Attributes:
        bands: those of the image without their weights, with one pixel in place of it. They have
            no alpha if that is the same throughout.
        factors: the weights of the bands, over the largest.
    """

    bands: Bands
    factors: NDArray[np.float64] | None

    @classmethod
    def like(cls, sample: Bands) -> "Conversion":
        bands, weights = sample.unweighted or sample, sample.band_weights
        pixels, values, mask = (
            each[:1, :1].copy() for each in (bands.picture.pixels, bands.values, bands.mask)
        )
        picture = replace(bands.picture, pixels=pixels, mask=None)
        factors = None if weights is None else np.divide(weights, max(weights))
        return cls(replace(bands, picture=picture, values=values, mask=mask, unit=1.0), factors)

    def __call__(self, pixels: Any, mask: NDArray[np.bool_]) -> tuple[NDArray[Any], NDArray[Any]]:
        """The values, `(..., C)`, and the pixels that take part."""
        plane = np.ascontiguousarray(as_plane(pixels, mask.ndim))
        keep = without_nan(plane, as_plane(mask, mask.ndim))
        if self.bands.alpha_masks:
            keep = keep & (plane[..., self.bands.picture.alpha_band] > 0)
        values = self._in_space(plane, keep)
        if self.factors is not None:
            with np.errstate(invalid="ignore"):  # A masked pixel may be infinite.
                values = values * self.factors.astype(np.result_type(values.dtype, np.float32))
        return values.reshape(*mask.shape, -1), keep.reshape(mask.shape)

    def painted(self, pixels: Any, labels: NDArray[np.int32], moments: Moments) -> NDArray[Any]:
        """A block in the mean colours of its `(..., 1)` labels."""
        plane = as_plane(np.asarray(pixels), pixels.ndim - 1)
        labels, picture = labels.reshape(plane.shape[:2]), replace(self.bands.picture, pixels=plane)
        bands = replace(self.bands, picture=picture, mask=labels > 0)
        return paint_means(bands, labels, moments).pixels.reshape(pixels.shape)

    def _in_space(self, plane: NDArray[Any], keep: NDArray[np.bool_]) -> NDArray[Any]:
        picture, band = replace(self.bands.picture, pixels=plane), self.bands.picture.alpha_band
        space, channels = self.bands.space, self.bands.values.shape[-1]
        if space == "rgb" and channels == picture.channels:
            return plane
        values = values_in(space, picture, keep, 1)
        if values.shape[2] == channels:
            return values
        # Alpha is the same throughout this block, but not throughout the image.
        scale = np.float32(WHITE_LIGHTNESS[space] / (white_of(picture, keep) or 1))
        return np.dstack([values, plane[..., band].astype(np.float32) * scale])


def sample_pixels(raster: LazyRaster, mask: Any, threads: int | None) -> Picture:
    """A row of pixels from all over the mask, among them the least and most of each band."""
    rate, alpha = SAMPLED_VALUES / raster.pixels.size, raster.header.alpha_band
    tasks = [
        delayed(_sample)(pixels, keep, rate, alpha)
        for _, (pixels, keep) in raster.blocks(raster.pixels, mask)
    ]
    drawn, ends = map(np.concatenate, zip(*run_tasks(tasks, threads), strict=True))
    # Only the whole image's extremes, as those of each block would swell the variance.
    row = np.concatenate([drawn, _extremes(ends, alpha)])[None]
    if not row.size:
        return replace(raster.header, mask=np.zeros((1, 1), bool))
    return replace(raster.header, pixels=row if raster.header.pixels.ndim == 3 else row[..., 0])


def _sample(pixels: Any, mask: Any, rate: float, alpha: int | None) -> tuple[Any, Any]:
    rows = np.asarray(pixels).reshape(mask.size, -1)
    keep = without_nan(rows[None], mask.reshape(1, -1))[0]
    rows = rows if keep.all() else rows.compress(keep, axis=0)
    count = min(math.ceil(rate * len(rows)), len(rows))
    drawn = np.random.default_rng(0).choice(len(rows), count, replace=False)
    return rows[drawn], _extremes(rows, alpha)


def _extremes(rows: NDArray[Any], alpha: int | None) -> NDArray[Any]:
    """The rows with the least or most of a band: of all, and of those that alpha would show."""
    groups = [rows] if alpha is None else [rows, rows.compress(rows[:, alpha] > 0, axis=0)]
    found = [
        group[[band.argmin(), band.argmax()]]
        for group in filter(len, groups)
        for band in map(np.ascontiguousarray, group.T)
    ]
    return np.concatenate([rows[:0], *found])
