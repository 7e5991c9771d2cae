"""The explorer page, used in Chromium as a person would."""

import io
import shlex
from pathlib import Path

import numpy as np
import pytest
from browser import PHONE
from PIL import Image
from region_twins import coffee

import huetree as ht
from huetree.cli import main
from huetree.reports import explorer
from huetree.reports.nested_regions import nested_regions

NAME = '-<b>it\'s  "a"\N{NO-BREAK SPACE}$photo & <!--<script>.png'
PHOTO = coffee()[::4, ::4]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PHOTO).save("photo.png")


def page_of(*words):
    assert main([*words, "--html", "page.html", "--force"]) == 0
    return "page.html"


def true_pixels(tab, shape):
    """The whole image, as the page shows it at 100%."""
    tab.focus("#picture")
    tab.keys("0", "1", "Tab")
    screen = tab.picture()
    top, left = (
        (outer - inner + 1) // 2 for outer, inner in zip(screen.shape, shape, strict=False)
    )
    return screen[top : top + shape[0], left : left + shape[1]]


def copied(tab, button):
    tab.press(button, "Enter")
    return tab.evaluate("navigator.clipboard.readText()")


@pytest.mark.parametrize(
    ("build", "options"),
    [
        (ht.segment, {"space": "lab", "smoothness": 1, "spacing": (2, 0.5)}),
        (ht.segment, {"band_weights": (1, 5, 0.2)}),
        (ht.segment, {"criterion": "objects"}),
        (ht.cluster, {}),
    ],
)
def test_pooled_figures_are_those_of_each_cut(build, options):
    tree = build(PHOTO, mask=np.tile(np.arange(150) != 20, (100, 1)), **options)
    nested = nested_regions(tree, tree.cut(300), PHOTO)
    for count in (tree.min_count, 3, 37, 299, 300):
        rows = (nested.levels[:, 0] <= count) & (count <= nested.levels[:, 1])
        table = tree.cut(count).table()
        assert ["label", *nested.table] == list(table)
        for name, column in nested.table.items():
            assert column[rows] == pytest.approx(table[name], rel=1e-9, abs=1e-9), name


@pytest.mark.parametrize(
    "line",
    ["segment --smoothness 0.5 --spacing 2,3 --band-weights 1,2,3", "cluster --superpixels none"],
)
def test_the_page_shows_the_cut_that_its_command_exports(open_page, line):
    mask = np.tile(np.arange(150) != 20, (100, 1))
    Image.fromarray(PHOTO).save(NAME)
    Path("masks").mkdir()
    Image.fromarray(mask).save(f"masks/{NAME}")
    tab = open_page(page_of(*line.split(), f"./{NAME}", "--mask", f"masks/{NAME}"))
    assert tab.text_content("h1") == NAME
    for count in (5, 37):
        tab.fill("#count", str(count))
        tab.keys("Enter")
        words = shlex.split(copied(tab, "#copy"))
        assert main([*words[1:], "--table", f"{count}.csv", "--labels", f"{count}.png"]) == 0
        shown = true_pixels(tab, mask.shape)
        assert np.array_equal(shown[..., 3] == 255, mask)
        assert np.array_equal(shown[mask][:, :3], ht.read(words[-1])[mask][:, :3])

    tab.click("#command")
    tab.keys("Control+c")
    assert shlex.split(tab.evaluate("navigator.clipboard.readText()")) == words

    tab.press("#picture", "Enter")
    table = np.genfromtxt("37.csv", delimiter=",", names=True)
    row = table[ht.read("37.png")[50, 75] - 1]
    figures = np.genfromtxt(io.StringIO(copied(tab, "#copy-figures")), delimiter=",", names=True)
    assert figures.dtype.names == table.dtype.names
    assert figures.tolist() == pytest.approx(row.tolist(), rel=1e-8)
    assert tab.text_content("#spread") == f"{row['spread']:.6g}"


def test_transparency_is_that_of_the_export(open_page):
    alpha = np.tile(np.minimum(np.arange(150) * 8, 255).astype(np.uint8), (100, 1))
    Image.fromarray(np.dstack([PHOTO, alpha])).save("soft.png")
    tab = open_page(page_of("segment", "soft.png", "-n", "3", "-o", "out.png"))
    assert np.array_equal(true_pixels(tab, alpha.shape)[..., 3], ht.read("out.png")[..., 3])


def test_a_large_image_has_every_pixel_and_is_averaged_when_it_fits(open_page):
    stripes = np.tile(np.uint8([0, 200]), (1100, 1000))
    Path("page.html").write_text(explorer.explorer_page(ht.cluster(stripes)), encoding="utf-8")
    tab = open_page("page.html")
    tab.select_option("#view", "original")
    assert set(tab.picture()[400, 50:-50, 0]) == {100}
    tab.click("#actual")
    tab.wait_for_function("document.getElementById('scale').value == '100%'")
    assert set(np.abs(np.diff(tab.picture()[400, :, 0].astype(int)))) == {200}


def test_the_mouse_zooms_about_the_pointer_pans_and_pins(open_page):
    tab = open_page(page_of("segment", "photo.png", "-n", "20"))
    tab.mouse.move(300, 300)
    label, scale = tab.text_content("#label"), tab.text_content("#scale")
    tab.mouse.wheel(0, -100)
    tab.wait_for_function("(old) => document.getElementById('scale').value != old", arg=scale)
    before = tab.picture()
    tab.mouse.down()
    tab.mouse.move(340, 310, steps=2)
    tab.mouse.up()
    assert np.array_equal(tab.picture()[110:400, 140:400], before[100:390, 100:360])
    assert tab.is_disabled("#unpin")
    tab.mouse.click(340, 310)
    tab.mouse.move(700, 600)
    assert tab.text_content("#label") == label != ""


def test_the_keyboard_alone_will_do_and_back_returns_to_the_same_cut(open_page, tmp_path):
    tab = open_page(page_of("segment", "photo.png", "-n", "1"))
    tab.tab_to("#slider")
    counts = []
    for key in ("ArrowRight", "ArrowUp", "End", "ArrowLeft", "Home", "Shift+ArrowRight"):
        tab.keys(key)
        counts.append(int(tab.input_value("#count")))
    assert counts == [2, 3, 4000, 3999, 1, 11]
    tab.tab_to("#picture")
    tab.keys("1", "+", "ArrowLeft", "Shift+ArrowDown", "Enter")
    label = str(ht.segment(PHOTO).cut(11).labels[51, 55])
    assert (tab.text_content("#scale"), tab.text_content("#label")) == ("200%", label)
    tab.leave_and_come_back(tmp_path)
    assert (tab.input_value("#count"), tab.text_content("#label")) == ("11", label)
    assert " -n 11 " in tab.text_content("#command")
    tab.keys("Escape")
    assert tab.text_content("#label") == ""


def test_a_phone_shows_the_figures_with_the_picture_and_pinches(open_page):
    tab = open_page(page_of("segment", "photo.png", "-n", "9000"), **PHONE, color_scheme="dark")
    assert "not your cut of 9,000 regions" in tab.text_content("header .notice")
    assert tab.fits_a_phone_in_the_dark()
    tab.tap("#picture")
    assert tab.text_content("#area").endswith(("pixel", "pixels"))
    assert tab.is_in_view("#picture") and tab.is_in_view("#figures")
    tab.tap("#actual")
    touch = tab.context.new_cdp_session(tab.page)
    for kind, reach in (("touchStart", 20), ("touchMove", 40), ("touchMove", 60)):
        fingers = [{"x": 180 + side * reach, "y": 250} for side in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    tab.wait_for_function("document.getElementById('scale').value == '300%'")


def test_the_page_says_what_it_cannot_show(monkeypatch):
    tree = ht.segment(PHOTO)
    assert "not your cut" not in explorer.explorer_page(tree)
    refined = Path(page_of("segment", "photo.png", "--refine")).read_text(encoding="utf-8")
    assert "not your cut with --refine" in refined
    monkeypatch.setattr(explorer, "MOST_PIXELS", 10_000)
    assert "up to 10,000 pixels, so this one has 1 in 2" in explorer.explorer_page(tree)


def test_the_page_holds_neither_masked_pixels_nor_folders(tmp_path):
    folder, mask = tmp_path / "patient-17", np.arange(60) < np.full((40, 1), 30)
    folder.mkdir()
    Image.fromarray(mask).save(folder / "mask.png")
    pages = []
    for hidden in (coffee()[:40, :60], 7):
        image = np.where(mask[..., None], coffee()[100:140, 200:260], hidden)
        Image.fromarray(image).save(folder / "scan.png")
        words = [folder / "scan.png", "--mask", folder / "mask.png", "--html", tmp_path / "a.html"]
        assert main(["segment", "--force", *map(str, words)]) == 0
        pages.append((tmp_path / "a.html").read_text(encoding="utf-8"))
    assert pages[0] == pages[1]
    assert "patient" not in pages[0]
