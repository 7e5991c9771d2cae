"""The comparison page, used in Chromium as a person would."""

import io
from pathlib import Path

import numpy as np
import pytest
from browser import PHONE
from pictures import photo, soft_disc
from PIL import Image

import huetree as ht
from huetree.cli import main
from huetree.reports import comparison

NAME = '=1+1 <b>"it\'s" <!--<script>.png'
IMAGES = {"cats": photo(), "dogs": photo()[::-1, :, ::-1]}


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    for name, image in IMAGES.items():
        (folder / name).mkdir()
        Image.fromarray(image).save(folder / name / NAME)
    line = ["compare", *(str(folder / name) for name in IMAGES), "-n", "4,8"]
    assert main([*line, "--methods", "octree,auto,som", "--html", str(folder / "page.html")]) == 0
    assert folder.name not in (folder / "page.html").read_text(encoding="utf-8")
    return folder / "page.html"


def opaque_part(screen):
    seen = screen[..., 3] > 0
    return screen[seen.any(axis=1)][:, seen.any(axis=0), :3]


def pair(tab):
    """The two pictures that stand side by side, at true pixels."""
    tab.click("#actual")
    left, right = np.hsplit(tab.picture(), 2)
    return opaque_part(left[:, :-1]), opaque_part(right[:, 1:])


def column(tab, number, table="table"):
    return tab.locator(f"#{table} tbody tr > :nth-child({number})").all_text_contents()


def test_any_two_results_show_at_true_pixels_by_keyboard_alone(open_page, page):
    tab = open_page(page)
    for menu in ("#a", "#b", "#b-size"):
        tab.tab_to(menu)
        tab.keys("ArrowDown")
    a = np.asarray(ht.quantize(photo(), 4, method="octree"))
    b = np.asarray(ht.quantize(photo(), 8))
    assert all(map(np.array_equal, pair(tab), (a, b)))

    tab.tab_to("#layout")
    tab.keys("ArrowDown")
    tab.tab_to("#wipe")
    middle = a.shape[1] // 2
    wiped = tab.picture()
    wiped = opaque_part(wiped[wiped[..., 3].sum(axis=1) > 2 * 255])
    assert np.array_equal(wiped[:, : middle - 2], a[:, : middle - 2])
    assert np.array_equal(wiped[:, middle + 2 :], b[:, middle + 2 :])
    tab.keys("End")
    assert np.array_equal(opaque_part(tab.picture()[:, :-2]), a)

    tab.tab_to('[aria-label="Show som as B"]')
    tab.keys("Enter")
    assert tab.text_content("#b-caption").startswith("B: som")
    tab.tab_to("#cloud")
    before = tab.locator("#cloud").screenshot()
    tab.keys("ArrowLeft")
    assert tab.locator("#cloud").screenshot() != before


def test_tables_follow_the_size_sort_and_mark_the_best(open_page, page):
    tab = open_page(page)
    tab.select_option("#size", "8")
    rows = ht.compare(photo(), ["octree", "auto", "som"], 8)
    assert column(tab, 2) == [f"{row['score']:.1f}" for row in rows]
    tab.press("#table th:has-text('MSE') button", "Enter")
    rows.sort(key=lambda row: row["mse"])
    assert column(tab, 1) == [row["method"] for row in rows]
    tab.keys("Enter")
    assert column(tab, 1) == [row["method"] for row in rows[::-1]]
    assert column(tab, 5, "means") == sorted(column(tab, 5, "means"), key=float, reverse=True)
    best = [f"{max(row['score'] for row in rows):.1f}", f"{rows[0]['mse']:.2f}"]
    assert [tab.text_content(f"#table td:nth-child({at}) mark") for at in (2, 5)] == best
    assert tab.locator("#table td:nth-child(5) mark").count() == 1
    assert {"score", "MSE", "Q", "auto-rgb"} <= set(tab.locator("dt").all_text_contents())
    assert tab.locator("#plots circle").count() == 4 * 3 * 2


def test_after_back_the_menus_name_what_is_shown(open_page, page):
    tab = open_page(page)
    assert tab.locator("#image option").all_text_contents() == [f"cats/{NAME}", f"dogs/{NAME}"]
    tab.select_option("#image", index=1)
    tab.select_option("#size", "8")
    tab.leave_and_come_back(page.parent)
    assert (tab.input_value("#image"), tab.input_value("#size")) == ("1", "8")
    expected = IMAGES["dogs"], ht.quantize(IMAGES["dogs"], 8, method="octree")
    assert all(map(np.array_equal, pair(tab), expected))


def test_a_phone_in_the_dark_is_told_which_methods_were_left_out(open_page, tmp_path):
    with pytest.warns(UserWarning, match="left out"):
        ht.compare([photo(16), soft_disc()], colors=4, html=tmp_path / "page.html")
    tab = open_page(tmp_path / "page.html", **PHONE, color_scheme="dark")
    assert tab.fits_a_phone_in_the_dark()
    assert tab.is_in_view("#a") and tab.is_in_view("#picture")
    tab.select_option("#b", "som")
    tab.select_option("#image", index=1)
    assert tab.inner_text("#left-out").startswith("kmeans, ")
    assert (tab.input_value("#b"), column(tab, 1)) == ("auto", ["auto", "auto-rgb"])


@pytest.mark.parametrize("limit", [None, 200 * 200])
def test_dither_is_averaged_in_a_thumbnail(open_page, tmp_path, monkeypatch, limit):
    checks = (np.indices((800, 1200)).sum(axis=0) % 2 * 200).astype(np.uint8)
    if limit:
        monkeypatch.setattr(comparison, "MOST_PIXELS", limit)
    ht.compare(np.full_like(checks, 100), lambda *_: checks, 2, html=tmp_path / "page.html")
    tab = open_page(tmp_path / "page.html")
    thumbnail = Image.open(io.BytesIO(tab.locator("figure img").last.screenshot()))
    assert np.abs(np.asarray(thumbnail)[9:-9, 9:-9, :3] - 100.0).max() <= 2
    assert set(np.unique(pair(tab)[1])) == {0, 200}
    assert tab.is_visible("#cropped") == bool(limit)


def test_the_colours_under_transparent_pixels_stay_out(tmp_path, monkeypatch):
    monkeypatch.setattr("huetree.jobs.compare.time.perf_counter", lambda: 0.0)
    alpha = soft_disc()[..., 3:]
    for hidden in (0, 77):
        image = np.dstack([np.where(alpha, soft_disc()[..., :3], np.uint8(hidden)), alpha])
        ht.compare(image, "auto", 4, html=tmp_path / f"{hidden}.html")
    assert len({path.read_bytes() for path in Path(tmp_path).iterdir()}) == 1
