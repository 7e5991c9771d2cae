"""Clusters that need not be connected: Ward's linkage of superpixels or of colours."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import look_up
from huetree.core.progress import stage
from huetree.core.trees import Tree
from huetree.core.ward_linkage import link, link_colors
from huetree.regions.bands import Bands
from huetree.regions.clusters.distinct_values import Colors, find_colors
from huetree.regions.features import Features
from huetree.regions.hierarchy import Hierarchy
from huetree.regions.merging.building import build_grid_tree
from huetree.regions.merging.grid import Grid
from huetree.regions.refine.cycles import refine_labels

# The search for the nearest cluster slows down steeply with the number of bands.
# So the most points fall with it: for up to so many bands, so many.
MAX_POINTS = {4: 1 << 24, 16: 1 << 18, math.inf: 1 << 16}
# So few colours are classes or inks, which superpixels would mix. A sample of rows is tried first.
FEW_COLORS, SAMPLE_STEP = 32, 16


def cluster_bands(bands: Bands, superpixels: int | None, threads: int | None) -> Hierarchy:
    """Link so many superpixels, or the distinct colours if that is None or they are few."""
    if superpixels is None:
        return _cluster_colors(bands, find_colors(bands.values, bands.mask), threads)
    for step in (SAMPLE_STEP, 1):
        colors = find_colors(bands.values[::step], bands.mask[::step])
        if len(colors.values) > FEW_COLORS:
            del colors  # It holds a number for each pixel.
            return _cluster_superpixels(bands, superpixels, threads)
    return _cluster_colors(bands, colors, threads)


def _cluster_superpixels(bands: Bands, count: int, threads: int | None) -> Hierarchy:
    """Link `count` refined regions, or as near to that as the mask and uniform areas allow."""
    features, dimensions = Features.of(bands), bands.mask.ndim
    grid = Grid(dimensions, 2 * dimensions, bands.spacing)
    with stage(0.3):
        regions = build_grid_tree(features, bands.mask, grid, 0.0, threads)
    count = min(max(count, regions.roots), len(regions.starts))
    _check_points(bands, count)
    labels = regions.labels(count, threads)
    with stage(0.95):
        labels, error, moments = refine_labels(features, labels, count, grid, 0.0, threads, regions)
    tree = link(moments[1:], np.arange(count), bands.light_bands, threads)
    return Hierarchy(_over_pixels(tree, labels), bands, None, 0.0, error, threads)


def _cluster_colors(bands: Bands, colors: Colors, threads: int | None) -> Hierarchy:
    _check_points(bands, len(colors.values))
    origin = Features.of(bands).origin
    tree = link_colors(colors.values, colors.weights, bands.light_bands, threads, origin)
    return Hierarchy(_over_pixels(tree, colors.members), bands, None, 0.0, 0.0, threads)


def _check_points(bands: Bands, count: int) -> None:
    channels = bands.values.shape[-1]
    limit = next(most for width, most in MAX_POINTS.items() if channels <= width)
    if count > limit:
        raise ValueError(
            f"{count:,} colours or superpixels are over the limit of {limit:,} for clustering in "
            f"{channels} bands: start from fewer, as with `superpixels=1000`"
        )


def _over_pixels(tree: Tree, members: NDArray[Any]) -> Tree:
    """The same tree with pixels for leaves, given each pixel's leaf from 1, or 0 for none."""
    return replace(tree, positions=look_up(np.insert(tree.positions, 0, 0), members))
