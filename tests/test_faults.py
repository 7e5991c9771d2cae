"""What goes wrong outside: real processes under limits, signals, threads and forks."""

import io
import multiprocessing
import os
import struct
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from samples import noise, png_header_only, saved, scene

import huetree as ht
from huetree.cli import COMMANDS, main

resource = pytest.importorskip("resource")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and devices")
MEMORY_CAP = 1 << 30
# For each command, the options that make it write one file.
WRITING = {name: ["-o", "out.png"] for name in COMMANDS} | {"compare": ["--csv", "out.png"]}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(ht.__file__).resolve().parents[1]))
    monkeypatch.chdir(tmp_path)
    Image.fromarray(scene()).save("photo.png")


def run(*arguments, limit=None, before="", **options):
    """The status and the lines of standard error of a fresh process."""
    code = f"import resource, sys; from huetree.cli import main\n{before}\n"
    if limit:
        code += f"resource.setrlimit({limit[0]}, ({limit[1]}, {limit[1]}))\n"
    command = [sys.executable, "-c", code + "sys.exit(main())", *arguments]
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True, timeout=60, **options)
    return done.returncode, done.stderr.splitlines()


def files():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_leaves_the_old_file(command):
    Path("out.png").write_bytes(b"old")
    full = (resource.RLIMIT_FSIZE, 50)
    status, lines = run(command, "photo.png", *WRITING[command], "--force", "-q", limit=full)
    assert (status, lines) == (1, ["huetree: out.png: File too large"])
    assert (files(), Path("out.png").read_bytes()) == (["out.png", "photo.png"], b"old")


@on_linux
def test_full_standard_output_is_one_line():
    with Path("/dev/full").open("wb") as full:
        outcome = run("palette", "photo.png", stdout=full)
    assert outcome == (1, ["huetree: standard output: No space left on device"])


@pytest.mark.parametrize(
    "arguments", [["quantize", "-o", "-"], ["segment", "-o", "-"], ["palette"]]
)
def test_a_closed_pipe_is_one_line(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    status, lines = run(*arguments, "photo.png", stdout=writer)
    os.close(writer)
    assert (status, len(lines), "closed the pipe" in lines[0]) == (1, 1, True)


def test_an_unwritable_folder_is_one_line():
    Path("locked").mkdir(0o555)
    # No mode stops the superuser, but a file in the folder's place does.
    target = "photo.png/out.png" if os.geteuid() == 0 else "locked/out.png"
    status, lines = run("quantize", "photo.png", "-o", target)
    assert (status, len(lines), target in lines[0]) == (1, 1, True)


@on_linux
@pytest.mark.parametrize("command", COMMANDS)
def test_too_little_memory_is_one_line(command):
    Path("big.png").write_bytes(png_header_only(22_000, 22_000))
    status, lines = run(command, "big.png", limit=(resource.RLIMIT_AS, MEMORY_CAP))
    assert (status, len(lines), "not enough memory" in lines[0]) == (1, 1, True)


def test_no_room_for_a_thread_is_survived():
    before = "import threading\ndef fail(self): raise RuntimeError\nthreading.Thread.start = fail"
    Image.fromarray(scene(600, 600)).save("photo.png")
    assert run("quantize", "photo.png", "-q", "--threads", "4", before=before) == (0, [])


def oversized():
    """Tiny files that claim more pixels, frames or bands than the limits allow."""
    jpeg, gif, bmp = (bytearray(saved(scene(), format)) for format in ("jpeg", "gif", "bmp"))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 60_000, 60_000)
    struct.pack_into("<HH", gif, 6, 60_000, 60_000)
    struct.pack_into("<II", bmp, 18, 60_000, 60_000)
    bands = io.BytesIO()
    tifffile.imwrite(bands, noise(2, 2, 500), photometric="minisblack", planarconfig="contig")
    bands.seek(0)
    with tifffile.TiffFile(bands) as tiff:
        for side in ("ImageWidth", "ImageLength"):
            tiff.pages[0].tags[side].overwrite(4000)
    frames = png_header_only(4000, 4000, (b"acTL", struct.pack(">II", 200_000, 0)))
    found = {"a.png": png_header_only(60_000, 60_000), "b.jpg": jpeg, "c.gif": gif, "d.bmp": bmp}
    return found | {"e.tif": bands.getvalue(), "f.png": frames, "g.pgm": b"P5 60000 60000 255 "}


@on_linux
@pytest.mark.parametrize("command", ["quantize", "palette", "shrink"])
def test_input_beyond_the_limits_is_refused_under_a_memory_cap(command):
    for name, data in oversized().items():
        Path(name).write_bytes(data)
    status, lines = run(command, *oversized(), limit=(resource.RLIMIT_AS, MEMORY_CAP))
    assert (status, sum("over the limit" in line for line in lines)) == (1, len(oversized()))


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_in_the_middle_of_a_write_leaves_the_old_file(name):
    Path("out.png").write_bytes(b"old")
    # The work then never returns, like a long kernel: only the main thread can end the process.
    before = (
        "import os, signal, threading\n"
        f"signal.signal(signal.{name}, signal.SIG_DFL)\n"
        f"os.fsync = lambda _: (os.kill(os.getpid(), signal.{name}), threading.Event().wait())"
    )
    outcome = run("quantize", "photo.png", "-o", "out.png", "--force", before=before)
    assert outcome == (130, ["huetree: interrupted"])
    assert (files(), Path("out.png").read_bytes()) == (["out.png", "photo.png"], b"old")


def test_a_signal_while_a_zarr_store_is_filled_leaves_no_folder():
    # Chunks go on being written, which would make the folder again.
    before = (
        "import os, signal\n"
        "from huetree.formats.volumes import zarr_stores\n"
        "signal.signal(signal.SIGINT, signal.SIG_DFL)\n"
        "def for_ever(*block, write=zarr_stores.write_block):\n"
        "    os.kill(os.getpid(), signal.SIGINT)\n"
        "    while True: write(*block)\n"
        "zarr_stores.write_block = for_ever"
    )
    outcome = run("segment", "photo.png", "--labels", "out.zarr", before=before)
    assert (outcome, files()) == ((130, ["huetree: interrupted"]), ["photo.png"])


def test_a_hangup_that_nohup_ignores_stays_ignored():
    before = (
        "import os, signal\n"
        "signal.signal(signal.SIGHUP, signal.SIG_IGN)\n"
        "os.fsync = lambda _: os.kill(os.getpid(), signal.SIGHUP)"
    )
    assert run("quantize", "photo.png", "-o", "photo.png", "-fq", before=before) == (0, [])


@pytest.mark.parametrize("command", ["quantize", "palette", "segment"])
@pytest.mark.parametrize("has_hard_links", [True, False])
def test_of_two_runs_at_once_only_one_writes(command, has_hard_links, monkeypatch, capsys):
    link = os.link

    def after_the_other_run(source, target):
        Path(target).write_bytes(b"the other run's")
        if not has_hard_links:
            raise PermissionError
        link(source, target)

    monkeypatch.setattr(os, "link", after_the_other_run)
    assert main([command, "photo.png", *WRITING[command]]) == 1
    assert "add --force" in capsys.readouterr().err
    assert (files(), Path("out.png").read_bytes()) == (["out.png", "photo.png"], b"the other run's")


@pytest.mark.parametrize("command", ["quantize", "shrink"])
def test_a_batch_goes_on_past_a_tiff_with_two_widths(command, capsys):
    file = io.BytesIO()
    tifffile.imwrite(file, scene())
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        tiff.pages[0].tags["ImageWidth"].overwrite((64, 64))
    Path("damaged.tif").write_bytes(file.getvalue())
    assert main([command, ".", "-o", "out", "-q"]) == 1
    assert capsys.readouterr().err.startswith("huetree: damaged.tif: damaged")
    assert Path("out/photo.png").is_file()


@pytest.mark.parametrize("command", ["quantize", "palette", "poster", "segment", "compare"])
def test_help_survives_a_narrow_encoding(monkeypatch, command):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert run(command, "--help", stdout=subprocess.DEVNULL) == (0, [])


@pytest.mark.parametrize("command", ["quantize", "palette", "shrink"])
def test_png_to_png_imports_no_heavy_package(command):
    heavy = ["PIL", "tifffile", "tqdm", "json", "numpy.ma", "pathspec", "huetree.animation"]
    before = f"sys.modules.update(dict.fromkeys({heavy}))"
    assert run(command, "photo.png", "-q", before=before, stdout=subprocess.DEVNULL) == (0, [])


def everything(seed):
    image, file = scene(300, 400, seed % 2), io.BytesIO()
    ht.quantize(image, 32).save(file)
    results = ht.remap(image, ["#000", "#fff"]).indices, ht.segment(image).cut(20).labels
    return (
        file.getvalue(),
        ht.shrink(io.BytesIO(saved(image[:60], "png"))),
        *map(np.ndarray.tobytes, results),
    )


def test_calls_from_many_threads_agree():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(everything, range(4))) == [everything(0), everything(1)] * 2


@on_linux
def test_calls_work_in_forked_workers_and_leave_no_thread():
    threads = threading.active_count()
    expected = [everything(0), everything(1)]
    assert threading.active_count() == threads
    context = multiprocessing.get_context("fork")
    queue = context.Queue()
    workers = [context.Process(target=lambda n=n: queue.put(everything(n))) for n in range(2)]
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        for worker in workers:
            worker.start()
    assert sorted(queue.get(timeout=60) for _ in workers) == sorted(expected)
    for worker in workers:
        worker.join()


@pytest.mark.parametrize("stream", [0, 1, 2])
def test_a_closed_standard_stream_is_no_obstacle(stream):
    command = [sys.executable, "-m", "huetree", "segment", "photo.png", "-o", "out.png"]
    assert subprocess.run(command, preexec_fn=lambda: os.close(stream)).returncode == 0
    assert files() == ["out.png", "photo.png"]


def test_complex_values_are_a_bad_file():
    tifffile.imwrite("waves.tif", np.zeros((4, 4), np.complex64))
    assert run("segment", "waves.tif") == (
        1,
        ["huetree: waves.tif: its values are complex: save their magnitude"],
    )


@pytest.mark.parametrize(("name", "status"), [("photo.png", 0), ("gone.png", 1), ("--what", 2)])
def test_the_program_ends_with_its_status_and_all_its_output(name, status):
    command = [sys.executable, "-m", "huetree", "palette", name]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout.count("#")) == (status, 0 if status else 8)
