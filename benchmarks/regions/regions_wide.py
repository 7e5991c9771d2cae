"""The time a pixel of every call and command for regions, on every kind of input."""

import io
import tempfile
import warnings
from functools import partial

import numpy as np
from PIL import Image

import huetree as ht
from benchmarks.tools import HUETREE, best_time, find_images, print_table, run_process

FOLDERS = ["large/photo_akihabara.jpg"]
SIZES = [(32, 32), (600, 400), (1900, 1266)]
COMMANDS = [
    "segment -o {}/out.png",
    "segment --labels {}/out.png",
    "segment --overlay {}/out.png",
    "segment --table {}/out.csv",
    "segment --curve {}/out.csv",
    "segment --tree {}/out.npz",
    "segment --html {}/out.html",
    "segment --refine -o {}/out.png",
    "cluster -o {}/out.png",
]


def inputs(rgb):
    """Each kind of input: an image, options for both jobs, and options for `segment` alone."""
    y, x = np.indices(rgb.shape[:2])
    fading = (400 - 700 * np.hypot(x / x.max() - 0.5, y / y.max() - 0.5)).clip(0, 255)
    grain = np.random.default_rng(0).integers(0, 256, rgb.shape, np.uint16)
    return {
        "RGB": (rgb, {}, {}),
        "grey": (rgb[..., 1].copy(), {}, {}),
        "alpha": (np.dstack([rgb, fading.astype(np.uint8)]), {}, {}),
        "16-bit": (rgb * np.uint16(256) + grain, {}, {}),
        "float": (rgb / np.float32(255), {}, {}),
        "12 bands": (np.dstack([rgb, rgb // 2, 255 - rgb, rgb // 3]), {}, {}),
        "mask": (rgb, {"mask": (x // 8 + y // 8) % 4 > 0}, {}),
        "CIELAB": (rgb, {"space": "lab"}, {}),
        "8-connected": (rgb, {}, {"connectivity": 8}),
        "smoothness": (rgb, {}, {"smoothness": 1}),
    }


def calls(image, shared, own):
    tree = ht.segment(image, **shared, **own)
    count = tree.min_count + 99
    saved = io.BytesIO()
    tree.save(saved)
    return {
        "segment": partial(ht.segment, image, **shared, **own),
        "cut": partial(tree.cut, count),
        "to_array": lambda: tree.cut(count).to_array(),
        "table": lambda: tree.cut(count).table(),
        "overlay": lambda: tree.cut(count).overlay(),
        "save": lambda: tree.save(io.BytesIO()),
        "load": lambda: ht.Hierarchy.load(io.BytesIO(saved.getvalue())),
        "refine": partial(tree.cut, count, refine=True),
        "cluster": partial(ht.cluster, image, **shared),
        "colours": partial(ht.cluster, image, superpixels=None, **shared),
    }


def nanoseconds(call, area):
    """A slow call is timed once, and a quick one, which noise disturbs more, three times."""
    try:
        seconds = best_time(call, 1)[0]
    except ValueError:
        return "refused"
    return 1e9 * min(seconds, best_time(call, 2)[0] if seconds < 0.1 else seconds) / area


def run(folders):
    warnings.simplefilter("ignore")
    photo = Image.fromarray(ht.read(find_images(folders)[0])).convert("RGB")
    commands = {line: [] for line in COMMANDS}
    for width, height in SIZES:
        rows, small = [], photo.resize((width, height))
        for name, given in inputs(np.asarray(small)).items():
            timed = calls(*given)
            rows.append([name, *(nanoseconds(call, width * height) for call in timed.values())])
        print_table([f"{width}×{height}, ns a pixel", *timed], rows)
        with tempfile.TemporaryDirectory() as folder:
            small.save(f"{folder}/in.png")
            for line, times in commands.items():
                words = [word.format(folder) for word in line.split()]
                times.append(1000 * run_process([*HUETREE, *words, f"{folder}/in.png", "-f"])[0])
    header = ["command, ms", *(f"{width}×{height}" for width, height in SIZES)]
    print_table(header, [[line.replace("{}/", ""), *times] for line, times in commands.items()])
