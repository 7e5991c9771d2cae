import json
from pathlib import Path

import pytest
from pictures import soft_disc
from PIL import Image

import huetree as ht


def shown(huetree, options):
    found = json.loads(huetree(f"palette {options} --json").out)["palette"]
    return [each["hex"] for each in found], [each["share"] for each in found]


@pytest.mark.parametrize("sort", ["lightness", "share", "hue"])
def test_the_command_shows_the_swatches_of_the_call(huetree, sort):
    found = ht.swatches("photo.png", 6, sort=sort)
    assert shown(huetree, f"photo.png -n 6 --sort {sort}") == (found.hex(), list(found.shares))


@pytest.mark.parametrize(
    ("options", "count"), [("--purpose remap", 5), ("--method auto", 5), ("", 16)]
)
def test_a_palette_to_paint_with_keeps_transparency(huetree, options, count):
    Image.fromarray(soft_disc()).save("disc.png")
    codes, _ = shown(huetree, f"disc.png -n {count} {options}")
    assert codes == ht.fit_palette("disc.png", count, dither=0).hex() and "#00000000" in codes


def test_sorting_leaves_locked_colours_first(huetree):
    codes, shares = shown(huetree, "photo.png -n 6 --locked ff00ff --sort share")
    assert codes[0] == "#ff00ff" and shares[1:] == sorted(shares[1:], reverse=True)
    assert huetree("palette photo.png -n 6 --locked ff00ff --sort share -o p.hex").status == 0
    assert ht.Palette.load("p.hex").hex() == codes


def test_swatches_refuse_the_options_of_a_fit(huetree):
    run = huetree("palette photo.png --purpose swatches --effort best")
    assert run.status == 2 and "--effort" in run.lines[-1]


def test_css(huetree):
    first, second = shown(huetree, "photo.png -n 2 -o theme.css")[0]
    expected = f":root {{\n  --color-1: {first};\n  --color-2: {second};\n}}\n"
    assert Path("theme.css").read_text() == expected


def test_json_names_the_failures_even_if_no_file_is_read(huetree):
    run = huetree("palette missing.png --json")
    assert (run.status, json.loads(run.out)["failed"][0]["input"]) == (1, "missing.png")
