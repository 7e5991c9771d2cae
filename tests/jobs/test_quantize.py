import io
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import (
    as_rgba,
    distinct,
    in_space,
    noise,
    over,
    photo,
    ramp,
    small_images,
    soft_disc,
    squared_distances,
    squared_error,
)
from PIL import Image

import huetree as ht
from huetree.core.color import SPACES

DITHERS = [None, 0, 1, "ordered"]
EFFORTS = ["fast", "normal", "best"]


@settings(max_examples=300)
@given(
    small_images(),
    st.integers(2, 300),
    st.sampled_from(SPACES),
    st.sampled_from(DITHERS),
    st.sampled_from(EFFORTS),
)
def test_exactly_the_colours_asked_for_or_the_image_unchanged(
    pixels, colors, space, dither, effort
):
    result = ht.quantize(pixels, colors, space=space, dither=dither, effort=effort)
    before, after = as_rgba(pixels), as_rgba(result)
    assert len(distinct(result)) == len(result.palette) == min(colors, len(distinct(pixels)))
    assert len(distinct(pixels)) > colors or np.array_equal(before, after)
    for alpha in (0, 255):
        assert (after[before[..., 3] == alpha, 3] == alpha).all()


@pytest.mark.parametrize("colors", [1, 2, 257, 4096])
def test_the_ends_of_the_range(colors):
    result = ht.quantize(photo(), colors)
    assert len(distinct(result)) == colors
    assert result.indices.dtype == (np.uint8 if colors <= 256 else np.uint16)


@pytest.mark.parametrize("effort", ["fast", "normal"])
def test_rare_colours_of_a_large_image_come_back_unchanged(effort):
    pixels = np.full((1500, 1500, 3), 200, np.uint8)
    pixels[701, 100:200, 0] = np.arange(100)
    assert np.array_equal(ht.quantize(pixels, 101, effort=effort), pixels)


@pytest.mark.parametrize("space", SPACES)
def test_undithered_each_pixel_takes_the_nearest_entry(space):
    result = ht.quantize(photo(), 200, space=space, dither=0)
    distances = squared_distances(
        in_space(photo().reshape(-1, 3), space), in_space(result.palette, space)
    )
    taken = distances[np.arange(len(distances)), result.indices.reshape(-1)]
    assert (
        np.sqrt(taken) <= np.sqrt(distances.min(axis=1)) + (0 if space == "rgb" else 0.02)
    ).all()


@pytest.mark.parametrize("colors", [8, 64, 256])
def test_more_effort_gives_less_error_and_beats_pillow(colors):
    results = [
        ht.quantize(photo(2), colors, space="rgb", dither=0, effort=each) for each in EFFORTS
    ]
    peer = Image.fromarray(photo(2)).quantize(colors, dither=Image.Dither.NONE)
    fast, normal, best = (squared_error(photo(2), result) for result in results)
    assert best <= normal <= fast < 1.15 * normal
    assert normal < squared_error(photo(2), peer.convert("RGB"))


@pytest.mark.parametrize("dither", DITHERS)
def test_any_number_of_threads_gives_the_same_bytes(dither):
    pixels = np.tile(photo(1), (2, 1, 1))
    one, *others = (ht.quantize(pixels, 64, dither=dither, threads=count) for count in (1, 2, 5))
    for other in others:
        assert other.palette == one.palette
        assert np.array_equal(other.indices, one.indices)


@pytest.mark.parametrize("dither", DITHERS)
def test_opaque_rgba_gives_the_result_of_rgb(dither):
    plain, padded = (ht.quantize(each, 32, dither=dither) for each in (photo(), as_rgba(photo())))
    assert plain.palette == padded.palette
    assert np.array_equal(plain.indices, padded.indices)


@pytest.mark.parametrize("space", SPACES)
def test_grey_stays_grey(space):
    colors = ht.quantize(photo(1)[..., 1], 100, space=space).palette.colors
    assert (colors == colors[:, :1]).all()


def test_hidden_colour_costs_no_entries():
    assert np.array_equal(ht.quantize(soft_disc(), 32), ht.quantize(as_rgba(soft_disc()), 32))


@pytest.mark.parametrize("background", [0, 255])
def test_soft_edges_get_no_halo_or_dots(background):
    pixels = soft_disc()
    errors = np.abs(over(ht.quantize(pixels), background) - over(pixels, background))
    faint = (pixels[..., 3] > 0) & (pixels[..., 3] < 64)
    assert errors[faint].max() < 24
    assert errors[faint].mean() < 4


def test_binary_alpha_is_on_or_off():
    result = ht.quantize(soft_disc(), 16, alpha="binary")
    assert np.array_equal(result.to_array()[..., 3], np.where(soft_disc()[..., 3] >= 128, 255, 0))
    assert len(result.palette) == 16


@pytest.mark.parametrize("value", [0, 255])
def test_an_image_of_nothing_or_of_white(value):
    result = ht.quantize(np.full((9, 9, 4), value, np.uint8))
    assert as_rgba(result).reshape(-1, 4).tolist() == [[value] * 4] * 81


@pytest.mark.parametrize("colors", [8, 16, 64, 256])
@pytest.mark.parametrize("patch", [(0, 255, 0), (255, 0, 255), (0, 200, 220)])
def test_a_small_distinct_area_survives(patch, colors):
    pixels = np.tile(photo(1), (2, 2, 1))
    pixels[100:104, 100:104] = patch
    assert (
        np.abs(ht.quantize(pixels, colors).to_array()[100:104, 100:104] - np.array(patch)).max()
        < 24
    )


def test_a_second_small_area_does_not_merge_two_large_ones():
    large = ht.Palette(["#fff", "#222", "#999", "#d00", "#f80", "#fe8", "#753"]).colors
    image = large.repeat(40, axis=0)[None].repeat(200, axis=0)
    image[150:] = image[150:] * 0.7
    image[10:16, 10:16], image[30:36, 10:16] = (0, 200, 0), (120, 0, 255)
    assert len(set(ht.quantize(image, 8).indices[100])) == len(large)


@pytest.mark.parametrize("dither", DITHERS)
def test_flat_areas_stay_flat(dither):
    pixels = photo(2)
    pixels[:128] = noise((8, 16, 3)).repeat(16, axis=0).repeat(16, axis=1)
    tiles = ht.quantize(pixels, 24, dither=dither).indices[:128].reshape(8, 16, 16, 16)
    assert (tiles == tiles[:, :1, :, :1]).all()


def test_white_paper_stays_white():
    pixels = np.full((200, 256), 255, np.uint8)
    pixels[:60] = ramp(60)
    assert (ht.quantize(pixels, 6).to_array()[60:] == 255).all()


@pytest.mark.parametrize("space", SPACES)
def test_locked_colours_come_first_and_the_rest_makes_room(space):
    locked = ["#ff00ff", "#d8d0d0", "#000000", "#d8d0d1"]
    result = ht.quantize(photo(), 12, space=space, dither=0, locked=locked)
    assert result.palette.hex()[:4] == locked
    assert set(range(4, 12)) <= set(result.indices.flat)
    unaware = [*locked, *ht.quantize(photo(), 8, space=space).palette.hex()]
    colors = in_space(photo().reshape(-1, 3), space)
    aware, unaware = (
        squared_distances(colors, in_space(each, space)).min(axis=1).sum()
        for each in (result.palette, ht.Palette(unaware))
    )
    assert aware < unaware


@given(small_images(), st.integers(0, 5), st.integers(0, 12), st.sampled_from(DITHERS))
def test_locked_colours_are_exact_on_any_image(pixels, seed, free, dither):
    locked = np.concatenate(
        [distinct(pixels)[:2], noise((2, 4), seed) | 1, np.uint8([[9, 9, 9, 255]] * 2)]
    )
    result = ht.quantize(pixels, len(locked) + free, locked=locked, dither=dither)
    assert np.array_equal(as_rgba(result.palette.colors[None])[0, : len(locked)], locked)
    assert set(range(len(locked), len(result.palette))) <= set(result.indices.flat)
    matching = (as_rgba(pixels) == locked[0]).all(axis=2)
    assert (result.indices[matching] == 0).all()


@pytest.mark.parametrize("space", ["oklab", "rgb"])
def test_weights_lower_the_error_where_they_are_high(space):
    weights = np.zeros((128, 128))
    weights[20:50, 40:70] = 0.3
    results = (
        ht.quantize(photo(), 16, space=space, dither=0, weights=each) for each in (weights, None)
    )
    weighted, plain = (
        squared_error(photo()[20:50, 40:70], each.to_array()[20:50, 40:70]) for each in results
    )
    assert weighted < 0.7 * plain


@pytest.mark.parametrize(
    "other",
    [lambda p: p / 255, lambda p: p.astype(np.uint16) * 257, np.asfortranarray, Image.fromarray],
)
def test_other_forms_of_the_pixels_give_the_same_result(other):
    assert np.array_equal(ht.quantize(other(photo()), 16), ht.quantize(photo(), 16))


@pytest.mark.parametrize("format", ["png", "gif", "webp"])
def test_a_saved_file_shows_the_result(format):
    result, file = ht.quantize(soft_disc(), 40, alpha="binary"), io.BytesIO()
    result.save(file, format)
    assert np.array_equal(as_rgba(Image.open(file).convert("RGBA")), result)
    assert np.array_equal(result.to_pil().convert("RGBA"), result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"colors": 0}, "from 1 to 4096"),
        ({"colors": 2.5}, "whole number"),
        ({"colors": 1}, "at least 2"),
        ({"method": "magic"}, "auto"),
        ({"space": "hsv"}, "oklab"),
        ({"dither": 1.5}, "from 0 to 1"),
        ({"dither": "floyd"}, "ordered"),
        ({"effort": 3}, "normal"),
        ({"alpha": "none"}, "binary"),
        ({"threads": 0}, "at least 1"),
        ({"colors": 1, "locked": ["#000", "#fff"]}, "raise `colors`"),
        ({"weights": np.ones((3, 3))}, "one weight a pixel"),
        ({"weights": np.zeros((96, 96))}, "above 0"),
        ({"weights": np.full((96, 96), np.nan)}, "finite"),
    ],
)
def test_a_bad_argument_is_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ht.quantize(soft_disc(), **options)


@pytest.mark.parametrize(("common", "rare"), [(255, 0), (128, 0), (128, 255), (0, 255)])
def test_one_pixel_of_alpha_0_or_255_is_kept_where_pixels_are_sampled(common, rare):
    pixels = as_rgba(photo(1))
    for column in range(100, 104):
        pixels[..., 3] = common
        pixels[0, column, 3] = rare
        assert as_rgba(ht.quantize(pixels, 16, effort="fast"))[0, column, 3] == rare


@pytest.mark.parametrize("colors", [3, 8])
def test_a_soft_locked_colour_does_not_take_the_opaque_pixels(colors):
    pixels = np.dstack([np.full((8, 256, 3), (200, 0, 0), np.uint8), ramp(8)])
    assert ht.quantize(pixels, colors, locked=["#c80000f0"]).to_array()[0, 255, 3] == 255


def test_a_result_is_read_only_also_after_pickling():
    result = pickle.loads(pickle.dumps(ht.quantize(photo(), 4)))
    assert np.array_equal(result, ht.quantize(photo(), 4))
    assert not result.indices.flags.writeable
