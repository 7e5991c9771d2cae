"""Files that a batch cannot take as they are: damaged, unreadable, doubtful, or not a picture."""

import io
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from samples import exif, noise, png_header_only, saved, scene

import huetree as ht

GPS = 0x8825


def located(format):
    return saved(noise(64, 64), format, exif=exif(located=True))


def has_location(data):
    tags = Image.Exif()
    tags.load(data[max(data.find(b"MM\0*"), data.find(b"II*\0")) :])
    return bool(tags.get_ifd(GPS))


@pytest.mark.parametrize("format", ["jpeg", "png", "avif"])
def test_a_file_cut_short_is_copied_without_its_location(huetree, format):
    Path("site").mkdir()
    Path("site/cut").write_bytes(data := located(format)[:-300])
    assert has_location(data)
    run = huetree("shrink site -o out/")
    assert (run.status, "copied without its location" in run.lines[0]) == (1, True)
    copy = Path("out/cut").read_bytes()
    assert (has_location(copy), copy[-300:]) == (False, data[-300:])
    assert huetree("shrink site -o whole/ --strip none").status == 1
    assert Path("whole/cut").read_bytes() == data


def test_a_video_is_said_to_keep_its_location(huetree):
    Path("site").mkdir()
    Path("site/clip.mov").write_bytes(b"\0\0\0\x14ftypqt  \0\0\0\0qt  ")
    assert "with any location in it" in huetree("shrink site -o out/").lines[0]
    assert huetree("shrink site -o whole/ --strip none").lines[0].endswith("; 1 unchanged")


def test_a_heic_loses_its_location_without_the_extra(huetree, monkeypatch):
    heif = pytest.importorskip("pillow_heif").from_pillow(Image.fromarray(scene()))
    Path("site").mkdir()
    heif.save("site/a.heic", exif=exif(located=True))
    assert has_location(Path("site/a.heic").read_bytes())
    with monkeypatch.context() as without:
        without.setitem(sys.modules, "pillow_heif", None)
        assert "pip install" in huetree("shrink site -o out/").lines[0]
    assert not has_location(Path("out/a.heic").read_bytes())
    assert np.array_equal(ht.read("out/a.heic"), ht.read("site/a.heic"))


@pytest.mark.parametrize("command", ["quantize -o out/", "quantize --shared -o out/", "palette"])
def test_a_warning_comes_once_for_each_file_and_names_it(huetree, command):
    warnings.resetwarnings()
    for name in "ab":
        tifffile.imwrite(f"{name}.tif", noise(8, 8).astype(np.uint16) * 16)
    lines = huetree(f"{command} a.tif b.tif -q").lines
    assert sorted(line.split(": ")[2] for line in lines) == ["a.tif", "b.tif"]
    assert all("12-bit" in line for line in lines)


def test_the_commands_read_what_the_calls_read(huetree):
    np.save("array.npy", scene())
    planes = np.moveaxis(scene(), -1, 0)
    tifffile.imwrite("channels.tif", planes, imagej=True, metadata={"axes": "CYX"})
    for name in ("array.npy", "channels.tif"):
        ht.quantize(name, 8).save(expected := io.BytesIO())
        assert huetree(f"quantize {name} -n 8 -o -").out == expected.getvalue()
        assert huetree(f"palette {name}").status == 0


def test_the_refusal_of_a_large_file_names_the_call_that_can_admit_it():
    large = png_header_only(30_000, 30_000)
    with pytest.raises(ht.ImageError, match=r"ht\.shrink\(file, max_pixels=N\)"):
        ht.shrink(io.BytesIO(large))
    with pytest.raises(ht.ImageError, match=r"ht\.load\(file, max_pixels=N\)"):
        ht.quantize(io.BytesIO(large))


def test_a_map_stays_a_map(huetree):
    scale = (33550, "d", 3, (30.0, 30.0, 0.0))
    tifffile.imwrite("map.tif", scene(), extratags=[scale])
    tifffile.imwrite("scan.tif", scene())
    assert huetree("quantize map.tif scan.tif -n 8 -q").lines == []
    assert ht.load("map-8-colors.tif").tags.geo == ht.load("map.tif").tags.geo != ()
    assert Path("scan-8-colors.png").exists()


def test_the_infrared_of_a_map_is_not_taken_for_alpha(huetree, recwarn):
    scale, bands = (33550, "d", 3, (30.0, 30.0, 0.0)), noise(20, 30, 4)
    tifffile.imwrite("map.tif", bands, extrasamples=["unassalpha"], extratags=[scale])
    assert "infrared" in huetree("quantize map.tif -o data.tif").lines[0]
    assert ht.read("data.tif").shape == (20, 30, 3)
    bands[..., 3] = 255 * (bands[..., 3] > 50)
    tifffile.imwrite("map.tif", bands, extrasamples=["unassalpha"], extratags=[scale])
    assert np.array_equal(ht.quantize("map.tif").to_array()[..., 3], bands[..., 3])


def test_a_grey_picture_does_not_grow(huetree):
    walk = np.cumsum(noise(200, 300).astype(int) % 5 - 2, axis=1) + np.arange(200)[:, None]
    Image.fromarray(walk.astype(np.uint8)).save("grey.png")
    assert "larger" not in huetree("quantize grey.png -o out.png").lines[0]
    assert Path("out.png").stat().st_size <= Path("grey.png").stat().st_size
    assert np.array_equal(ht.read("out.png")[..., 0], ht.read("grey.png"))


def test_a_result_that_grew_names_shrink(huetree):
    Image.fromarray(scene()).save("small.jpg", quality=10)
    assert "larger: huetree shrink" in huetree("quantize small.jpg").lines[0]
