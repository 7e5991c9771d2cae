"""Animated GIFs at 64 colours, undithered, against `gifsicle -O3 --colors 64`."""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from benchmarks.tools import HUETREE, find_images, flatten, print_table, run_process

FOLDERS = ["graphics/animated"]


def run(folders):
    rows = []
    for path in (path for path in find_images(folders) if path.suffix == ".gif"):
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "out.gif")
            commands = {
                "huetree": [*HUETREE, "quantize", "-n", "64", "--dither", "0", "--force"],
                "huetree, RGB": [*HUETREE, "quantize", "-n", "64", "--dither", "0", "--force", "--space", "rgb"],
                "gifsicle": ["gifsicle", "-O3", "--colors", "64"],
            }
            for tool, command in commands.items():
                seconds = run_process([*command, path, "-o", out], repeats=3)[0]
                error = np.mean((frames(out) - frames(path)) ** 2)
                rows.append([path.name, tool, out.stat().st_size / 1000, error, seconds])
    print_table(["file", "tool", "kB", "MSE", "seconds"], rows)


def frames(path):
    """Each frame over white, as Pillow decodes it."""
    with Image.open(path) as image:
        each = (np.asarray(frame.convert("RGBA")) for frame in ImageSequence.Iterator(image))
        return np.array([flatten(frame, 255) for frame in each], float)
