import csv
import io
import json

import pytest
from pictures import photo, soft_disc
from PIL import Image

import huetree as ht
from huetree.cli import main

NAME = '=1+1 <b>"it\'s" <!--<script>.png'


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


@pytest.mark.filterwarnings("default:.*partly transparent")
def test_soft_alpha_leaves_methods_out_and_stays_out_of_their_means(capsys):
    Image.fromarray(soft_disc()).save("disc.png")
    assert main(["compare", "disc.png", NAME, "-n", "4"]) == 0
    said = capsys.readouterr()
    assert "disc.png is partly transparent, so kmeans, " in said.err
    assert "--alpha binary" in said.err
    opaque, soft = (table.splitlines() for table in said.out.split("\n\n"))
    assert (opaque[0], soft[0]) == ("Mean of 1 image", "Mean of 1 partly transparent image")
    assert [line.split()[0] for line in soft[2:]] == ["auto", "auto-rgb"]
    assert f"{ht.compare(photo(), 'auto', 4)[0]['mse']:.2f}" in opaque[2]
