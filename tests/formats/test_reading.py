import contextlib
import io
import os
import struct
import sys

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageOps
from samples import exif, noise, png_header_only, saved, scene, shown

import huetree as ht
from huetree.formats.inputs import load, load_for_palette

FORMATS = ["png", "jpeg", "gif", "webp", "tiff", "bmp", "avif", "ppm"]


def read(data, **options):
    return ht.read(io.BytesIO(data), **options)


@pytest.mark.parametrize("format", FORMATS)
def test_the_name_plays_no_part(format, tmp_path):
    data = saved(scene(), format)
    path = tmp_path / "снимок 1 写真.TXT"
    path.write_bytes(data)
    assert np.array_equal(ht.read(path), shown(data, "RGB"))
    assert ht.read(path).flags.writeable


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("share", [0.02, 0.5, 0.95])
def test_a_file_cut_short_is_refused_by_name(format, share, tmp_path):
    data = saved(noise(64, 64, 3), format)
    path = tmp_path / "half"
    path.write_bytes(data[: int(len(data) * share)])
    with pytest.raises(ht.ImageError, match=r"half: .*cut short"):
        ht.read(path)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", FORMATS)
def test_damage_gives_pixels_or_an_image_error(format):
    data, random = np.frombuffer(saved(scene(16, 16), format), np.uint8), np.random.default_rng(1)
    for _ in range(60):
        damaged = data.copy()
        damaged[random.integers(0, min(len(data), 400), 3)] = random.integers(0, 256, 3)
        with contextlib.suppress(ht.ImageError):
            assert load_for_palette(io.BytesIO(damaged), max_pixels=10**6).pixels.ndim == 3


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"<html>", "not an image")])
def test_other_files_are_refused(content, cause):
    with pytest.raises(ht.ImageError, match=cause):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ht.ImageError, match=r"gone\.png: No such file"):
        ht.read(tmp_path / "gone.png")


def test_a_pipe_and_a_file_read_from_its_middle():
    data = saved(scene(8, 8), "png")
    out, into = os.pipe()
    os.write(into, data)
    os.close(into)
    with os.fdopen(out, "rb") as pipe:
        assert np.array_equal(ht.read(pipe), scene(8, 8))
    file = io.BytesIO(b"head" + data)
    file.seek(4)
    assert np.array_equal(ht.read(file), scene(8, 8))


@pytest.mark.parametrize("format", ["png", "jpeg", "tiff", "avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_come_upright_once(format, orientation):
    data = saved(scene(16, 24), format, exif=exif(orientation))
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    assert expected.size == ((16, 24) if orientation > 4 else (24, 16))
    assert np.array_equal(read(data), expected)
    assert np.array_equal(ht.read(Image.open(io.BytesIO(data))), expected)


@pytest.mark.parametrize("format", FORMATS)
def test_the_limit_is_exact_and_can_be_raised(format):
    data = saved(scene(10, 20), format)
    with pytest.raises(ht.ImageError, match=r"over the limit of 199: raise .*max_pixels"):
        read(data, max_pixels=199)
    assert read(data, max_pixels=200).shape[:2] == (10, 20)


def test_a_huge_header_is_refused_without_pixels():
    with pytest.raises(ht.ImageError, match="900,000,000 pixels are over the limit"):
        read(png_header_only(30_000, 30_000))


@pytest.mark.parametrize("format", ["png", "jpeg", "bmp", "tiff", "ppm", "gif", "webp", "avif"])
def test_pillows_settings_play_no_part(format, monkeypatch):
    data = saved(scene(), format)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert read(data).shape == (48, 64, 3)


@pytest.mark.parametrize("format", ["gif", "png", "webp"])
def test_an_animation_needs_a_page(format):
    first, second = (Image.new("RGB", (4, 4), color) for color in ("red", "blue"))
    data = saved(first, format, save_all=True, append_images=[second], lossless=True)
    with pytest.raises(ht.ImageError, match="animation of 2 frames"):
        read(data)
    assert read(data, page=1)[0, 0, :3].tolist() == [0, 0, 255]
    with pytest.raises(ht.ImageError, match="no page 2"):
        read(data, page=2)


def test_a_jpeg_with_a_second_picture_is_still():
    data = saved(scene(), "mpo", save_all=True, append_images=[Image.new("RGB", (8, 8))])
    assert read(data).shape == (48, 64, 3)


@pytest.mark.parametrize("format", ["jpeg", "tiff"])
def test_cmyk_becomes_rgb(format):
    picture = load(io.BytesIO(saved(Image.new("CMYK", (8, 8), (255, 0, 0, 51)), format)))
    assert np.allclose(picture.pixels, (0, 204, 204), atol=2)
    assert picture.tags.icc is None


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_png_keeps_sixteen_bits(channels):
    pixels = noise(5, 7, channels, dtype=np.uint16).squeeze()
    assert np.array_equal(read(imagecodecs.png_encode(pixels)), pixels)


def test_netpbm_keeps_its_values_and_knows_its_white():
    data = b"P6 # a comment\n1 1\n1023\n" + struct.pack(">3H", 1023, 512, 0)
    assert read(data).tolist() == [[[1023, 512, 0]]]
    assert load_for_palette(io.BytesIO(data)).pixels.tolist() == [[[255, 128, 0]]]


def test_deep_avif_fills_sixteen_bits():
    ramp = np.linspace(0, 1023, 192).astype(np.uint16).reshape(8, 8, 3)
    pixels = read(imagecodecs.avif_encode(ramp, level=100, bitspersample=10))
    assert np.allclose(pixels / 65535, ramp / 1023, atol=0.002)


def test_heic_is_read_whole_or_refused(monkeypatch):
    import pillow_heif

    file = io.BytesIO()
    pillow_heif.from_pillow(Image.fromarray(scene())).save(file, quality=95)
    data = file.getvalue()
    assert np.abs(read(data) - scene().astype(int)).mean() < 4
    with pytest.raises(ht.ImageError, match="cut short"):
        read(data[: len(data) * 3 // 4])
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(ht.ImageError, match="pip install pillow-heif"):
        read(data)


@pytest.mark.parametrize("format", ["png", "jpeg", "tiff"])
def test_resolution_is_read_and_never_made_up(format):
    assert load(io.BytesIO(saved(scene(), format, exif=exif()))).tags.dpi is None
    dpi = load(io.BytesIO(saved(scene(), format, dpi=(300, 150)))).tags.dpi
    assert dpi == pytest.approx((300, 150), abs=0.02)


def test_pngsuite(data, caplog):
    paths = sorted((data / "formats/pngsuite").glob("*.png"))
    pictures = {path: ht.read(path) for path in paths if not path.name.startswith("x")}
    for path in set(paths) - set(pictures):
        with pytest.raises(ht.ImageError):
            ht.read(path)
    assert not caplog.records
    for path, pixels in pictures.items():
        if not path.name.startswith("exif"):
            assert np.array_equal(pixels, imagecodecs.png_decode(path.read_bytes())), path.name


def test_real_rotated_files_agree(data):
    made = data / "formats/made"
    upright = ht.read(made / "rotated.png").astype(int)
    assert np.abs(ht.read(made / "rotated.heic") - upright).mean() < 6


def test_real_cmyk_goes_through_its_profile(data):
    from PIL import ImageCms

    image = Image.open(data / "formats/jpeg/cmyk_icc_swop.jpg")
    profile, srgb = io.BytesIO(image.info["icc_profile"]), ImageCms.createProfile("sRGB")
    expected = ImageCms.profileToProfile(image, profile, srgb, outputMode="RGB")
    assert np.array_equal(ht.read(image.filename), expected)
