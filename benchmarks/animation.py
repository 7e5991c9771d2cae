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
                "huetree, RGB": [
                    *HUETREE,
                    "quantize",
                    "-n",
                    "64",
                    "--dither",
                    "0",
                    "--force",
                    "--space",
                    "rgb",
                ],
                "gifsicle": ["gifsicle", "-O3", "--colors", "64"],
            }
            for tool, command in commands.items():
                seconds = run_process([*command, path, "-o", out], repeats=3)[0]
                error = error_of(path, out)
                rows.append([path.name, tool, out.stat().st_size / 1000, error, seconds])
    print_table(["file", "tool", "kB", "MSE", "seconds"], rows)


def error_of(original, result):
    """The mean squared error of each frame against what the result shows at its time."""
    (before, starts), (after, their_starts) = frames(original), frames(result)
    # gifsicle joins frames that are alike.
    if len(after) != len(before):
        after = after[np.searchsorted(their_starts, starts, "right") - 1]
    return np.mean((after - before) ** 2)


def frames(path, dtype=float):
    """Each frame over white, as Pillow decodes it, and when it appears."""
    pictures, starts = [], [0]
    with Image.open(path) as image:
        for frame in ImageSequence.Iterator(image):
            pictures.append(_over_white(np.asarray(frame.convert("RGBA"))))
            starts.append(starts[-1] + frame.info.get("duration", 0))
    return np.array(pictures, dtype), starts[:-1]


def _over_white(pixels):
    return pixels[..., :3] if pixels[..., 3].min() == 255 else flatten(pixels, 255)
