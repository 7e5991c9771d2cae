"""Regions grown from markers along a tree.

The tree is cut into about a thousand pieces, and deeper wherever a piece holds two markers. Pieces
then join the neighbour that pulls most, until each is with a marker. A border pulls hard if it is
long, if the tree parts it late, and if its two sides are alike.
"""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import look_up
from huetree.core.moments import CHANNELS, WEIGHT, Moments, merged_moments, moment_rows
from huetree.core.progress import advance
from huetree.core.region_properties import region_errors
from huetree.core.trees import Tree, stable_order
from huetree.kernels.regions.objects import growing
from huetree.regions.bands import Bands
from huetree.regions.features import Features
from huetree.regions.merging.borders import Borders, FramedLabels, Layout, borders_between
from huetree.regions.merging.grid import Grid
from huetree.regions.objects.cues import CHROMA_WEIGHT
from huetree.regions.objects.superpixels import parting_splits
from huetree.regions.objects.thumbnail import lab_planes

Labels = NDArray[np.int32]

# These constants were chosen on the training images of BSDS500, by `python -m benchmarks markers`.
# The pieces are at least so many, and so many for each marker: enough to follow outlines.
LEAST_PIECES, PIECES_PER_MARKER = 1200, 10
# A border's pull grows as this power of the number of the split that parts it. A higher power
# keeps to the tree even where it is wrong.
TREE_POWER = 0.6
# Squared differences below these shares of the variance are noise, for pieces and for regions.
PIECE_FLOOR, REGION_FLOOR = 0.01, 0.08
# Roughness, the root of the deviation within a piece, counts this much beside its colour.
ROUGHNESS_WEIGHT = 0.4
# People draw longer scribbles in larger things, so a marker pulls in proportion to its size, up to
# this factor more or less than a typical one.
MOST_ADVANTAGE = 2.5
# In each round only this share of the unmarked regions join: those surest of where to go.
SUREST = 0.3


def grow_markers(
    tree: Tree, bands: Bands, markers: NDArray[Any], layout: Layout, threads: int | None
) -> tuple[Labels, Labels]:
    """Labels from 1, and from label 0 on, the number in `markers` that each stands for.

    Every pixel is connected to a marker of its region. Clusters, which have no `layout`, go to the
    marker whose mean is nearest.
    """
    features, marked = Features.of(bands), np.flatnonzero((markers > 0) & bands.mask)
    if not len(marked):
        raise ValueError("`markers` marks no pixel that takes part: mark some with 1, 2 and so on")
    numbers, inverse = np.unique(markers.reshape(-1)[marked], return_inverse=True)
    seeds = inverse.astype(np.int32) + 1
    least = max(LEAST_PIECES, PIECES_PER_MARKER * len(numbers))
    tree = _prune(tree, tree.roots + least, tree.positions.reshape(-1)[marked], seeds)
    pieces, count = tree.labels(len(tree.starts), threads), len(tree.starts)
    owners = np.zeros(count + 1, np.int32)
    owners[pieces.reshape(-1)[marked]] = seeds

    if layout is None:
        samples = features.scaled(features.values[np.unravel_index(marked, pieces.shape)])
        targets = merged_moments(moment_rows(1, samples), seeds)[1:, CHANNELS]
        means = features.moments(pieces, count)[:, CHANNELS]
        for piece in 1 + np.flatnonzero(owners[1:] == 0):
            owners[piece] = 1 + np.square(targets - means[piece]).sum(axis=1).argmin()
        labels = look_up(owners, pieces)
        labels.reshape(-1)[marked] = seeds
    else:
        pieces, parents, owners = _divide_shared(pieces, owners, marked, seeds, layout)
        first, second, lengths = borders_between(layout, pieces, len(owners) - 1, threads).pairs()
        pairs, moments = (
            np.column_stack([first, second]),
            _appearance(features, bands, pieces, owners),
        )
        splits = parting_splits(tree, count, np.sort(parents[pairs], axis=1)).clip(1, least)
        pulls = lengths * splits**TREE_POWER / np.sqrt(_apart(moments, first, second) + PIECE_FLOOR)
        borders = Borders.of_pairs(pairs, pulls, len(owners) - 1)
        labels = look_up(_join_markers(owners, np.bincount(inverse), borders, moments), pieces)
    _warn_of_losses(markers, bands.mask, labels, numbers)
    return labels, np.insert(numbers, 0, 0).astype(np.int32)


def _prune(tree: Tree, least: int, places: Labels, seeds: Labels) -> Tree:
    """The tree with only its first `least` splits, and those of clusters with unequal seeds."""
    order = stable_order(places)
    places, changes = places[order], np.flatnonzero(np.diff(seeds[order]))
    ranks = np.full(int(tree.positions.max()) + 2, -1, np.int32)
    ranks[tree.starts] = np.arange(len(tree.starts), dtype=np.int32)
    ranks[0] = ranks[-1] = 0
    kept, stack = np.zeros(len(tree.starts), np.uint8), np.empty(len(ranks), np.int32)
    growing.find_contested(ranks, places[changes], places[changes + 1], stack, kept)
    kept[:least] = True
    splits = np.flatnonzero(kept)
    return replace(tree, starts=tree.starts[splits], gains=tree.gains[splits])


def _divide_shared(
    pieces: Labels, owners: Labels, marked: NDArray[np.intp], seeds: Labels, layout: Grid | Borders
) -> tuple[Labels, Labels, Labels]:
    """Divide the uniform areas with several seeds, which no tree splits, by distance.

    Returns the new pieces, the old piece that each lies in, and their owners.
    """
    holders, parents = pieces.reshape(-1)[marked], np.arange(len(owners), dtype=np.int32)
    in_shared = np.isin(holders, holders[owners[holders] != seeds])
    if not in_shared.any():
        return pieces, parents, owners
    # Each seed in each such area starts a new piece.
    keys = np.column_stack([holders, seeds])[in_shared]
    new, numbers = np.unique(keys, axis=0, return_inverse=True)
    grown = np.zeros(pieces.shape, np.int32)
    grown.reshape(-1)[marked[in_shared]] = len(owners) + numbers.reshape(-1)
    if isinstance(layout, Grid):
        grown = _flood_grid(pieces, grown, layout)
    else:
        grown = _flood_graph(pieces, grown, layout)
    divided = np.where(grown, grown, pieces)
    return divided, np.append(parents, new[:, 0]), np.append(owners, new[:, 1])


def _flood_grid(pieces: Labels, seeds: Labels, grid: Grid) -> Labels:
    framed, grown = FramedLabels.empty(pieces.shape), FramedLabels.empty(pieces.shape)
    framed.inside[...], grown.inside[...] = pieces, seeds
    steps = grid.steps(framed.shape)[0]
    queue = np.empty_like(grown.flat)
    growing.flood(framed.flat, steps[:0], np.append(steps, -steps), queue, grown.flat)
    return grown.inside


def _flood_graph(pieces: Labels, seeds: Labels, links: Borders) -> Labels:
    pieces, grown = np.insert(pieces, 0, 0), np.insert(seeds, 0, 0)
    growing.flood(pieces, links.starts, links.neighbours, np.empty_like(grown), grown)
    return grown[1:]


def _appearance(features: Features, bands: Bands, pieces: Labels, owners: Labels) -> Moments:
    """The area, colour and roughness of each piece, scaled so that the colours' variance is 1."""
    moments = features.moments(pieces, len(owners) - 1)
    areas, means = moments[:, WEIGHT], moments[:, CHANNELS][:, : bands.values.shape[-1]]
    areas[0], means[0] = 0, means[1 + areas[1:].argmax()]
    means = (means * (features.span / features.inliers.span)).clip(0, 1)
    colors = lab_planes(means.T.astype(np.float32), bands, 1).T.astype(np.float64)
    colors[:, 1:] *= CHROMA_WEIGHT
    errors = region_errors(features.values, pieces, len(owners) - 1, features.weights)
    roughness = np.divide(np.insert(errors, 0, 0), np.where(areas, areas, 1))[:, None] ** 0.25
    columns = _standardized(colors, areas), ROUGHNESS_WEIGHT * _standardized(roughness, areas)
    return moment_rows(areas, np.hstack(columns))


def _standardized(values: NDArray[np.float64], areas: NDArray[np.float64]) -> Any:
    centred = values - np.average(values, axis=0, weights=areas)
    return centred / np.sqrt(np.average(np.square(centred).sum(axis=1), weights=areas) or 1)


def _apart(moments: Moments, first: NDArray[Any], second: NDArray[Any]) -> Any:
    return sum((band[first] - band[second]) ** 2 for band in moments[:, CHANNELS].T)


def _join_markers(
    owners: Labels, sizes: NDArray[np.intp], borders: Borders, moments: Moments
) -> Labels:
    """The marker of each piece, from 1, or 0 if it can reach none. `sizes` are the markers'."""
    count, typical = len(sizes), np.exp(np.log(sizes).mean())
    advantages = (sizes / typical).clip(1 / MOST_ADVANTAGE, MOST_ADVANTAGE)
    # Regions up to `count` are the markers', and the others are unmarked.
    joins = np.where(owners, owners, count + np.arange(len(owners)))
    joins[0], regions = 0, np.arange(len(owners), dtype=np.int32)
    while True:
        joins = np.unique(joins, return_inverse=True)[1].astype(np.int32)
        regions, borders = joins[regions], borders.merged(joins)
        moments = merged_moments(moments, joins)
        if borders.starts[count + 1] == len(borders.neighbours):
            return np.where(regions > count, np.int32(0), regions)
        joins = _choose_joins(advantages, borders, moments)
        advance()


def _choose_joins(
    advantages: NDArray[np.float64], borders: Borders, moments: Moments
) -> NDArray[np.intp]:
    """The region that each becomes part of in this round, which for most is itself."""
    own, degrees = np.arange(len(moments)), np.diff(borders.starts)
    sources = own.repeat(degrees)
    pulls = borders.lengths / (_apart(moments, sources, borders.neighbours) + REGION_FLOOR)
    pulls *= np.pad(advantages, (1, len(own)), constant_values=1)[borders.neighbours]
    free = own[(own > len(advantages)) & (degrees > 0)]
    # Ties go to the lowest neighbour, so that choices form no ring of more than two.
    best = np.lexsort((-borders.neighbours, pulls, sources))[borders.starts[free + 1] - 1]
    sureness = pulls[best] / np.bincount(sources, pulls)[free]
    is_sure = sureness >= np.quantile(sureness, 1 - SUREST, method="lower")
    joins = own.copy()
    joins[free[is_sure]] = borders.neighbours[best[is_sure]]
    joins = np.where(joins[joins] == own, np.minimum(joins, own), joins)
    for _ in range(len(own).bit_length()):
        joins = joins[joins]
    return joins


def _warn_of_losses(
    markers: NDArray[Any], mask: NDArray[np.bool_], labels: Labels, numbers: NDArray[Any]
) -> None:
    if len(lost := np.setdiff1d(markers[(markers > 0) & ~mask], numbers)):
        warnings.warn(
            f"{len(lost):,} of the markers, such as number {lost[0]}, get no region: they lie "
            "wholly on masked pixels",
            stacklevel=5,
        )
    if left := np.count_nonzero(mask) - np.count_nonzero(labels):
        warnings.warn(
            f"{left:,} pixels get label 0: they lie in separate parts of the mask with no marker",
            stacklevel=5,
        )
