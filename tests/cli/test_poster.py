import json
from pathlib import Path

import numpy as np
import pytest
from pictures import photo
from PIL import Image

import huetree as ht
from huetree.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(photo()).save("photo.png")


def test_the_input_alone_gives_a_png_beside_it_once():
    assert main(["poster", "photo.png"]) == 0
    assert np.array_equal(ht.read("photo-poster.png"), ht.poster(photo()))
    assert main(["poster", "photo.png"]) == 1


def test_svg_and_layers(capsys):
    line = "poster photo.png -n 4 --min-area 30 -o flat.SVG --layers masks --json"
    assert main(line.split()) == 0
    assert Path("flat.SVG").read_text() == ht.poster(photo(), 4, min_area=30).to_svg()
    assert json.loads(capsys.readouterr().out)["layers"] == sorted(
        map(str, Path("masks").iterdir())
    )


def test_the_flags_of_svg_are_those_of_the_call():
    line = "poster photo.png -o flat.svg --outlines polygons --shapes cutout --outline-tolerance 1"
    assert main(line.split()) == 0
    svg = ht.poster(photo()).to_svg(outlines="polygons", shapes="cutout", outline_tolerance=1)
    assert Path("flat.svg").read_text() == svg


def test_a_given_palette():
    assert main(["poster", "photo.png", "--palette", "000000,ffffff", "-o", "flat.gif"]) == 0
    assert np.unique(ht.read("flat.gif")).tolist() == [0, 255]


@pytest.mark.parametrize(
    "options",
    [
        "--shapes cutout",
        "-o a.svg --outline-tolerance 0",
        "-o a.svg --outlines pixels --outline-tolerance 1",
        "-o flat.jpg",
        "--palette 000000,ffffff -n 3",
        "--format svg -o a.png",
    ],
)
def test_bad_usage_writes_nothing(options):
    assert main(["poster", "photo.png", *options.split()]) == 2
    assert [path.name for path in Path().iterdir()] == ["photo.png"]


def test_new_layers_replace_all_the_old_and_nothing_else():
    assert main(["poster", "photo.png", "-n", "5", "--layers", "masks"]) == 0
    Path("masks/color-notes.png").touch()
    line = ["poster", "photo.png", "-n", "3", "-o", "other.png", "--layers", "masks"]
    assert (main(line), len(list(Path("masks").iterdir()))) == (1, 6)
    assert (main([*line, "--force"]), len(list(Path("masks").iterdir()))) == (0, 4)
