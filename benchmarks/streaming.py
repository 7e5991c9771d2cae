"""Peak memory for an animation of two lengths, by format, and for a minute of 1080p.

The animations are noise in 256 colours, so that their files are as large as can be. `shrink` gets a
lossy WebP, since a lossless one would take it a second a frame. The 1080p clips are each video
enlarged and looped, at 10 frames a second.
"""

import io
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import huetree as ht
from benchmarks.tools import HUETREE, print_table, run_process
from benchmarks.video import FFMPEG
from huetree.formats.webp import chunks as webp

FOLDERS = ["video/screen.mp4", "video/pig.mp4"]
SIDE, LENGTHS = 512, (100, 800)


def run(clips):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = [row for length in LENGTHS for row in by_format(length, folder)]
        print_table(["format", "frames", "file, MB", "quantize, MB", "shrink, MB"], sorted(rows))
        print_table(
            ["a minute of 1080p", "GIF, MB", "peak, MB"],
            [in_hd(clip, folder) for clip in clips],
        )


def by_format(length, folder):
    random = np.random.default_rng(0)
    colors = random.integers(0, 256, (256, 3), np.uint8)
    frames = (colors[random.integers(0, 256, (SIDE, SIDE))] for _ in range(length))
    animation = ht.quantize_animation(frames)
    for format in ("gif", "png", "webp"):
        path, out = folder / f"noise.{format}", folder / f"out.{format}"
        animation.save(path, effort="fast")
        size, quantizing = megabytes(path), peak_of("quantize", path, out, "--effort=fast")
        if format == "webp":
            save_lossy(animation.frames[0].to_array(), length, path)
        yield [format, length, size, quantizing, peak_of("shrink", path, out)]


def save_lossy(pixels, length, path):
    Image.fromarray(pixels).save(still := io.BytesIO(), "webp", quality=100)
    frame = webp.FrameHeader(0, 0, SIDE, SIDE, 100, webp.REPLACES).encode()
    frame += still.getvalue()[webp.HEADER_BYTES :]
    opening = [webp.canvas_chunk(webp.IS_ANIMATED, SIDE, SIDE), (b"ANIM", bytes(6))]
    with path.open("wb") as file:
        file.writelines(webp.stream_file([*opening, *[(b"ANMF", frame)] * length]))


def in_hd(clip, folder):
    long, out = folder / "long.mp4", folder / "long.gif"
    looped = [*FFMPEG[:-1], "-stream_loop", "-1", "-i", clip, "-t", "60", "-an"]
    run_process([*looped, "-vf", "fps=10,scale=1920:1080", "-preset", "ultrafast", long])
    peak = peak_of("quantize", long, out)
    return [clip.name, megabytes(out), peak]


def peak_of(command, path, out, *options):
    return round(run_process([*HUETREE, command, path, "-o", out, "--force", *options])[1] / 1e6)


def megabytes(path):
    return round(path.stat().st_size / 1e6)
