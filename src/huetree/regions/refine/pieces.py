"""Cutting the regions on a grid into small pieces, whose graph is far cheaper to refine."""

from itertools import accumulate, product

import numpy as np
from numpy.typing import NDArray

from huetree.core.moments import Moments
from huetree.core.threads import spread
from huetree.core.trees import FIRST_LEAF, Tree
from huetree.kernels.core import leaf_order
from huetree.regions.features import Features
from huetree.regions.merging.borders import Borders, FramedLabels
from huetree.regions.merging.building import cut_tiles, find_criterion
from huetree.regions.merging.grid import Grid, GridTile, Window, fill_unmasked
from huetree.regions.merging.tiles import merge_tile
from huetree.regions.refine.subtree_moves import Pieces


def take_subtrees(
    features: Features,
    tree: Tree,
    regions: int,
    labels: FramedLabels,
    grid: Grid,
    size: float,
    threads: int | None,
) -> tuple[Pieces, NDArray[np.int32]]:
    """As `cut_into_pieces`, where the labels are the cut of `tree` into so many `regions`."""
    count = min(max(int(features.area / size), regions), len(tree.starts))
    labels.inside[...] = tree.labels(count, threads)
    borders = Borders.of_labels(labels, count, grid, threads)
    return Pieces(features.moments(labels.inside, count), borders), tree.ancestors(count, regions)


def cut_into_pieces(
    features: Features,
    labels: FramedLabels,
    grid: Grid,
    smoothness: float,
    size: float,
    threads: int | None,
) -> tuple[Pieces, NDArray[np.int32]]:
    """Replace `labels` with those of pieces of about this `size`. Return them and their owners."""
    criterion, softness = find_criterion(features, grid, smoothness)
    windows = list(product(*cut_tiles(features)))

    def cut(window: Window) -> tuple[Moments, NDArray[np.int32]]:
        # A piece need not cross from tile to tile, so there is no rim to wait for.
        part, scale = labels.inside[window], (features.origin, features.span)
        owners = part[part != 0]
        tile = GridTile(grid, features.values[window], part, (), *scale, softness)
        merges, graph, _ = merge_tile(tile, criterion, int(len(owners) / size))
        firsts, members = graph.nodes[:, FIRST_LEAF], np.empty(len(owners), np.int32)
        members[firsts] = np.arange(1, len(firsts) + 1)
        leaf_order.inherit_labels(merges, members)
        fill_unmasked(part, part, members)
        return graph.moments, owners[firsts]

    def renumber(task: tuple[Window, int]) -> None:
        part = labels.inside[task[0]]
        np.add(part, task[1], out=part, where=part != 0)

    moments, owners = zip(*spread(cut, windows, threads, 0.3), strict=True)
    *firsts, count = accumulate(map(len, owners), initial=0)
    spread(renumber, list(zip(windows, firsts, strict=True)), threads)
    rows = np.concatenate([np.zeros((1, moments[0].shape[1])), *moments])
    borders = Borders.of_labels(labels, count, grid, threads)
    return Pieces(rows, borders), np.insert(np.concatenate(owners), 0, 0)
