import io
import os
import stat
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from samples import LINEAR_GAMMA, adobe_rgb, chunks_of, linear_grey, noise, shown

import huetree as ht
from huetree.formats.color.distinct import distinct_colors
from huetree.formats.color.profiles import to_srgb
from huetree.formats.inputs import load
from huetree.formats.picture import Picture, Tags
from huetree.formats.writing import (
    encode_indexed,
    encode_pixels,
    indexed_to_pil,
    write_atomically,
)

sides = st.integers(1, 40)


def indexed(count, height=9, width=13, channels=3):
    return noise(height, width, dtype=np.uint16) % count, noise(count, channels, seed=1)


@given(st.sampled_from(["png", "gif", "bmp", "tif"]), st.integers(1, 256), sides, sides)
def test_indices_and_palette_are_kept(format, count, height, width):
    indices, colors = indexed(count, height, width)
    image = Image.open(io.BytesIO(encode_indexed(indices, colors, Tags(), format)))
    assert np.array_equal(image, indices)
    assert image.getpalette()[: 3 * count] == colors.ravel().tolist()


@pytest.mark.parametrize("count", [2, 17, 256])
@pytest.mark.parametrize("run", [1, 50])
def test_gif_outlasts_its_table_of_strings(count, run):
    indices, colors = indexed(count, 300, 400 // run)
    indices = indices.repeat(run, axis=1)
    assert np.array_equal(shown(encode_indexed(indices, colors, Tags(), "gif"), "P"), indices)


@pytest.mark.parametrize("format", ["png", "webp", "tiff"])
@pytest.mark.parametrize("count", [5, 1000])
def test_alpha_and_long_palettes_are_exact(format, count):
    indices, colors = indexed(count, channels=4)
    assert np.array_equal(shown(encode_indexed(indices, colors, Tags(), format)), colors[indices])
    assert np.array_equal(indexed_to_pil(indices, colors, Tags()).convert("RGBA"), colors[indices])


@pytest.mark.parametrize(("count", "depth"), [(2, 1), (3, 2), (16, 4), (17, 8)])
def test_png_is_no_deeper_and_no_longer_than_needed(count, depth):
    indices, colors = indexed(count, channels=4)
    colors[1:, 3] = 255
    chunks = chunks_of(encode_indexed(indices, colors, Tags(), "png"))
    assert list(chunks) == [b"IHDR", b"PLTE", b"tRNS", b"IDAT"]
    assert (chunks[b"IHDR"][8], len(chunks[b"tRNS"])) == (depth, 1)


@pytest.mark.parametrize("format", ["png", "gif", "webp", "tiff", "bmp"])
@pytest.mark.parametrize(
    "tags", [Tags(adobe_rgb()), Tags(linear_grey()), Tags(None, (LINEAR_GAMMA,))]
)
def test_the_look_survives_every_format(format, tags):
    indices, colors = indexed(20)
    back = load(io.BytesIO(encode_indexed(indices, colors, tags, format)))
    assert np.array_equal(to_srgb(back).pixels, to_srgb(Picture(colors[indices], tags)).pixels)


def test_png_keeps_values_and_tags_but_no_grey_profile_on_colours():
    indices, colors = indexed(20)
    tags = Tags(adobe_rgb(), (LINEAR_GAMMA,), (254, 127))
    back = load(io.BytesIO(encode_indexed(indices, colors, tags, "png")))
    assert back.tags == tags
    assert np.array_equal(back.pixels, colors[indices])
    assert b"iCCP" not in chunks_of(encode_indexed(indices, colors, Tags(linear_grey()), "png"))


@pytest.mark.parametrize("format", ["png", "webp", "tiff", "bmp"])
def test_resolution_is_kept(format):
    data = encode_indexed(*indexed(4), Tags(dpi=(300, 200)), format)
    assert load(io.BytesIO(data)).tags.dpi == pytest.approx((300, 200), abs=0.02)


@given(st.sampled_from(["png", "tif"]), st.sampled_from(["u1", "u2"]), st.integers(1, 4), sides)
def test_pixels_come_back(format, dtype, channels, width):
    pixels = noise(7, 2 * width, channels, dtype=dtype).cumsum(1, dtype)[:, ::2] // 3
    back = load(io.BytesIO(encode_pixels(pixels, Tags(), format))).pixels
    assert np.array_equal(np.atleast_3d(back), pixels)


@pytest.mark.parametrize(
    ("pixels", "format", "remedy"),
    [
        (np.array([[1, 70_000]]), "png", "use TIFF"),
        (np.array([[-1]]), "png", "use TIFF"),
        (np.zeros((2, 2), np.float32), "png", "use TIFF"),
        (noise(2, 2, 5), "png", "use TIFF"),
        (noise(2, 2, dtype=np.uint16), "webp", "use PNG"),
        (noise(1, 20_000), "webp", "use PNG"),
        (noise(30, 30, 3), "gif", "use PNG"),
        (noise(3, 3, 4), "gif", "binary alpha"),
        (noise(3, 3, 4), "bmp", "use PNG"),
        (noise(3, 3, 3), "jpg", "use PNG"),
    ],
)
def test_a_format_that_cannot_hold_it_names_one_that_can(pixels, format, remedy):
    with pytest.raises(ValueError, match=remedy):
        encode_pixels(pixels, Tags(), format)
    assert np.array_equal(load(io.BytesIO(encode_pixels(pixels, Tags(), "tiff"))).pixels, pixels)


@given(st.integers(1, 300), st.sampled_from([3, 4]))
def test_distinct_colours_agree_with_numpy(count, channels):
    indices, colors = indexed(count, 30, 30, channels)
    pixels = colors[indices]
    distinct = len(np.unique(pixels.reshape(-1, channels), axis=0))
    found, palette = distinct_colors(pixels, distinct)
    assert np.array_equal(palette[found], pixels)
    assert distinct == 1 or distinct_colors(pixels, distinct - 1) is None


@pytest.mark.parametrize("failure", [OSError(28, "No space left"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file_alone(failure, tmp_path, monkeypatch):
    path = tmp_path / "old.png"
    path.write_bytes(b"old")

    def fail(*_):
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        ht.quantize(noise(3, 3, 3), 4).save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"


@pytest.mark.skipif(os.name != "posix", reason="links, modes and devices")
def test_links_modes_and_pipes_survive_a_write(tmp_path):
    real, link, pipe = (Path(tmp_path, name) for name in ("real", "link", "pipe"))
    real.touch(0o600)
    link.symlink_to(real)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert (real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (b"new", 0o600)
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(pipe, b"through")
    assert os.read(reader, 99) == b"through"
    os.close(reader)
