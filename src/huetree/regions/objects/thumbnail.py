"""An image of any size, depth and bands as CIELAB-like planes of a standard size and contrast.

Colour and texture are measured on this thumbnail, which is why those make no difference.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import for_kernels
from huetree.core.color import to_perceptual
from huetree.core.threads import spans, spread
from huetree.formats.color.spaces import WHITE_LIGHTNESS
from huetree.kernels.regions.objects import cues
from huetree.regions.bands import Bands
from huetree.regions.features import Features
from huetree.regions.merging.grid import Grid, Window

Plane = NDArray[np.float32]

# The cells of a picture's thumbnail. Twice as many find objects no better.
CELLS = 256**2
# A volume's has 80 along each side, as a picture's 256 would take seconds.
VOLUME_CELLS = 80**3
# A small image has no finer texture to show than this many cells across a pixel.
MOST_ENLARGEMENT = 2
# The standard deviation of a typical photograph in CIELAB, which every thumbnail is given.
CONTRAST = 25.0
# From this standard deviation of chroma, an image counts as wholly in colour. Few photos have less.
COLORFUL = 3.0
# Oklab's chroma is this much smaller beside its lightness than CIELAB's.
OKLAB_CHROMA = 3.0
# So many cells are enough to find the principal components of many bands.
SAMPLES = 4096
# Empty cells take the mean of those within this many, so that a mask's edge looks like no edge.
FILL_RADIUS = 4
# The weight of the whole image's mean in that, which decides where no kept pixel is near.
FAINT = 1e-3
# Filtering leaves differences of this share in a flat image.
ROUNDING = 1e-6
VALUES_PER_TASK = 1 << 22


class Thumbnail(NamedTuple):
    """What the mask keeps of an image, in cells of a standard number.

    Attributes:
        planes: `(C, ...)`: lightness alone, or with two of chroma.
        window: the box around the mask, which is all that the planes show.
    """

    planes: Plane
    window: Window

    @property
    def colorfulness(self) -> float:
        """0 for a grey image, rising to 1 for any whose chroma has something to tell."""
        return min(math.hypot(*(plane.std() for plane in self.planes[1:])) / COLORFUL, 1)

    def cells(self) -> NDArray[np.int32]:
        """For each pixel in the window, the flat index of the cell that holds its centre."""
        cells = np.zeros((), np.int32)
        for span, size in zip(self.window, self.planes.shape[1:], strict=True):
            pixels = span.stop - span.start
            along = ((np.arange(pixels) + 0.5) * (size / pixels)).astype(np.int32)
            cells = np.add.outer(cells * size, along)
        return cells


def make_thumbnail(bands: Bands, features: Features, grid: Grid, threads: int | None) -> Thumbnail:
    window = _box(features.mask)
    values, keep = features.values[window], features.inliers.mask[window]
    shape = _cell_shape(keep.shape, grid.spacing or (1.0,) * keep.ndim)
    small = _resample(_in_range(values, keep, features), shape, threads)
    if not keep.all():
        cover = _resample(keep[..., None].view(np.uint8), shape, threads)[0]
        small = np.stack([_fill(plane, cover) for plane in small])
    planes = lab_planes(small, bands, threads)
    deviation = math.sqrt(sum(float(plane.var()) for plane in planes))
    planes -= planes.mean(axis=tuple(range(1, planes.ndim)), keepdims=True)
    is_flat = not deviation or np.ptp(small) <= ROUNDING * small.max()
    planes *= 0 if is_flat else CONTRAST / deviation
    return Thumbnail(planes, window)


def lab_planes(values: Plane, bands: Bands, threads: int | None) -> Plane:
    """Lightness and chroma from `(C, ...)` values of `bands`, or their principal components."""
    planes: Plane = values - values.min()
    planes /= planes.max() or 1
    if len(planes) == 1:
        return planes
    is_rgb = bands.space == "rgb" and bands.picture.is_grey_or_rgb and bands.light_bands == 3
    if is_rgb or (bands.space != "rgb" and len(planes) >= 3):
        color, alpha = planes[:3], planes[3:]
        if is_rgb:
            lab = to_perceptual(np.stack(list(color), axis=-1), "lab", threads)
            color = np.ascontiguousarray(np.moveaxis(lab, -1, 0))
        elif bands.space == "oklab":
            color[1:] *= OKLAB_CHROMA
        if len(alpha):  # A change of opacity is an edge, as one of lightness is.
            color[0] += alpha[0] * (WHITE_LIGHTNESS["lab"] if is_rgb else 1) / 2
        return color
    sample = planes.reshape(len(planes), -1)[:, :: planes[0].size // SAMPLES | 1].astype(float)
    sample -= sample.mean(axis=1, keepdims=True)
    components = np.linalg.eigh(sample @ sample.T)[1].T[::-1][:3]
    return np.asarray(np.einsum("kc,c...->k...", components.astype(np.float32), planes))


def blur(plane: Plane, radius: int) -> Plane:
    """Average each cell with those within `radius`, the nearer counting more."""
    taps = np.arange(-radius, radius + 1, dtype=np.int32)
    tent = ((radius + 1 - np.abs(taps)) / (radius + 1) ** 2).astype(np.float32)
    for size in plane.shape:
        sources = np.add.outer(np.arange(size, dtype=np.int32), taps).clip(0, size - 1)
        plane = _filter(plane, sources, np.tile(tent, (size, 1)), 1)
    return plane


def _box(mask: NDArray[np.bool_]) -> Window:
    axes = set(range(mask.ndim))
    used = (np.flatnonzero(mask.any(axis=tuple(axes - {axis}))) for axis in range(mask.ndim))
    return tuple(slice(int(places[0]), int(places[-1]) + 1) for places in used)


def _cell_shape(shape: tuple[int, ...], spacing: tuple[float, ...]) -> tuple[int, ...]:
    """As many cubic cells as wanted, but at least one along each axis."""
    extents = sorted(size * step for size, step in zip(shape, spacing, strict=True))
    wanted = VOLUME_CELLS if sum(size > 1 for size in shape) > 2 else CELLS
    sides = [(math.prod(extents[-n:]) / wanted) ** (1 / n) for n in range(1, len(shape) + 1)]
    side = max(*sides, min(spacing) / MOST_ENLARGEMENT)
    return tuple(
        max(round(size * step / side), 1) if size > 1 else 1
        for size, step in zip(shape, spacing, strict=True)
    )


def _in_range(values: NDArray[Any], keep: NDArray[np.bool_], features: Features) -> NDArray[Any]:
    """Values whose differences float32 can hold, with zeros where they are not kept."""
    if values.dtype.kind in "bu" and values.itemsize <= 2:
        return values if keep.all() else values * keep[..., None]
    scaled = np.zeros(values.shape, np.float32)
    for rows in spans(len(values), max(VALUES_PER_TASK // values[0].size, 1)):
        part = np.where(keep[rows][..., None], values[rows], features.origin)
        scaled[rows] = features.scaled(part) * (features.span / features.inliers.span)
    return scaled


def _resample(values: NDArray[Any], shape: tuple[int, ...], threads: int | None) -> Plane:
    """Planes of `(..., C)` values, averaged over each cell, or over a pixel's width if more."""
    for size, cells in zip(values.shape, shape, strict=False):
        centres, width = (np.arange(cells) + 0.5) * (size / cells), max(size / cells, 1)
        low, high = (centres - width / 2)[:, None], (centres + width / 2)[:, None]
        sources = np.floor(low) + np.arange(math.ceil(width) + 1)
        overlaps = (np.minimum(sources + 1, high) - np.maximum(sources, low)).clip(0) / width
        taps = sources.clip(0, size - 1).astype(np.int32), overlaps.astype(np.float32)
        values = _filter(values, *taps, threads)
    return values


def _filter(
    values: NDArray[Any], sources: NDArray[np.int32], weights: Plane, threads: int | None
) -> Plane:
    """Filter along the first axis, which vectorises, and make it the last, for the next's turn."""
    rows = for_kernels(values).reshape(len(values), -1)
    out = np.zeros((len(sources), rows.shape[1]), np.float32)
    tasks = spans(len(out), max(VALUES_PER_TASK * len(out) // rows.size, 1))
    spread(
        lambda span: cues.mix_rows(rows, sources[span], weights[span], out[span]), tasks, threads
    )
    return np.ascontiguousarray(out.T).reshape(*values.shape[1:], len(out))


def _fill(sums: Plane, cover: Plane) -> Plane:
    """Make up what each cell's kept pixels do not cover from those near it, or else from all."""
    mean = sums.sum(dtype=float) / cover.sum(dtype=float)
    near = (blur(sums, FILL_RADIUS) + FAINT * float(mean)) / (blur(cover, FILL_RADIUS) + FAINT)
    return np.asarray(sums + (1 - cover) * near, np.float32)
