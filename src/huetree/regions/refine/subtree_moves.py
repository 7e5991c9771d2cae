"""Refining on a graph: subtrees move to a neighbouring region, or become regions themselves."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.moments import WEIGHT, Moments, merged_moments
from huetree.core.progress import advance, stage
from huetree.core.threads import spans
from huetree.core.trees import Tree
from huetree.kernels.regions import piece_moves
from huetree.regions.merging.borders import Borders
from huetree.regions.merging.graph import Criterion, build_graph_tree, edge_rows

Labels = NDArray[np.int32]

# Each level has twice the pieces of the last, up to this many a region, and then four times.
PIECES_PER_REGION = 16
FINE_STEP = 4
# Pieces tried between two looks at Ctrl-C.
PIECES_PER_CALL = 1 << 15
# A sweep that moves nothing is the usual end. This only bounds the time.
MOST_SWEEPS = 8


class Objective(NamedTuple):
    """What refining lowers: the squared error, plus a `price` for each unit of border.

    Attributes:
        criterion: what orders the merges of the subtrees.
        least_gain: for each unit of weight, what a move must gain to be more than rounding.
        min_area: no move or split leaves a region lighter than this.
    """

    criterion: Criterion
    price: float
    least_gain: float
    min_area: float = 0.0


class Pieces(NamedTuple):
    """Rows of moments and the borders between them. Row 0 stands for the masked pixels."""

    moments: Moments
    borders: Borders

    def merged(self, owners: Labels) -> "Pieces":
        """The larger pieces that `owners` makes of these."""
        return Pieces(merged_moments(self.moments, owners), self.borders.merged(owners))


def move_subtrees(pieces: Pieces, owners: Labels, objective: Objective) -> float:
    """Improve in place which region owns each piece, and return the gain.

    Each region's pieces are merged into a tree of its own, whose levels move from large to small.
    """
    with stage(0.4):
        forest = _build_forest(pieces, owners, objective.criterion)
    counts = _levels(forest, len(owners) - 1)
    steps = [np.insert(forest.labels(counts[0], 1), 0, 0)]
    steps += [forest.ancestors(finer, coarser) for finer, coarser in pairwise(counts)]
    levels, labels = [pieces], owners
    for step in steps:
        levels.append(levels[-1].merged(step))
        finer, labels = labels, np.empty(len(levels[-1].moments), np.int32)
        labels[step] = finer

    gain = _improve(levels.pop(), labels, objective)
    while levels:
        labels = labels[steps.pop()]
        gain += _improve(levels.pop(), labels, objective)
    owners[:] = labels
    return gain


def _build_forest(pieces: Pieces, owners: Labels, criterion: Criterion) -> Tree:
    first, second, lengths = pieces.borders.pairs()
    inside = np.flatnonzero(owners[first] == owners[second])
    edges = edge_rows(first[inside] - 1, second[inside] - 1, lengths[inside])
    return build_graph_tree(pieces.moments[1:], edges, criterion, 1)


def _levels(forest: Tree, pieces: int) -> list[int]:
    """The numbers of subtrees to try above the pieces themselves, from most to fewest."""
    counts = [min(2 * forest.roots, len(forest.starts))]
    while True:
        finer = counts[0] * (2 if counts[0] < forest.roots * PIECES_PER_REGION else FINE_STEP)
        if finer > min(pieces // 2, len(forest.starts)):
            return counts
        counts.insert(0, finer)


def _improve(pieces: Pieces, owners: Labels, objective: Objective) -> float:
    """Change in place which region owns each piece, by moves and then by exchanges."""
    moments = merged_moments(pieces.moments, owners)
    scratch = np.zeros(len(moments)), np.zeros(len(owners), np.uint8)
    mover = piece_moves.PieceMover(
        pieces.moments, *pieces.borders, owners, moments, *scratch, *objective[1:]
    )
    runs = [(run.start + 1, run.stop + 1) for run in spans(len(owners) - 1, PIECES_PER_CALL)]
    due, total = np.ones(len(owners), np.uint8), 0.0
    for _ in range(MOST_SWEEPS):
        total += (gain := sum(mover.sweep(*run, due) for run in runs))
        advance()
        if not gain:
            break

    regions = Pieces(moments, pieces.borders.merged(owners))
    first, second, costs = _price_merges(regions, objective)
    # A split that gains less than the cheapest merge costs is of no use, and needs no search.
    split_gains = np.full(len(moments), max(costs.min(initial=np.inf), 0.0))
    split_pieces = np.zeros(len(moments), np.int32)
    for run in runs:
        mover.find_splits(*run, split_gains, split_pieces)
    split_gains[split_pieces == 0] = 0
    return total + _exchange(first, second, costs, split_gains, split_pieces, owners)


def _price_merges(
    regions: Pieces, objective: Objective
) -> tuple[Labels, Labels, NDArray[np.float64]]:
    """Each pair of adjacent regions, and what merging them costs."""
    first, second, lengths = regions.borders.pairs()
    costs = np.empty(len(first))
    piece_moves.price_merges(regions.moments, first, second, costs)
    if objective.price:
        # Border saved counts for a merge, but size against it, or compact regions would lose their
        # even size: flat areas would pay for specks.
        sizes = regions.moments[:, WEIGHT]
        scale = sizes[1:].mean() ** (1 + 1 / max(objective.criterion.dimensions, 2))
        costs += objective.price * (2 * sizes[first] * sizes[second] / scale - lengths)
    return first, second, costs


def _exchange(
    first: Labels,
    second: Labels,
    costs: NDArray[np.float64],
    split_gains: NDArray[np.float64],
    split_pieces: Labels,
    owners: Labels,
) -> float:
    """Merge two regions and split a third, wherever the split gains more than the merge costs."""
    cheap = np.flatnonzero(costs < split_gains.max())
    candidates = np.argsort(split_gains, kind="stable").tolist()
    renamed = np.arange(len(split_gains), dtype=np.int32)
    changed: set[int] = set()
    freed: dict[int, int] = {}
    gain = 0.0
    for pair in cheap[np.argsort(costs[cheap], kind="stable")]:
        a, b, cost = int(first[pair]), int(second[pair]), float(costs[pair])
        # Label 0 never changes, and its gain of 0 ends the search.
        while candidates[-1] in changed:
            candidates.pop()
        split = candidates[-1]
        if split_gains[split] <= max(cost, 0):
            break
        if split not in (a, b) and changed.isdisjoint((a, b)):
            changed |= {a, b, split}
            renamed[b], freed[split_pieces[split]] = a, b
            gain += split_gains[split] - cost
    owners[:] = renamed[owners]
    owners[list(freed)] = list(freed.values())
    return gain
