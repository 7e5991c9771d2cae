"""What tells objects apart, measured on a thumbnail: colours, textures and edges."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spread
from huetree.kernels.regions.objects import cues
from huetree.regions.merging.grid import Grid
from huetree.regions.objects.thumbnail import Plane, blur

# Colours are counted by the nearest of this many, chosen for each image.
COLORS = 48
# The difference in lightness, and in each chroma, that makes another colour.
COLOR_STEPS = (5.0, 1.7, 1.7)
# A colour also counts towards those within about this many steps of it.
COLOR_BLUR = 1.2
# Lightness is scaled to a known deviation, so few cells lie more steps than this from the mean.
COLOR_REACH = 31
# The bounds between the bins of slope, in lightness a cell: fine texture, then coarse.
FINE_SLOPES = (0.5, 1.2, 2.4, 4.5, 8, 14, 24)
COARSE_SLOPES = (0.25, 0.75, 1.75, 3.75, 7.75)
# The step and the number of the bins of lightness, which are blurred into one another.
SHADE_STEP, SHADES = 25.0, 8
# Slopes are taken after a blur of this radius, and the slow changes of chroma and texture of these.
EDGE_RADIUS, CHROMA_RADIUS, TEXTURE_RADIUS = 2, 8, 5
# An edge is judged against the mean of those within this many cells, plus a floor for flat areas.
SURROUND_RADIUS, SURROUND_FLOOR = 14, 0.3
# An edge in chroma is this much more often an object's than one as strong in lightness.
CHROMA_WEIGHT = 2.0


class Histogram(NamedTuple):
    """The bin of each cell, the number of bins, and perhaps how each bin's count is shared out."""

    bins: NDArray[np.int32]
    size: int
    shares: Plane | None = None


def find_histograms_and_edges(planes: Plane, threads: int | None) -> tuple[list[Histogram], Plane]:
    """The histograms, and maps of edges with a column a cell, in the order of `weights.TERMS`."""
    maps = np.zeros((4, *planes.shape[1:]), np.float32)
    sharpness, standing_out, chroma_edges, texture_edges = maps

    def color() -> Histogram:
        chroma = [_gradients(blur(plane, CHROMA_RADIUS)) for plane in planes[1:]]
        np.sqrt(_squares(chroma), out=chroma_edges)
        return _colors(planes)

    def fine_texture() -> Histogram:
        slopes, histogram = _texture(_gradients(planes[0], reach=1), FINE_SLOPES)
        np.sqrt(slopes, out=sharpness)
        np.sqrt(_squares([_gradients(blur(sharpness, TEXTURE_RADIUS))]), out=texture_edges)
        return histogram

    def coarse_texture() -> Histogram:
        light, *chroma = (_gradients(blur(plane, EDGE_RADIUS)) for plane in planes)
        edges = np.sqrt(_squares([light]) + CHROMA_WEIGHT**2 * _squares(chroma))
        np.divide(edges, blur(edges, SURROUND_RADIUS) + SURROUND_FLOOR, out=standing_out)
        return _texture(light, COARSE_SLOPES)[1]

    def shade() -> Histogram:
        levels = (planes[0].reshape(-1) / SHADE_STEP + SHADES / 2).clip(0, SHADES - 1)
        return Histogram(levels.astype(np.int32), SHADES, _shares(np.arange(SHADES)[:, None], 1))

    histograms = spread(lambda find: find(), [color, fine_texture, coarse_texture, shade], threads)
    return histograms, maps.reshape(len(maps), -1)


def _gradients(plane: Plane, reach: int = 2) -> Plane:
    """The slope along each axis, between cells `reach` apart. 1 shows the finest texture too."""
    gradients = np.zeros((plane.ndim, *plane.shape), np.float32)
    for axis, gradient in enumerate(gradients):
        values, out = plane.swapaxes(0, axis), gradient.swapaxes(0, axis)
        np.subtract(values[reach:], values[:-reach], out=out[reach - 1 : -1])
    gradients *= 1 / reach
    return gradients


def _squares(gradients: list[Plane]) -> Any:
    """The sum of the squares of all the slopes at each cell."""
    return sum(np.square(slopes) for gradient in gradients for slopes in gradient)


def _texture(gradients: Plane, steps: tuple[float, ...]) -> tuple[Plane, Histogram]:
    """The slope of each cell, and its bin by slope and direction together."""
    axes, shape = len(gradients), gradients.shape[1:]
    directions = np.array(Grid(axes, 3**axes - 1).offsets, np.float32)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    slopes, bins = np.empty(shape, np.float32), np.empty(gradients[0].size, np.int32)
    bounds = np.array(steps, np.float32)
    cues.bin_gradients(gradients.reshape(axes, -1), directions, bounds, slopes.reshape(-1), bins)
    return slopes, Histogram(bins, len(directions) * (len(steps) + 1))


def _colors(planes: Plane) -> Histogram:
    """Bins around colours that are far apart and common, so that few describe any image well."""
    side, codes = 2 * COLOR_REACH + 1, np.zeros(planes[0].size, np.int32)
    for plane, step in zip(planes, COLOR_STEPS, strict=False):
        levels = (plane.reshape(-1) * (1 / step) + (COLOR_REACH + 0.5)).clip(0, side - 1)
        codes = codes * side + levels.astype(np.int32)
    counts = np.bincount(codes)
    used = np.flatnonzero(counts > 0)
    points = np.array(np.unravel_index(used, (side,) * len(planes)), np.float32)
    weights = np.sqrt(counts[used], dtype=np.float32)
    least, nearest = np.full(len(used), 3 * side**2, np.float32), np.zeros(len(used), np.int32)
    chosen: list[int] = []
    while len(chosen) < min(COLORS, len(used)):
        chosen.append(int((least * weights).argmax()))
        distances = np.square(points - points[:, chosen[-1], None]).sum(axis=0)
        nearest[distances < least] = len(chosen) - 1
        np.minimum(least, distances, out=least)
    table = np.zeros(len(counts), np.int32)
    table[used] = nearest
    return Histogram(table.take(codes), len(chosen), _shares(points[:, chosen].T, COLOR_BLUR))


def _shares(centres: NDArray[np.generic], width: float) -> Plane:
    """A Gaussian blur among bins at these `(N, C)` centres."""
    points = centres.astype(np.float32)
    shares = np.exp(np.square(points[:, None] - points).sum(axis=2) / (-2 * width**2))
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))
