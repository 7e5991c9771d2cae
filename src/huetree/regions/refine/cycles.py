"""Lowering the error of a cut at a fixed count, in cycles of large moves and small ones."""

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import VALUES_PER_BLOCK, look_up
from huetree.core.moments import Moments, merged_moments
from huetree.core.progress import stage
from huetree.core.region_properties import brightness_ranks
from huetree.core.threads import spread
from huetree.core.trees import Tree
from huetree.kernels.core import leaf_order
from huetree.regions.features import Features
from huetree.regions.merging.borders import Borders, FramedLabels, Layout
from huetree.regions.merging.building import find_criterion
from huetree.regions.merging.graph import Criterion
from huetree.regions.merging.grid import Grid
from huetree.regions.nodes import node_moments
from huetree.regions.refine.color_moves import refine_clusters
from huetree.regions.refine.pieces import cut_into_pieces, take_subtrees
from huetree.regions.refine.pixel_moves import PixelMoves
from huetree.regions.refine.subtree_moves import Objective, Pieces, move_subtrees

Labels = NDArray[np.int32]

# A step has stopped helping when it gains less than this share of the error and the price
# of the borders.
CYCLE_TOLERANCE = 1e-2
SWEEP_TOLERANCE = 2e-3
# Cycles on the graph run on one thread, and each gains about a tenth as much as the last.
GRAPH_TOLERANCE = 4e-2
# A cycle costs more than a build, and a third would gain a few parts in a thousand.
MOST_CYCLES = 2
# A bound on the time, which photographs stay below.
MOST_GRAPH_CYCLES = 8
# Pieces are of at most this size, and smaller if a region would have too few of them.
PIECE_SIZE = 40
PIECES_PER_REGION = 26
# Smaller pieces are left to the moves of single pixels.
LEAST_PIECE_SIZE = 8
# The price of border at which a typical region is about as smooth as merging made it.
BORDER_PRICE = 0.025
# Smoother borders may not cost error. If they do, their price is lowered through these shares.
PRICE_SHARES = (1, 0.5, 0.2, 0)


def refine_labels(
    features: Features,
    labels: Labels,
    count: int,
    layout: Layout,
    smoothness: float,
    threads: int | None,
    tree: Tree | None = None,
    min_area: float = 0.0,
    borders_only: bool = False,
) -> tuple[Labels, float, Moments]:
    """New labels, numbered from dark to bright, their error, which is no higher, and moments.

    If `labels` is a cut of `tree`, its finer cuts save much of the time. No region falls below
    `min_area`. With `borders_only`, regions on a grid are not exchanged.
    """
    moments, error = features.measure(labels, count)
    trial = labels, moments, error
    for share in PRICE_SHARES if smoothness else (0,):
        if count < 2 or error == 0:
            break
        if layout is None:
            refined = refine_clusters(features, labels, count, error)
        elif isinstance(layout, Borders):
            refined = _refine_nodes(features, labels, error, layout, min_area)
        else:
            refined = _refine_regions(
                features, *trial, layout, share * smoothness, threads, tree, min_area, borders_only
            )
            tree = None  # A further trial starts from this one, which is no cut of it.
        trial = refined, *features.measure(refined, count)
        if trial[2] <= error:
            labels, moments, error = trial
            break
    ranks = brightness_ranks(moments, features.light_bands)
    return look_up(ranks, labels), error, moments[np.argsort(ranks)]


def refine_graph(pieces: Pieces, owners: Labels, objective: Objective, error: float) -> float:
    """Improve in place the region of each node, given their `error`, and return the gain."""
    total = 0.0
    for _ in range(MOST_GRAPH_CYCLES):
        with stage(0.5):
            total += (gain := move_subtrees(pieces, owners, objective))
        if gain <= GRAPH_TOLERANCE * error:
            break
    return total


def _refine_nodes(
    features: Features, labels: Labels, error: float, links: Borders, min_area: float
) -> Labels:
    owners = np.insert(labels, 0, 0)
    objective = Objective(Criterion(features.light_bands), 0.0, features.least_gain, min_area)
    refine_graph(Pieces(node_moments(features), links), owners, objective, error)
    return owners[1:]


def _refine_regions(
    features: Features,
    start: Labels,
    moments: Moments,
    error: float,
    grid: Grid,
    smoothness: float,
    threads: int | None,
    tree: Tree | None,
    min_area: float,
    borders_only: bool,
) -> Labels:
    """Cut the regions into pieces, refine the graph of those, move single pixels, and repeat."""
    criterion, _ = find_criterion(features, grid, smoothness)
    typical = features.area / (len(moments) - 1)
    # The error of a region grows faster with its size than its border does, by its width.
    width = typical ** (1 / max(criterion.dimensions, 2))
    price = smoothness and BORDER_PRICE * smoothness * features.variance * width
    objective = Objective(criterion, price, features.least_gain, min_area)
    size = min(max(typical / PIECES_PER_REGION, LEAST_PIECE_SIZE), PIECE_SIZE)

    labels = FramedLabels.empty(start.shape)
    labels.inside[...] = start
    pixels = PixelMoves(features, labels, grid, threads, min_area)
    if borders_only:
        pixels.settle(moments.copy(), price, SWEEP_TOLERANCE * error)
        return labels.inside
    for cycle in range(MOST_CYCLES):
        if tree and not cycle:
            pieces, owners = take_subtrees(
                features, tree, len(moments) - 1, labels, grid, size, threads
            )
        else:
            pieces, owners = cut_into_pieces(features, labels, grid, smoothness, size, threads)
        total = error + (price and price * pieces.borders.merged(owners).lengths.sum() / 2)
        with stage(0.35):
            gain = refine_graph(pieces, owners, objective, total)
        _relabel(labels, owners, threads)
        moments = merged_moments(pieces.moments, owners)
        with stage(0.3):
            gain += pixels.settle(moments, price, SWEEP_TOLERANCE * total)
        if gain <= CYCLE_TOLERANCE * total:
            break
    return labels.inside


def _relabel(labels: FramedLabels, table: Labels, threads: int | None) -> None:
    runs = [labels.flat[span] for span in labels.spans(4 * VALUES_PER_BLOCK)]
    spread(lambda run: leaf_order.renumber(run, table), runs, threads)
