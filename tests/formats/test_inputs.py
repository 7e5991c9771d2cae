import io

import numpy as np
import pytest
from PIL import Image
from samples import noise

import huetree as ht
from huetree.formats.inputs import load, load_for_palette

PIXELS = noise(6, 8, 3)


def test_a_fit_array_is_not_copied():
    assert load(PIXELS).pixels is PIXELS
    assert np.shares_memory(load_for_palette(PIXELS).pixels, PIXELS)


@pytest.mark.parametrize(
    "image",
    [
        PIXELS.astype(np.uint16) * 257,
        (PIXELS.astype(np.uint16) * 257).astype(">u2"),
        PIXELS / 255,
        (PIXELS / 255).astype(np.float16),
        np.asfortranarray(PIXELS),
        PIXELS.repeat(2, axis=1)[:, ::2],
        PIXELS[..., ::-1].copy()[..., ::-1],
        Image.fromarray(PIXELS),
    ],
)
def test_any_depth_and_layout_gives_the_same_pixels(image):
    before = np.array(image)
    pixels = load_for_palette(image).pixels
    assert (pixels.dtype, pixels.flags.c_contiguous) == (np.uint8, True)
    assert np.array_equal(pixels, PIXELS)
    assert np.array_equal(image, before)


def test_sixteen_bits_round_to_the_nearest():
    values = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    assert np.array_equal(load_for_palette(values).pixels[..., 0], np.rint(values / 257))


@pytest.mark.parametrize("image", [np.array([[True]]), Image.new("1", (1, 1), 1)])
def test_true_is_white(image):
    assert load_for_palette(image).pixels.tolist() == [[[255]]]


@pytest.mark.parametrize("mode", ["P", "L", "RGB"])
def test_a_transparent_colour_of_a_pil_image_becomes_alpha(mode):
    image = Image.new(mode, (2, 2))
    image.info["transparency"] = (0, 0, 0) if mode == "RGB" else 0
    picture = load_for_palette(image)
    assert picture.has_alpha
    assert not picture.pixels[..., -1].any()


@pytest.mark.parametrize(
    ("image", "error", "message"),
    [
        (PIXELS * 1.0, ValueError, "image / 255"),
        (np.full((2, 2), np.nan), ValueError, "NaN"),
        (PIXELS.astype(int), ValueError, "uint8"),
        (noise(3, 9, 9), ValueError, "channels last"),
        (noise(5), ValueError, "shape"),
        (noise(0, 5), ValueError, "shape"),
        (None, TypeError, "not NoneType"),
        (b"bytes", TypeError, "BytesIO"),
        (io.StringIO("text"), TypeError, "binary file"),
    ],
)
def test_bad_input_names_the_remedy(image, error, message):
    with pytest.raises(error, match=message):
        load_for_palette(image)


def test_a_page_of_an_array_is_not_ignored():
    with pytest.raises(ValueError, match="not a file"):
        load(PIXELS, page=1)


def test_masked_pixels_become_transparent_and_cost_no_colours():
    image = np.ma.masked_invalid([[0.0, 1.0, np.nan, np.inf]])
    small = ht.quantize(image, 3).to_array()
    assert small[0, :2].tolist() == [[0, 0, 0, 255], [255, 255, 255, 255]]
    assert not small[0, 2:, 3].any()


def test_twelve_bits_in_sixteen_are_not_darkened_in_silence():
    with pytest.warns(UserWarning, match="12-bit data.*image / 4095"):
        load_for_palette(np.uint16([[0, 4000]]))


def test_a_npy_file_is_its_array(tmp_path):
    np.save(tmp_path / "a.npy", PIXELS)
    assert np.array_equal(ht.read(tmp_path / "a.npy"), PIXELS)
    with pytest.raises(ht.ImageError, match="over the limit"):
        ht.read(tmp_path / "a.npy", max_pixels=10)
    with pytest.raises(ht.ImageError, match="not as long"):
        ht.read(io.BytesIO((tmp_path / "a.npy").read_bytes()[:-1]))
