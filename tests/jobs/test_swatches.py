import io
import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import as_rgba, photo, small_images, soft_disc
from PIL import Image, ImageDraw

import huetree as ht
from huetree.core.color import to_perceptual
from huetree.palettes.swatches import k_medoids

LOGO = ["#003049", "#d62828", "#fcbf49", "#ffffff"]


def logo(resampling):
    large = Image.new("RGB", (800, 400), LOGO[3])
    pen = ImageDraw.Draw(large)
    pen.ellipse((40, 40, 360, 360), LOGO[1])
    pen.regular_polygon((200, 200, 70), 5, fill=LOGO[2])
    pen.regular_polygon((580, 200, 150), 3, 20, fill=LOGO[0])
    return large.resize((200, 100), resampling)


def nearest_distance(color, palette):
    lab = to_perceptual(np.array([color, *palette], np.uint8), "lab")
    return np.linalg.norm(lab[1:] - lab[0], axis=1).min()


@pytest.mark.parametrize("accent", [(20, 90, 230), (40, 200, 60), (230, 30, 200)])
def test_a_small_accent_is_kept(accent):
    pixels = photo().copy()
    pixels[:12, :12] = accent
    assert nearest_distance(accent, ht.swatches(pixels, 5)) < 1


def test_a_stray_pixel_is_no_accent():
    pixels = photo(1).copy()
    pixels[0, 0] = (0, 0, 255)
    assert nearest_distance((0, 0, 255), ht.swatches(pixels, 8)) > 50


def test_swatches_give_up_a_little_mean_error_for_the_vivid_pixels():
    pixels = photo().reshape(-1, 3)
    lab = to_perceptual(pixels, "lab")
    chroma = np.hypot(lab[:, 1], lab[:, 2])

    def errors(palette):
        each = np.linalg.norm(lab[:, None] - to_perceptual(palette.colors, "lab"), axis=2).min(1)
        return np.array([each.mean(), each[chroma > np.quantile(chroma, 0.95)].mean()])

    everywhere, vivid = errors(ht.swatches(photo(), 6)) / errors(
        ht.fit_palette(photo(), 6, dither=0)
    )
    assert everywhere < 1.25 and vivid < 0.8


@pytest.mark.parametrize("count", [4, 6, 8])
def test_flat_art_gives_its_own_colours_and_no_blends(count):
    assert ht.swatches(logo(Image.Resampling.BOX), count).hex() == LOGO


def test_the_noise_of_a_jpeg_gives_flat_art_no_more_colours():
    logo(Image.Resampling.BOX).save(file := io.BytesIO(), "jpeg", quality=90)
    found = ht.swatches(Image.open(file), 8)
    assert len(found) == len(LOGO)
    assert all(nearest_distance(ink, found) < 3 for ink in ht.Palette(LOGO))


def test_ringing_does_not_displace_the_colours_of_flat_art():
    assert ht.swatches(logo(Image.Resampling.LANCZOS), 4).hex() == LOGO


def test_transparent_pixels_and_shadows_count_for_nothing():
    sprite = np.zeros((*photo().shape[:2], 4), np.uint8)
    sprite[::2] = (0, 0, 255, 0)
    sprite[:40] = (0, 255, 0, 60)
    sprite[40:50, :30], sprite[50:60, :10] = (200, 0, 0, 255), (250, 250, 0, 200)
    found = ht.swatches(sprite, 5)
    assert (found.hex(), found.shares) == (["#c80000", "#fafa00"], (0.75, 0.25))


def test_a_faint_picture_has_colours_and_a_transparent_one_none():
    faint = np.full((8, 8, 4), (10, 120, 200, 40), np.uint8)
    assert ht.swatches(faint).hex() == ["#0a78c8"]
    assert ht.swatches(faint * 0).hex() == ["#00000000"]


def test_sorting():
    colors = [(255, 255, 255)] * 2 + [(0, 0, 255)] * 4 + [(255, 0, 0)] + [(0, 160, 0)] * 3
    pixels = np.array([colors], np.uint8)
    white, blue, red, green = "#ffffff", "#0000ff", "#ff0000", "#00a000"
    assert ht.swatches(pixels).hex() == [blue, red, green, white]
    assert ht.swatches(pixels, sort="hue").hex() == [white, red, green, blue]
    by_share = ht.swatches(pixels, sort="share")
    assert (by_share.hex(), by_share.shares) == ([blue, green, white, red], (0.4, 0.3, 0.2, 0.1))


def test_many_images_threads_and_pickling():
    images = [photo(), soft_disc()] * 5
    found = ht.swatches(iter(images), 6, threads=1)
    again = pickle.loads(pickle.dumps(ht.swatches(images, 6, threads=3)))
    assert (found, found.shares, len(found)) == (again, again.shares, 6)


@pytest.mark.parametrize("options", [{"colors": 0}, {"colors": 65}, {"sort": "size"}])
def test_bad_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ht.swatches(photo(), **options)


@given(small_images(), st.integers(1, 9))
def test_swatches_are_distinct_and_their_shares_add_up(pixels, count):
    found, rgba = ht.swatches(pixels, count), as_rgba(pixels).reshape(-1, 4)
    assert len(set(found.hex())) == len(found) == len(found.shares) <= count
    assert min(found.shares) > 0 and sum(found.shares) == pytest.approx(1)
    assert found.colors.shape[1] == (3 if rgba[:, 3].any() else 4)
    own = np.unique(rgba[:, :3], axis=0)
    if rgba[:, 3].min() == 255 and len(own) <= count:
        assert sorted(found.colors.tolist()) == own.tolist()


@given(st.integers(0, 999), st.integers(1, 5))
def test_no_single_swap_improves_the_medoids(seed, count):
    losses = np.random.default_rng(seed).random((9, 12))
    chosen = k_medoids(losses, count)
    assert len(set(chosen)) == count
    for gone, added in itertools.product(chosen, range(9)):
        swapped = list({*chosen} - {gone} | {added})
        assert losses[swapped].min(axis=0).sum() >= losses[chosen].min(axis=0).sum() - 1e-9
