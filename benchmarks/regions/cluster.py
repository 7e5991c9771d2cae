"""`cluster` beside the best palettes, and Kharinov's figure of σ against the count."""

from pathlib import Path

import numpy as np

import huetree as ht
from benchmarks.tools import best_time, find_images, print_table
from huetree.reports.curve import plot_sigma

FOLDERS = ["photos"]
COUNTS = [8, 16, 32, 64, 128, 256]
FIGURE = Path("build/sigma.png")
FIGURE_COUNTS = [1, 2, 3, 5, 10, 20, 50, 100, 1000]


def measure(path):
    """Sigma over the best palette's, unrefined and refined, and seconds; each at every count."""
    pixels = ht.read(path)
    building, tree = best_time(lambda: ht.cluster(pixels, superpixels=None), 1)
    rows = []
    for count in COUNTS:
        best = ht.quantize(pixels, count, space="rgb", dither=0, effort="best").to_array()
        least = np.sqrt(np.mean((best - pixels.astype(float)) ** 2))
        refining, regions = best_time(lambda count=count: tree.cut(count, refine=True), 1)
        rows.append([tree.sigma(count) / least, regions.sigma / least, building, refining])
    return rows


def run(folders):
    paths = find_images(folders)
    means = np.mean([measure(path) for path in paths], axis=0)
    rows = [[count, *row] for count, row in zip(COUNTS, means, strict=True)]
    header = ["clusters", "σ / best palette's", "refined", "tree, s", "refining, s"]
    print_table(header, [*rows, ["mean", *means.mean(axis=0)]])

    path = next((path for path in paths if path.stem == "lenna"), paths[0])
    trees = {"segment": ht.segment(path), "cluster": ht.cluster(path)}
    rows = [[name, *tree.sigma(FIGURE_COUNTS)] for name, tree in trees.items()]
    print_table([f"σ of {path.stem}", *FIGURE_COUNTS], rows)
    FIGURE.parent.mkdir(exist_ok=True)
    plot_sigma(trees, most=1000).savefig(FIGURE)
    print(f"The figure is {FIGURE}.")
