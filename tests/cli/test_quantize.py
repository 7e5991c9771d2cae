import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from samples import adobe_rgb, exif, noise, saved, scene

import huetree as ht
from huetree.cli import main


def palette_of(path):
    return np.reshape(Image.open(path).getpalette(), (-1, 3))


def clip(path, **options):
    first, *rest = (Image.fromarray(scene(seed=seed)) for seed in range(3))
    first.save(path, save_all=True, append_images=rest, duration=[30, 50, 70], loop=2, **options)


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        (
            "--space rgb --dither 0.5 --effort fast",
            {"space": "rgb", "dither": 0.5, "effort": "fast"},
        ),
        (
            "--dither ordered --locked #f00,00ff00",
            {"dither": "ordered", "locked": ["#f00", "#0f0"]},
        ),
        ("--method som --rate 0.5 --seed 3", {"method": ht.methods.Som(rate=0.5), "seed": 3}),
        (
            "--method kmeans --metric l1 --init #000,#f80",
            {"method": ht.methods.KMeans(metric="l1", init=["#000", "#f80"])},
        ),
        ("--weights weights.png", {"weights": "weights.png"}),
    ],
)
def test_options_mean_what_they_mean_in_python(huetree, flags, options):
    Image.fromarray(noise(48, 64)).save("weights.png")
    assert huetree(f"quantize photo.png -n 9 -o out.png {flags}").status == 0
    assert np.array_equal(ht.read("out.png"), ht.quantize("photo.png", 9, **options))


def test_a_given_palette_keeps_its_indices(huetree):
    Path("inks.hex").write_text("ffffff\n000000\nff00ff\n000000\n")
    assert huetree("quantize photo.png --palette inks.hex").status == 0
    assert np.array_equal(palette_of("photo-4-colors.png"), ht.Palette.load("inks.hex"))
    assert np.array_equal(
        Image.open("photo-4-colors.png"), ht.remap("photo.png", "inks.hex").indices
    )


def test_shared_gives_every_file_one_palette(huetree):
    Image.fromarray(noise(9, 9, 3)).save("other.png")
    Path("bad.png").write_text("no")
    run = huetree("quantize photo.png bad.png other.png --shared -n 12 --locked 123456 -o out")
    assert run.status == 1
    assert sum("bad.png" in line for line in run.lines) == 1
    expected = ht.fit_palette(["photo.png", "other.png"], 12, locked=["123456"])
    for name in ("out/photo.png", "out/other.png"):
        assert np.array_equal(palette_of(name), expected)


@pytest.mark.parametrize("flags", ["", "--shared", "--palette 000000,ffffff"])
def test_gif_gets_on_or_off_alpha(huetree, flags):
    pixels = noise(20, 20, 4)
    Image.fromarray(pixels).save("soft.png")
    assert huetree(f"quantize soft.png -o out.gif {flags}").status == 0
    assert np.array_equal(ht.read("out.gif")[..., 3] == 255, pixels[..., 3] >= 128)


def test_the_profile_and_resolution_follow_and_the_camera_does_not(huetree):
    tags = {"icc_profile": adobe_rgb(), "dpi": (254, 254), "exif": exif(6, located=True)}
    Path("wide.jpg").write_bytes(saved(scene(), "jpeg", **tags))
    huetree("quantize wide.jpg -o out.png")
    image = Image.open("out.png")
    assert image.info == {"icc_profile": tags["icc_profile"], "dpi": (254, 254)}
    assert (image.size, dict(image.getexif())) == ((48, 64), {})


@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
@pytest.mark.parametrize("flags", ["-n 4", "-n 4 --shared", "--palette #000,#f00,#0f0,#fff"])
def test_an_animation_stays_one(huetree, suffix, flags):
    clip(f"clip.{suffix}")
    run = huetree(f"quantize clip.{suffix} {flags} --json")
    assert json.loads(run.out)[0]["frames"] == 3
    result = ht.quantize_animation(f"clip-4-colors.{suffix}")
    assert (result.durations, result.plays) == ((30, 50, 70), 3 if suffix == "gif" else 2)
    assert len(result.palette) == 4


def test_a_page_of_an_animation_is_a_still_and_no_frame_is_dropped_unasked(huetree):
    clip("clip.gif")
    assert huetree("quantize clip.gif --page 2").status == 0
    assert np.array_equal(ht.read("clip-256-colors.png"), ht.read("clip.gif", page=2))
    assert "cannot hold an animation" in huetree("quantize clip.gif -o out.tif").lines[0]


def test_palette_shows_codes_with_shares(huetree):
    Image.fromarray(np.array([[[255, 0, 0]] * 3 + [[0, 0, 255]]], np.uint8)).save("flag.png")
    lines = huetree("palette flag.png").out.decode().splitlines()
    assert sorted(line.split() for line in lines) == [["#0000ff", "25.0%"], ["#ff0000", "75.0%"]]


@pytest.mark.parametrize("name", ["p.gpl", "p.png", "p.act"])
def test_palette_saves_what_fit_palette_gives(huetree, name):
    Path("figures.json").write_bytes(
        huetree(f"palette photo.png -n 5 --purpose remap -o {name} --json").out
    )
    expected = ht.fit_palette("photo.png", 5, dither=0)
    assert ht.Palette.load(name) == expected == ht.Palette.load("figures.json")
    assert huetree(f"palette photo.png -o {name}").status == 1


def test_a_file_that_does_not_suit_a_shared_fit_is_named(tmp_path, capsys):
    Image.new("RGBA", (4, 4), (9, 9, 9, 99)).save(tmp_path / "soft.png")
    assert main(["palette", str(tmp_path / "soft.png"), "--method", "octree"]) == 1
    assert "soft.png: the method octree cannot" in capsys.readouterr().err
