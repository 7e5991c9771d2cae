"""Folders as they really are: with links, private files and scripts."""

import io
import json
import os
import shutil
import stat
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from samples import exif, png_header_only, saved, scene

import huetree as ht

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs links and permissions")


@pytest.fixture
def site(huetree):
    Path("site/v2").mkdir(parents=True)
    Path("site/v2/index.html").write_text("text")
    Path("photo.png").rename("site/v2/photo.png")
    Path("site/latest").symlink_to("v2")


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def tree(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*"))


def mode_of(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def put(name, content=b"private"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content)


def located():
    return saved(scene(), "jpeg", exif=exif(located=True))


def has_location(path):
    return bool(Image.open(path).getexif().get_ifd(0x8825))


def test_a_folder_is_visited_once_and_its_links_stay_links(huetree, site):
    Path("site/v2/up").symlink_to("..")
    Path("site/whole").symlink_to(Path("site/v2").absolute())
    for flags in ("", "--force"):
        run = huetree(f"shrink site -o out --json {flags}")
        assert (run.status, len(json.loads(run.out))) == (0, 2)
    links = {name: str(Path("out", name).readlink()) for name in ("latest", "whole", "v2/up")}
    assert links == {"latest": "v2", "whole": "v2", "v2/up": ".."}
    assert huetree("quantize site -o few").status == 0
    assert tree("few") == ["v2", "v2/photo.png"]


def test_nothing_hidden_or_outside_is_copied(huetree):
    public = [".htaccess", ".nojekyll", ".well-known/security.txt", "index.html"]
    for name in (*public, ".env", ".ssh/key", ".well-known/.secret", "../elsewhere/key"):
        put(f"site/{name}")
    links = {"file": "../elsewhere/key", "folder": "../elsewhere", "env": ".env", "key": ".ssh/key"}
    for name, target in links.items():
        Path("site", name).symlink_to(target)
    os.mkfifo("site/pipe")
    Path("site/empty").mkdir()
    run = huetree("shrink site -o out")
    assert (run.status, tree("out")) == (0, sorted([*public, ".well-known", "empty"]))
    assert "3 hidden left out; 5 linked or special left out" in run.lines[-1]


@pytest.mark.parametrize("command", ["quantize", "shrink"])
def test_a_link_out_is_followed_only_when_named(huetree, command):
    put("site/own.jpg", located())
    Path("site/away.png").symlink_to("../photo.png")
    assert any("away.png is left out" in line for line in huetree(f"{command} site -o a").lines)
    assert huetree(f"{command} site site/away.png -o b").status == 0
    assert (len(tree("a")), len(tree("b"))) == (1, 2)


def test_a_link_in_the_output_leads_nothing_out_of_it(huetree, site):
    put("other/index.html", b"mine")
    Path("out").mkdir()
    Path("out/v2").symlink_to("../other")
    assert huetree("shrink site -o out --force").status == 1
    assert (tree("other"), Path("other/index.html").read_bytes()) == (["index.html"], b"mine")


@pytest.mark.parametrize("name", ["a.jpg", "a.jpe", "a", "a.jpg.bak"])
def test_location_goes_from_a_copy_and_stays_in_place(huetree, name):
    put(f"site/{name}", located())
    assert "removed" in huetree("shrink site -o out").lines[0]
    huetree("shrink site -o whole --strip none")
    huetree("shrink site -o site --force")
    assert [has_location(f"{top}/{name}") for top in ("out", "whole", "site")] == [
        False,
        True,
        True,
    ]
    huetree("shrink site -o site --force --strip location")
    assert not has_location(f"site/{name}")
    assert huetree("quantize site -o few").status == 0


@pytest.mark.parametrize(
    ("file", "folder"), [(0o600, 0o700), (0o750, 0o750), (0o444, 0o555), (0o664, 0o775)]
)
def test_modes_are_kept(huetree, site, file, folder):
    modes = {"v2/index.html": file, "v2/photo.png": file, "v2": folder, "": folder}
    for name, mode in modes.items():
        Path("site", name).chmod(mode)
    for flags in ("", "--force"):
        assert huetree(f"shrink site -o out {flags}").status == 0
        assert {name: mode_of(f"out/{name}") for name in modes} == modes


def test_a_group_that_cannot_be_kept_gets_no_access(huetree, site, monkeypatch):
    if os.geteuid() != 0:
        pytest.skip("only the superuser can give files away")
    for name, mode in {"v2": 0o750, "v2/index.html": 0o640, "v2/photo.png": 0o666}.items():
        os.chown(f"site/{name}", 1234, 5678)
        Path("site", name).chmod(mode)

    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "chown", refuse)
    assert huetree("shrink site -o out").status == 0
    assert (mode_of("out/v2"), mode_of("out/v2/index.html")) == (0o700, 0o600)
    assert "would change its owner" in huetree("shrink site -o site -fq").lines[0]


def test_results_of_a_private_folder_are_private_but_a_used_folder_keeps_its_mode(huetree, site):
    for name in ("site", "site/v2"):
        Path(name).chmod(0o700)
    put("used/other.txt")
    for output in ("new", "used"):
        huetree(f"quantize site -o {output}")
    assert list(map(mode_of, ["new", "new/v2", "used", "used/v2"])) == [0o700, 0o700, 0o755, 0o700]


@pytest.mark.parametrize(
    "line",
    [
        "quantize -o out/old.png",
        "shrink -o out/old.png",
        "palette -o out/old.png",
        "poster -o out/old.png --layers out",
        "compare -n 4 --methods octree --csv out/old.png --html out/page.html",
        "segment -o out/old.png --tree out/tree.npz --table out/table.csv",
        "cluster -o out/old.png --labels out/labels.png",
    ],
)
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644])
def test_a_result_is_no_more_readable_than_its_input(huetree, line, mode):
    Path("photo.png").chmod(mode)
    put("out/old.png")
    assert huetree(f"{line} photo.png --force").status == 0
    assert set(map(mode_of, Path("out").iterdir())) == {mode}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's extended attributes")
def test_in_place_keeps_mode_owner_and_attributes(huetree):
    path = Path("photo.png")
    try:
        os.setxattr(path, "user.rating", b"5")
    except OSError:
        pytest.skip("the disk has no extended attributes")
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    path.chmod(0o640)
    before = path.stat()
    assert huetree("shrink . -o . --force").status == 0
    after = path.stat()
    assert after.st_size < before.st_size
    assert (after.st_uid, after.st_gid, mode_of(path)) == (before.st_uid, before.st_gid, 0o640)
    assert os.getxattr(path, "user.rating") == b"5"


@pytest.mark.parametrize(
    ("command", "derived"), [("shrink", "photo-small.png"), ("quantize", "photo-256-colors.png")]
)
def test_a_file_that_merely_has_a_derived_name_is_not_replaced(huetree, command, derived):
    assert huetree(f"{command} .").status == huetree(f"{command} . --force").status == 0
    mine = saved(scene(9, 9), "png")
    put(derived, mine)
    run = huetree(f"{command} . --force")
    assert (run.status, Path(derived).read_bytes()) == (1, mine)
    assert "left alone" in run.lines[0]


def test_an_earlier_result_is_replaced_by_another(huetree):
    huetree("quantize .")
    if not hasattr(os, "listxattr") or not os.listxattr("photo-256-colors.png"):
        pytest.skip("the disk has no extended attributes")
    assert huetree("quantize . --force --space rgb").status == 0


def test_what_is_only_copied_is_streamed(huetree):
    size = 32 << 20
    for name, start in {"video.mp4": b"", "huge.png": png_header_only(60_000, 60_000)}.items():
        put(f"site/{name}", start)
        os.truncate(f"site/{name}", size)
    tracemalloc.start()
    run = huetree("shrink site -o out")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert any("huge.png" in line and "over the limit" in line for line in run.lines)
    assert [path.stat().st_size for path in Path("out").iterdir()] == [size, size]
    assert peak < size / 2


@pytest.mark.parametrize("error", [ImportError("needs an extra"), MemoryError(), TypeError("odd")])
def test_a_file_that_cannot_be_shrunk_is_reported_and_copied(huetree, site, monkeypatch, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("huetree.jobs.batches.shrink.shrink_to_file", fail)
    run = huetree("shrink site -o out -q")
    assert (run.status, "photo.png" in run.lines[0], "copied" in run.lines[0]) == (1, True, True)
    assert Path("out/v2/photo.png").read_bytes() == Path("site/v2/photo.png").read_bytes()


@pytest.mark.parametrize("command", ["quantize", "shrink", "palette", "poster", "segment"])
@pytest.mark.parametrize("flags", ["", "--force"])
def test_an_output_that_is_a_loop_of_links_is_one_line(huetree, command, flags):
    Path("loop.png").symlink_to("loop.png")
    run = huetree(f"{command} photo.png -o loop.png {flags}")
    assert (run.status, len(run.lines), "loop.png" in run.lines[0]) == (1, 1, True)


def test_a_raw_file_is_copied_with_a_note(huetree):
    put("site/a.raf", b"FUJIFILMCCD-RAW " + bytes(99))
    run = huetree("shrink site -o out")
    assert (run.status, "raw" in run.lines[0].partition("unchanged")[2]) == (0, True)
    assert huetree("shrink site/a.raf -o b.raf").status == 0
    assert Path("out/a.raf").read_bytes() == Path("site/a.raf").read_bytes()


def test_derived_names_keep_what_a_name_says(huetree):
    shutil.copy("photo.png", "button.9.png")
    huetree("shrink button.9.png")
    huetree("shrink - -o out/", Path("photo.png").read_bytes())
    assert (Path("button-small.9.png").is_file(), tree("out")) == (True, ["input.png"])


def test_in_place_leaves_unchanged_files_alone(huetree, site):
    before = [Path("site/v2", name).stat() for name in ("index.html", "photo.png")]
    assert huetree("shrink site -o site --force").status == 0
    assert Path("site/v2/index.html").stat().st_ino == before[0].st_ino
    assert Path("site/v2/photo.png").stat().st_size < before[1].st_size


def test_in_place_does_not_follow_a_link_out(huetree):
    Path("site").mkdir()
    Path("site/away.png").symlink_to("../photo.png")
    before = Path("photo.png").read_bytes()
    assert "away.png is left out" in "".join(huetree("shrink site -o site --force").lines)
    assert Path("photo.png").read_bytes() == before


@pytest.mark.parametrize("format", ["jpeg", "webp"])
def test_an_orientation_in_xmp_stays_and_the_rest_goes(format):
    xmp = b'<x:xmpmeta tiff:Orientation="6">' + b"Secret " * 50 + b"</x:xmpmeta>"
    before = saved(Image.fromarray(scene()), format, xmp=xmp)
    after = ht.shrink(io.BytesIO(before), strip="all")
    assert b"Secret" not in after
    assert np.array_equal(ht.read(io.BytesIO(after)), ht.read(io.BytesIO(before)))
