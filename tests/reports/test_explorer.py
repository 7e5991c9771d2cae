import shlex

import numpy as np
import pytest
from browser import needs_chromium, visit
from PIL import Image
from region_twins import coffee

import huetree as ht
from huetree.cli import main

NAME = '-<b>it\'s "a" $photo & <!--<script>.png'
# Use the page as a person would, and report what it then shows.
VISIT = """
ready.then(() => {
  const set = (id, value, event) => {
    element(id).value = value;
    element(id).dispatchEvent(new Event(event));
  };
  const picture = () => [...context.getImageData(0, 0, canvas.width, canvas.height).data];
  const seen = {};
  set("slider", 1, "input");
  seen.most = element("count").value;
  set("count", 37, "change");
  seen.means = picture();
  set("view", "boundaries", "change");
  seen.boundaries = picture();
  const box = canvas.getBoundingClientRect();
  const place = (x, y) => ({
    clientX: box.left + (box.width * x) / canvas.width,
    clientY: box.top + (box.height * y) / canvas.height,
  });
  canvas.dispatchEvent(new PointerEvent("pointermove", place(70.5, 40.5)));
  for (const id of ["label", "area", "mean", "spread", "box", "sigma", "command"]) {
    seen[id] = element(id).textContent;
  }
  seen.title = document.querySelector("h1").textContent;
  return seen;
})"""


@needs_chromium
@pytest.mark.parametrize("line", ["segment --smoothness 0.5", "cluster --superpixels none"])
def test_the_page_shows_the_cut_that_its_command_exports(tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    image, mask = coffee()[::4, ::4], np.ones((100, 150), bool)
    mask[:, 20] = False
    Image.fromarray(image).save(NAME)
    Image.fromarray(mask).save("mask.png")
    assert main([*line.split(), f"./{NAME}", "--mask", "mask.png", "--html", "page.html"]) == 0
    assert "://" not in (tmp_path / "page.html").read_text(encoding="utf-8")

    seen = visit(tmp_path / "page.html", VISIT)
    assert main([*shlex.split(seen["command"])[1:], "--labels", "labels.png"]) == 0
    if line.startswith("segment"):
        regions = ht.segment(image, mask=mask, smoothness=0.5).cut(37)
    else:
        regions = ht.cluster(image, mask=mask, superpixels=None).cut(37)
    assert np.array_equal(ht.read("labels.png"), regions.labels)
    assert seen["title"] == NAME
    assert int(seen["most"]) >= 4000
    assert float(seen["sigma"]) == pytest.approx(regions.sigma, rel=1e-3)

    means, boundaries = (np.reshape(seen[view], (100, 150, 4)) for view in ("means", "boundaries"))
    assert np.abs(means[..., :3] - regions.to_array())[mask].max() <= 1
    assert np.array_equal(boundaries[mask][:, :3], regions.overlay()[mask])

    row = {name: column[regions.labels[40, 70] - 1] for name, column in regions.table().items()}
    assert (seen["label"], seen["area"]) == (str(row["label"]), f"{row['area']:,} pixels")
    assert seen["box"] == "[{top}:{bottom}, {left}:{right}]".format(**row)
    assert float(seen["mean"].split(";")[1]) == pytest.approx(row["mean_1"], rel=1e-3)
    assert float(seen["spread"]) == pytest.approx(row["spread"], rel=1e-3)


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
