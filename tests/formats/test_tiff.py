import io

import numpy as np
import pytest
import tifffile
from samples import noise

import huetree as ht
from huetree.formats.inputs import load, load_for_palette
from huetree.formats.writing import encode_picture


def tiff(*pages, **options):
    file = io.BytesIO()
    with tifffile.TiffWriter(file, byteorder=options.pop("byteorder", "<")) as writer:
        for page in pages:
            writer.write(page, **{"photometric": "minisblack", **options})
    file.seek(0)
    return file


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "i4", "f4", "f8"])
@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("layout", ["contig", "separate"])
def test_any_depth_order_and_layout(dtype, byteorder, layout):
    pixels = (noise(6, 9, 7) - 100.0).astype(int).astype(dtype)
    stored = pixels if layout == "contig" else np.moveaxis(pixels, 2, 0)
    found = ht.read(tiff(stored, byteorder=byteorder, planarconfig=layout))
    assert found.dtype == dtype
    assert np.array_equal(found, pixels)


@pytest.mark.parametrize("pixels", [noise(4, 4, dtype=np.uint16), noise(4, 4), noise(4, 9) > 99])
def test_min_is_white_is_inverted(pixels):
    assert np.array_equal(ht.read(tiff(pixels, photometric="miniswhite")), ~pixels)


def test_twelve_bits_keep_their_values_and_scale_to_white():
    pixels = np.array([[0, 2048, 4095, 7]], np.uint16)
    assert np.array_equal(ht.read(tiff(pixels, bitspersample=12)), pixels)
    assert load_for_palette(tiff(pixels, bitspersample=12)).pixels.ravel().tolist() == [
        0,
        128,
        255,
        0,
    ]


def test_premultiplied_alpha_is_undone():
    pixels = np.array([[[51, 20, 0, 51], [0, 0, 0, 0]]], np.uint8)
    file = tiff(pixels, photometric="rgb", extrasamples=["assocalpha"])
    assert ht.read(file).tolist() == [[[255, 100, 0, 51], [0, 0, 0, 0]]]


def test_a_fourth_band_is_not_taken_for_alpha():
    options = {"photometric": "rgb", "extrasamples": ["unspecified"]}
    assert not load(tiff(noise(5, 5, 4), **options)).has_alpha
    with pytest.raises(ht.ImageError, match="not 4 bands"):
        load_for_palette(tiff(noise(5, 5, 4), planarconfig="contig"))


@pytest.mark.parametrize(
    ("extras", "kept"),
    [
        (["unspecified"], [0, 1, 2]),
        (["unassalpha", "unspecified"], [0, 1, 2, 3]),
        (["unspecified", "unassalpha"], [0, 1, 2, 4]),
    ],
)
def test_a_palette_leaves_out_spot_channels_and_says_so(extras, kept):
    pixels = noise(5, 5, 3 + len(extras))
    with pytest.warns(UserWarning, match="1 spare channel"):
        picture = load_for_palette(tiff(pixels, photometric="rgb", extrasamples=extras))
    assert np.array_equal(picture.pixels, pixels[..., kept])


@pytest.mark.parametrize("options", [{}, {"tile": (16, 16), "compression": "zlib"}])
def test_any_damage_to_the_fields_is_an_image_error_or_harmless(options, caplog):
    place = [(33550, "d", 3, (1, 1, 0)), (34737, "s", 0, "WGS 84|"), (42113, "s", 0, "0")]
    sound = tiff(noise(20, 20, 3), photometric="rgb", extratags=place, **options).getvalue()
    random, refused = np.random.default_rng(0), 0
    for _ in range(600):
        damaged = np.frombuffer(sound, np.uint8).copy()
        damaged[random.integers(4, 330, 2)] = random.choice([0, 1, 2, 3, 5, 12, 128, 255], 2)
        try:
            picture = load(io.BytesIO(damaged.tobytes()), max_pixels=10**5)
        except ht.ImageError:
            refused += 1
        else:
            assert encode_picture(picture, "tiff")
    assert 0 < refused < 600
    assert not caplog.records


def test_pages_must_be_chosen_and_thumbnails_are_not_pages():
    pages = noise(8, 8), noise(5, 6, seed=1)
    with pytest.raises(ht.ImageError, match="has 2 pages"):
        ht.read(tiff(*pages))
    assert np.array_equal(ht.read(tiff(*pages), page=1), pages[1])
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(pages[1], subfiletype=1)
        writer.write(pages[0])
    assert np.array_equal(ht.read(io.BytesIO(file.getvalue())), pages[0])


def test_a_lost_page_is_one_error_and_no_log(caplog):
    data = tiff(noise(40, 40), noise(40, 40)).getvalue()
    with pytest.raises(ht.ImageError, match="a page is missing"):
        ht.read(io.BytesIO(data[: tifffile.TiffFile(io.BytesIO(data)).pages[1].offset]))
    assert not caplog.records


def test_bands_count_towards_the_limit():
    with pytest.raises(ht.ImageError, match="over the limit"):
        ht.read(tiff(noise(10, 10, 40), planarconfig="contig"), max_pixels=999)


def test_jpeg_inside_tiff_comes_as_rgb():
    pixels = np.full((16, 16, 3), (200, 40, 90), np.uint8)
    assert np.allclose(ht.read(tiff(pixels, photometric="rgb", compression="jpeg")), pixels, atol=3)


@pytest.mark.parametrize("pages", [1, 20])
@pytest.mark.parametrize("layout", [{"rowsperstrip": 16}, {"tile": (32, 32)}])
def test_a_short_segment_is_refused_and_not_padded(layout, pages):
    file = tiff(noise(pages, 64, 64).squeeze(), compression="lzw", **layout)
    with tifffile.TiffFile(file) as stored:
        last = stored.pages[-1].aspage()
        counts = last.tags["TileByteCounts" if "tile" in layout else "StripByteCounts"]
        counts.overwrite((counts.value[0] // 2 - 9, *counts.value[1:]))
    file.seek(0)
    with pytest.raises(ht.ImageError, match="damaged or cut short TIFF"):
        ht.segment(file)


def test_a_saved_array_with_a_short_last_axis_has_bands():
    assert ht.segment(tiff(noise(24, 20, 6))).cut(3).labels.shape == (24, 20)
    volume = ht.segment(tiff(noise(24, 20, 6)), channel_axis=None)
    assert volume.cut(3).labels.shape == (24, 20, 6)
