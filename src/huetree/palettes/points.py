"""Colours as points in a space where squared distance is the error, and the nearest among them.

A point has three colour axes, with lightness from 0 to 255, and one of transparency.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from huetree.core.color import Space, from_perceptual, linear_table
from huetree.core.threads import spans, spread
from huetree.kernels.palettes import conversion
from huetree.kernels.palettes.conversion import SPACE_CODES
from huetree.kernels.palettes.search import Search
from huetree.palettes.histogram import Histogram

Points = NDArray[np.float32]

POINTS_PER_TASK = 20_000
_SCALES = {"oklab": 255, "lab": 2.55}


@cache
def curve_of(space: Space) -> NDArray[np.float32]:
    """What the kernels decode a channel to on the way to `space`, with the last value twice."""
    curve = np.arange(256, dtype=np.float32) if space == "rgb" else linear_table(256)
    return np.append(curve, curve[-1])


def place_cells(histogram: Histogram, space: Space) -> Points:
    """The points of the means of a histogram's cells."""
    points = np.empty((len(histogram), 4), np.float32)
    conversion.place_means(histogram.moments, curve_of(space), SPACE_CODES[space], points)
    return points


def place(colors: NDArray[np.uint8], space: Space) -> Points:
    """The `(..., 4)` points of `(..., C)` colours."""
    points = np.empty((*colors.shape[:-1], 4), np.float32)
    flat = np.ascontiguousarray(colors).reshape(-1, colors.shape[-1])
    conversion.place_pixels(flat, curve_of(space), SPACE_CODES[space], points.reshape(-1, 4))
    return points


def colors_at(points: Points, space: Space) -> NDArray[np.uint8]:
    """The RGBA colours of points: the reverse of `place`."""
    grey = place(np.zeros((1, 4), np.uint8), space)[0].astype(np.float64)
    clear = points[:, 3:] / grey[3]
    color = (points[:, :3] - grey[:3] * clear) / np.maximum(1 - clear, 1e-6)
    if space != "rgb":
        color = 255 * from_perceptual(color / _SCALES[space], space)
    colors = np.asarray(np.rint(np.hstack([color, 255 * (1 - clear)])).clip(0, 255), np.uint8)
    colors[colors[:, 3] == 0] = 0
    return colors


def squared_distances(points: Points, others: Points) -> NDArray[np.float32]:
    """From each of `points` to each of `others`, along the three axes of colour."""
    return np.asarray(sum((points[:, None, axis] - others[:, axis]) ** 2 for axis in range(3)))


def search_among(entries: Points, queries: int, *, manhattan: bool = False) -> Search:
    """A search for about `queries` points, for one thread."""
    # Fine cells have short lists, but pay for their making only if many points fall in each.
    coarseness = 1.2 if queries > 1000 * len(entries) else 2.0
    slot_bits = min(max((queries // 8).bit_length(), 12), 16)
    return Search(entries, coarseness, slot_bits, manhattan)


def nearest(
    points: Points, entries: Points, *, manhattan: bool = False, threads: int | None = 1
) -> NDArray[np.int32]:
    """The number of the entry nearest to each point, the lowest of equals."""
    labels = np.empty(len(points), np.int32)

    def label(span: slice) -> None:
        search_among(entries, len(points) // 2, manhattan=manhattan).label(
            points[span], labels[span]
        )

    spread(label, spans(len(points), max(POINTS_PER_TASK, len(points) // 2 + 1)), threads)
    return labels
