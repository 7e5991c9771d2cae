"""The examples of the manual and of the docstrings run, and its links lead somewhere."""

import doctest
import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import tifffile
from pictures import photo, soft_disc
from PIL import Image

import huetree as ht
from huetree.cli import COMMANDS, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts)
    for path in sorted((ROOT / "src").rglob("*.py"))
    if ">>>" in path.read_text(encoding="utf-8")
]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def examples(tmp_path, monkeypatch):
    """A folder with the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "docs/images/coffee.png", tmp_path)
    for folder in ("photos", "sprites", "site"):
        Path(folder).mkdir()
        Image.fromarray(soft_disc() if folder == "sprites" else photo()).save(f"{folder}/one.png")
    for name in ("photo.jpg", "logo.png", "chart.png", "scan.tif", "scene.tif"):
        Image.fromarray(photo()).save(name)
    first, *rest = (Image.fromarray(np.roll(photo(), shift, axis=0)) for shift in (0, 9))
    for name in ("clip.gif", "clip.png"):
        first.save(name, save_all=True, append_images=rest, duration=50)
    for name in ("e-paper.gpl", "inks.gpl"):
        ht.Palette(["#000000", "#ffffff", "#ff0000"]).save(name)
    tifffile.imwrite("stack.tif", np.moveaxis(photo(), 2, 0), imagej=True, metadata={"axes": "ZYX"})
    da.from_array(photo(), chunks=64).to_zarr("slide.zarr")


@pytest.mark.usefixtures("examples")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page):
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("huetree"):
            assert main([*shlex.split(line, comments=True)[1:], "--force"]) == 0, line
    exec("\n".join(blocks(page, "python")), {"__name__": __name__})


@pytest.mark.usefixtures("examples")
@pytest.mark.filterwarnings("ignore:.*colours score")
def test_the_calls_for_those_who_switch_run():
    image, markers = Image.fromarray(photo()), np.zeros(photo().shape[:2], np.uint8)
    markers[0, 0], markers[-1, -1] = 1, 2
    names = {"ht": ht, "Image": Image, "image": image, "inks": image.quantize(4)}
    names |= {"frames": [image] * 2, "volume": photo().T, "grey": photo()[..., 1]}
    names |= {"markers": markers, "regions": ht.segment(image).cut(9)}
    shutil.copytree("photos", "frames")
    shutil.copy("clip.gif", "clip.mp4")
    calls = re.findall(r" \| `([^`]*)`", (ROOT / "docs/switching.md").read_text("utf-8"))
    for call in calls:
        if not call.startswith("huetree"):
            eval(call, names)
        elif " - " not in call:
            assert main([*call.split()[1:], "--force"]) == 0, call
    assert len(calls) > 30


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert heading in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in titles
            ]


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_of_docstrings_hold(name):
    results = doctest.testmod(import_module(name))
    assert results.attempted > 0
    assert results.failed == 0


def test_the_references_name_everything():
    calls, commands = (
        (ROOT / "docs" / name).read_text("utf-8") for name in ("api.md", "commands.md")
    )
    assert [name for name in ht.__all__ if f"`{name}" not in calls] == []
    assert [name for name in COMMANDS if f"huetree {name}" not in commands] == []
