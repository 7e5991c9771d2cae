import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pictures import squared_distances

from huetree.palettes.clustering.clusters import Clusters, neighbours_of


def cloud(seed, size=300):
    random = np.random.default_rng(seed)
    points = (random.normal(0, 9, (size, 4)) + random.integers(1, 5, (size, 4)) * 40).astype(
        np.float32
    )
    return points, random.integers(1, 50, size).astype(float)


def naive_error(points, weights, labels):
    groups = [(points[labels == label], weights[labels == label]) for label in np.unique(labels)]
    return sum(w @ ((p - np.average(p, axis=0, weights=w)) ** 2).sum(axis=1) for p, w in groups)


@given(st.integers(0, 999), st.integers(1, 40))
def test_moves_and_exchanges_only_lower_the_error(seed, count):
    points, weights = cloud(seed)
    clusters = Clusters(points, weights, np.arange(len(points), dtype=np.int32) % count)
    errors = [clusters.error()]
    for _ in range(3):
        clusters.move([1, 1], 8)
        errors.append(clusters.error())
        clusters.exchange()
        errors.append(clusters.error())
    assert (np.diff(errors) <= 1e-5 * errors[0]).all()
    assert len(np.unique(clusters.labels)) == count
    assert np.isclose(errors[-1], naive_error(points, weights, clusters.labels), rtol=1e-5)


def test_when_moves_stop_no_single_move_helps():
    points, weights = cloud(1, 60)
    clusters = Clusters.by_cuts(points, weights, 6)
    while clusters.move([1] * 5, 6):
        pass
    least = naive_error(points, weights, clusters.labels)
    for point, label in np.ndindex(60, 6):
        labels = clusters.labels.copy()
        labels[point] = label
        assert naive_error(points, weights, labels) >= least * (1 - 1e-6)


def test_an_exchange_leaves_a_minimum_that_moves_cannot():
    points = np.zeros((4, 4), np.float32)
    points[:, 0] = 0, 1, 100, 200
    clusters = Clusters(points, np.ones(4), np.int32([0, 1, 2, 2]))
    assert clusters.exchange() == 1
    assert sorted(clusters.centres[:, 0]) == [0.5, 100, 200]


def test_neighbours_are_the_nearest_centres_in_order():
    centres, _ = cloud(2)
    distances = squared_distances(centres, centres)
    found = np.take_along_axis(distances, neighbours_of(centres, 9).astype(int), axis=1)
    assert np.allclose(found, np.sort(distances)[:, :9], rtol=2e-4)
