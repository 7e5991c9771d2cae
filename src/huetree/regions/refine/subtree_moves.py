"""Regions cut into subtrees, which can move to a neighbouring region or become one themselves."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import blocks, look_up
from huetree.core.moments import merged_moments
from huetree.core.threads import spans
from huetree.core.trees import Tree
from huetree.kernels.regions import boundary_moves
from huetree.regions.bands import Bands
from huetree.regions.borders import PAIRS_PER_LENGTH, Borders

Labels = NDArray[np.int32]

# Each level has twice the pieces of the last, up to this many a region. Large regions are cut
# further, in steps twice as long, into pieces of this mean area.
PIECES_PER_REGION = 16
SMALL_AREA = 64
# Smaller pieces are left to the moves of single pixels.
LEAST_MEAN_AREA = 8
# More pieces than this take long to sort, and only a cut that is finer still gets them.
MOST_PIECES = 1 << 20
PIECES_PER_CALL = 1 << 15
# A sweep that moves nothing is the usual end. This only bounds the time.
MOST_SWEEPS = 8


@dataclass(frozen=True, eq=False)
class Pieces:
    """Rows of moments and the borders between them. Row 0 stands for the masked pixels."""

    moments: NDArray[np.float64]
    borders: Borders

    def merged(self, owners: Labels) -> "Pieces":
        """The larger pieces that `owners` makes of these."""
        return Pieces(merged_moments(self.moments, owners), self.borders.merged(owners))


def move_pieces(
    bands: Bands, labels: Labels, forest: Tree, connectivity: int, price: float
) -> float:
    """Improve `labels` in place by their `forest`'s subtrees, large to small. Return the gain."""
    counts = _levels(forest, bands.area)
    finest = forest.labels(counts[0], 1)
    levels = [Pieces(bands.moments(finest, counts[0]), Borders.of_labels(finest, connectivity))]
    owners = np.zeros(counts[0] + 1, np.int32)
    for block in blocks(labels.shape):
        owners[finest[block]] = labels[block]
    steps = [forest.ancestors(finer, coarser) for finer, coarser in pairwise(counts)]
    for step in steps:
        levels.append(levels[-1].merged(step))
        owners = owners[np.flatnonzero(np.diff(step, prepend=-1))]

    price /= PAIRS_PER_LENGTH[connectivity]
    gain = _improve(levels.pop(), owners, price)
    while levels:
        owners = owners[steps.pop()]
        gain += _improve(levels.pop(), owners, price)
    labels[:] = look_up(owners, finest)
    return gain


def _levels(forest: Tree, area: int) -> list[int]:
    """The numbers of pieces to try, from most to fewest."""
    wanted = max(forest.roots * PIECES_PER_REGION, area // SMALL_AREA)
    most = min(wanted, area // LEAST_MEAN_AREA, MOST_PIECES, len(forest.starts))
    counts = [min(2 * forest.roots, len(forest.starts))]
    while counts[0] < most:
        step = 2 if counts[0] < forest.roots * PIECES_PER_REGION else 4
        counts.insert(0, min(step * counts[0], most))
    return counts


def _improve(pieces: Pieces, owners: Labels, price: float) -> float:
    """Change in place which region owns each piece, by moves and then by exchanges."""
    count = len(owners) - 1
    graph = pieces.moments, *pieces.borders.by_label(count)
    moments = merged_moments(pieces.moments, owners)
    scratch = np.zeros(len(moments)), np.zeros(count + 1, np.uint8)
    gain = 0.0
    for _ in range(MOST_SWEEPS):
        splits = np.zeros(len(moments)), np.zeros(len(moments), np.int32)
        before = owners.copy()
        for span in spans(count, PIECES_PER_CALL):
            gain += boundary_moves.move_pieces(
                *graph, owners, span.start + 1, span.stop + 1, moments, price, *scratch, *splits
            )
        moved = before != owners
        if not moved.any():
            break
    split_gains, split_pieces = splits
    # What was noted of a region that has changed since is no longer true.
    split_gains[before[moved]] = split_gains[owners[moved]] = 0
    regions = Pieces(moments, pieces.borders.merged(owners))
    return gain + _exchange(regions, split_gains, split_pieces, owners, price)


def _exchange(
    regions: Pieces,
    split_gains: NDArray[np.float64],
    split_pieces: Labels,
    owners: Labels,
    price: float,
) -> float:
    """Merge two regions and split a third, wherever the split gains more than the merge costs."""
    first, second = regions.borders.first, regions.borders.second
    costs = np.empty(len(first))
    boundary_moves.price_merges(regions.moments, first, second, costs)
    # Border saved counts for a merge, but size against it, or compact regions would lose their
    # even size: flat areas would pay for specks.
    areas, typical = regions.moments[:, 0], regions.moments[1:, 0].mean()
    costs += price * (2 * areas[first] * areas[second] / typical**1.5 - regions.borders.lengths)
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
