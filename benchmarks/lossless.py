"""`shrink` at quality 100 against oxipng's default, on PNGs: bytes and time.

oxipng also changes colour types and palettes, which `shrink` never does, so it runs once more
without those reductions. The calls take one file after another, and may use all cores on each.
The commands take all files at once, oxipng's in one process for each core.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import oxipng

import huetree as ht
from benchmarks.tools import HUETREE, print_table, run_process, unseen_images

FOLDERS = ["graphics", "emoji", "photos", "photos-more", "large"]
NO_REDUCTIONS = {f"{kind}_reduction": False for kind in ("bit_depth", "color_type", "palette")}
NO_REDUCTIONS["grayscale_reduction"] = False
CALLS = {
    "huetree": lambda path: ht.shrink(path, quality=100, strip="none"),
    "oxipng": lambda path: oxipng.optimize_from_memory(path.read_bytes()),
}
OXIPNG = """
import multiprocessing, os, sys, oxipng
def one(name): oxipng.optimize(name, os.path.join(sys.argv[1], os.path.basename(name)))
multiprocessing.get_context("fork").Pool().map(one, sys.argv[2:], 1)
"""


def run(folders):
    rows, images = [], []
    for folder in folders:
        own = [path for path in unseen_images([folder]) if path.suffix == ".png"]
        if own:
            rows.append([Path(folder).name, len(own), *sum(map(measure, own))])
            images += own
    rows.append(["total", *map(sum, list(zip(*rows, strict=True))[1:])])
    figures = [f"{name} {unit}" for name in CALLS for unit in ("kB", "s", "CPU s")]
    print_table(["set", "files", "kB", *figures, "oxipng kB, no reductions"], rows)

    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        flags = ["--quality", "100", "--strip", "none", "-o", f"{ours}/"]
        seconds = run_process([*HUETREE, "shrink", *images, *flags])[0]
        their_seconds = run_process([sys.executable, "-c", OXIPNG, theirs, *images])[0]
    print(f"As commands: huetree {seconds:.2f} s, oxipng {their_seconds:.2f} s", flush=True)


def measure(path):
    figures = [path.stat().st_size / 1000]
    for call in CALLS.values():
        wall, cpu = time.perf_counter(), time.process_time()
        figures += [len(call(path)) / 1000, time.perf_counter() - wall, time.process_time() - cpu]
    unreduced = oxipng.optimize_from_memory(path.read_bytes(), **NO_REDUCTIONS)
    return np.array([*figures, len(unreduced) / 1000])
