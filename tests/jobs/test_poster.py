import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import as_rgba, distinct, noise, photo, small_images, soft_disc
from skimage.measure import label

import huetree as ht


def areas_of(indices):
    return np.bincount(label(indices, background=-1, connectivity=1).reshape(-1))[1:]


@given(small_images(channels=(1, 3)), st.integers(1, 20), st.integers(1, 700))
def test_no_area_is_under_the_limit(pixels, colors, min_area):
    result = ht.poster(pixels, colors, min_area=min_area)
    assert areas_of(result.indices).min() >= min(min_area, result.indices.size)
    assert len(distinct(result)) == len(result.palette) <= colors


@given(small_images(channels=(2, 4)), st.integers(1, 30))
def test_transparency_is_kept_and_only_islands_are_smaller(pixels, min_area):
    result, opaque = ht.poster(pixels, 6, min_area=min_area), pixels[..., -1] >= 128
    assert np.array_equal(as_rgba(result)[..., 3], opaque * 255)
    flats, islands = (
        label(result.indices, background=-1, connectivity=1),
        label(opaque, connectivity=1),
    )
    sizes, room = (np.bincount(each.reshape(-1))[each][opaque] for each in (flats, islands))
    assert (sizes >= np.minimum(room, min_area)).all()


@pytest.mark.parametrize("method", ["auto", "kmeans", "optimal-cut"])
def test_a_photo_loses_its_specks_and_little_else(method):
    flat, plain = (
        ht.poster(photo(1), method=method),
        ht.quantize(photo(1), 12, method=method, dither=0),
    )
    assert (areas_of(flat.indices) < 40).mean() < 0.1
    assert np.count_nonzero(np.diff(flat.indices)) < 0.7 * np.count_nonzero(np.diff(plain.indices))
    assert ht.metrics.delta_e(photo(1), flat) < 1.18 * ht.metrics.delta_e(photo(1), plain)


def test_a_pupil_grows_and_a_faint_spot_goes():
    y, x = np.mgrid[:60, :120]
    pixels = np.interp(np.hypot(y - 30, x - 30), (2, 4.5), (10, 180)).astype(np.uint8)
    pixels[29:31, 89:92] = 120
    result = ht.poster(
        pixels, palette=["#0a0a0a", "#464646", "#787878", "#b4b4b4"], min_area=60
    ).indices
    assert result[30, 30] == 0
    assert 60 <= np.count_nonzero(result == 0) <= 64
    assert (result[:, 60:] == 3).all()


def test_flat_art_comes_back_unchanged():
    pixels = (noise((6, 6, 3)) & 0x80).repeat(9, axis=0).repeat(9, axis=1)
    assert np.array_equal(ht.poster(pixels, min_area=81), pixels)


def test_fitted_colours_are_the_means_of_their_areas():
    result = ht.poster(photo(), 8, min_area=50, space="rgb", locked=["#102030"])
    means = [photo()[mask].mean(axis=0) for mask in result.masks()[1:]]
    assert result.palette.hex()[0] == "#102030"
    assert np.abs(result.palette.colors[1:] - means).max() <= 0.501


def test_a_given_palette_is_kept_whole_and_in_order():
    inks = ["#ffffff", "#00ff00", "#000000", "#e06030", "#000000"]
    assert ht.poster(photo(), palette=inks).palette.hex() == inks
    with pytest.raises(ValueError, match="drop colors"):
        ht.poster(photo(), 3, palette=inks)


def test_threads_change_nothing():
    assert np.array_equal(ht.poster(photo(1), threads=1), ht.poster(photo(1), threads=3))


def test_layers_are_the_masks_of_the_visible_colours(tmp_path):
    result = ht.poster(soft_disc(), 5)
    result.save_layers(tmp_path / "layers")
    files = sorted((tmp_path / "layers").iterdir())
    assert [file.stem[-6:] for file in files] == [color[1:7] for color in result.palette.hex()[1:]]
    assert np.array_equal(
        [np.atleast_3d(ht.read(file))[..., 0] > 0 for file in files], result.masks()[1:]
    )


@pytest.mark.parametrize("given", [True, False])
def test_smooth_edges_leave_no_sliver_of_a_third_ink(given):
    inks = np.uint8([[255, 255, 255], [0, 0, 0], [220, 30, 30], [30, 60, 200]])
    y, x = np.mgrid[:800, :1200]
    drawn = (abs(y - 150 - x / 90) < 50) + 3 * (np.hypot(y - 550, x - 300) < 200)
    drawn[450:702, 701:1103] = 2
    pixels = inks[drawn].reshape(200, 4, 300, 4, 3).mean(axis=(1, 3)).round().astype(np.uint8)
    result = ht.poster(pixels, palette=inks if given else None)
    assert len(areas_of(result.indices)) == 5
    assert np.array_equal(distinct(result), distinct(inks[None]))


def test_progress_rises_to_one_and_can_cancel():
    shares = []
    ht.poster(photo(), 4, progress=shares.append)
    assert (shares[0], shares[-1]) == (0, 1)
    assert shares == sorted(shares)
    assert len(set(shares)) > 3
    with pytest.raises(ZeroDivisionError):
        ht.poster(photo(), 4, progress=lambda share: share > 0.3 and 1 / 0)
