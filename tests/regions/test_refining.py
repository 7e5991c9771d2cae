import numpy as np
import pytest
from region_twins import border_length, coffee, connected_parts, noise, sigma, squared_error
from skimage.measure import label

import huetree as ht
from huetree.jobs.region_inputs import load_bands
from huetree.regions.borders import Borders
from huetree.regions.refine import cycles
from huetree.regions.refine.pixel_moves import RING, _removable


def refined(image, labels):
    bands = load_bands(image, None, None, 1)
    return cycles.refine_cut(bands, labels.astype(np.int32), labels.max(), 4, 0.0, 1)[0]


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


@pytest.mark.parametrize("connectivity", [4, 8])
def test_a_pixel_may_leave_exactly_when_its_neighbours_stay_together(connectivity):
    rows, columns = 1 + np.array(RING).T
    for ring in range(256):
        window = np.zeros((3, 3), int)
        window[rows, columns] = ring >> np.arange(8) & 1
        parts = label(window, connectivity=connectivity // 4)[rows, columns][:: 8 // connectivity]
        assert _removable(connectivity)[ring] == (len(set(parts) - {0}) == 1 and 0 in parts)


def test_borders_count_the_pairs_of_pixels_between_labels():
    labels = 1 + (noise(30, 40) * 6).astype(np.int32)
    assert Borders.of_labels(labels, 4).lengths.sum() == border_length(labels)
    borders = Borders.of_labels(np.int32([[1, 2, 0], [3, 3, 3]]), 8)
    found = zip(borders.first, borders.second, borders.lengths, strict=True)
    assert list(found) == [(1, 2, 1), (1, 3, 2), (2, 3, 3)]


@pytest.mark.parametrize(("count", "most"), [(100, 11.7), (1000, 7.25)])
def test_lenna_beats_the_paper(data, count, most):
    assert ht.segment(data / "photos" / "lenna.png").cut(count, refine=True).sigma < most
