from io import BytesIO

import numpy as np
import pytest
import shapely
from pictures import as_rgba, noise, photo
from PIL import Image
from posters.drawings import INKS, disc, draw
from skimage.measure import label

import huetree as ht
from huetree.posters.framed import FramedPicture
from huetree.posters.framed import as_rgba as with_four_channels

RING = disc(48, 48, 44) - (disc(48, 48, 37) - disc(48, 48, 35))
DOT, STEM = disc(108.4, 30.3, 1), shapely.box(107.7, 34, 109.1, 46)
LOGO = [DOT | STEM | shapely.box(100, 60, 122, 80), RING, disc(48, 48, 9)]


def count_areas(mask):
    return label(mask, connectivity=2).max()


def as_jpeg(pixels):
    file = BytesIO()
    Image.fromarray(pixels).save(file, "jpeg", quality=75)
    return BytesIO(file.getvalue())


@pytest.mark.parametrize("colors", [4, 12, 256])
@pytest.mark.parametrize("margin", [0, 500])
def test_a_logo_has_its_own_colours_and_its_dot_whatever_the_page(colors, margin):
    pixels = np.pad(draw(LOGO, (96, 128)), ((margin,) * 2, (margin,) * 2, (0, 0)), mode="edge")
    result = ht.poster(pixels, colors)
    assert result.palette.hex() == ["#003049", "#d62828", "#fcbf49", "#ffffff"]
    assert [count_areas(mask) for mask in result.masks()] == [3, 2, 1, 2]


def test_jpeg_fringes_get_no_colour():
    result = ht.poster(as_jpeg(draw(LOGO, (96, 128))))
    assert np.abs(result.palette.colors - INKS[[1, 2, 3, 0]].astype(int)).max() <= 6
    assert [count_areas(mask) for mask in result.masks()] == [3, 2, 1, 2]


def test_a_transparent_ground_keeps_true_colours_and_hairlines():
    hair = shapely.LineString([(100, 5), (124, 14)]).buffer(0.2)
    inks = np.uint8([[0, 0, 0, 0], *([*ink, 255] for ink in INKS[1:])])
    premultiplied = draw([LOGO[0] | hair, *LOGO[1:]], (96, 128), inks)
    result = ht.poster(Image.frombytes("RGBa", (128, 96), premultiplied).convert("RGBA"))
    assert result.palette.hex() == ["#00000000", "#003049", "#d62828", "#fcbf49"]
    assert count_areas(result.indices == 1) == 4


@pytest.mark.parametrize("width", [0.5, 1, 2])
def test_lines_alone_give_one_ink_and_stay_whole(width):
    lines = disc(48, 48, 40).exterior | shapely.LineString([(30, 35), (66, 57)])
    result = ht.poster(draw([lines.buffer(width / 2)]))
    assert len(result.palette) == 2
    assert (count_areas(result.indices == 0), label(result.indices, connectivity=1).max()) == (2, 2)


@pytest.mark.parametrize("zoom", [1, 3])
def test_pixel_art_comes_back_exactly_even_where_a_shade_lies_between_two_others(zoom):
    pixels = np.pad(noise((12, 12)) & 0xC0, 12).repeat(zoom, axis=0).repeat(zoom, axis=1)
    assert np.array_equal(ht.poster(pixels).to_array()[..., 0], pixels)


@pytest.mark.parametrize("sigma", [2, 6])
def test_a_noisy_page_loses_its_noise_and_keeps_its_print(sigma):
    page = draw(LOGO[:1], (96, 128), np.uint8([[225], [40]]))[..., 0]
    noisy = np.random.default_rng(0).normal(page, sigma).round().clip(0, 255).astype(np.uint8)
    result = ht.poster(noisy)
    dark = result.to_array()[..., 0] < 130
    assert count_areas(dark) == 3
    assert len(result.palette) == 2
    assert not (dark & (page > 200)).any()


def test_close_colours_with_areas_of_their_own_stay_apart():
    inks = np.uint8([[255, 255, 255], [0, 0, 0], [255, 255, 240]])
    assert len(ht.poster(draw([disc(20, 20, 9), disc(60, 60, 25)], inks=inks)).palette) == 3


def test_a_locked_colour_stands_in_for_its_ink():
    result = ht.poster(draw(LOGO, (96, 128)), locked=["#d62828", "#00ff00"])
    assert result.palette.hex() == ["#d62828", "#00ff00", "#003049", "#fcbf49", "#ffffff"]


def test_a_photo_is_not_taken_for_flat_art():
    assert len(ht.poster(photo(1)).palette) == 12


def test_contrast_is_the_greatest_step_to_an_opaque_neighbour():
    pixels = with_four_channels(noise((9, 11, 3)))
    pixels[..., 3] = 255 * (noise((9, 11), 1) > 60)
    image = FramedPicture.of(pixels, 1)
    framed = image.pixels.astype(int)
    neighbours = [np.roll(framed, step, axis) for step in (-1, 1) for axis in (0, 1)]
    steps = [np.abs(each - framed)[..., :3].max(axis=2) * (each[..., 3] > 0) for each in neighbours]
    opaque = as_rgba(pixels)[..., 3] > 0
    assert np.array_equal(image.contrast[1:-1, 1:-1][opaque], np.max(steps, 0)[1:-1, 1:-1][opaque])
