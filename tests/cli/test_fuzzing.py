"""Damaged files of every kind, through the commands: a result, or a message and no file.

HUETREE_FUZZ_ROUNDS sets how many damaged copies of each file are tried.
"""

import gzip
import io
import os
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image
from samples import adobe_rgb, exif, saved, scene

import huetree as ht
from huetree.formats.png.chunks import join_chunks, read_chunks

ROUNDS = int(os.environ.get("HUETREE_FUZZ_ROUNDS", "6"))
PICTURE = scene(18, 20)
SOFT = np.dstack([PICTURE, PICTURE[..., 0]])
FRAMES = [Image.fromarray(np.roll(SOFT, shift, axis=1)) for shift in (0, 3, 7)]
GEO_TAGS = [
    (33550, "d", 3, (30, 30, 0)),
    (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0)),
    (34735, "H", 8, (1, 1, 0, 1, 3072, 0, 1, 32633)),
    (42113, "s", 0, "128"),
]
# Sizes, counts and offsets go wrong at these.
EXTREMES = [b"\0" * 4, b"\xff" * 4, b"\x7f\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\0\1", b"\1\0"]


def written(write, *arguments, **options):
    write(file := io.BytesIO(), *arguments, **options)
    return file.getvalue()


def animated(format):
    return saved(FRAMES[0], format, save_all=True, append_images=FRAMES[1:], lossless=True)


def video(container, codec):
    av = pytest.importorskip("av")
    with av.open(file := io.BytesIO(), "w", format=container) as output:
        stream = output.add_stream(codec, 10, width=20, height=18, pix_fmt="yuv420p")
        for frame in FRAMES:
            output.mux(stream.encode(av.VideoFrame.from_image(frame.convert("RGB"))))
        output.mux(stream.encode())
    return file.getvalue()


def nifti():
    return pytest.importorskip("nibabel").Nifti1Image(PICTURE.astype("i2"), np.eye(4)).to_bytes()


def heic():
    image = pytest.importorskip("pillow_heif").from_pillow(FRAMES[0])
    return written(image.save, exif=exif(6, located=True))


def hierarchy():
    ht.segment(PICTURE).save("whole.npz")
    return Path("whole.npz").read_bytes()


STILL = ["quantize {} -n 9 -o o.png", "shrink {} -o o", "palette {} -o o.css", "poster {} -o o.svg"]
MOVING = ["quantize {} -o o.gif", "quantize {} -n 9 --resize 9 -o o.webp", "shrink {} -o o"]
DATA = ["segment {} -n 5 --labels o.tif --table o.csv", "cluster {} -n 3 --labels o.npy"]
MAP = [*DATA, "segment {} -n 5 --polygons o.geojson", "quantize {} -n 9 -o o.tif"]
FILES = {
    "a.png": (lambda: saved(SOFT, "png", icc_profile=adobe_rgb(), exif=exif(6, True)), STILL),
    "indexed.png": (lambda: saved(FRAMES[0].quantize(9), "png"), STILL),
    "a.jpg": (lambda: saved(PICTURE, "jpeg", exif=exif(6, True), dpi=(72, 72)), STILL),
    "a.bmp": (lambda: saved(SOFT, "bmp"), STILL),
    "a.ico": (lambda: saved(SOFT, "ico", sizes=[(16, 16)]), STILL),
    "a.avif": (lambda: saved(SOFT, "avif", exif=exif(6, True)), STILL),
    "a.heic": (heic, STILL),
    "a.jxl": (lambda: bytes(imagecodecs.jpegxl_encode(SOFT)), STILL),
    "moving.png": (lambda: animated("png"), MOVING),
    "moving.gif": (lambda: animated("gif"), MOVING),
    "moving.webp": (lambda: animated("webp"), MOVING),
    "moving.ppm": (lambda: saved(PICTURE, "ppm") * 2, MOVING),
    "a.y4m": (lambda: video("yuv4mpegpipe", "rawvideo"), MOVING[:2]),
    "a.mp4": (lambda: video("mp4", "mpeg4"), MOVING[:2]),
    "a.mkv": (lambda: video("matroska", "mpeg4"), MOVING[:2]),
    "map.tif": (lambda: written(tifffile.imwrite, PICTURE, extratags=GEO_TAGS, tile=(16, 16)), MAP),
    "stack.tif": (
        lambda: written(tifffile.imwrite, SOFT.T, imagej=True, metadata={"axes": "ZYX"}),
        DATA,
    ),
    "ome.tif": (
        lambda: written(tifffile.imwrite, PICTURE.T, ome=True, photometric="minisblack"),
        DATA,
    ),
    "a.npy": (lambda: written(np.save, PICTURE / 255), [*DATA, STILL[0]]),
    "a.nii": (nifti, DATA),
    "a.nii.gz": (lambda: gzip.compress(nifti(), mtime=0), DATA),
    "tree.npz": (hierarchy, ["segment {} -n 5 --refine -o o.png"]),
    "marks.png": (
        lambda: saved((PICTURE[..., 0] > 200) * np.uint8(9), "png"),
        ["segment whole.png --markers {} -o o.png", "segment whole.png --mask {} -o o.png"],
    ),
}


def damaged(data, random):
    data = bytearray(data)
    for _ in range(random.integers(1, 4)):
        # Headers come first, and are where a parser has most to go wrong on.
        start = int(len(data) * random.random() ** 2)
        patch = (
            EXTREMES[random.integers(len(EXTREMES))] if random.random() < 0.4 else random.bytes(1)
        )
        data[start : start + len(patch) * (random.random() < 0.9)] = patch
    return bytes(data[: random.integers(1, 8 * len(data))])


def damaged_within_a_chunk(data, random):
    """Checksums and compression are right, so that the damage gets past them."""
    chunks = list(read_chunks(io.BytesIO(data)))
    name, body = chunks[place := random.integers(len(chunks) - 1)]
    is_rows = name == b"IDAT"
    body = damaged(zlib.decompress(body) if is_rows else body, random)
    chunks[place] = name, zlib.compress(body) if is_rows else body
    return join_chunks(chunks)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", FILES)
def test_damage_gives_a_result_or_a_message(huetree, name):
    make, commands = FILES[name]
    whole, random = make(), np.random.default_rng(0)
    damage = damaged_within_a_chunk if name.endswith(".png") else damaged
    Image.fromarray(PICTURE).save("whole.png")
    for round in range(-1, ROUNDS):
        Path(name).write_bytes(whole if round < 0 else damage(whole, random))
        before = set(Path().iterdir())
        command = commands[round % len(commands)].format(name)
        run = huetree(f"{command} --max-pixels 100000")
        made = set(Path().iterdir()) - before
        assert bool(made) == (run.status == 0) >= (round < 0), (round, command, run.lines)
        assert run.status != 1 or name in run.lines[-1], (round, command, run.lines)
        assert ": an unexpected " not in " ".join(run.lines), (round, command, run.lines)
        for path in made:
            path.unlink()
