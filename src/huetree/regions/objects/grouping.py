"""Rebuilding the top of a tree so that it follows objects."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.moments import Moments
from huetree.core.threads import spans, spread
from huetree.core.trees import LEAVES_PER_TASK, MERGE_COLUMNS, Tree, TreeBuilder, leaf_nodes
from huetree.kernels.core import leaf_order
from huetree.kernels.regions.objects import grouping
from huetree.regions.bands import Bands
from huetree.regions.features import Features
from huetree.regions.merging.grid import Grid
from huetree.regions.objects.superpixels import SuperpixelGraph, describe_superpixels
from huetree.regions.objects.thumbnail import make_thumbnail
from huetree.regions.objects.weights import TERMS, weights_at

# With fewer, outlines are lost. With more, each has too few pixels for a histogram.
SUPERPIXELS = 400


def follow_objects(
    tree: Tree, bands: Bands, features: Features, grid: Grid, threads: int | None
) -> Tree:
    """The tree with its superpixels merged anew. It takes over the arrays of `tree`.

    Its `strengths` are the chances that its first splits part two objects.
    """
    if len(tree.starts) == tree.roots:
        return replace(tree, strengths=np.ones(0, np.float32))
    labels, count, graph = find_superpixels(tree, bands, features, grid, threads)
    pairs, odds = merge_superpixels(graph, weights_at(graph.colorfulness))
    top = _tree_of(graph.labels[pairs] - 1, features.moments(labels, count)[1:], bands.light_bands)
    chances = 0.5 + 0.5 * np.tanh(np.maximum.accumulate(odds)[::-1] / 2)
    _graft(top, tree, threads)
    return replace(tree, strengths=chances.astype(np.float32))


def find_superpixels(
    tree: Tree, bands: Bands, features: Features, grid: Grid, threads: int | None
) -> tuple[NDArray[np.int32], int, SuperpixelGraph]:
    """Their labels, their count and their graph."""
    count = min(tree.roots - 1 + SUPERPIXELS, len(tree.starts))
    labels, thumbnail = tree.labels(count, threads), make_thumbnail(bands, features, grid, threads)
    return labels, count, describe_superpixels(tree, count, labels, thumbnail, grid, threads)


def start_merging(
    graph: SuperpixelGraph, weights: NDArray[np.float64]
) -> tuple[Any, NDArray[np.int32], NDArray[np.float32]]:
    """The kernel's `Grouper`, and the ends and the terms of the borders, which it keeps current."""
    ends, terms = graph.ends.copy(), np.empty((len(graph.ends), len(TERMS)), np.float32)
    grouper = grouping.Grouper(
        graph.regions.copy(),
        np.empty_like(graph.regions),
        graph.bounds,
        ends,
        graph.borders.copy(),
        terms,
        np.empty(len(ends), np.float32),
        np.array([term.floor for term in TERMS.values()], np.float32),
        np.array(weights[:-1], np.float32),
        np.empty(len(graph.regions), np.int32),
    )
    return grouper, ends, terms


def merge_superpixels(
    graph: SuperpixelGraph, weights: NDArray[np.float64]
) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Each merge's region that stays and region that goes, and the log odds against it."""
    most = len(graph.regions)
    pairs, odds = np.empty((most, 2), np.int32), np.empty(most, np.float32)
    done = start_merging(graph, weights)[0].merge(pairs, odds)
    return pairs[:done], odds[:done] + np.float32(weights[-1])


def _tree_of(pairs: NDArray[np.int32], moments: Moments, light_bands: int) -> Tree:
    merges = np.empty((len(moments), MERGE_COLUMNS), np.int32)
    grouping.record_merges(pairs, moments, leaf_nodes(len(moments)), light_bands, merges)
    return TreeBuilder.of_leaves(len(moments)).finish(merges, 1)


def _graft(top: Tree, tree: Tree, threads: int | None) -> None:
    """Put `top`, whose leaves are the labels of a cut of `tree`, in place of all above that cut.

    Each label's run of leaves moves as a whole to its place in the new order.
    """
    count, order, end = len(top.starts), np.argsort(top.positions), tree.positions.max() + 1
    old = np.sort(tree.starts[:count])
    sizes = np.diff(old, append=end)
    new = (1 + np.cumsum(sizes[order]) - sizes[order]).astype(np.int32)
    places = np.arange(end, dtype=np.int32)
    places[1:] += np.repeat(new[top.positions - 1] - old, sizes)
    rows = tree.starts, tree.positions.reshape(-1)
    runs = [row[span] for row in rows for span in spans(len(row), LEAVES_PER_TASK)]
    spread(lambda run: leaf_order.renumber(run, places), runs, threads)
    tree.starts[:count], tree.gains[:count] = new[top.starts - 1], top.gains
