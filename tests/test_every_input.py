"""Each kind of input, through every call and every command."""

import io
import struct
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from PIL import Image
from samples import adobe_rgb, exif, saved, scene

import huetree as ht
from huetree.cli import COMMANDS, main
from huetree.formats.color.profiles import to_srgb
from huetree.formats.inputs import load

CLEAN = scene(24, 32) // 2 + 64
STILL_CALLS = {
    "read": ht.read,
    "quantize": lambda image: ht.quantize(image, 6),
    "fit_palette": lambda image: ht.fit_palette(image, 6),
    "remap": lambda image: ht.remap(image, ["#000", "#f80", "#fff"]),
    "segment": lambda image: ht.segment(image).cut(6).labels,
    "cluster": lambda image: ht.cluster(image, superpixels=30).cut(6).labels,
    "poster": lambda image: ht.poster(image, 4),
    "metrics": lambda image: ht.metrics.mse(image, CLEAN),
}
STILL_CALLS = {
    name: call
    for name, call in STILL_CALLS.items()
    if name in ("read", "fit_palette", "remap", "metrics", *COMMANDS)
}
CALLS = STILL_CALLS | {"quantize_animation": ht.quantize_animation, "shrink": ht.shrink}
PICTURE_COMMANDS = [name for name in COMMANDS if name not in ("palette", "compare")]

SECOND = {"save_all": True, "append_images": [Image.fromarray(CLEAN[::-1])]}
LIKE_THE_CLEAN_FILE = {
    "turned.png": saved(np.rot90(CLEAN), "png", exif=exif(6)),
    "turned.tif": saved(np.rot90(CLEAN), "tiff", exif=exif(6)),
    "really a bitmap.JPG": saved(CLEAN, "bmp"),
    "図 ж.webp": saved(CLEAN, "webp", lossless=True),
    "inks.tif": saved(Image.fromarray(CLEAN).convert("CMYK"), "tiff"),
}
huge = bytearray(saved(CLEAN, "bmp"))
struct.pack_into("<II", huge, 18, 50_000, 50_000)
BAD = {
    "empty": b"",
    "not an image": b"%PDF-1.7",
    "cut short": saved(CLEAN, "jpeg")[:-40],
    "over the limit": bytes(huge),
}
SEVERAL = {
    "2 pages": saved(CLEAN, "tiff", **SECOND),
    "2 frames": saved(CLEAN, "webp", lossless=True, **SECOND),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(name, data):
    Path(name).write_bytes(data)
    return name


@pytest.mark.parametrize("call", STILL_CALLS)
@pytest.mark.parametrize("name", LIKE_THE_CLEAN_FILE)
def test_a_file_as_people_save_it_gives_the_clean_result(call, name):
    data, expected = LIKE_THE_CLEAN_FILE[name], STILL_CALLS[call](CLEAN)
    for source in (written(name, data), io.BytesIO(data), Image.open(io.BytesIO(data))):
        assert np.array_equal(STILL_CALLS[call](source), expected)


@pytest.mark.parametrize("call", ["quantize", "fit_palette", "remap"])
def test_sixteen_bits_are_scaled_for_palettes(call):
    deep = io.BytesIO(imagecodecs.png_encode(CLEAN.astype(np.uint16) * 257))
    assert np.array_equal(CALLS[call](deep), CALLS[call](CLEAN))


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("cause", BAD)
def test_a_call_names_the_bad_file_and_the_cause(call, cause):
    with pytest.raises(ht.ImageError, match=rf"^bad\.png: .*{cause}"):
        CALLS[call](written("bad.png", BAD[cause]))


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("cause", BAD)
def test_a_command_names_the_bad_file_and_the_cause(command, cause, capsys):
    assert main([command, written("bad.png", BAD[cause])]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("huetree: bad.png: ")
    assert cause in line
    assert len(list(Path().iterdir())) == 1


@pytest.mark.parametrize("call", STILL_CALLS)
@pytest.mark.parametrize("count", SEVERAL)
def test_no_call_drops_a_page_or_a_frame_unasked(call, count):
    with pytest.raises(ht.ImageError, match=count):
        STILL_CALLS[call](io.BytesIO(SEVERAL[count]))


@pytest.mark.parametrize("command", [name for name in COMMANDS if name != "shrink"])
def test_every_command_takes_a_page_and_a_limit(command):
    name = written("pages.tif", SEVERAL["2 pages"])
    assert main([command, name]) == 1
    assert main([command, name, "--page", "1", "--max-pixels", "767"]) == 1
    assert main([command, name, "--page", "1", "--max-pixels", "768"]) == 0


@pytest.mark.parametrize("command", PICTURE_COMMANDS)
def test_every_picture_keeps_its_look_and_resolution_but_not_its_place(command):
    flat = np.full((24, 32, 3), (60, 180, 70), np.uint8)
    flat[:, 16:] = 200
    tags = {"icc_profile": adobe_rgb(), "dpi": (254, 254), "exif": exif(located=True)}
    assert main([command, written("in.png", saved(flat, "png", **tags)), "-o", "out.png"]) == 0
    before, after = to_srgb(load("in.png")), to_srgb(load("out.png"))
    assert np.array_equal(after.pixels, before.pixels)
    assert after.tags == before.tags
    assert b"Secret" not in Path("out.png").read_bytes()
