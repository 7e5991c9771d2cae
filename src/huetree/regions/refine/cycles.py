"""Lowering the error of a cut at a fixed count."""

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import look_up
from huetree.core.moments import merged_moments, moment_rows
from huetree.core.region_properties import brightness_ranks
from huetree.core.threads import spans
from huetree.kernels.regions import boundary_moves
from huetree.regions.bands import Bands
from huetree.regions.building import build_tree
from huetree.regions.distinct_values import find_colors
from huetree.regions.refine.pixel_moves import FramedImage
from huetree.regions.refine.subtree_moves import move_pieces

Labels = NDArray[np.int32]

# A step has stopped helping when it gains less than this share of the error.
CYCLE_TOLERANCE = 6e-3
PIXEL_SWEEP_TOLERANCE = 3e-3
COLOR_SWEEP_TOLERANCE = 3e-4
# Bounds on the time, which photographs stay far below.
MOST_CYCLES = 30
MOST_COLOR_SWEEPS = 200
# The price of border at which a typical region is about as smooth as merging made it.
BORDER_PRICE = 0.03
# Smoother borders may not cost error. If they do, their price is lowered through these shares.
PRICE_SHARES = (1, 0.5, 0.2, 0)
# A colour tries this many of the clusters nearest to its own, listed anew every few sweeps.
NEAREST_CLUSTERS = 16
SWEEPS_PER_LISTING = 4
VALUES_PER_CALL = 1 << 22


def refine_cut(
    bands: Bands,
    labels: Labels,
    count: int,
    connectivity: int | None,
    smoothness: float,
    threads: int | None,
) -> tuple[Labels, float]:
    """New labels, numbered from dark to bright, and their error, which is no higher."""
    error = bands.error(labels, count)
    refined = labels
    for share in PRICE_SHARES if smoothness else (0,):
        if count < 2 or error == 0:
            break
        if connectivity is None:
            refined = _refine_clusters(bands, labels, count, error)
        else:
            options = connectivity, share * smoothness, threads
            refined = _refine_regions(bands, refined, count, error, *options)
        if (refined_error := bands.error(refined, count)) <= error:
            labels, error = refined, refined_error
            break
    ranks = brightness_ranks(bands.moments(labels, count), bands.light_bands)
    return look_up(ranks, labels), error


def _refine_regions(
    bands: Bands,
    labels: Labels,
    count: int,
    error: float,
    connectivity: int,
    smoothness: float,
    threads: int | None,
) -> Labels:
    """Move pixels; rebuild each region as an image of its own; move and exchange its subtrees."""
    # The error of a region grows with its area, and its border only with the root of that.
    price = smoothness and BORDER_PRICE * smoothness * bands.contrast * np.sqrt(bands.area / count)
    image = FramedImage(bands, labels, connectivity)
    image.settle(count, price, PIXEL_SWEEP_TOLERANCE * error)
    for _ in range(MOST_CYCLES):
        length = image.border_length() if price else 0
        forest = build_tree(bands, image.labels, connectivity, smoothness, threads)
        before = float(forest.errors(0)[0])
        gain = move_pieces(bands, image.labels, forest, connectivity, price)
        gain += image.settle(count, price, PIXEL_SWEEP_TOLERANCE * before)
        if price:
            # Pieces and pixels measure borders a little differently, so their gains may cancel.
            shortening = length - image.border_length()
            gain = before - bands.error(image.labels, count) + price * shortening
        if gain <= CYCLE_TOLERANCE * (before + price * length):
            break
    return image.labels


def _refine_clusters(bands: Bands, labels: Labels, count: int, error: float) -> Labels:
    """Move pixels wherever they lie. Those of one colour and one cluster move together."""
    colors = find_colors(bands.values, bands.mask)
    groups = find_colors(np.dstack([colors.members, labels]), bands.mask)
    points = moment_rows(groups.weights, bands.scaled(colors.values[groups.values[:, 0] - 1]))
    owners = np.insert(groups.values[:, 1], 0, 0)
    moments = merged_moments(points, owners[1:])
    nearest = np.empty((count + 1, min(count - 1, NEAREST_CLUSTERS)), np.int32)
    distances = np.empty(nearest.shape)
    for sweep in range(MOST_COLOR_SWEEPS):
        if sweep % SWEEPS_PER_LISTING == 0:
            for span in spans(count, VALUES_PER_CALL // moments.size):
                boundary_moves.find_nearest(
                    moments, span.start + 1, span.stop + 1, nearest, distances
                )
        gain = sum(
            boundary_moves.move_colors(points[span], owners[1:][span], nearest, distances, moments)
            for span in spans(len(points), VALUES_PER_CALL // points.shape[1])
        )
        error -= gain
        if gain <= COLOR_SWEEP_TOLERANCE * max(error, 0):
            break
    return look_up(owners, groups.members)
