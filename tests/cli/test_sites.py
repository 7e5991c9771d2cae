"""Folders as they really are: with links, private files and scripts."""

import io
import stat
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from samples import saved, scene

import huetree as ht

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs links and permissions")


@pytest.fixture
def site(huetree):
    Path("site/v2").mkdir(parents=True)
    Path("site/v2/index.html").write_text("text")
    Path("photo.png").rename("site/v2/photo.png")
    Path("site/latest").symlink_to("v2")


def test_a_folder_is_written_under_each_of_its_names(huetree, site):
    assert huetree("shrink site -o out").status == 0
    assert sorted(path.parent.name for path in Path("out").glob("*/index.html")) == ["latest", "v2"]


@pytest.mark.parametrize("mode", [0o600, 0o700])
def test_permissions_are_kept(huetree, site, mode):
    Path("site/v2/index.html").chmod(mode)
    huetree("shrink site -o out")
    assert stat.S_IMODE(Path("out/v2/index.html").stat().st_mode) == mode


def test_in_place_leaves_unchanged_files_alone(huetree, site):
    before = [Path("site/v2", name).stat() for name in ("index.html", "photo.png")]
    assert huetree("shrink site -o site --force").status == 0
    assert Path("site/v2/index.html").stat().st_ino == before[0].st_ino
    assert Path("site/v2/photo.png").stat().st_size < before[1].st_size


def test_in_place_does_not_follow_a_link_out(huetree):
    Path("site").mkdir()
    Path("site/away.png").symlink_to("../photo.png")
    before = Path("photo.png").read_bytes()
    assert huetree("shrink site -o site --force").status == 1
    assert Path("photo.png").read_bytes() == before


@pytest.mark.parametrize("format", ["jpeg", "webp"])
def test_an_orientation_in_xmp_stays_and_the_rest_goes(format):
    xmp = b'<x:xmpmeta tiff:Orientation="6">' + b"Secret " * 50 + b"</x:xmpmeta>"
    before = saved(Image.fromarray(scene()), format, xmp=xmp)
    after = ht.shrink(io.BytesIO(before))
    assert b"Secret" not in after
    assert np.array_equal(ht.read(io.BytesIO(after)), ht.read(io.BytesIO(before)))
