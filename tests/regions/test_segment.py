import io
import warnings

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from region_twins import COFFEE, coffee, connected_parts, images_and_masks, noise, sigma
from scipy import ndimage
from skimage.color import rgb2lab

import huetree as ht


@settings(max_examples=200)
@given(images_and_masks(), st.sampled_from([4, 8]), st.sampled_from([0, 1]), st.integers(1, 30))
def test_any_array_gives_the_nearest_count_of_connected_regions(
    given, connectivity, smoothness, count
):
    image, mask = given
    if image.dtype.name in ("int64", "uint64"):
        image = image >> 16  # Larger values beside small ones are refused as fill values.
    options = {"connectivity": connectivity, "smoothness": smoothness}
    tree = ht.segment(image, mask=mask, channel_axis=-1 if image.ndim == 3 else None, **options)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        regions = tree.cut(count)
        refined = tree.cut(count, refine=True)
    assert len(caught) == 2 * (regions.count != count)
    assert regions.count == np.clip(count, tree.min_count, tree.max_count)
    for labels in (regions.labels, refined.labels):
        assert labels.max() == connected_parts(labels, connectivity) == regions.count
    assert np.array_equal(refined.labels > 0, regions.labels > 0)
    assert refined.sigma <= regions.sigma
    assert tree.min_count == connected_parts(regions.labels > 0, connectivity)
    assert mask is None or not regions.labels[~mask].any()
    picture = regions.to_array()
    assert (picture.shape, picture.dtype.name) == (image.shape, image.dtype.name)
    assert regions.table()["area"].sum() == np.count_nonzero(regions.labels)
    assert regions.overlay().shape[:2] == image.shape[:2]


def test_every_kind_of_input_gives_the_same_regions():
    expected = ht.segment(coffee()).cut(20).labels
    with COFFEE.open("rb") as file, Image.open(COFFEE) as pil:
        for image in (COFFEE, str(COFFEE), file, pil, np.asarray(pil.convert("RGBA"))):
            assert np.array_equal(ht.segment(image).cut(20).labels, expected)


def test_masks_nan_and_transparency_all_leave_pixels_out():
    image, mask = noise(300, 280, 3), noise(300, 280, seed=1) > 0.35
    gaps = np.where(mask[..., None], image, [0, np.nan, 9e9])
    count = connected_parts(mask) + 50
    expected = ht.segment(image, mask=mask).cut(count)
    assert connected_parts(expected.labels) == count
    assert expected.sigma == pytest.approx(sigma(image, expected.labels), rel=1e-6)
    for same in (gaps, np.dstack([image, mask]), np.ma.masked_invalid(gaps)):
        assert np.array_equal(ht.segment(same).cut(count).labels, expected.labels)


@pytest.mark.parametrize("smoothness", [0, 1])
def test_no_option_needs_retuning_for_another_depth(smoothness):
    def curve(image):
        return ht.segment(image, smoothness=smoothness).sigma([100, 1000])

    expected = curve(coffee())
    assert curve(coffee() * np.uint16(257)) / 257 == pytest.approx(expected)
    assert curve(coffee() / np.float32(255)) * 255 == pytest.approx(expected)
    assert curve(coffee() * 1e100) / 1e100 == pytest.approx(expected, rel=0.02)


def test_floats_from_integers_give_every_figure_in_their_own_units():
    whole, scaled = (ht.segment(coffee()[:50, :50] / white) for white in (1, 255))
    assert scaled.linkage(9)[:, 2] * 255 == pytest.approx(whole.linkage(9)[:, 2])
    assert scaled.cut(9).table()["spread"] * 255 == pytest.approx(whole.cut(9).table()["spread"])
    assert ht.segment(np.float32([[0, 1e-9, 1]])).max_count == 3


@pytest.mark.parametrize("convert", [np.asarray, lambda image: image / 255])
def test_error_can_be_measured_in_cielab(convert):
    regions = ht.segment(convert(coffee()), space="lab").cut(100)
    assert regions.sigma == pytest.approx(sigma(rgb2lab(coffee()), regions.labels), rel=1e-3)


def test_oklab_takes_grey_and_alpha():
    image = np.uint8([[[0, 255], [0, 10], [255, 10], [255, 0]]])
    assert ht.segment(image, space="oklab", alpha=True).cut(3).labels.tolist() == [[1, 2, 3, 0]]


def test_a_later_change_of_the_array_does_not_reach_the_hierarchy():
    image = np.uint8([[10, 20]])
    tree = ht.segment(image)
    image[:] = 0
    assert tree.cut(1).to_array().tolist() == [[15, 15]]


@pytest.mark.parametrize(
    ("image", "options", "words"),
    [
        (noise(4, 4), {"connectivity": 6}, "4, 8"),
        (noise(4, 4), {"smoothness": -1}, "smoothness"),
        (noise(4, 4), {"space": "hsv"}, "oklab"),
        (noise(4, 4), {"mask": np.ones((4, 5))}, "mask has shape"),
        (noise(6, 6, 5), {"space": "lab"}, "5 bands"),
        (noise(4, 4, 3) * 255, {"space": "lab"}, "scale them"),
        (noise(4, 4), {"alpha": True}, "no alpha"),
        (noise(4, 4), {"channel_axis": 0}, "no axis of bands"),
        (noise(4, 4, 3), {"channel_axis": 3}, "from -3 to 2"),
        (noise(4, 4, 3), {"channel_axis": 3}, "channel_axis"),
        (COFFEE, {"channel_axis": 0}, "says itself"),
        ([[1, np.inf]], {}, "isfinite"),
        (np.broadcast_to(0, (10**5, 10**5)), {}, "pixels are over the limit"),
        (np.broadcast_to(0, (3, 10**4, 10**4)), {"channel_axis": -1}, "bands are over the limit"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(image, options, words):
    with pytest.raises(ValueError, match=words):
        ht.segment(image, **options)


@pytest.mark.parametrize("no_data", [-9999, np.finfo("f4").min])
def test_a_map_is_masked_where_it_has_no_data(tmp_path, no_data):
    heights = np.random.default_rng(0).random((20, 30), np.float32) * 500
    heights[:5] = no_data
    tifffile.imwrite(
        tmp_path / "map.tif", heights, extratags=[(42113, "s", 0, repr(float(no_data)))]
    )
    expected = ht.segment(heights, mask=heights >= 0).cut(9).labels
    assert np.array_equal(ht.segment(tmp_path / "map.tif").cut(9).labels, expected)


def test_outliers_that_would_swamp_all_differences_are_refused():
    heights = np.arange(600, dtype=np.float32).reshape(20, 30)
    heights[:15] = np.finfo("f4").min
    with pytest.raises(ValueError, match="no data"):
        ht.segment(heights)


def test_ordinary_floats_with_tiny_tails_are_no_outliers():
    y, x = np.mgrid[-100:100, -100:100]
    turned = ndimage.rotate(np.pad(noise(20, 20) * 900, 60), 17)
    for image in (np.exp(-(x * x + y * y) / 50), turned, turned * 1e30, (x > 0) + x * y * 1e-21):
        assert ht.segment(image).cut(2).sigma < image.std()


def test_a_page_and_its_regions_keep_the_white_of_their_file():
    file = b"P2 2 1 1023  0 1023"
    for image in (ht.load(io.BytesIO(file), page=0), ht.segment(io.BytesIO(file)).cut(2)):
        assert ht.quantize(image).palette.hex() == ["#000000", "#ffffff"]


def test_an_hdr_picture_gets_an_overlay(data):
    overlay = ht.segment(data / "formats/png16/rgb16_hdr_room.png").cut(5).overlay()
    assert overlay.std() > 10
