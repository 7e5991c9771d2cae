import numpy as np
import pytest
from region_twins import noise, same_partition
from scipy.cluster.hierarchy import fcluster, linkage

from huetree.core.ward_linkage import link_colors


@pytest.mark.parametrize("count", [2, 3, 13, 700])
@pytest.mark.parametrize("bands", [1, 3, 10])
def test_weighted_points_get_the_linkage_that_scipy_gives_their_copies(count, bands):
    points, weights = noise(count, bands), 1 + (noise(count, seed=1) ** 6 * 9).astype(int)
    theirs = linkage(points.repeat(weights, axis=0), "ward")
    tree = link_colors(points, weights, bands)
    heights = np.sqrt(2 * tree.gains[:0:-1]) * np.ptp(points)
    assert heights == pytest.approx(theirs[1 - count :, 2], rel=1e-5)
    for level in {1, 2, count // 3 + 1, count}:
        ours = tree.labels(level).repeat(weights)
        assert same_partition(ours, fcluster(theirs, level, "maxclust"))


def test_ties_on_a_lattice_do_not_depend_on_the_order_or_the_depth():
    colors = np.indices((12, 12, 12), np.uint8).reshape(3, -1).T
    order, ones = np.random.default_rng(0).permutation(len(colors)), np.ones(len(colors))
    labels = link_colors(colors, ones, 3).labels(37)
    assert np.array_equal(link_colors(colors[order] * 257.0, ones, 3).labels(37), labels[order])


def test_a_chain_as_long_as_the_input_is_followed_to_its_end():
    points = np.arange(20_000.0)[:, None] ** 2
    tree = link_colors(points, np.ones(len(points)), 1)
    assert (np.diff(tree.labels(50)) >= 0).all()
    assert tree.errors(1)[1] == pytest.approx((points / points.max()).var() * len(points))
