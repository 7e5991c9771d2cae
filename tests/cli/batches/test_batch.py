import json
import shutil
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from samples import saved, scene, shown

from huetree.jobs.batches import quantize_job
from huetree.jobs.batches.running import runner


def tree(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*.*"))


@pytest.fixture
def site(huetree):
    Path("site/deep").mkdir(parents=True)
    for name in ("a.png", "deep/a.PNG", "deep/b c.jpg", ".hidden.png"):
        shutil.copy("photo.png", Path("site", name))
    Path("site/notes.txt").write_text("P1 bugs come first")


def test_the_input_alone_writes_beside_it_once(huetree):
    first = huetree("quantize photo.png")
    assert (first.status, first.out, len(first.lines)) == (0, b"", 1)
    Path("photo-256-colors.png").write_bytes(b"mine")
    second = huetree("quantize photo.png")
    assert (second.status, "--force" in second.lines[0]) == (1, True)
    assert Path("photo-256-colors.png").read_bytes() == b"mine"
    assert huetree("quantize photo.png --force").status == 0
    assert Path("photo-256-colors.png").read_bytes() != b"mine"


def test_a_folder_keeps_its_shape(huetree, site):
    assert huetree("quantize site -o site/out").status == 0
    assert huetree("quantize site -o site/out --force").status == 0
    assert tree("site/out") == ["a.png", "deep/a.png", "deep/b c.png"]


def test_a_second_run_skips_the_results_of_the_first(huetree, site):
    huetree("quantize site")
    before = tree("site")
    assert huetree("quantize site --force").status == 0
    assert tree("site") == before


def test_a_batch_goes_on_past_bad_files(huetree, site):
    Path("site/0.png").write_bytes(b"")
    run = huetree("quantize site gone.png -o out --json")
    assert run.status == 1
    assert ["error" in record for record in json.loads(run.out)] == [
        True,
        False,
        False,
        False,
        True,
    ]
    assert len(tree("out")) == 3


def test_a_batch_goes_on_past_an_empty_folder(huetree):
    Path("void").mkdir()
    run = huetree("quantize void photo.png -o out")
    assert (run.status, tree("out")) == (1, ["photo.png"])
    assert "huetree: void: the folder holds no images" in run.lines


def test_two_inputs_never_share_an_output(huetree):
    Path("photo.jpg").write_bytes(saved(scene(8, 8), "jpeg"))
    run = huetree("quantize photo.png photo.jpg -o out --force")
    assert run.status == 1
    assert any("same output" in line for line in run.lines)
    assert shown(Path("out/photo.png").read_bytes()).shape[:2] == (48, 64)


def test_an_output_never_replaces_another_input(huetree):
    Path("photo.jpg").write_bytes(saved(scene(8, 8), "jpeg"))
    assert huetree("quantize photo.jpg photo.png -o . --force").status == 1
    assert shown(Path("photo.png").read_bytes()).shape[:2] == (48, 64)
    shutil.copy("photo.png", "photo-256-colors.png")
    assert huetree("quantize photo.png photo-256-colors.png --force").status == 1
    assert Path("photo-256-colors.png").read_bytes() == Path("photo.png").read_bytes()


def test_pipes_give_the_bytes_of_files(huetree):
    huetree("quantize photo.png -n 8 -o small.png")
    assert (
        huetree("quantize - -n 8", Path("photo.png").read_bytes()).out
        == Path("small.png").read_bytes()
    )
    assert huetree("quantize photo.png -o - --format gif").out.startswith(b"GIF89a")


def test_threads_change_no_byte(huetree, site):
    for threads in (1, 5):
        huetree(f"quantize site -o out{threads} --threads {threads}")
    for name in tree("out1"):
        assert Path("out1", name).read_bytes() == Path("out5", name).read_bytes()


def test_large_files_run_one_at_a_time(huetree, site, monkeypatch):
    monkeypatch.setattr(runner, "PIXELS_AT_ONCE", 48 * 64 + 1)
    busy, counts, real = set(), [], quantize_job.quantize

    def watched(*arguments, **options):
        busy.add(threading.get_ident())
        time.sleep(0.01)
        counts.append(len(busy))
        busy.remove(threading.get_ident())
        return real(*arguments, **options)

    monkeypatch.setattr(quantize_job, "quantize", watched)
    assert huetree("quantize site -o out --threads 3").status == 0
    assert (len(counts) >= 3, set(counts)) == (True, {1})


def test_a_name_cannot_steer_the_terminal(huetree):
    run = huetree(["quantize", "\x1b[2Jgone\n.png"])
    assert run.lines == ["huetree: ?[2Jgone?.png: No such file or directory"]


@pytest.mark.parametrize(
    "command",
    [
        "paint photo.png",
        "quantize",
        ["quantize", ""],
        "quantize photo.png -n 0",
        "quantize photo.png -o out.jpg",
        "quantize photo.png -o out",
        "quantize photo.png -o out.png --format gif",
        "quantize photo.png -o - --json",
        "quantize photo.png photo.png -o out.png",
        "quantize photo.png --dither 2",
        "quantize photo.png -n 300 -o out.gif",
        "quantize photo.png --alpha soft -o out.gif",
        "quantize photo.png --palette 000000,ffffff -n 4",
        "quantize photo.png --palette 000000,ffffff --shared",
        "quantize photo.png --locked purple",
        "quantize photo.png -n 1 --locked 000000,ffffff",
        "quantize photo.png --metric l1",
        "quantize photo.png --method octree --metric l1",
        "quantize photo.png --method kmeans --iterations many",
        "palette photo.png -o colours.doc",
    ],
)
def test_bad_usage_is_one_line_and_writes_nothing(huetree, command):
    run = huetree(command)
    assert (run.status, len(run.lines), tree(".")) == (2, 1, ["photo.png"])
    assert np.array_equal(shown(Path("photo.png").read_bytes(), "RGB"), scene())
