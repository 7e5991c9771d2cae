"""`segment` on a Dask array beside the same image in memory: error, time and borders at seams."""

import time

import dask.array as da
import numpy as np

import huetree as ht
from benchmarks.tools import find_images, print_table

FOLDERS = ("large",)
COUNTS = (10, 100, 1000, 10_000, 100_000)
# Blocks meet at multiples of this.
SEAM = 2048
# Borders favour the edges of JPEG's blocks, so a seam is compared with nearby lines of that kind.
NEARBY = np.setdiff1d(np.arange(-128, 129, 16), 0)


def seam_ratio(labels):
    """The borders on the lines between blocks, over those on a line nearby."""
    on = near = 0
    for each in (labels, labels.T):
        for seam in range(SEAM, len(each) - NEARBY.max(), SEAM):
            on += np.count_nonzero(each[seam] != each[seam - 1])
            near += np.count_nonzero(each[seam + NEARBY] != each[seam + NEARBY - 1]) / len(NEARBY)
    return on / near


def run(folders):
    rows = []
    for path in find_images(folders):
        image, times = ht.read(path), [time.process_time()]
        whole = ht.segment(image)
        times.append(time.process_time())
        tree = ht.segment(da.from_array(image, 1024, name=False))
        times.append(time.process_time())
        excess = 100 * (tree.sigma(COUNTS) / whole.sigma(COUNTS) - 1)
        seams = [seam_ratio(np.asarray(each.cut(10_000).labels)) for each in (whole, tree)]
        rows.append([path.stem, *np.diff(times), *(f"{each:+.2f}%" for each in excess), *seams])
    header = ["image", "CPU s in memory", "CPU s in blocks", *(f"σ at {n:,}" for n in COUNTS)]
    print_table([*header, "seams in memory", "seams in blocks"], rows)
