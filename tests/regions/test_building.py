import numpy as np
import pytest
from region_twins import (
    border_length,
    coffee,
    connected_parts,
    greedy_partitions,
    hard_images,
    noise,
    same_partition,
    sigma,
)
from skimage.measure import label

import huetree as ht
from huetree.core.threads import spans
from huetree.regions.merging import building


def test_merges_follow_the_greedy_order_not_the_mutual_choices():
    tree = ht.segment([[0, 10, 21, 12]])
    assert tree.cut(3).labels.tolist() == [[1, 2, 3, 3]]
    assert tree.cut(2).labels.tolist() == [[1, 2, 2, 2]]


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize("bands", [1, 3, 7])
def test_small_images_get_the_tree_of_the_naive_greedy_merge(connectivity, bands):
    image = noise(5, 6, bands)
    tree = ht.segment(image, connectivity=connectivity, channel_axis=-1)
    for expected in greedy_partitions(image, connectivity):
        regions = tree.cut(len(np.unique(expected)))
        assert same_partition(regions.labels, expected)
        assert regions.sigma == pytest.approx(sigma(image, expected), rel=1e-6)


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize("count", [1, 2, 100, 20_000])
def test_a_photo_gives_the_count_asked_for_each_connected(connectivity, count):
    regions = ht.segment(coffee(), connectivity=connectivity).cut(count)
    assert regions.labels.max() == connected_parts(regions.labels, connectivity) == count
    assert regions.sigma == pytest.approx(sigma(coffee(), regions.labels), rel=1e-6)


@pytest.mark.parametrize("name", hard_images(1, 1))
def test_hard_images_split_down_to_exactly_their_uniform_areas(name):
    image = hard_images(270, 300)[name]
    tree = ht.segment(image)
    finest = tree.cut(tree.max_count)
    assert np.array_equal(finest.to_array(), image)
    if image.ndim == 2:
        colors = np.unique(image, return_inverse=True)[1].reshape(image.shape)
        assert tree.max_count == label(colors + 1, connectivity=1).max()
    count = min(50, tree.max_count)
    assert connected_parts(tree.cut(count).labels) == count


def test_the_brightest_specks_are_the_last_to_merge():
    image = np.zeros((300, 300))
    image[::3, ::3] = noise(100, 100)
    labels = ht.segment(image).cut(51).labels
    assert image[labels != labels[1, 1]].min() > 0.98


def test_tiles_leave_no_seam_and_cost_little_error(monkeypatch):
    image = coffee()
    tiled = ht.segment(image)
    across = np.diff(tiled.cut(5000).labels, axis=1) != 0
    for seam in spans(image.shape[1], building.TILE_SIDE)[1:]:
        nearby = across[:, seam.start - 6 : seam.start + 5].mean()
        assert across[:, seam.start - 1].mean() < 1.3 * nearby
    monkeypatch.setattr(building, "TILE_SIDE", 1000)
    assert tiled.sigma([1000, 5000]) == pytest.approx(ht.segment(image).sigma([1000, 5000]), 0.01)


def test_any_number_of_threads_gives_the_same_tree():
    first, *others = (ht.segment(coffee(), threads=threads) for threads in (1, 2, 5))
    for other in others:
        assert np.array_equal(other.cut(50_000).labels, first.cut(50_000).labels)


def test_smoothness_shortens_borders():
    cuts = [ht.segment(coffee(), smoothness=value).cut(300) for value in (0, 0.1, 1, 10)]
    lengths = [border_length(cut.labels) for cut in cuts]
    assert lengths == sorted(lengths, reverse=True)
    assert cuts[2].sigma == pytest.approx(sigma(coffee(), cuts[2].labels), rel=1e-6)


def test_smoothness_divides_flat_areas_into_compact_regions():
    areas = ht.segment(np.zeros((90, 90)), smoothness=1).cut(30).table()["area"]
    assert len(areas) == 30
    assert areas.max() < 6 * areas.min()


def test_lenna_has_the_error_of_exact_greedy_merging(data):
    # An exact heap gives 13.1 to 13.3 at 100 regions, depending on how ties are broken.
    assert ht.segment(data / "photos" / "lenna.png").sigma(100) < 13.45
