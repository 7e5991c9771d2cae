from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from skimage import graph, measure

import huetree as ht


def scene(shape=(60, 70), bands=3):
    random = np.random.default_rng(0)
    smooth = ndimage.gaussian_filter(random.normal(size=(*shape, bands)), (3,) * len(shape) + (0,))
    return smooth * 300 + random.standard_t(2, smooth.shape) * 3


@pytest.mark.parametrize("smoothness", [0, 1])
@pytest.mark.parametrize("refine", [False, True])
@pytest.mark.parametrize("shape", [(60, 70), (9, 20, 22)])
def test_min_area_keeps_the_count(shape, refine, smoothness):
    image = scene(shape)
    tree = ht.segment(image, channel_axis=-1, smoothness=smoothness)
    assert tree.cut(50).table()["area"].min() < 40
    regions = tree.cut(50, min_area=40, refine=refine)
    assert regions.table()["area"].min() >= 40
    assert measure.label(regions.labels, connectivity=1).max() == regions.count == 50
    assert regions.sigma == pytest.approx(np.sqrt(np.mean((regions.to_array() - image) ** 2)))


def test_min_area_with_the_other_levels():
    tree = ht.segment(scene())
    finest = tree.cut(min_area=10)
    within = tree.cut(max_sigma=1.1 * finest.sigma, min_area=10)
    assert within.count < finest.count
    assert within.sigma <= 1.1 * finest.sigma
    for regions in (finest, within, tree.cut(max_cost=500, min_area=10)):
        assert regions.table()["area"].min() >= 10
    assert np.array_equal(tree.cut(50, min_area=1).labels, tree.cut(50).labels)


def test_what_min_area_makes_impossible_gets_a_warning():
    with pytest.warns(UserWarning, match="not 50: lower `min_area`"):
        assert ht.segment(scene()).cut(50, min_area=1000).table()["area"].min() >= 1000
    with pytest.warns(UserWarning, match="1 regions stay below"):
        assert ht.segment([[1, np.nan, 2, 3]]).cut(min_area=2).labels.tolist() == [[1, 0, 2, 2]]
    with pytest.raises(ValueError, match="drop `min_area`"):
        ht.cluster(scene()).cut(3, min_area=2)


def test_max_cost_is_a_rise_in_squared_error():
    tree = ht.segment([[0, 2, 90, 94]])
    counts = [tree.cut(max_cost=cost).count for cost in (0, 1.9, 2, 7.9, 8, 1e9)]
    assert counts == [4, 4, 3, 3, 2, 1]


def test_max_cost_gives_a_crop_the_grain_of_the_whole():
    image = scene((60, 140))
    whole = ht.segment(image).cut(max_cost=3000).count
    halves = sum(ht.segment(half).cut(max_cost=3000).count for half in np.hsplit(image, 2))
    assert halves == pytest.approx(whole, rel=0.1)


def least_error(values, count):
    """The plain dynamic programme over sorted pixels."""
    values = np.sort(values).astype(float)
    best = [0] + [np.inf] * len(values)
    for _ in range(count):
        best = [np.inf] + [
            min(best[start] + values[start:stop].var() * (stop - start) for start in range(stop))
            for stop in range(1, len(values) + 1)
        ]
    return best[-1]


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 14) | st.integers(0, 255), min_size=1, max_size=14), st.data())
def test_refined_classes_of_one_band_are_the_optimum(values, data):
    count = data.draw(st.integers(1, len(set(values))))
    classes = ht.cluster([values], superpixels=None).cut(count, refine=True)
    assert classes.sigma**2 * len(values) == pytest.approx(least_error(values, count), 1e-6, 1e-6)
    assert np.array_equal(np.digitize(values, classes.thresholds) + 1, classes.labels[0])


@pytest.mark.parametrize("count", range(2, 25, 3))
def test_an_even_ramp_beside_an_outlier_is_cut_evenly(count):
    labels = ht.cluster([[-1e9, *range(24)]], superpixels=None).cut(count, refine=True).labels
    alone, *sizes = np.bincount(labels[0])[1:]
    assert (alone, len(sizes)) == (1, count - 1)
    assert np.ptp(sizes) <= 1


def test_there_are_no_thresholds_where_none_give_the_labels():
    assert ht.cluster(scene()).cut(3).thresholds is None
    assert ht.segment([[0, 9, 9, 0]]).cut(3).thresholds is None
    assert ht.cluster([[0, 9]]).cut(markers=[[5, 7]]).thresholds is None


@pytest.mark.parametrize("spacing", [(1, 1), (3, 0.5), (2, 3, 0.5)])
def test_adjacency_counts_faces_in_real_units(spacing):
    image = scene((9, 20, 22)[-len(spacing) :])
    image[..., 4, :5, :] = np.nan
    regions = ht.segment(image, spacing=spacing).cut(25)
    expected = Counter()
    for axis, step in enumerate(spacing):
        for layers in pairwise(regions.labels.swapaxes(0, axis)):
            for pair in zip(*map(np.ravel, layers), strict=True):
                if 0 < min(pair) < max(pair):
                    expected[min(pair), max(pair)] += np.prod(spacing) / step
    source, target, length, contrast = regions.adjacency().values()
    assert list(zip(source, target, strict=True)) == sorted(expected)
    assert np.allclose(length, [expected[pair] for pair in sorted(expected)])
    means = np.array([image[regions.labels == label].mean(axis=0) for label in range(1, 26)])
    assert np.allclose(contrast, np.linalg.norm(means[source - 1] - means[target - 1], axis=1))


def test_regions_that_connect_at_corners_are_adjacent_there():
    regions = ht.segment(scene(), connectivity=8).cut(300)
    source, target, length, _ = regions.adjacency().values()
    for axes, chosen in ((2, length >= 0), (1, length > 0)):
        theirs = {tuple(sorted(edge)) for edge in graph.RAG(regions.labels, axes).edges}
        assert set(zip(source[chosen], target[chosen], strict=True)) == theirs


def test_band_weights_scale_the_error_but_not_the_table():
    image, weights = scene(), np.array([4, 0, 0.5])
    regions, scaled = ht.segment(image, band_weights=weights).cut(30), ht.segment(image * weights)
    assert np.array_equal(regions.labels, scaled.cut(30).labels)
    assert regions.sigma == pytest.approx(scaled.sigma(30))
    first = image[regions.labels == 1]
    assert regions.table()["mean_1"][0] == pytest.approx(first[:, 1].mean())
    assert regions.table()["spread"][0] == pytest.approx(np.sqrt(first.var(axis=0).mean()))


def test_standardized_bands_count_alike_in_any_unit():
    image = np.random.default_rng(0).normal(size=(30, 30, 3))
    tree = ht.segment(image * [1e4, 1, 1e-3] + [0, 500, 0], band_weights="standardize")
    assert tree.sigma(1) == pytest.approx(1)
    same = ht.segment(image / image.std(axis=(0, 1)))
    assert tree.sigma(20) == pytest.approx(same.sigma(20))


@pytest.mark.parametrize("weights", [[1, 1], [0, 0, 0], [1, -1, 1], [1, np.nan, 1], "standard", 2])
def test_bad_band_weights(weights):
    with pytest.raises(ValueError, match="band_weights must be"):
        ht.segment(scene(), band_weights=weights)


def test_writing_to_the_labels_does_no_harm():
    tree = ht.segment(scene())
    regions = tree.cut(9)
    regions.labels[:] = 500
    regions.ranks[:] = 0
    assert np.array_equal(regions.to_array(), tree.cut(9).to_array())
    assert np.array_equal(regions.table()["area"], tree.cut(9).table()["area"])


JOBS = {
    "segment": ht.segment,
    "cluster": ht.cluster,
    "refine": lambda image, **options: ht.segment(image).cut(50, refine=True, **options),
    "graph": lambda image, **options: ht.segment_graph(image[0], [(0, 1)], **options),
}


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_progress_rises_to_one_and_cancels_by_raising(job):
    shares = []
    job(scene(), progress=shares.append)
    assert (shares[0], shares[-1], shares) == (0, 1, sorted(shares))
    assert len(set(shares)) > 3
    with pytest.raises(ZeroDivisionError):
        job(scene(), progress=lambda share: 1 / (share < 0.3))
