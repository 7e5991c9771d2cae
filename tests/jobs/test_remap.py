import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import as_rgba, noise, photo, small_images, soft_disc, squared_distances

import huetree as ht


@given(small_images((1, 3)), st.integers(1, 400))
def test_undithered_the_first_of_the_nearest_entries_is_taken(pixels, count):
    colors = noise((count, 3)) & 0xE0
    result = ht.remap(pixels, colors, space="rgb", dither=0)
    nearest = squared_distances(as_rgba(pixels)[..., :3].reshape(-1, 3), colors).argmin(axis=1)
    assert np.array_equal(result.palette, colors)
    assert np.array_equal(result.indices.reshape(-1), nearest)


@given(small_images((2, 4)), st.sampled_from([None, 0, "ordered"]), st.sampled_from([3, 4]))
def test_alpha_0_and_255_are_kept_on_any_palette(pixels, dither, channels):
    colors = noise((9, channels))
    colors[4] = 255
    alphas = as_rgba(ht.remap(pixels, colors, dither=dither))[..., 3]
    for alpha in (0, 255):
        assert (alphas[pixels[..., -1] == alpha] == alpha).all()


def test_a_transparent_entry_is_added_last_and_only_if_needed():
    assert ht.remap(soft_disc(), ["#000", "#fff"]).palette.hex()[2] == "#00000000"
    assert len(ht.remap(soft_disc(), ["#000", "#ff00ff00", "#fff"]).palette) == 3
    assert len(ht.remap(as_rgba(photo()), ["#000", "#fff"]).palette) == 2


def test_opaque_pixels_need_an_opaque_entry():
    with pytest.raises(ValueError, match="no opaque colour"):
        ht.remap(photo(), ["#00000080"])


def test_its_own_palette_gives_an_image_its_quantization(data):
    for image in (photo(), data / "formats/jpeg/icc_adobe_rgb.jpg"):
        small = ht.quantize(image, 32, dither=0)
        again = ht.remap(image, small.palette, dither=0)
        assert np.array_equal(again.indices, small.indices)
        assert (again.palette, again.tags) == (small.palette, small.tags)


def test_a_tagged_image_meets_a_given_palette_in_srgb(data):
    result = ht.remap(data / "formats/jpeg/icc_adobe_rgb.jpg", ["#000", "#f00", "#fff"])
    assert result.tags.icc is None
