from collections import Counter

import numpy as np
import pytest
from region_twins import (
    border_length,
    coffee,
    connected_parts,
    hard_images,
    noise,
    sigma,
    squared_error,
)
from scipy.ndimage import gaussian_filter
from skimage.measure import label

import huetree as ht
from huetree.core.moments import moment_rows
from huetree.regions.features import Features
from huetree.regions.merging.borders import Borders, FramedLabels
from huetree.regions.merging.building import build_grid_tree
from huetree.regions.merging.graph import Criterion
from huetree.regions.merging.grid import Grid, connectivities
from huetree.regions.outliers import find_inliers
from huetree.regions.refine import cycles
from huetree.regions.refine.pixel_moves import PixelMoves
from huetree.regions.refine.subtree_moves import Objective, Pieces


def refined(image, labels):
    features = Features(np.atleast_3d(image), labels > 0, 0.0, 255.0, 1)
    return cycles.refine_labels(features, labels.astype("i4"), labels.max(), Grid(2, 4), 0, 1)[0]


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize("count", [5, 500])
def test_error_falls_and_regions_stay_as_many_connected_and_ranked(connectivity, count):
    image = coffee()[::2, ::2]
    tree = ht.segment(image, connectivity=connectivity)
    regions = tree.cut(count, refine=True)
    assert regions.labels.max() == connected_parts(regions.labels, connectivity) == count
    assert regions.sigma == pytest.approx(sigma(image, regions.labels))
    assert regions.sigma < 0.99 * tree.sigma(count)
    assert np.array_equal(regions.labels, regions.ranks)


def test_only_an_exchange_can_mend_this_start():
    # The first two regions are alike, and the last holds two things. No move changes that.
    image = np.repeat([[0, 0, 100, 200, 250]], 4, axis=1).repeat(4, axis=0)
    start = np.repeat([[1, 2, 3, 4, 4]], 4, axis=1).repeat(4, axis=0)
    assert squared_error(image, refined(image, start)) == 0


def test_a_grid_of_squares_ends_better_than_greedy_merging():
    image = coffee()[:400:2, :400:2]
    y, x = np.indices(image.shape[:2])
    labels = refined(image, label(y // 20 * 10 + x // 20 + 1))
    assert labels.max() == connected_parts(labels)
    assert sigma(image, labels) < ht.segment(image).sigma(labels.max())


def test_smoothness_is_respected_and_never_paid_for_with_error():
    image = coffee()[::2, ::2]
    rough = ht.segment(image).cut(200, refine=True)
    for smoothness in (1, 30):
        tree = ht.segment(image, smoothness=smoothness)
        regions = tree.cut(200, refine=True)
        assert regions.sigma < tree.sigma(200)
        assert border_length(regions.labels) < border_length(tree.cut(200).labels)
        assert border_length(regions.labels) < 0.7 * border_length(rough.labels)


def test_any_number_of_threads_gives_the_same_regions():
    cuts = [ht.segment(coffee(), threads=threads).cut(50, refine=True) for threads in (1, 3)]
    assert np.array_equal(cuts[0].labels, cuts[1].labels)


@pytest.mark.parametrize(("dimensions", "connectivity"), [(1, 2), (2, 4), (2, 8), (3, 6), (3, 26)])
def test_a_pixel_leaves_exactly_when_its_neighbours_stay_together(dimensions, connectivity):
    shape, middle = (3,) * dimensions, (1,) * dimensions
    axes = 1 + connectivities(dimensions).index(connectivity)
    beside = abs(np.indices(shape) - 1).sum(axis=0) <= axes
    for seed in range(200):
        ring = noise(*shape, seed=seed) < 0.2 + seed / 300
        ring[middle] = False
        labels = FramedLabels.empty(shape)
        labels.inside[...] = 2 - ring
        labels.inside[middle] = 1
        # Only the middle pixel has the colour of the other region.
        features = Features(1.0 * ~ring[..., None], np.ones(shape, bool), 0.0, 1.0, 1)
        moments = moment_rows(1000, np.array([[0], [0], [1]]))
        PixelMoves(features, labels, Grid(dimensions, connectivity), 1).settle(moments, 0, np.inf)
        parts = label(ring, connectivity=axes)[beside]
        may_leave = len(set(parts) - {0}) == 1 and (parts == 0).sum() > 1
        assert (labels.inside[middle] == 2) == may_leave


@pytest.mark.parametrize("shape", [(500, 400), (30, 70, 70)])
def test_strips_that_move_pixels_apart_leave_the_moments_true(shape):
    features = Features(noise(*shape, 2), np.ones(shape, bool), 0.0, 1.0, 2)
    labels = FramedLabels.empty(shape)
    labels.inside[...] = 1 + np.indices(shape)[-1] // 10
    moments, error = features.measure(labels.inside, labels.inside.max())
    gain = PixelMoves(features, labels, Grid(len(shape), 2 * len(shape)), 3).settle(moments, 0, 1e9)
    true_moments, true_error = features.measure(labels.inside, len(moments) - 1)
    assert moments == pytest.approx(true_moments)
    assert error - true_error > gain / 2 > 0


@pytest.mark.parametrize(
    ("shape", "connectivity"), [((20, 30), 8), ((6, 7, 8), 6), ((6, 1, 8), 26)]
)
def test_borders_add_up_the_pairs_of_pixels_between_labels(shape, connectivity):
    labels = (noise(*shape) * 6).astype(np.int32)
    grid, expected = Grid(len(shape), connectivity, (1, 2, 3)[: len(shape)]), Counter()
    for place in np.ndindex(shape):
        for offset, length in zip(grid.offsets, grid.lengths, strict=True):
            other = np.add(place, offset)
            if ((other >= 0) & (other < shape)).all():
                expected[tuple(sorted([labels[place], labels[tuple(other)]]))] += length
    first, second, lengths = Borders.of_labels(labels, 5, grid, None).pairs()
    found = dict(zip(zip(first, second, strict=True), lengths, strict=True))
    assert found == pytest.approx({(a, b): sum_ for (a, b), sum_ in expected.items() if 0 < a < b})


@pytest.mark.parametrize(("connectivity", "axes"), [(6, 1), (18, 2), (26, 3)])
def test_a_masked_volume_is_refined_into_as_many_connected_regions(connectivity, axes):
    values = gaussian_filter(noise(40, 44, 48), 2)[..., None]
    mask, grid = np.indices((40, 44, 48)).sum(axis=0) > 20, Grid(3, connectivity, (2, 1, 1))
    features = Features(values, mask, 0.0, 1.0, 1)
    tree = build_grid_tree(features, mask, grid, 0, None)
    labels, error, _ = cycles.refine_labels(features, tree.labels(60), 60, grid, 0, None)
    assert np.array_equal(labels > 0, mask)
    assert labels.max() == label(labels, connectivity=axes).max() == 60
    assert error == pytest.approx(squared_error(values.reshape(-1, 1, 1), labels.reshape(-1, 1)))
    assert error < 0.9 * tree.errors(60)[60]


def test_a_graph_is_refined_by_as_much_as_it_reports():
    image = coffee()[::6, ::6] / 255
    nodes = 1 + np.arange(image[..., 0].size).reshape(image.shape[:2])
    moments = np.insert(moment_rows(1, image.reshape(-1, 3)), 0, 0, axis=0)
    pieces = Pieces(moments, Borders.of_labels(nodes, nodes.size, Grid(2, 4), 1))
    start = ht.segment(image).cut(30).labels
    owners, error = np.insert(start.reshape(-1), 0, 0), squared_error(image, start)
    gain = cycles.refine_graph(pieces, owners, Objective(Criterion(3), 0, 1e-13), error)
    assert connected_parts(owners[nodes]) == 30
    assert squared_error(image, owners[nodes]) == pytest.approx(error - gain)
    assert gain > 0.05 * error


@pytest.mark.parametrize("outlier", [-1e9, 1e12])
@pytest.mark.parametrize(
    ("job", "options", "count"),
    [
        (ht.segment, {}, 50),
        (ht.segment, {"smoothness": 1}, 50),
        (ht.cluster, {"superpixels": 200}, 6),
        (ht.cluster, {"superpixels": None}, 6),
    ],
)
def test_an_outlier_costs_one_region_and_nothing_else(outlier, job, options, count):
    image = coffee()[::3, ::3] / 256
    image += noise(*image.shape) / 256  # no ties
    clean = job(image, **options)
    image[40, 50] = outlier
    tree = job(image, **options)
    assert tree.sigma(count + 1) == pytest.approx(clean.sigma(count), rel=0.05)
    regions = tree.cut(count + 1, refine=True)
    assert regions.sigma == pytest.approx(clean.cut(count, refine=True).sigma, rel=0.04)
    assert regions.sigma < 0.99 * tree.sigma(count + 1)
    brightness = [image[regions.labels == 1 + each].mean() for each in range(count + 1)]
    assert brightness == sorted(brightness)


def test_a_long_tail_is_no_outlier():
    y, x = np.mgrid[-150:150, -150:150]
    values, mask = np.exp(-(x * x + y * y) / 50)[..., None], np.ones(x.shape, bool)
    assert find_inliers(values, mask, 1.0) is None
    values[:200, 0] = -1e9
    assert np.array_equal(find_inliers(values, mask, 1e9).mask, values[..., 0] >= 0)


@pytest.mark.parametrize(("count", "most"), [(100, 11.7), (1000, 7.25)])
def test_lenna_beats_the_paper(data, count, most):
    assert ht.segment(data / "photos" / "lenna.png").cut(count, refine=True).sigma < most


@pytest.mark.parametrize("name", hard_images(1, 1))
@pytest.mark.parametrize("smoothness", [0, 1])
def test_hard_images_are_refined_from_the_subtrees_of_their_tree(name, smoothness):
    image, grid = hard_images(140, 270)[name], Grid(2, 4)
    mask = np.indices(image.shape[:2]).sum(axis=0) > 150
    features = Features(np.atleast_3d(image), mask, 0.0, float(image.max()) or 1.0, 1)
    tree = build_grid_tree(features, mask, grid, smoothness, None)
    count = min(40, len(tree.starts))
    start = tree.labels(count)
    labels, error, _ = cycles.refine_labels(features, start, count, grid, smoothness, None, tree)
    assert np.array_equal(labels > 0, mask)
    assert labels.max() == connected_parts(labels) == count
    assert error <= features.measure(start, count)[1]
