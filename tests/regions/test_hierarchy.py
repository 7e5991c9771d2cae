import numpy as np
import pytest
from region_twins import coffee, noise, same_partition, sigma
from scipy.cluster import hierarchy as scipy_hierarchy

import huetree as ht


@pytest.fixture(scope="module")
def tree():
    return ht.segment(coffee())


def test_labels_convert_between_levels_by_arithmetic_and_the_darker_child_comes_first(tree):
    brightness = coffee().sum(axis=2)
    for count in (1, 2, 3, 40, 3000):
        finer, split = tree.cut(count + 1).labels, tree.split_label(count)
        assert np.array_equal(tree.cut(count).labels, finer - (finer > split))
        assert brightness[finer == split].mean() <= brightness[finer == split + 1].mean()
    assert np.array_equal(tree.coarsen(tree.cut(900).labels, 900, to=7), tree.cut(7).labels)


def test_a_positive_linear_change_alters_neither_labels_nor_ranks(tree):
    before = tree.cut(500)
    for changed in (coffee() * np.uint16(257), coffee() * np.int32(3) - 1000, coffee() * 0.25 + 7):
        after = ht.segment(changed).cut(500)
        assert np.array_equal(after.labels, before.labels)
        assert np.array_equal(after.ranks, before.ranks)


def test_the_sigma_curve_falls_to_zero_and_agrees_with_cuts(tree):
    curve = tree.sigma(np.arange(1, tree.max_count + 1))
    assert (np.diff(curve) <= 0).all()
    assert curve[-1] == 0
    assert curve[76] == pytest.approx(sigma(coffee(), tree.cut(77).labels), rel=1e-6)
    assert tree.sigma(77) == tree.cut(77).sigma
    assert tree.sigma([]).shape == (0,)


@pytest.mark.parametrize("bound", [0, 0.5, 10, 30, 1000])
def test_an_error_bound_gives_the_fewest_regions_within_it(tree, bound):
    regions = tree.cut(max_sigma=bound)
    assert regions.sigma <= bound
    assert regions.count == 1 or tree.sigma(regions.count - 1) > bound
    assert tree.cut(max_sigma=regions.sigma).count == regions.count


def test_scipy_cuts_the_linkage_into_the_same_regions(tree):
    linkage = tree.linkage(60)
    assert scipy_hierarchy.is_valid_linkage(linkage)
    assert scipy_hierarchy.is_monotonic(linkage)
    leaves = np.arange(1, 61)
    linkage[:, 2] = np.arange(59)
    for count in (2, 9, 33):
        theirs = scipy_hierarchy.fcluster(linkage, count, "maxclust")
        assert same_partition(theirs, tree.coarsen(leaves, 60, to=count))


def test_an_impossible_count_gives_the_nearest_and_says_why():
    with pytest.warns(UserWarning, match="giving 2 regions, not 5.*uniform"):
        assert ht.segment([[1, 1, 2, 2]]).cut(5).count == 2
    with pytest.warns(UserWarning, match="giving 2 regions, not 1.*separate parts"):
        assert ht.segment([[9, np.nan, 2, 3]]).cut(1).labels.tolist() == [[2, 0, 1, 1]]
    with pytest.warns(UserWarning, match="every pixel is masked"):
        nothing = ht.segment(np.zeros((3, 3, 4), np.uint8)).cut(1)
    assert (nothing.count, nothing.sigma, nothing.to_array().any()) == (0, 0, False)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda tree: tree.cut(), TypeError),
        (lambda tree: tree.cut(3, max_sigma=1), TypeError),
        (lambda tree: tree.cut(2.5), TypeError),
        (lambda tree: tree.cut(0), ValueError),
        (lambda tree: tree.cut(max_sigma=float("nan")), ValueError),
        (lambda tree: tree.sigma([1.5]), TypeError),
        (lambda tree: tree.sigma(0), ValueError),
        (lambda tree: tree.coarsen([6], 5, to=2), ValueError),
        (lambda tree: tree.coarsen([1], 5, to=6), ValueError),
        (lambda tree: tree.split_label(16), ValueError),
    ],
)
def test_bad_arguments_are_refused(call, error):
    with pytest.raises(error):
        call(ht.segment(noise(4, 4)))
