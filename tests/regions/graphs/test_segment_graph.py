import io

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, ward
from scipy.sparse.csgraph import connected_components

import huetree as ht


def random_graph(nodes=300, bands=4):
    random = np.random.default_rng(0)
    chain = np.column_stack([np.arange(nodes - 1), np.arange(1, nodes)])
    edges = np.concatenate([chain, random.integers(0, nodes, (nodes, 2))])
    return random.normal(size=(nodes, bands)), edges, random.uniform(0.1, 3, nodes)


def matrix_of(edges, nodes):
    return sparse.coo_array((np.ones(len(edges)), edges.T), (nodes, nodes))


def test_a_complete_graph_gives_wards_clusters():
    features = random_graph(60)[0]
    tree = ht.segment_graph(features, np.argwhere(np.ones((60, 60))))
    for count in (2, 7, 30):
        theirs = fcluster(ward(features), count, "maxclust")
        assert len(set(zip(tree.cut(count).labels, theirs, strict=True))) == count


@pytest.mark.parametrize("options", [{}, {"refine": True}, {"min_area": 9, "refine": True}])
def test_weighted_regions_are_connected_and_have_their_sigma(options):
    features, edges, weights = random_graph()
    regions = ht.segment_graph(features, edges, weights=weights).cut(20, **options)
    inside = regions.labels[edges[:, 0]] == regions.labels[edges[:, 1]]
    assert connected_components(matrix_of(edges[inside], 300))[0] == 20
    squares = ((regions.to_array() - features) ** 2).mean(axis=1)
    assert regions.sigma == pytest.approx(np.sqrt(np.average(squares, weights=weights)), rel=1e-6)
    assert np.allclose(regions.table()["area"], np.bincount(regions.labels, weights)[1:])
    assert regions.table()["area"].min() >= options.get("min_area", 0)


def test_a_matrix_direction_and_repeats_make_no_difference():
    features, edges, _ = random_graph()
    expected = ht.segment_graph(features, edges).cut(20)
    for same in (matrix_of(edges, 300).tocsr(), np.concatenate([edges, edges[:, ::-1]])):
        regions = ht.segment_graph(features, same).cut(20)
        assert np.array_equal(regions.labels, expected.labels)
        assert np.array_equal(regions.adjacency()["length"], expected.adjacency()["length"])


def test_nan_leaves_a_node_out_and_separate_parts_stay_apart():
    tree = ht.segment_graph([1, 2, np.nan, 3, 9], [(0, 1), (1, 2), (2, 3), (3, 4)])
    with pytest.warns(UserWarning, match="graph has that many separate parts"):
        assert tree.cut(1, refine=True).labels.tolist() == [1, 1, 0, 2, 2]
    assert ht.segment_graph([4, 2], []).cut(2).labels.tolist() == [2, 1]
    assert ht.segment_graph([np.nan], []).max_count == 0


def test_a_saved_graph_is_refined_alike():
    features, edges, weights = random_graph()
    tree, file = ht.segment_graph(features, edges, weights=weights), io.BytesIO()
    tree.save(file)
    again = ht.Hierarchy.load(io.BytesIO(file.getvalue()))
    assert np.array_equal(again.cut(9, refine=True).to_array(), tree.cut(9, refine=True).to_array())
    assert again.cut(9, refine=True).sigma < tree.cut(9).sigma
    with pytest.raises(ValueError, match="a graph has no picture"):
        again.cut(9).save(io.BytesIO())


@pytest.mark.parametrize(
    ("edges", "weights", "message"),
    [
        ([(0, 3)], None, "names 3"),
        ([(0, -1)], None, "names -1"),
        ([(0, 2**32)], None, "names 4294967296"),
        ([(0, 0.5)], None, "whole numbers"),
        (np.ones((3, 3), int), None, "dense matrix"),
        (sparse.eye(4), None, "a row and a column"),
        ([(0, 1)], [1, 0, 1], "not 0"),
        ([(0, 1)], [1, 1], "3 numbers"),
    ],
)
def test_bad_graphs(edges, weights, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ht.segment_graph([1, 2, 3], edges, weights=weights)
