import io
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from region_twins import coffee, images_and_masks, noise, same_partition, sigma
from scipy.cluster.hierarchy import fcluster, linkage

import huetree as ht
from huetree.regions.clusters import clustering


@pytest.fixture(scope="module")
def photo():
    return coffee()[::2, ::2]


@pytest.mark.parametrize("superpixels", [300, None])
def test_error_is_convex_in_the_count_and_true_of_the_cuts(photo, superpixels):
    tree = ht.cluster(photo, superpixels=superpixels)
    gains = -np.diff(tree.sigma(np.arange(1, 301)) ** 2)
    assert (gains[1:] <= gains[:-1] * (1 + 1e-5)).all()
    for count in (1, 12, 300):
        assert tree.sigma(count) == pytest.approx(sigma(photo, tree.cut(count).labels), rel=1e-6)


def test_the_finest_clusters_are_the_refined_regions(photo):
    finest = ht.cluster(photo, superpixels=200).cut(200)
    assert same_partition(finest.labels, ht.segment(photo).cut(200, refine=True).labels)


def test_clusters_of_colours_are_scipys_of_the_pixels():
    image = noise(40, 3)[(noise(15, 20) * 40).astype(int)]
    tree, theirs = ht.cluster(image, superpixels=None), linkage(image.reshape(-1, 3), "ward")
    assert tree.linkage(30)[:, 2] == pytest.approx(theirs[-29:, 2], rel=1e-5)
    assert same_partition(tree.cut(7).labels, fcluster(theirs, 7, "maxclust"))


def test_all_colours_of_a_large_image_are_told_apart():
    image = (noise(500, 500, 3) * 64).astype(np.uint16)
    colors = clustering.find_colors(image, np.ones((500, 500), bool))
    assert np.array_equal(colors.values[colors.members - 1], image)
    assert len(colors.values) == len(np.unique(image @ [1, 64, 4096]))


@pytest.mark.parametrize("superpixels", [300, None])
def test_refined_pixels_lie_in_the_cluster_with_the_nearest_mean(photo, superpixels):
    tree = ht.cluster(photo, superpixels=superpixels)
    regions = tree.cut(8, refine=True)
    assert regions.sigma == pytest.approx(sigma(photo, regions.labels))
    assert regions.sigma < tree.sigma(8)
    means = np.stack([regions.table()[f"mean_{band}"] for band in range(3)], axis=1)
    nearest = ((photo[:, :, None] - means) ** 2).sum(axis=3).argmin(axis=2)
    assert (nearest + 1 == regions.labels).mean() > 0.99


@settings(max_examples=150)
@given(images_and_masks(), st.sampled_from([1, 10, None]), st.integers(1, 12))
def test_any_array_gives_the_nearest_count_of_clusters(given, superpixels, count):
    image, mask = given
    file = io.BytesIO()
    if image.dtype.name in ("int64", "uint64"):
        image = image >> 16  # Larger values beside small ones are refused as fill values.
    axis = -1 if image.ndim == 3 else None
    ht.cluster(image, mask=mask, superpixels=superpixels, channel_axis=axis).save(file)
    tree = ht.Hierarchy.load(io.BytesIO(file.getvalue()))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        plain, refined = tree.cut(count), tree.cut(count, refine=True)
    for regions in (plain, refined):
        found = np.unique(regions.labels[regions.labels > 0])
        assert found.tolist() == list(range(1, 1 + min(count, tree.max_count)))
        assert mask is None or not regions.labels[~mask].any()
    assert refined.sigma <= plain.sigma


def test_an_error_below_that_of_the_superpixels_gets_a_warning():
    with pytest.warns(UserWarning, match="raise `superpixels`"):
        assert ht.cluster(noise(9, 9), superpixels=5).cut(max_sigma=0).count == 5


def test_too_many_colours_are_refused(monkeypatch):
    monkeypatch.setitem(clustering.MAX_POINTS, 16, 50)
    with pytest.raises(ValueError, match="over the limit of 50"):
        ht.cluster(noise(9, 9, 6), superpixels=None)


def test_lenna_beats_the_paper(data):
    assert ht.cluster(data / "photos" / "lenna.png").sigma(20) < 10.5


def test_a_page_of_two_tones_is_clustered_exactly():
    page = np.random.default_rng(0).random((200, 300)) < 0.1
    assert np.array_equal(ht.cluster(page).cut(2).labels == 2, page)
