import csv
import io
import json

import pytest
from browser import needs_chromium, visit
from pictures import photo
from PIL import Image

import huetree as ht
from huetree.cli import main

NAME = '=1+1 <b>"it\'s" <!--<script>.png'
LOOK = """Promise.resolve().then(() => {
  byId("size").selectedIndex = 1;
  byId("size").dispatchEvent(new Event("change"));
  const count = (query) => document.querySelectorAll(query).length;
  const dots = byId("cloud").getContext("2d").getImageData(0, 0, 960, 720).data;
  return {
    name: byId("image").options[0].text,
    captions: [...document.querySelectorAll("figcaption")].map((each) => each.textContent),
    counts: [count("#table tr"), count("svg"), count("circle")],
    cloud: new Set(new Uint32Array(dots.buffer)).size,
  };
})"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(photo()).save(NAME)


def test_the_table_has_every_method(capsys):
    assert main(["compare", NAME, "-n", "4"]) == 0
    names = [line.split()[0] for line in capsys.readouterr().out.splitlines()[1:]]
    assert set(names) == {"auto-rgb", *ht.methods.METHODS}


def test_csv_keeps_a_name_from_being_a_formula(capsys):
    assert main(["compare", NAME, "-n", "4,8", "--methods", "kmeans:init=cube", "--csv", "-"]) == 0
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    expected = ht.compare(photo(), ht.methods.KMeans(init="cube"), [4, 8])
    assert [row["image"] for row in rows] == ["'" + NAME] * 2
    assert [float(row["mse"]) for row in rows] == [row["mse"] for row in expected]


def test_json_goes_on_past_a_bad_file_and_has_no_infinity(capsys):
    Image.new("RGB", (4, 4)).save("plain.png")
    assert (
        main(["compare", "missing.png", "plain.png", "-n", "4", "--methods", "auto", "--json"]) == 1
    )
    [row] = json.loads(capsys.readouterr().out)
    assert (row["image"], row["mse"], row["psnr"]) == ("plain.png", 0, None)


@pytest.mark.parametrize("methods", ["magic", "kmeans:speed=3", "kmeans:metric=7", "som:rate=fast"])
def test_a_bad_method_is_bad_usage(methods):
    assert main(["compare", NAME, "--methods", methods]) == 2


@needs_chromium
def test_the_page_shows_results_plots_and_the_cloud(tmp_path):
    line = ["compare", str(tmp_path / NAME), "-n", "4,8", "--methods", "octree,som"]
    assert main([*line, "--html", "page.html"]) == 0
    assert str(tmp_path) not in (tmp_path / "page.html").read_text(encoding="utf-8")
    seen = visit(tmp_path / "page.html", LOOK)
    assert seen["name"] == NAME
    assert [caption.split()[0] for caption in seen["captions"]] == ["original", "octree", "som"]
    assert seen["captions"][1].endswith("8 colours")
    assert seen["counts"] == [4, 3, 12]
    assert seen["cloud"] > 500
