"""A least size for regions: those below it join the neighbour that adds the least error."""

import warnings
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import look_up
from huetree.core.moments import WEIGHT
from huetree.core.progress import advance, stage
from huetree.core.trees import Tree
from huetree.kernels.regions import piece_moves
from huetree.regions.features import Features
from huetree.regions.levels import Levels
from huetree.regions.merging.borders import Borders, borders_between
from huetree.regions.merging.building import find_criterion
from huetree.regions.merging.graph import Criterion, build_graph_tree, edge_rows
from huetree.regions.merging.grid import Grid
from huetree.regions.refine.subtree_moves import Pieces

AnyLevels = TypeVar("AnyLevels", bound=Levels)


def sieve(
    levels: AnyLevels, count: int, min_area: float, keep_count: bool, max_sigma: float | None
) -> tuple[AnyLevels, int]:
    """Levels without small regions, and the count to cut them at in place of `count`.

    To keep the count or the sigma, it starts from ever finer levels until that can be done.
    """
    features, layout = Features.of(levels._bands), levels._bands.layout(levels.connectivity)
    assert layout is not None
    level, options = count, (layout, min_area, levels.smoothness, levels._threads)
    while True:
        with stage(0.3):
            labels = levels._tree.labels(level, levels._threads)
            found = _without_small_regions(features, labels, level, *options)
        if found is None:
            return levels, count
        sieved = replace(levels, _tree=found[0], _least_error=found[1])
        most, sigma = sieved.max_count, sieved.sigma(sieved.max_count)
        if max_sigma is not None and sigma <= max_sigma:
            return sieved, sieved._fewest_within(max_sigma)
        if max_sigma is None and (most >= count or not keep_count):
            return sieved, min(count, most)
        if level == levels.max_count:
            asked = f"{count:,}" if keep_count else f"sigma {max_sigma:g}"
            given = f"{most:,} regions" if keep_count else f"sigma {sigma:.4g}"
            warnings.warn(f"giving {given}, not {asked}: lower `min_area`", stacklevel=3)
            return sieved, most
        # What is left over merges by least error, so objects should have little left over.
        is_objects = levels.criterion == "objects"
        step = max(count - most, level // 16, 1) if is_objects else level
        level = min(level + step, levels.max_count)


def _without_small_regions(
    features: Features,
    labels: NDArray[np.int32],
    count: int,
    layout: Grid | Borders,
    min_area: float,
    smoothness: float,
    threads: int | None,
) -> tuple[Tree, float] | None:
    """A tree whose finest level is `labels` without its small regions, and that level's error.

    None if there are none that have a neighbour.
    """
    borders = borders_between(layout, labels, count, threads)
    pieces, owners = _absorb(Pieces(features.moments(labels, count), borders), min_area)
    if len(pieces.moments) == count + 1:
        return None
    criterion = Criterion(features.light_bands)
    if isinstance(layout, Grid):
        criterion, _ = find_criterion(features, layout, smoothness)
    first, second, lengths = pieces.borders.pairs()
    edges = edge_rows(first - 1, second - 1, lengths)
    tree = build_graph_tree(pieces.moments[1:], edges, criterion, threads)
    labels = look_up(owners, labels)
    _, error = features.measure(labels, len(pieces.moments) - 1)
    return replace(tree, positions=look_up(np.insert(tree.positions, 0, 0), labels)), error


def _absorb(pieces: Pieces, min_area: float) -> tuple[Pieces, NDArray[np.int32]]:
    """The pieces that are left, and which of them holds each of those given."""
    owners = np.arange(len(pieces.moments), dtype=np.int32)
    coins = np.random.default_rng(0)
    while True:
        is_small = pieces.moments[:, WEIGHT] < min_area
        small = np.flatnonzero(is_small & (np.diff(pieces.borders.starts) > 0))
        if not len(small):
            return pieces, owners
        targets = np.arange(len(is_small), dtype=np.int32)
        targets[small] = _cheapest_neighbours(pieces, small)
        # No piece both moves and takes another, or a ramp would collapse into one. Of two that
        # choose each other the lower stays, and seeded coins break up the chains that are left.
        selves = np.arange(len(targets))
        is_mutual = targets[targets] == selves
        stays = ~is_small | np.where(is_mutual, selves <= targets, coins.random(len(selves)) < 0.5)
        moves = ~stays & stays[targets]
        numbers = (np.cumsum(~moves) - 1).astype(np.int32)
        step = numbers[np.where(moves, targets, selves)]
        pieces, owners = pieces.merged(step), step[owners]
        advance()


def _cheapest_neighbours(pieces: Pieces, chosen: NDArray[np.intp]) -> NDArray[np.int32]:
    starts = pieces.borders.starts
    degrees = starts[chosen + 1] - starts[chosen]
    firsts = np.cumsum(degrees) - degrees
    others = pieces.borders.neighbours[
        np.repeat(starts[chosen] - firsts, degrees) + np.arange(degrees.sum())
    ]
    costs = np.empty(len(others))
    piece_moves.price_merges(pieces.moments, chosen.astype(np.int32).repeat(degrees), others, costs)
    # The bits of a positive float sort as it does.
    keys = costs.astype(np.float32).view(np.int32).astype(np.int64) << 32 | others
    return np.asarray(np.minimum.reduceat(keys, firsts).astype(np.int32))
