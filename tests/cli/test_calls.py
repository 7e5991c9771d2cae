"""Every command has a Python call that gives the same bytes and figures."""

import io
import json
import re
from pathlib import Path

import pytest
from PIL import Image
from samples import adobe_rgb, noise, saved, scene

import huetree as ht
from huetree.cli.wording import with_flags


@pytest.fixture(autouse=True)
def folder(huetree):
    Path("in").mkdir()
    Image.fromarray(scene(seed=5)).save("in/a.png")
    Image.fromarray(noise(20, 20, 4)).save("in/soft.png")
    Path("in/wide.jpg").write_bytes(saved(scene(), "jpeg", icc_profile=adobe_rgb()))
    first, *rest = (Image.fromarray(scene(seed=seed)) for seed in range(3))
    first.save("in/clip.gif", save_all=True, append_images=rest, duration=40)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def encoded(result, format):
    file = io.BytesIO()
    result.save(file, format)
    return file.getvalue()


@pytest.mark.parametrize(
    ("line", "call", "options"),
    [
        ("quantize", ht.quantize_files, {}),
        ("quantize -n 9 --format gif", ht.quantize_files, {"colors": 9, "format": "gif"}),
        ("quantize -n 9 --shared", ht.quantize_files, {"colors": 9, "shared": True}),
        ("quantize --palette #000,#fff", ht.quantize_files, {"palette": ["#000", "#fff"]}),
        ("shrink --quality 60 --strip all", ht.shrink_files, {"quality": 60, "strip": "all"}),
    ],
)
def test_a_batch(huetree, line, call, options):
    records = json.loads(huetree(f"{line} in -o command --json").out)
    outcomes = call(Path("in"), Path("call"), **options)
    assert (len(contents("call")), contents("call")) == (4, contents("command"))
    for record, outcome in zip(records, outcomes, strict=True):
        assert record == {"input": outcome.input, "output": record["output"], **outcome.figures}


@pytest.mark.parametrize(
    ("flags", "fit", "paint"),
    [
        ("", {}, {}),
        ("--space rgb --dither ordered", {"space": "rgb"}, {"dither": "ordered"}),
        ("--method octree", {"method": "octree"}, {}),
    ],
)
def test_shared_is_fit_palette_and_remap(huetree, flags, fit, paint):
    line = f"quantize in/a.png in/clip.gif -n 12 --shared --format png -o out {flags}"
    assert huetree(line).status == 0
    palette = ht.fit_palette(["in/a.png", *ht.load_frames("in/clip.gif")], 12, **fit)
    assert contents("out") == {
        "a.png": encoded(ht.remap("in/a.png", palette, **paint), "png"),
        "clip.png": ht.quantize_animation("in/clip.gif", palette=palette, **paint).encode("png"),
    }


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("quantize in/a.png -n 9", lambda: encoded(ht.quantize("in/a.png", 9), "png")),
        (
            "quantize in/soft.png --format gif",
            lambda: encoded(ht.quantize("in/soft.png", alpha="binary"), "gif"),
        ),
        (
            "quantize in/clip.gif -n 9",
            lambda: ht.quantize_animation("in/clip.gif", 9).encode("gif"),
        ),
        ("shrink in/wide.jpg", lambda: ht.shrink("in/wide.jpg")),
        ("poster in/a.png --format svg", lambda: encoded(ht.poster("in/a.png"), "svg")),
        ("segment in/a.png -n 9", lambda: encoded(ht.segment("in/a.png").cut(9), "png")),
        ("cluster in/a.png -n 9", lambda: encoded(ht.cluster("in/a.png").cut(9), "png")),
    ],
)
def test_one_file(huetree, line, expected):
    assert huetree(f"{line} -o -").out == expected()


def test_a_palette_and_its_shares(huetree):
    shown = json.loads(huetree("palette in -n 5 --purpose remap -o command.gpl --json").out)[
        "palette"
    ]
    palette, shares, _ = ht.palette_of_files("in", "call.gpl", colors=5, purpose="remap")
    assert [(each["hex"], each["share"]) for each in shown] == list(
        zip(palette.hex(), shares, strict=True)
    )
    assert Path("call.gpl").read_bytes() == Path("command.gpl").read_bytes()
    images = ["in/a.png", *ht.load_frames("in/clip.gif"), "in/soft.png", "in/wide.jpg"]
    assert (palette, shares) == (
        ht.fit_palette(images, 5, dither=0),
        ht.color_shares(images, palette),
    )


def test_a_comparison_and_its_page(huetree, monkeypatch):
    monkeypatch.setattr("huetree.jobs.compare.time.perf_counter", lambda: 0.0)
    run = huetree("compare in/a.png -n 4,8 --methods octree --csv a.csv --html a.html")
    comparison = ht.compare_files("in/a.png", "octree", [4, 8], csv="b.csv", html="b.html")
    assert ht.compare("in/a.png", "octree", [4, 8], html="c.html") == comparison.rows
    assert run.out.decode().splitlines() == str(comparison).splitlines()
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()
    assert len({Path(f"{name}.html").read_bytes() for name in "abc"}) == 1


def test_progress_rises_to_one_and_cancels_by_raising():
    shares = []
    ht.quantize_files("in", "out", colors=4, shared=True, threads=1, progress=shares.append)
    assert (shares, shares[-1]) == (sorted(shares), 1)

    def cancel(share):
        raise LookupError

    with pytest.raises(LookupError):
        ht.quantize_files("in", "part", threads=1, progress=cancel)
    assert len(contents("part")) == 1


@pytest.mark.parametrize(
    "options", [{"colours": 4}, {"colors": 0}, {"palette": ["#000"], "seed": 1}, {"dither": 7}]
)
def test_a_bad_option_raises_before_any_work(options):
    with pytest.raises((TypeError, ValueError)):
        ht.quantize_files("in", "out", **options)
    assert not Path("out").exists()


def test_a_call_hears_of_arguments_and_a_command_of_flags(huetree):
    [outcome] = ht.quantize_files("in/a.png", "photo.png")
    assert "add `force=True`" in outcome.error
    run = huetree("quantize in/a.png -o photo.png --json")
    assert "add --force to" in run.lines[0]
    assert "add --force to" in json.loads(run.out)[0]["error"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("quantize photo.png --max-pixels 9", "--max-pixels N"),
        ("poster in/clip.gif", "--page N.*huetree quantize"),
        ("quantize photo.png --dither 2", "--dither must be"),
        ("quantize photo.png --metric l1", "--metric needs --method kmeans"),
        ("quantize photo.png --palette #000 -n 4 --shared", "--palette .* drop --colors, --shared"),
        ("poster photo.png --palette #000 --seed 1", "drop --seed"),
        ("poster photo.png --format svg -o a.png", "--format svg contradicts"),
    ],
)
def test_messages_name_flags(huetree, line, words):
    [message] = huetree(line).lines
    assert re.search(words, message)
    assert "`" not in message


def test_only_options_are_rewritten():
    message = "`alpha=False`, `mask=None`, `other`, `mask=np.isfinite(image)`, size must be even"
    assert with_flags(message, ["--no-alpha", "--mask"]) == (
        "--no-alpha, --mask none, `other`, `mask=np.isfinite(image)`, size must be even"
    )


@pytest.mark.parametrize("flags", ["--method octree", "--weights photo.png"])
def test_a_shared_fit_goes_on_without_a_file_that_does_not_suit(huetree, flags):
    run = huetree(f"quantize in/a.png in/soft.png in/wide.jpg --shared -n 8 -o all {flags}")
    assert (run.status, sum("huetree: in/soft.png: " in line for line in run.lines)) == (1, 1)
    assert huetree(f"quantize in/a.png in/wide.jpg --shared -n 8 -o rest {flags}").status == 0
    assert contents("all") == contents("rest")


def test_no_frame_of_a_file_that_fails_late_counts():
    first, *rest = (Image.fromarray(noise(30, 30, 3) >> shift) for shift in range(3))
    data = saved(first, "png", save_all=True, append_images=rest)
    last = data.rindex(b"fdAT") + 20
    Path("late.png").write_bytes(data[:last] + bytes(50) + data[last + 50 :])
    found = ht.palette_of_files(["late.png", "photo.png"])
    assert [bool(outcome.error) for outcome in found.outcomes] == [True, False]
    assert found.palette == ht.swatches("photo.png")
