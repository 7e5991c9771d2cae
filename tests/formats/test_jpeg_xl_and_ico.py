"""Two formats that browsers show, and that are only read."""

import io

import imagecodecs
import numpy as np
import pytest
from PIL import Image
from samples import adobe_rgb, exif, noise, saved, scene

import huetree as ht


def load(data, **options):
    return ht.load(io.BytesIO(data), **options)


@pytest.mark.parametrize("boxed", [False, True])
@pytest.mark.parametrize("shape", [(8, 8), (18, 32, 2), (30, 20, 3), (16, 24, 4), (1, 700, 3)])
def test_jpeg_xl_is_read_exactly_and_its_size_from_the_header(shape, boxed):
    data = imagecodecs.jpegxl_encode(pixels := noise(*shape), lossless=True, usecontainer=boxed)
    assert np.array_equal(load(data, max_pixels=shape[0] * shape[1]).pixels, pixels)
    with pytest.raises(ht.ImageError, match="over the limit"):
        load(data, max_pixels=shape[0] * shape[1] - 1)


@pytest.mark.parametrize("depth", [1, 5, 10, 12, 16])
def test_jpeg_xl_of_any_depth_has_its_white(depth):
    pixels = np.array([[0, 2**depth - 1]], np.uint8 if depth <= 8 else np.uint16)
    data = imagecodecs.jpegxl_encode(pixels, lossless=True, bitspersample=depth)
    assert ht.quantize(io.BytesIO(data)).to_array()[0, :, 0].tolist() == [0, 255]


def test_jpeg_xl_keeps_its_colour_space():
    # One red pixel in Display P3, by cjxl.
    data = bytes.fromhex("ff0a00101090c985080201002c004b188b15c249411e402424")
    assert load(data).tags.png_chunks == ((b"cICP", bytes([12, 13, 0, 1])),)


def test_a_packed_jpeg_is_that_jpeg():
    jpeg = saved(scene(), "jpeg", exif=exif(6), icc_profile=adobe_rgb())
    packed, plain = load(imagecodecs.jpegxl_encode_jpeg(jpeg)), load(jpeg)
    assert np.array_equal(packed.pixels, plain.pixels)
    assert packed.tags == plain.tags


def test_what_would_be_misread_is_refused():
    with pytest.raises(ht.ImageError, match="an animation cannot be read"):
        load(imagecodecs.jpegxl_encode(noise(2, 8, 8, 3)))
    data = imagecodecs.jpegxl_encode(scene())
    for length in (3, len(data) // 2):
        with pytest.raises(ht.ImageError, match="cut short"):
            load(data[:length])


def test_shrink_says_that_a_jpeg_xl_keeps_its_location():
    data = imagecodecs.jpegxl_encode(scene(), usecontainer=True)
    small = ht.shrink(io.BytesIO(data))
    assert (small, "with any location" in small.note) == (data, True)


@pytest.mark.parametrize("inside", ["png", "bmp"])
def test_an_icon_is_its_largest_picture(inside):
    file, pixels = io.BytesIO(), noise(32, 32, 4)
    Image.fromarray(pixels).save(file, "ico", sizes=[(16, 16), (32, 32)], bitmap_format=inside)
    assert np.array_equal(load(file.getvalue()).pixels, pixels)
