import pickle
from itertools import combinations

import numpy as np
import pytest
from region_twins import noise, same_partition
from scipy.ndimage import gaussian_filter
from skimage.measure import label
from sklearn.cluster import AgglomerativeClustering
from sklearn.neighbors import kneighbors_graph

from huetree.core.moments import moment_rows
from huetree.regions.features import Features
from huetree.regions.merging import building
from huetree.regions.merging.graph import Criterion, build_graph_tree, edge_rows
from huetree.regions.merging.grid import Grid, GridTile, connectivities
from huetree.regions.merging.tiles import merge_tile

GRIDS = [((9,), 2), ((5, 7), 4), ((5, 7), 8), ((7, 1), 8), ((4, 1, 5), 26), ((2, 3, 2, 3), 32)]
GRIDS += [((4, 5, 6), connectivity) for connectivity in (6, 18, 26)]


def features_of(values, mask=None):
    mask = np.ones(values.shape, bool) if mask is None else mask
    return Features(values[..., None], mask, 0.0, 1.0, 1)


def naive_edges(mask, connectivity):
    most_axes = 1 + connectivities(mask.ndim).index(connectivity)
    places = np.argwhere(mask)
    return [
        (a, b)
        for a, b in combinations(range(len(places)), 2)
        if (apart := abs(places[a] - places[b])).max() == 1 and apart.sum() <= most_axes
    ]


@pytest.mark.parametrize(("shape", "connectivity"), GRIDS)
@pytest.mark.parametrize("tile_side", [2, 3, 256])
def test_tiles_and_seams_hold_each_pair_of_neighbours_once(
    monkeypatch, shape, connectivity, tile_side
):
    values, mask, graphs = noise(*shape), noise(*shape, seed=1) < 0.8, []
    merge_graph = building.merge_graph

    def watch(space, criterion):
        graphs.append(np.sort(space.moments[space.edges[:, :2], 1]).tolist())
        return merge_graph(space, criterion)

    monkeypatch.setattr(building, "TILE_SIDE", tile_side)
    monkeypatch.setattr(building, "merge_graph", watch)
    building.build_grid_tree(features_of(values, mask), mask, Grid(len(shape), connectivity), 1, 1)
    expected = np.sort(values[mask][np.array(naive_edges(mask, connectivity))])
    assert sorted(graphs[0]) == sorted(expected.tolist())


@pytest.mark.parametrize("connectivity", [6, 18, 26])
def test_the_pairs_across_a_flat_border_add_up_to_its_area(connectivity):
    grid = Grid(3, connectivity, (4.0, 1.0, 2.0))
    assert grid.lengths.min() > 0
    assert grid.lengths @ np.abs(grid.offsets) == pytest.approx([0.5, 2, 1])


@pytest.mark.parametrize("connectivity", [6, 18, 26])
def test_a_volume_of_several_tiles_gives_connected_regions_and_their_error(connectivity):
    features = features_of(noise(45, 50, 42))
    tree = building.build_grid_tree(features, features.mask, Grid(3, connectivity), 0, None)
    labels = tree.labels(200)
    assert label(labels, connectivity=1 + (6, 18, 26).index(connectivity)).max() == 200
    assert tree.errors(200)[200] == pytest.approx(features.measure(labels, 200)[1], rel=1e-5)


def test_smoothness_keeps_a_volume_from_turning_into_a_sponge_and_heeds_the_spacing():
    features = features_of(gaussian_filter(noise(32, 48, 48), 1))

    def faces(smoothness, spacing=None):
        grid = Grid(3, 6, spacing)
        labels = building.build_grid_tree(features, features.mask, grid, smoothness, 1).labels(64)
        return np.array([(np.diff(labels, axis=axis) != 0).mean() for axis in range(3)])

    assert faces(4).sum() < 0.6 * faces(0).sum()
    across, *within = faces(4, (4, 1, 1))
    assert across > 1.4 * max(within)


def test_any_graph_gets_the_tree_of_constrained_ward():
    points, links = noise(120, 4), kneighbors_graph(noise(120, 2, seed=1), 6)
    edges = edge_rows(*links.nonzero())
    tree = build_graph_tree(moment_rows(1, points), edges, Criterion(4), None)
    for count in (2, 10, 60):
        theirs = AgglomerativeClustering(count, connectivity=links).fit_predict(points)
        assert same_partition(tree.labels(count), theirs)


def test_a_merged_tile_is_the_same_anywhere_and_its_rim_has_waited():
    values, mask = noise(90, 80, 3), np.ones((90, 80), bool)
    tile = GridTile(Grid(2, 4), values, mask, ((0, -1),), 0.0, 1.0, 0.0)
    here, there = (
        merge_tile(each, Criterion(3)) for each in (tile, pickle.loads(pickle.dumps(tile)))
    )
    assert np.array_equal(here.merges, there.merges)
    assert len(here.merges) + len(here.graph.nodes) == mask.size > 2 * len(here.graph.nodes)
    assert np.array_equal(here.graph.moments[here.rim], moment_rows(1, values[-1]))
