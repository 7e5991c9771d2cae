"""How results look, judged from outside: by the `ssimulacra2` package, and against Pillow."""

import io
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import as_rgba, in_space, over, photo, ramp, small_images
from PIL import Image, ImageDraw
from ssimulacra2 import compute_ssimulacra2

import huetree as ht

PANEL = ["#1a0d23", "#b9cacd", "#cab800", "#790900", "#00458b", "#285239"]


def judged(original, result, background=255):
    files = [io.BytesIO(), io.BytesIO()]
    for pixels, file in zip((original, result), files, strict=True):
        Image.fromarray(np.rint(over(pixels, background)).astype(np.uint8)).save(file, "bmp")
    return compute_ssimulacra2(*files)


def size_of(result):
    file = io.BytesIO()
    result.save(file)
    return file.tell()


def portrait():
    return photo(1)[:232, 100:356]


def fade(rim=1):
    """From red to blue across, and from opaque to transparent down."""
    y, x = np.mgrid[:232, :240]
    alpha = np.where(y < rim, 255, 254 - y * 254 / 231)
    return np.dstack([255 - x, x // 3 + 40, x, alpha]).astype(np.uint8)


def drawn(paint, size=(200, 120), ground="white"):
    """A drawing with anti-aliased edges."""
    image = Image.new("RGB", (4 * size[0], 4 * size[1]), ground)
    paint(ImageDraw.Draw(image))
    return np.asarray(image.reduce(4))


def test_a_thumbnail_looks_as_good_as_a_large_picture():
    thumbnail = np.asarray(Image.fromarray(photo(1)).reduce(4))
    assert judged(thumbnail, ht.quantize(thumbnail).to_array()) > 76


@pytest.mark.parametrize("step", [1, 4])
@pytest.mark.parametrize("colors", [2, 8, 64])
def test_a_grey_picture_gets_grey_entries(step, colors):
    entries = ht.quantize(photo(step)[..., 0], colors).palette.colors
    assert not np.ptp(entries, axis=1).any()


def test_each_part_of_the_optimiser_pays():
    image = portrait()
    plain, fitted = (ht.quantize(image, 48, dither=dither) for dither in (0, None))
    swept = ht.remap(image, plain.palette, dither=ht.dithers.Perceptual())
    pillow = Image.fromarray(image).quantize(48, kmeans=3).convert("RGB")
    scores = [judged(image, each) for each in (pillow, plain, swept, fitted)]
    assert (np.diff(scores) > 1.5).all(), scores
    assert scores[-1] > 75


def test_more_effort_never_looks_worse():
    for image in (portrait(), fade()):
        results = [ht.quantize(image, 32, effort=effort) for effort in ("normal", "best")]
        normal, best = (min(judged(image, each, level) for level in (0, 255)) for each in results)
        assert best >= normal - 0.01


def test_a_dearer_bit_gives_fewer_bytes():
    sizes = [
        size_of(ht.quantize(portrait(), dither=ht.dithers.Perceptual(price=price)))
        for price in (0, 1, 10)
    ]
    assert sizes[0] > 1.02 * sizes[1] > 1.15 * sizes[2]


@pytest.mark.parametrize("quality", [60, 82])
def test_quality_is_reached_in_few_bytes(quality):
    result = ht.quantize(portrait(), quality=quality)
    assert quality <= judged(portrait(), result) + 0.01 < quality + 2
    assert len(np.unique(result.indices)) == len(result.palette)
    # Fewer colours alone, at the same size, look worse.
    others = (
        ht.quantize(portrait(), colors) for colors in (128, 96, 72, 54, 40, 30, 22, 16, 12, 8)
    )
    assert (
        judged(portrait(), next(each for each in others if size_of(each) <= size_of(result)))
        < quality
    )


def test_shrink_reaches_its_quality():
    file = io.BytesIO()
    Image.fromarray(portrait()).save(file, "png")
    shrunk = Image.open(io.BytesIO(ht.shrink(io.BytesIO(file.getvalue()), quality=75)))
    assert 75 <= judged(portrait(), shrunk.convert("RGB")) + 0.01 < 77


def test_a_quality_out_of_reach_gives_the_best_and_says_so():
    with pytest.warns(UserWarning, match="4 colours score"):
        assert len(ht.quantize(portrait(), 4, quality=90).palette) == 4


@given(small_images(), st.sampled_from([0, 70, 100]), st.sampled_from([None, 0, "ordered"]))
def test_any_quality_keeps_the_promises(pixels, quality, dither):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        result = ht.quantize(pixels, 20, quality=quality, dither=dither)
    assert len(np.unique(result.indices)) == len(result.palette) <= 20
    for alpha in (0, 255):
        assert (as_rgba(result)[as_rgba(pixels)[..., 3] == alpha, 3] == alpha).all()


@pytest.mark.parametrize("background", [0, 255])
def test_a_fade_is_smooth(background):
    stepped, smooth = (ht.quantize(fade(), 64, dither=dither) for dither in (0, None))
    assert judged(fade(), smooth, background) > judged(fade(), stepped, background) + 12


def test_an_opaque_rim_of_a_fade_keeps_its_hues():
    result = ht.quantize(fade()).to_array()
    assert (result[0, :, 3] == 255).all()
    assert ht.metrics.delta_e(fade()[:1], result[:1], formula="ciede2000") < 5


@pytest.mark.parametrize("colors", [24, 38])
def test_a_shaded_ball_gets_no_specks_of_another_hue(colors):
    y, x = np.mgrid[-24:24, -24:24]
    shade = 1 - np.hypot(x + 8, y + 8)[..., None] / 90
    hues = [
        (230, 50, 50),
        (250, 220, 60),
        (60, 190, 90),
        (50, 120, 230),
        (70, 60, 90),
        (200, 170, 240),
    ]
    alpha = ((22 - np.hypot(x, y)) * 255).clip(0, 255)
    balls = np.hstack([np.dstack([shade * hue, alpha]) for hue in hues]).astype(np.uint8)
    inside = balls[..., 3] == 255
    before, after = (
        in_space(each[inside, :3], "oklab")
        for each in (balls, ht.quantize(balls, colors).to_array())
    )
    assert np.hypot(*(after - before)[:, 1:].T).max() < 16


@pytest.mark.parametrize("dither", [None, 0])
def test_a_logo_keeps_its_exact_colours(dither):
    def paint(draw):
        draw.ellipse((40, 40, 400, 400), "#d62828")
        draw.regular_polygon((220, 220, 60), 5, fill="#fcbf49")
        for left in range(440, 780, 23):
            draw.line((left, 60, left + 30, 420), "#003049", 11)

    palette = ht.quantize(drawn(paint), 4, dither=dither).palette
    assert palette.hex() == ["#003049", "#d62828", "#fcbf49", "#ffffff"]


def test_full_diffusion_spreads_two_entries_over_the_whole_range():
    dark, light = ht.quantize(ramp(), 2, dither=1).palette.colors[:, 0]
    assert dark < 20
    assert light > 235


@pytest.mark.parametrize("dither", [None, 0, 0.5, "ordered"])
def test_greys_take_no_red_ink(dither):
    pixels = np.tile(ramp()[..., None], 3)
    pixels[20:40, 100:140] = 250, 10, 10
    indices = ht.remap(pixels, ["#000", "#fff", "#f00"], dither=dither).indices
    is_red = pixels[..., 0] != pixels[..., 1]
    assert (indices[~is_red] != 2).all()
    assert (indices[is_red] == 2).mean() > 0.9


@pytest.mark.parametrize("dither", [None, "ordered"])
@pytest.mark.parametrize(
    ("color", "ink"),
    [
        ((0, 0, 0), 0),
        ((255, 255, 255), 1),
        ((255, 255, 0), 2),
        ((255, 0, 0), 3),
        ((0, 0, 255), 4),
        ((0, 255, 0), 5),
    ],
)
def test_a_colour_out_of_reach_takes_the_ink_of_its_hue(color, ink, dither):
    indices = ht.remap(np.full((64, 64, 3), color, np.uint8), PANEL, dither=dither).indices
    assert (indices == ink).mean() > (0.99 if ink in (0, 1, 2, 3) else 0.6)


def test_a_flat_area_takes_a_near_entry_or_else_a_quiet_pair():
    palette = ["#000", "#fff", "#20c040", "#e0c090", "#6060c0", "#a0a0e8"]
    pixels = np.empty((32, 64, 3), np.uint8)
    pixels[:, :32], pixels[:, 32:] = (214, 196, 140), (126, 130, 212)
    indices = ht.remap(pixels, palette).indices
    assert (indices[:, :32] == 3).all()
    assert np.bincount(indices[:, 32:].reshape(-1)).tolist() == [0, 0, 0, 0, 512, 512]


def test_a_texture_keeps_the_colour_under_its_transparency():
    texture = fade(rim=60)
    texture[150:, :, 3] = 0
    result = ht.quantize(texture, 96, alpha="keep")
    file = io.BytesIO()
    result.save(file)
    shown = np.asarray(Image.open(file).convert("RGBA")).astype(int)
    assert len(result.palette) == 96
    assert np.abs(shown - texture)[150:].mean() < 3
    assert np.abs(shown - texture)[:150, :, :3].mean() < 8
    for alpha in (0, 255):
        assert (shown[texture[..., 3] == alpha, 3] == alpha).all()


@given(
    small_images((2, 4)),
    st.integers(4, 300),
    st.sampled_from([(), ["#00000000"], ["#123456", "#ff000080"]]),
)
def test_any_texture_keeps_the_promises(pixels, colors, locked):
    result = ht.quantize(pixels, colors, alpha="keep", locked=locked)
    assert result.palette.hex()[: len(locked)] == list(locked)
    assert len(result.palette) <= colors
    alphas = as_rgba(result)[..., 3]
    for alpha in (0, 255):
        assert (alphas[pixels[..., -1] == alpha] == alpha).all()


def test_a_smooth_gradient_reaches_a_quality_without_the_bytes_of_dither():
    x = np.linspace(0, 255, 300)
    pixels = np.tile(np.dstack([x, 255 - x, x // 2 + 60]), (300, 1, 1)).round().astype(np.uint8)
    assert size_of(ht.quantize(pixels, quality=80)) < size_of(ht.quantize(pixels)) / 2


@pytest.mark.parametrize("shape", [(1, 70_001), (70_001, 1), (3000, 3)])
def test_a_thin_ramp_is_dithered_along_its_length(shape):
    length = max(shape)
    wave = 128 + 100 * np.sin(np.arange(length) / 300)
    pixels = np.broadcast_to(wave[:, None] if shape[0] > 1 else wave, shape).astype(np.uint8)

    def blurred_error(dither):
        result = ht.quantize(pixels, 8, dither=dither)
        assert len(np.unique(result.indices)) == 8
        errors = (result.to_array()[..., 1] - pixels.astype(float)).reshape(length, -1).mean(axis=1)
        return np.abs(np.convolve(errors, np.ones(9) / 9, "valid")).mean()

    assert blurred_error(None) < 0.85 * blurred_error(0)
