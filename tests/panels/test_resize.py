import io
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import light, noise, photo, small_images, soft_disc
from PIL import Image
from samples import adobe_rgb, linear_grey

import huetree as ht
from huetree.core.color import linear_to_srgb
from huetree.formats.picture import Spacing, Tags

sides = st.integers(1, 40)


def lanczos(samples, count):
    """Along the first axis, and kept within the values under the main lobe."""
    step, lines = len(samples) / count, []
    for number in range(count):
        offsets = np.abs(np.arange(len(samples)) + 0.5 - (number + 0.5) * step) / max(step, 1)
        weights = np.sinc(offsets) * np.sinc(offsets / 3) * (offsets < 3)
        near, line = samples[offsets < 1], np.tensordot(weights / weights.sum(), samples, 1)
        lines.append(line.clip(near.min(axis=0), near.max(axis=0)))
    return np.array(lines)


@pytest.mark.parametrize("size", ["37%", "83%", "170%"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_it_agrees_with_the_plain_filter(channels, size):
    pixels, colors = noise((91, 23, channels)), 3 if channels > 2 else 1
    result = np.atleast_3d(ht.resize(pixels, size).pixels)
    alpha = np.ones((91, 23, 1)) if channels % 2 else pixels[..., -1:] / 255
    samples = np.dstack([light(pixels[..., :colors]) * alpha, alpha])
    samples = lanczos(lanczos(samples, len(result)).swapaxes(0, 1), result.shape[1]).swapaxes(0, 1)
    shown = linear_to_srgb((samples[..., :-1] / (samples[..., -1:] + 1e-9)).clip(0, 1))
    expected = 255 * np.dstack([shown, samples[..., -1]])[..., :channels]
    assert np.abs(result - expected)[samples[..., -1] > 0.02].max() < 0.8


@pytest.mark.parametrize("size", ["300%", "41%", "50x20:fill", "20x50:pad"])
def test_pieces_of_a_long_side_leave_no_seam(size, monkeypatch):
    pixels = noise((70, 90, 4))
    whole = ht.resize(pixels, size).pixels
    monkeypatch.setattr("huetree.resizing.resampling.LONGEST_PIECE", 16)
    assert np.array_equal(ht.resize(pixels, size).pixels, whole)


def test_a_large_reduction_agrees_with_pillow_on_light_for_any_threads():
    pixels = np.tile(photo(1), (3, 1, 1))
    result = ht.resize(pixels, 71, threads=1).pixels
    plane = Image.fromarray(light(pixels[..., 1]).astype(np.float32))
    expected = np.asarray(plane.resize(result.shape[1::-1], Image.Resampling.LANCZOS))
    assert np.abs(light(result[..., 1]) - expected).mean() < 0.006
    assert np.array_equal(*(ht.resize(pixels, 300, threads=count).pixels for count in (1, 3)))


@settings(max_examples=80)
@given(small_images(), sides, sides, st.sampled_from(["fit", "fill", "pad"]))
def test_any_picture_takes_any_size(pixels, width, height, mode):
    shape = ht.resize(pixels, f"{width}x{height}:{mode}").pixels.shape[:2]
    assert shape == (height, width) or (
        mode == "fit" and max(np.subtract(shape, (height, width))) == 0
    )
    flat = ht.resize(np.broadcast_to(pixels[0, 0], pixels.shape), f"{width}x{height}:fill").pixels
    assert (flat == pixels[0, 0]).all()


@pytest.mark.parametrize("size", ["9%", "43%", "130%"])
def test_edges_neither_ring_nor_take_hidden_colour(size):
    pixels = np.full((200, 200, 3), 60, np.uint8)
    pixels[:, 97:], pixels[:2] = 200, noise((2, 200, 3))
    row = ht.resize(pixels, size).pixels[-1, :, 0].astype(int)
    assert np.diff(row).min() == 0
    assert np.isin(row, (60, 200), invert=True).sum() <= 3
    sprite = soft_disc()
    sprite[sprite[..., 3] > 0, :3] = 250, 120, 30
    result = ht.resize(sprite, size).pixels.astype(int)
    assert np.abs(result[result[..., 3] > 0, :3] - (250, 120, 30)).max() <= 1


def test_pixel_art_keeps_its_pixels_at_whole_factors():
    art = noise((20, 4))[noise((9, 13)) % 20]
    large = ht.resize(art, "400%").pixels
    assert np.array_equal(large, art.repeat(4, axis=0).repeat(4, axis=1))
    assert np.array_equal(ht.resize(large, 13).pixels, art)
    grey = ht.resize(photo()[..., 1], "200%").pixels
    assert not np.array_equal(grey[::2], grey[1::2])


def test_filling_crops_the_middle_and_padding_suits_the_picture():
    pixels = noise((10, 20, 3))
    assert np.array_equal(ht.resize(pixels, "9x10:fill").pixels, pixels[:, 5:14])
    opaque = np.dstack([pixels, np.full((10, 20), 255, np.uint8)])
    padded = ht.resize(opaque, "20x14:pad").pixels
    assert np.array_equal(padded, np.pad(opaque, ((2, 2), (0, 0), (0, 0)), constant_values=255))
    assert not ht.resize(soft_disc(), "40x20:pad").pixels[:, :10].any()
    assert ht.resize(pixels, "20x14:pad", background="#0000").pixels[1:3, 0, 3].tolist() == [0, 255]
    assert ht.resize(pixels[..., 0], "20x14:pad", background="#f00").pixels[0, 0].tolist() == [
        255,
        0,
        0,
    ]


def test_a_background_shows_through_as_in_pillow():
    ground = Image.new("RGBA", (96, 96), (10, 200, 90))
    expected = np.asarray(Image.alpha_composite(ground, Image.fromarray(soft_disc())), int)
    result = ht.resize(soft_disc(), background=(10, 200, 90)).pixels
    assert np.abs(result - expected[..., :3]).max() <= 1


@pytest.mark.parametrize(
    ("tags", "middle"),
    [
        (Tags(), 188),
        (Tags(linear_grey()), 128),
        (Tags(png_chunks=((b"gAMA", struct.pack(">I", 55556)),)), 174),
        (Tags(png_chunks=((b"cICP", bytes([9, 16, 0, 1])),)), 188),
    ],
)
def test_light_is_that_of_the_picture_s_own_curve(tags, middle):
    checkers = (np.indices((40, 40)).sum(axis=0) % 2 * 65535).astype(np.uint16)
    result = ht.resize(ht.Picture(checkers, tags), 7)
    assert result.tags == tags
    assert result.pixels[3, 3] == pytest.approx(middle, abs=1)
    bands = np.arange(256, dtype=np.uint8).repeat(12)[None].repeat(3, axis=0)
    assert ht.resize(ht.Picture(bands, tags), "x1").pixels[0, 2::4].tolist() == [*range(256)]


def test_a_coloured_background_is_srgb():
    tagged = ht.Picture(photo(), Tags(adobe_rgb()))
    assert ht.resize(tagged, "40x20:pad").tags.icc
    assert not ht.resize(tagged, "40x20:pad", background="#c04000").tags.icc


def test_resolution_and_spacing_follow():
    tags = ht.resize(
        ht.Picture(photo(), Tags(dpi=(300, 200), spacing=Spacing((2, 3), "um"))), 64
    ).tags
    assert (tags.dpi, tags.spacing) == ((150, 100), Spacing((4, 6), "um"))


@pytest.mark.parametrize("size", ["30x10:fill", "50x50:pad"])
@pytest.mark.parametrize(("shear", "raster"), [(0, "Area"), (0, "Point"), (2, "Point")])
def test_a_map_stays_in_its_place(size, shear, raster):
    rasterio = pytest.importorskip("rasterio")
    place, file, saved = (
        rasterio.Affine(10, shear, 5000, shear, -10, 9000),
        io.BytesIO(),
        io.BytesIO(),
    )
    layout = {"width": 60, "height": 36, "count": 3, "dtype": "uint8", "crs": "EPSG:32633"}
    with rasterio.open(file, "w", "GTiff", transform=place, **layout) as dataset:
        dataset.update_tags(AREA_OR_POINT=raster)
        dataset.write(noise((3, 36, 60)))
    ht.quantize(ht.resize(io.BytesIO(file.getvalue()), size), 4).save(saved, "tif")
    with rasterio.open(io.BytesIO(saved.getvalue())) as moved:
        before, after = (np.reshape(each, (3, 3)) for each in (place, moved.transform))
        assert after @ (moved.width / 2, moved.height / 2, 1) == pytest.approx(before @ (30, 18, 1))
        assert after @ (0, moved.height / 2, 1) == pytest.approx(before @ (0, 18, 1))


def test_frames_are_resized_as_stills_are_and_all_alike():
    sprite = soft_disc()
    frames = list(ht.load_frames([sprite, sprite | np.uint8([0, 0, 0, 255])], resize="40x20:pad"))
    assert np.array_equal(frames[0].pixels, ht.resize(sprite, "40x20:pad").pixels)
    assert not frames[1].pixels[:, :10].any()


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from([*"0179x×%.:-e ٣", ":fill", ":pad", "9" * 400, "inf"]), max_size=6),
    st.none() | st.text("#f0g,", max_size=9) | st.lists(st.integers(-1, 256) | st.floats()),
)
def test_any_text_is_a_size_or_is_refused(parts, background):
    try:
        result = ht.resize(noise((3, 5, 4)), "".join(parts), background=background, max_pixels=9999)
    except ValueError as error:
        assert str(error).startswith(("resize must be", "background must be", "`resize` makes"))
    else:
        assert 0 < result.pixels[..., 0].size <= 9999
