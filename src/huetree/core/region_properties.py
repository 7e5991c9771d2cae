"""Areas, means, errors and places of labelled regions, without a float copy of the image."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import as_plane, blocks, for_kernels
from huetree.core.moments import CHANNELS, WEIGHT
from huetree.core.trees import stable_order
from huetree.kernels.core import region_sums


def region_moments(
    values: NDArray[Any], labels: NDArray[Any], count: int, weights: NDArray[Any] | None = None
) -> NDArray[np.float64]:
    """`(count + 1, 1 + C)`: the area and the mean of each label. Label 0 gets no mean.

    Only the nodes of a graph, which lie along one axis, may have `weights`.
    """
    moments = np.zeros((count + 1, 1 + values.shape[-1]))
    if weights is None:
        for part, part_labels in _parts(values, labels):
            region_sums.add_moments(part, part_labels, moments)
    else:
        for column, band in enumerate([1, *values.T]):
            moments[:, column] = np.bincount(labels, weights * band, count + 1)
    moments[0, CHANNELS] = 0
    moments[:, CHANNELS] /= np.where(moments[:, [WEIGHT]], moments[:, [WEIGHT]], 1)
    return moments


def region_errors(
    values: NDArray[Any],
    labels: NDArray[Any],
    count: int,
    weights: NDArray[Any] | None = None,
    moments: NDArray[np.float64] | None = None,
) -> NDArray[np.float64]:
    """The squared error of each region, for labels from 1. Known `moments` save a pass."""
    moments = region_moments(values, labels, count, weights) if moments is None else moments
    if weights is None:
        return region_distances(values, labels, moments, squared=True)
    bands = zip(values.T, moments[:, CHANNELS].T, strict=True)
    squares = sum((band - means[labels]) ** 2 for band, means in bands)
    return np.asarray(np.bincount(labels, weights * squares, count + 1)[1:], np.float64)


def region_distances(
    values: NDArray[Any], labels: NDArray[Any], moments: NDArray[np.float64], *, squared: bool
) -> NDArray[np.float64]:
    """The sum of the pixels' distances to their region's mean, for labels from 1."""
    means, totals = np.ascontiguousarray(moments[:, CHANNELS]), np.zeros(len(moments))
    for part, part_labels in _parts(values, labels):
        region_sums.add_errors(part, part_labels, means, totals, squared)
    return totals[1:]


def total_variance(values: NDArray[Any], mask: NDArray[np.bool_]) -> float:
    """The mean squared distance from their mean of the pixels in `mask`, in one pass."""
    values, mask = as_plane(values, mask.ndim), as_plane(mask, mask.ndim)
    area, channels = int(np.count_nonzero(mask)), values.shape[2]
    if not area:
        return 0.0
    # Offsets from one of the pixels keep their digits wherever the values lie.
    centre = values[divmod(int(mask.argmax()), mask.shape[1])].astype(np.float64)
    sums, squares = np.zeros(channels), 0.0
    for block in blocks(values.shape):
        rows, keep = for_kernels(values[block]), np.ascontiguousarray(mask[block]).reshape(-1)
        squares += region_sums.add_offsets(
            rows.reshape(-1, channels), keep.view(np.uint8), centre, sums
        )
    return max(squares / area - float(((sums / area) ** 2).sum()), 0.0)


def region_places(labels: NDArray[np.int32], count: int) -> NDArray[np.int64]:
    """`(3, axes, count)`: the sum of each region's places, the least, and one past the most."""
    places = np.zeros((count + 1, 3, 3), np.int64)
    places[..., 1] = max(labels.shape)
    for z, plane in enumerate(labels.reshape(-1, *labels.shape[-2:])):
        for ys, xs in blocks(plane.shape):
            region_sums.add_places(plane[ys, xs], z, ys.start, xs.start, places)
    return places[1:, -labels.ndim :].T.copy()


def brightness_ranks(moments: NDArray[np.float64], light_bands: int) -> NDArray[np.int32]:
    """Each label's place from 1 in the order of brightness, ties by label. Label 0 stays 0."""
    # Rounded, so that ties do not hang on the last bit.
    brightness = moments[1:, 1 : 1 + light_bands].sum(axis=1).astype(np.float32)
    ranks = np.zeros(len(moments), np.int32)
    ranks[1 + stable_order(brightness)] = np.arange(1, len(moments))
    return ranks


def _parts(
    values: NDArray[Any], labels: NDArray[Any]
) -> Iterator[tuple[NDArray[np.float64], NDArray[np.int32]]]:
    values, labels = as_plane(values, labels.ndim), as_plane(labels, labels.ndim)
    for block in blocks(values.shape):
        part = np.ascontiguousarray(values[block], np.float64)
        yield part, np.ascontiguousarray(labels[block], np.int32)
