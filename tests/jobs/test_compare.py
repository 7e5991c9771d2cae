import os

import numpy as np
import pytest
from pictures import photo, soft_disc
from PIL import Image

import huetree as ht
from huetree.metrics.perceptual_score import perceptual_score


def pillow(pixels, colors):
    return Image.fromarray(pixels).quantize(colors)


def test_a_row_holds_the_measures_of_the_result():
    [row] = ht.compare(photo(), "octree", 9)
    result = ht.quantize(photo(), 9, method="octree")
    assert (row["image"], row["method"], row["colors"], row["used"]) == ("image 1", "octree", 9, 9)
    for name in ("mae", "mse", "psnr", "delta_e"):
        assert row[name] == getattr(ht.metrics, name)(photo(), result)
    assert row["q"] == pytest.approx(ht.metrics.borsotti_q(photo(), result))
    assert row["score"] == perceptual_score(photo(), np.asarray(result))
    assert row["seconds"] > 0


def test_images_by_methods_by_sizes():
    methods = ["auto-rgb", ht.methods.KMeans(metric="l1"), pillow, pillow]
    rows = ht.compare({"a": photo(8), "b": photo(8)[..., 0]}, methods, [4, 8])
    names = ["auto-rgb", "kmeans:metric=l1", "pillow", "pillow #4"]
    expected = [(image, name, size) for image in "ab" for name in names for size in (4, 8)]
    assert [(row["image"], row["method"], row["colors"]) for row in rows] == expected


def test_used_counts_what_the_result_really_has():
    [row] = ht.compare(photo(), lambda pixels, colors: pixels & 0x80, 256)
    assert row["used"] == len(np.unique((photo() & 0x80).reshape(-1, 3), axis=0))


def test_a_function_cannot_spoil_the_image_for_the_next():
    with pytest.raises(ValueError, match="read-only"):
        ht.compare(photo(), lambda pixels, colors: pixels.fill(0), 4)


def test_soft_alpha_is_rounded_only_when_asked():
    with pytest.raises(ValueError, match="binary"):
        ht.compare(soft_disc(), "octree", 8)
    assert ht.compare(soft_disc(), "octree", 8, alpha="binary")[0]["used"] == 8


def test_by_default_soft_alpha_runs_the_methods_that_can():
    with pytest.warns(UserWarning, match="kmeans, .* ward are left out"):
        rows = ht.compare(soft_disc(), colors=8)
    assert [row["method"] for row in rows] == ["auto", "auto-rgb"]


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
def test_a_result_may_have_other_channels_than_the_image(mode):
    [row] = ht.compare(photo()[..., 0], lambda pixels, _: Image.fromarray(pixels).convert(mode), 4)
    assert (row["mse"], row["score"]) == (0, pytest.approx(100))


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_the_page_is_as_private_as_the_most_private_image(tmp_path):
    paths = [tmp_path / f"{number}.png" for number in range(3)]
    for path, mode in zip(paths, (0o644, 0o600, 0o640), strict=True):
        Image.fromarray(photo(8)).save(path)
        path.chmod(mode)
    ht.compare(paths, "octree", 4, html=tmp_path / "page.html")
    assert (tmp_path / "page.html").stat().st_mode & 0o077 == 0


def test_progress_gives_each_run_its_share():
    seen = []
    ht.compare([photo(16)] * 2, ["octree", "popularity"], 4, progress=seen.append)
    assert seen == sorted(seen) and {0, 0.25, 0.5, 0.75, 1} <= set(seen)
