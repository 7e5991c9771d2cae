"""`huetree quantize` against pngquant as whole processes, PNG in and out: time, memory, bytes.

pngquant gets a folder's files in one call, as huetree does. Both may use every core.
"""

import shutil
import statistics
import tempfile
from pathlib import Path

from benchmarks.tools import HUETREE, print_table, run_process, unseen_images
from huetree.formats.inputs import load
from huetree.formats.writing import save_picture

FOLDERS = ["photos", "graphics", "photos/kodim05.png", "large/photo_louvre.jpg"]
# Runs of a second or more vary little.
REPEAT_BELOW_PIXELS = 1_000_000


def run(folders):
    rows = []
    for folder in folders:
        with tempfile.TemporaryDirectory() as scratch:
            rows.append([folder.name, *compare(unseen_images([folder]), Path(scratch))])
    columns = ["seconds", "pngquant's", "times as fast", "peak bytes a pixel", "pngquant's"]
    print_table(["input", *columns, "kB", "pngquant's"], rows)


def compare(images, scratch):
    inputs, sizes = [], []
    for image in images:
        picture = load(image)
        sizes.append(picture.pixels.shape[0] * picture.pixels.shape[1])
        inputs.append(scratch / f"{image.stem}.png")
        if image.suffix == ".png":
            shutil.copyfile(image, inputs[-1])
        else:
            save_picture(inputs[-1], picture)
    commands = {
        "*-256-colors.png": [*HUETREE, "quantize", "--force", *inputs],
        "*-fs8.png": ["pngquant", "--force", *inputs],
    }
    repeats = 9 if sum(sizes) < REPEAT_BELOW_PIXELS else 1
    runs = [[run_process(command) for command in commands.values()] for _ in range(repeats)]
    ours, theirs = (statistics.median_low(each) for each in zip(*runs, strict=True))
    written = [sum(path.stat().st_size for path in scratch.glob(mask)) // 1000 for mask in commands]
    peaks = ours[1] / max(sizes), theirs[1] / max(sizes)
    return ours[0], theirs[0], theirs[0] / ours[0], *peaks, *written
