import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from region_twins import (
    coffee,
    connected_parts,
    hard_images,
    images_and_masks,
    noise,
    same_partition,
    sigma,
)
from scipy.ndimage import correlate1d

import huetree as ht
from huetree.regions.features import Features
from huetree.regions.merging.grid import Grid
from huetree.regions.objects.cues import FINE_SLOPES, _texture
from huetree.regions.objects.grouping import find_superpixels, merge_superpixels
from huetree.regions.objects.thumbnail import _resample, blur
from huetree.regions.objects.weights import TERMS, weights_at


def objects(image, **options):
    return ht.segment(image, criterion="objects", **options)


def striped_disc(side=160):
    """A disc of black and white stripes on a grey slope, and where the disc is."""
    y, x = np.mgrid[:side, :side] / side
    disc = np.hypot(y - 0.5, x - 0.45) < 0.28
    image = np.where(disc, 30 + 200 * (np.sin(130 * (x + y / 3)) > 0), 80 + 100 * y)
    return (image + 6 * noise(side, side)).astype(np.uint8), disc


def overlap(labels, truth):
    found = labels == np.bincount(labels[truth]).argmax()
    return (found & truth).sum() / (found | truth).sum()


KINDS = {
    "grey": lambda grey: grey,
    "color": lambda grey: np.dstack([grey, grey // 2 + 40, 200 - grey // 2]),
    "opacity alone": lambda grey: np.dstack([0 * grey] * 3 + [grey]),
    "dim 16 bits": lambda grey: grey.astype(np.uint16) * 3 + 900,
    "floats far from zero": lambda grey: grey * 1e-3 + 1e9,
    "two bands": lambda grey: np.dstack([grey * 1.0, -2.0 * grey]),
    "twelve bands": lambda grey: grey[..., None] * noise(12) + noise(*grey.shape, 12),
}


@pytest.mark.parametrize("kind", KINDS)
def test_stripes_join_before_a_slope_is_cut(kind):
    grey, disc = striped_disc()
    image = KINDS[kind](grey)
    assert overlap(objects(image).cut(2).labels, disc) > 0.9
    assert overlap(ht.segment(image).cut(2).labels, disc) < 0.7


@pytest.mark.parametrize("side", [110, 320, 700])
def test_one_cost_finds_the_object_at_any_size(side):
    image, disc = striped_disc(side)
    labels = objects(image).cut(max_cost=0.5).labels
    assert overlap(labels, disc) > 0.9
    assert labels.max() <= 4


def test_flat_shapes_come_out_exactly():
    truth = np.zeros((120, 160), int)
    truth[10:50, 10:60], truth[70:110, 30:140], truth[20:32, 100:112] = 1, 2, 3
    image = np.array([[250, 250, 250], [200, 30, 30], [90, 90, 90], [30, 30, 220]], "u1")[truth]
    assert same_partition(objects(image).cut(4).labels, truth)


def test_masked_values_and_empty_margins_have_no_say():
    image, disc = striped_disc()
    mask = np.ones(image.shape, bool)
    mask[:30, :50] = False
    labels = objects(image, mask=mask).cut(2).labels
    assert overlap(labels, disc) > 0.9
    assert np.array_equal(objects(np.where(mask, image, 255), mask=mask).cut(2).labels, labels)
    framed = objects(np.pad(image, (0, 900)), mask=np.pad(mask, (0, 900))).cut(2).labels
    assert overlap(framed[:160, :160], disc) > 0.9


def test_an_outlier_does_not_flatten_the_rest():
    image, disc = striped_disc()
    image = image.astype(float)
    image[3, 3] = -1e9
    assert overlap(objects(image).cut(3).labels, disc) > 0.9


@pytest.mark.parametrize("spacing", [(1, 1, 1), (3, 1, 1)])
def test_a_rough_ball_is_found_in_a_volume(spacing):
    z, y, x = np.mgrid[0 : 42 : spacing[0], :42, :42] / 42
    ball = np.sqrt((z - 0.5) ** 2 + (y - 0.5) ** 2 + (x - 0.5) ** 2) < 0.33
    volume = np.where(ball, 0.5 + 0.5 * noise(*z.shape), 0.4 * y + 0.02 * noise(*z.shape))
    assert overlap(objects(volume, channel_axis=None, spacing=spacing).cut(2).labels, ball) > 0.9


@pytest.mark.filterwarnings("ignore:giving")
@settings(max_examples=60, deadline=None, derandomize=True)
@given(images_and_masks(), st.sampled_from([4, 8]), st.sampled_from([None, 0]), st.integers(1, 30))
def test_any_image_gives_connected_regions_with_a_true_sigma(case, connectivity, smoothness, count):
    image, mask = case
    options = {"connectivity": connectivity, "smoothness": smoothness, "channel_axis": "last"}
    tree = objects(image, mask=mask, alpha=False, **options)
    regions = tree.cut(count)
    assert tree.criterion == "objects"
    assert regions.labels.max() == regions.count == connected_parts(regions.labels, connectivity)
    if regions.count and image.dtype.itemsize < 8:
        assert regions.sigma == pytest.approx(sigma(image, regions.labels), rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("name", hard_images(2, 2))
def test_hard_images_are_cut(name):
    assert connected_parts(objects(hard_images(40, 50)[name]).cut(7).labels) == 7


def test_levels_nest_above_and_below_the_superpixels():
    image = coffee()[::2, ::2]
    tree = objects(image)
    finest = tree.cut(3000).labels
    for count in (1, 9, 399, 400, 401, 1500):
        regions = tree.cut(count)
        assert np.array_equal(tree.coarsen(finest, 3000, count), regions.labels)
        assert connected_parts(regions.labels) == count
        assert regions.sigma == pytest.approx(sigma(image, regions.labels), rel=1e-4)
    assert np.array_equal(objects(image, threads=1).cut(3000).labels, finest)


def test_a_saved_hierarchy_keeps_its_costs():
    tree, file = objects(coffee()[::3, ::3]), io.BytesIO()
    tree.save(file)
    loaded = ht.Hierarchy.load(io.BytesIO(file.getvalue()))
    assert loaded.criterion == "objects"
    counts = [loaded.cut(max_cost=cost).count for cost in (0, 0.2, 0.5, 0.8, 1)]
    assert counts == sorted(set(counts), reverse=True)
    assert np.array_equal(loaded.cut(max_cost=0.5).labels, tree.cut(max_cost=0.5).labels)


def test_refining_and_a_least_area_keep_the_objects():
    image, disc = striped_disc()
    tree = objects(image)
    refined = tree.cut(2, refine=True)
    assert refined.sigma <= tree.cut(2).sigma
    assert overlap(refined.labels, disc) > 0.85
    assert overlap(tree.cut(2, min_area=200).labels, disc) > 0.9


def test_an_unknown_criterion_and_a_cost_that_is_no_chance_are_refused():
    with pytest.raises(ValueError, match="from 0 to 1"):
        objects([[0, 1]]).cut(max_cost=5000)
    with pytest.raises(ValueError, match="criterion must be"):
        ht.segment([[0, 1]], criterion="things")


def test_merging_agrees_with_a_naive_twin():
    tree = ht.segment(np.array(Image.fromarray(coffee()).resize((8, 6))), smoothness=1)
    features = Features.of(tree._bands)
    labels, _, graph = find_superpixels(tree._tree, tree._bands, features, Grid(2, 4), 1)
    weights, floors = weights_at(1), np.array([term.floor for term in TERMS.values()])
    side, groups = np.sqrt(labels.size), np.arange(len(graph.regions))

    def describe(group):
        inside = np.pad(groups[labels - 1] == group, 1)
        perimeter = sum(np.diff(inside, axis=axis).sum() for axis in (0, 1)) / side
        outside = (inside[[1, -2]].sum() + inside[:, [1, -2]].sum()) / side
        rows = graph.regions[groups == group]
        return inside.sum() / labels.size, perimeter, outside / perimeter, rows.mean(axis=0) ** 0.5

    def cost(pair):
        (a, around_a, out_a, roots_a), (b, around_b, out_b, roots_b) = map(describe, pair)
        borders = graph.borders[(np.sort(groups[graph.ends]) == pair).all(axis=1)]
        length = len(borders) / side
        terms = [a * b / (a + b), a + b, length, length / min(around_a, around_b)]
        terms += [min(out_a, out_b), *borders[:, 1:].mean(axis=0)]
        terms += map(np.linalg.norm, np.split(roots_a - roots_b, graph.bounds)[1:-1])
        return np.log(terms + floors) @ weights[:-1] + weights[-1]

    for (keep, drop), odds in zip(*merge_superpixels(graph, weights), strict=True):
        pairs = {(a, b) for a, b in np.sort(groups[graph.ends]).tolist() if a != b}
        assert odds == pytest.approx(min(map(cost, pairs)), abs=1e-3)
        assert odds == pytest.approx(cost(sorted((keep, drop))), abs=1e-3)
        groups[groups == drop] = keep


def test_filters_agree_with_scipy_and_numpy():
    plane, tent = noise(12, 18).astype(np.float32), np.array([1, 2, 3, 2, 1]) / 9
    expected = correlate1d(correlate1d(plane, tent, 0, mode="nearest"), tent, 1, mode="nearest")
    np.testing.assert_allclose(blur(plane, 2), expected, atol=1e-6)
    means = plane.repeat(2, axis=0).reshape(8, 3, 6, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(_resample(plane[..., None], (8, 6), 1)[0], means, atol=1e-6)


def test_gradients_are_binned_by_slope_and_direction():
    gradients = (40 * noise(2, 20, 30) - 20).astype(np.float32)
    slopes, histogram = _texture(gradients, FINE_SLOPES)
    np.testing.assert_allclose(slopes, np.hypot(*gradients), rtol=1e-6)
    directions = np.rint(np.arctan2(*gradients) / (np.pi / 4)).astype(int) % 4
    assert same_partition(histogram.bins, 4 * np.digitize(slopes, FINE_SLOPES) + directions)
