import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from region_twins import COFFEE, coffee, noise

import huetree as ht
from huetree.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copy(COFFEE, tmp_path / "photo.png")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def huetree(line):
    return main(line.split())


def test_the_input_alone_gives_a_picture_beside_it_and_never_replaces_one(capsys):
    assert huetree("segment photo.png") == 0
    assert "100 regions" in capsys.readouterr().err
    assert np.array_equal(ht.read("photo-100-regions.png"), ht.segment(coffee()).cut(100))
    assert huetree("segment photo.png") == 1
    assert "--force" in capsys.readouterr().err
    assert huetree("segment photo.png --force") == 0


def test_every_output_shows_the_same_cut(folder, capsys):
    outputs = "-o mean.webp --labels labels.png --table table.csv --overlay borders.png"
    assert huetree(f"segment photo.png -n 300 --connectivity 8 --json {outputs}") == 0
    regions = ht.segment(coffee(), connectivity=8).cut(300)
    assert json.loads(capsys.readouterr().out)[0]["sigma"] == regions.sigma
    assert np.array_equal(Image.open("mean.webp"), regions)
    assert np.array_equal(Image.open("labels.png"), regions.labels)
    assert np.array_equal(Image.open("borders.png"), regions.overlay())
    rows = list(csv.DictReader((folder / "table.csv").read_text().splitlines()))
    assert [int(row["area"]) for row in rows] == regions.table()["area"].tolist()


def test_a_saved_hierarchy_stands_in_for_the_image(capsys):
    assert huetree("segment photo.png --smoothness 1 --tree saved.npz") == 0
    assert huetree("segment saved.npz --max-sigma 20 --labels labels.tif") == 0
    expected = ht.segment(coffee(), smoothness=1).cut(max_sigma=20).labels
    assert np.array_equal(tifffile.imread("labels.tif"), expected)
    assert huetree("segment saved.npz --smoothness 0") == 2
    assert "--smoothness needs an image" in capsys.readouterr().err
    assert huetree("cluster saved.npz") == 2
    assert huetree("segment saved.npz --max-pixels 99") == 1


def test_a_mask_leaves_pixels_out():
    mask = coffee()[..., 0] > 60
    Image.fromarray(mask).save("mask.png")
    assert huetree("segment photo.png --mask mask.png --labels labels.png") == 0
    assert np.array_equal(ht.read("labels.png") > 0, mask)


def test_four_bands_without_alpha_stay_four_bands():
    bands = (noise(20, 30, 4) * 3).astype(np.uint16)
    tifffile.imwrite("bands.tif", bands, photometric="minisblack", planarconfig="contig")
    assert huetree("segment bands.tif -n 5") == 0
    assert ht.segment("bands-5-regions.tif").cut(1).labels.all()
    assert huetree("segment bands.tif -o bands.png") == 2


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("missing.png", 1, "missing.png"),
        (".", 1, "directory"),
        ("photo.png -o out.jpg", 2, "use PNG"),
        ("photo.png --labels out.webp", 2, "PNG or TIFF"),
        ("photo.png -n 70000 -o out.png --labels labels.png", 2, "use TIFF"),
        ("photo.png -o out.png --labels out.png", 2, "same name"),
        ("photo.png --curve curve.jpg", 2, ".svg"),
        ("photo.png --table table.xlsx", 2, ".csv"),
        ("photo.png --refine --linkage linkage.csv", 2, "leave out --refine"),
        ("photo.png -n 0", 2, "at least 1"),
        ("photo.png --smoothness -1", 2, "smoothness"),
        ("photo.png --max-sigma nan", 2, "max-sigma"),
        ("photo.png --max-pixels 100", 1, "limit"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_file(folder, capsys, line, status, words):
    assert huetree(f"segment {line}") == status
    (message,) = capsys.readouterr().err.splitlines()
    assert words in message
    assert [path.name for path in folder.iterdir()] == ["photo.png"]


def test_the_curve_and_the_linkage_are_written_as_data():
    assert huetree("segment photo.png -n 20 --curve curve.csv --linkage linkage.csv") == 0
    tree = ht.segment(coffee())
    curve = np.loadtxt("curve.csv", delimiter=",", skiprows=1)
    assert curve[19] == pytest.approx([20, tree.sigma(20)])
    assert np.loadtxt("linkage.csv", delimiter=",") == pytest.approx(tree.linkage(20))
    assert huetree("segment photo.png --curve curve.png") == 0
    assert ht.read("curve.png").std() > 0


def test_cluster_names_its_own_output_and_refines_on_request():
    assert huetree("cluster photo.png --superpixels 50 --refine") == 0
    expected = ht.cluster(coffee(), superpixels=50).cut(12, refine=True)
    assert np.array_equal(ht.read("photo-12-clusters.png"), expected)


@pytest.mark.parametrize("line", ["segment -n 5", "cluster -n 5", "poster"])
def test_a_folder_takes_the_derived_name(huetree, line):
    assert huetree(f"{line} photo.png -o new/").status == 0
    assert [path.name[:6] for path in Path("new").iterdir()] == ["photo-"]


@pytest.mark.parametrize("output", ["--html photo.png", "--tree photo.png", "--html page/"])
def test_an_output_needs_a_name_of_its_kind(huetree, output):
    before = Path("photo.png").read_bytes()
    assert huetree(f"segment photo.png {output} --force").status != 0
    assert [path.read_bytes() for path in Path().iterdir()] == [before]
