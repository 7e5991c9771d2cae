"""`shrink --in-place` and `--check`, as a repository uses them."""

import io
import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from samples import exif, noise, saved, scene

import huetree as ht
from huetree.jobs.batches import shrink as batch

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="needs links")
GREY = saved(scene()[..., 0], "png", compress_level=0)
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n"


def put(name, content=GREY):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content)


def state():
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in Path().rglob("*")}


def test_a_check_fails_until_the_files_are_shrunk_and_then_nothing_changes(huetree):
    names = ["a/one.png", "b/c/two.png", "b/notes.txt", "a/../a/one.png"]
    for name in names:
        put(name, GREY if name.endswith("png") else b"text")
    before = state()
    run = huetree(["shrink", "--check", "--json", *names])
    assert (run.status, state()) == (1, before)
    assert [each["shrinkable"] for each in json.loads(run.out)] == [True, True, False]
    assert len(huetree(["shrink", "--check", "-q", *names]).lines) == 3

    run = huetree(["shrink", "--in-place", *names])
    assert (run.status, len(run.lines), "1 unchanged" in run.lines[-1]) == (0, 3, True)
    assert Path("a/one.png").read_bytes() == ht.shrink(io.BytesIO(GREY))
    before = state()
    assert huetree("shrink --check --threshold 0 a b").status == 0
    assert (huetree("shrink --in-place a b").status, state()) == (0, before)


def test_a_saving_under_the_threshold_does_not_count(huetree):
    put("a.png")
    saving = 100 - 100 * len(ht.shrink("a.png")) // len(GREY)
    assert huetree(f"shrink a.png --check --threshold {saving - 1}%").status == 1
    assert huetree(f"shrink a.png --check --threshold {saving + 1}").status == 0
    ht.shrink_files("a.png", in_place=True, threshold=saving + 1)
    assert Path("a.png").read_bytes() == GREY


def test_metadata_stays_unless_it_is_to_be_stripped(huetree):
    put("a.jpg", located := saved(noise(99, 99, 3), "jpeg", exif=exif(located=True)))
    assert huetree("shrink a.jpg --check").status == huetree("shrink a.jpg --in-place").status == 0
    assert Path("a.jpg").read_bytes() == located
    flags = "--strip location --threshold 90"
    runs = [huetree(f"shrink a.jpg {flags} --{mode}") for mode in ("check", "in-place", "check")]
    assert [run.status for run in runs] == [1, 0, 0]


@pytest.mark.parametrize(
    "flags",
    ["--check -o out", "--check --in-place", "--check -f", "--in-place -o out", "--threshold 1"],
)
def test_options_that_contradict_are_refused(huetree, flags):
    before = state()
    assert (huetree(f"shrink photo.png {flags}").status, state()) == (2, before)


def test_a_pipe_can_be_checked_but_not_replaced(huetree):
    assert huetree("shrink - --check --json", GREY).status == 1
    assert huetree("shrink - --in-place", GREY).status == 2


@pytest.mark.parametrize("mode", ["--check", "--in-place"])
def test_a_pointer_is_counted_but_a_broken_or_missing_image_fails(huetree, mode):
    put("site/large.png", POINTER)
    run = huetree(f"shrink site {mode}")
    assert (run.status, "1 not fetched from Git LFS" in run.lines[-1]) == (0, True)
    assert "git lfs pull" in huetree("shrink site -o out").lines[0]
    put("broken.png", GREY[:99])
    for name in ("broken.png", "missing.png", "missing.txt"):
        run = huetree(f"shrink {name} {mode}")
        assert (run.status, name in run.lines[0]) == (1, True)


def test_a_read_only_file_needs_force(huetree):
    put("a.png")
    Path("a.png").chmod(0o444)
    run = huetree("shrink a.png --in-place")
    assert (run.status, "--force" in run.lines[0], Path("a.png").read_bytes()) == (1, True, GREY)
    assert huetree("shrink a.png -f --in-place").status == 0
    assert huetree("shrink a.png --in-place").status == 0
    assert not Path("a.png").stat().st_mode & 0o222


@needs_links
def test_links_stay_and_lead_to_nothing_that_is_left_out(huetree):
    for name in ("site/own.png", "site/vendor/theirs.png", "named.png"):
        put(name)
    shutil.move("photo.png", "button.9.png")
    pixels = ht.read("button.9.png")
    links = {"site/a.png": "own.png", "site/b.png": "vendor/theirs.png", "c.png": "named.png"}
    links |= {"d.png": "button.9.png", "e.png": "site/vendor/theirs.png", "f": "site/vendor"}
    for name, target in links.items():
        Path(name).symlink_to(target)
    os.link("site/own.png", "store.png")
    named = "site d.png c.png e.png f/theirs.png named.png"
    assert huetree(f"shrink {named} --in-place --exclude vendor").status == 0
    assert {name: str(Path(name).readlink()) for name in links} == links
    names = "site/a.png", "c.png", "site/b.png", "store.png"
    assert [Path(name).read_bytes() == GREY for name in names] == [False, False, True, True]
    assert np.array_equal(ht.read("button.9.png"), pixels)


def test_a_file_that_is_saved_meanwhile_is_not_replaced(huetree, monkeypatch):
    def while_saving(*args, shrink=batch.shrink_to_file, **options):
        result = shrink(*args, **options)
        put("a.png", b"newer")
        return result

    put("a.png")
    monkeypatch.setattr(batch, "shrink_to_file", while_saving)
    assert (huetree("shrink a.png --in-place").status, Path("a.png").read_bytes()) == (1, b"newer")


@pytest.mark.parametrize(
    ("name", "derived"),
    [
        ("icon@2x.png", "icon-small@2x.png"),
        ("icon@1.5x.png", "icon-small@1.5x.png"),
        ("icon@2x~ipad.png", "icon-small@2x~ipad.png"),
        ("icon@3x.9.png", "icon-small@3x.9.png"),
        ("me@2xl.png", "me@2xl-small.png"),
        ("@2x.png", "@2x-small.png"),
    ],
)
def test_a_derived_name_keeps_its_marks_last(huetree, name, derived):
    put(name)
    assert ht.shrink_files(name)[0].output == derived


def test_every_command_keeps_the_scale_last(huetree):
    put("a@2x.png", saved(scene(16, 16), "png"))
    for command in ("quantize -n 4", "poster --format svg", "segment -n 4"):
        huetree(f"{command} a@2x.png")
    names = {path.name for path in Path().glob("a-*")}
    assert names == {"a-4-colors@2x.png", "a-poster@2x.svg", "a-4-regions@2x.png"}


@settings(max_examples=16)
@given(
    st.sampled_from(["png", "gif", "webp"]),
    st.sampled_from(["RGB", "RGBA", "L", "P"]),
    st.lists(st.integers(0, 9), min_size=1, max_size=4),
    st.sampled_from([30, 80, 100]),
)
def test_a_second_run_changes_nothing(format, mode, shifts, quality):
    frames = np.repeat(np.dstack([scene(20, 32), noise(20, 32) | 127])[None], len(shifts), axis=0)
    for frame, shift in zip(frames, shifts, strict=True):
        frame[shift:, 12:] += np.uint8([shift, 0, shift, 0])
    first, *rest = (Image.fromarray(frame).convert(mode) for frame in frames)
    data = saved(first, format, save_all=True, append_images=rest, lossless=True)
    once = ht.shrink(io.BytesIO(data), quality=quality)
    assert ht.shrink(io.BytesIO(once), quality=quality) == once


@pytest.mark.parametrize("length", [1, 4])
def test_a_gif_of_several_scenes_is_reduced_only_once(length):
    grain = noise(2 * length, 160, 160, 3) // 6
    grain[length:] += np.uint8([200, 120, 0])
    first, *rest = map(Image.fromarray, grain)
    data = saved(first, "gif", save_all=True, append_images=rest)
    once = ht.shrink(io.BytesIO(data), quality=40)
    assert once.how == "palette"
    assert ht.shrink(io.BytesIO(once), quality=10) == once
